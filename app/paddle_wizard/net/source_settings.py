"""Turns the source options, and the user's pip and uv settings, into `Sources`."""

import configparser
import contextlib
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from paddle_wizard.model.addresses import has_clear_host, with_quoted_login, without_credentials
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, contradiction
from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import SYSTEM_PROXY, Sources
from paddle_wizard.model.text import _, hide_credentials
from paddle_wizard.net.proxies import checked_proxy
from paddle_wizard.net.public_indexes import is_public
from paddle_wizard.system.files import decode
from paddle_wizard.system.folders import typed_path
from paddle_wizard.system.region import is_in_china

_QUOTE_PASSWORD = _("In a password, write / as %2F, # as %23, ? as %3F and @ as %40.")


def make_sources(
    index_urls: Sequence[str],
    paddle_index: str | None,
    no_mirrors: bool,
    python_mirror: str | None = None,
    proxy: str = SYSTEM_PROXY,
) -> Sources:
    sources = Sources() if no_mirrors else load_data("sources", Sources)
    if index_urls:
        sources = with_indexes(sources, index_urls)
    elif configured := configured_index():
        index = checked_url(configured)
        sources = replace(sources, indexes=(index,), mirrors_only_by_choice=not (no_mirrors or is_public(index)))
    if paddle_index is not None:
        sources = with_paddle_index(sources, paddle_index)
    if python_mirror is not None:
        sources = replace(sources, python_hosts=(checked_url(python_mirror),))
    elif not no_mirrors and (for_uv := os.environ.get("UV_PYTHON_INSTALL_MIRROR")):
        sources = replace(sources, python_hosts=tuple(dict.fromkeys((checked_url(for_uv), *sources.python_hosts))))
    return replace(sources, proxy=checked_proxy(proxy), mirrors_at_once=not no_mirrors and is_in_china())


def switched_sources(
    sources: Sources, *, index: str | None, paddle_index: str, python_mirror: str, proxy: str, models: str = ""
) -> Sources:
    """With the answers that the window asks for. A mirror that is chosen keeps the others beside it."""
    if index in sources.mirrors:
        sources = replace(sources, indexes=(index,), mirrors_only_by_choice=False)
    elif index is not None:
        sources = with_indexes(sources, [index])
    if paddle_index:
        sources = with_paddle_index(sources, paddle_index)
    if python_mirror:
        sources = replace(sources, python_hosts=(checked_url(python_mirror),))
    if models:
        sources = with_models(sources, models)
    # The window shows a login that was given on the command line as ****.
    return sources if proxy == hide_credentials(sources.proxy) else replace(sources, proxy=checked_proxy(proxy))


def with_indexes(sources: Sources, urls: Sequence[str]) -> Sources:
    """Indexes that the user names replace the default one and all mirrors."""
    return replace(sources, indexes=tuple(dict.fromkeys(map(checked_url, urls))), mirrors=())


def with_paddle_index(sources: Sources, url: str) -> Sources:
    """Paddle's install commands name the folder of one variant. The wizard needs the one that holds them all."""
    index = re.sub(r"/(cpu|cu[0-9]{2,3})(/paddlepaddle(-gpu)?)?$", "", checked_url(url), flags=re.IGNORECASE)
    if index == sources.paddle_index:
        return sources
    return replace(sources, paddle_index=index, paddle_file_hosts=(), paddle2_file_host=None)


def with_models(sources: Sources, models: str | None, *, none: bool = False) -> Sources:
    if none and models is not None:
        raise contradiction("--models", "--no-models")
    if models is None:
        return replace(sources, no_models=none)
    hosts = dict.fromkeys(("hugging_face", "modelscope", "model_archive_host", "paddleocr2_model_host"))
    return replace(sources, models=checked_url(models), no_models=False, **hosts)


def checked_url(text: str) -> str:
    text = text.strip()
    if "://" not in text and (folder := typed_path(text)) and os.path.isdir(folder):  # noqa: PTH112
        return folder.as_uri()
    with contextlib.suppress(ValueError):
        parts = urlsplit(text)
        on_the_web = parts.scheme in ("http", "https") and has_clear_host(parts) and parts.port != 0
        if on_the_web or (parts.scheme == "file" and "@" not in parts.netloc):
            # With the scheme in lower case, which is all that uv knows.
            return parts._replace(netloc=with_quoted_login(parts.netloc)).geturl().replace(" ", "%20").rstrip("/")
    raise BadInput(
        Cause.BAD_INPUT,
        _("An address was not understood."),
        _('"{address}" is neither a web address nor a folder.', address=without_credentials(text)),
        _("Give a whole address that starts with https://, on the command line and in pip's settings."),
        *([_QUOTE_PASSWORD] if "@" in text else []),
    )


def configured_index() -> str | None:
    """The index that the user's own pip or uv would use. Variables beat files, as they do there."""
    variables = (os.environ.get(name) for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"))
    for settings in (variables, map(_from_pip, _pip_files()), map(_from_uv, _uv_files())):
        if url := next(filter(None, settings), None):
            name, equals, rest = url.partition("=")
            # uv lets an index carry a name: tuna=https://...
            return rest if equals and re.fullmatch(r"[\w.-]+", name.strip()) else url
    return None


def _pip_files() -> Iterator[Path]:
    """The most binding first."""
    if chosen := os.environ.get("PIP_CONFIG_FILE"):
        yield Path(chosen)
        if chosen == os.devnull:
            return
    home = Path.home()
    if sys.platform == "win32":
        folders = [_folder("APPDATA", home), home, _folder("PROGRAMDATA", home)]
        yield from (folder / "pip/pip.ini" for folder in folders)
    else:
        yield home / "Library/Application Support/pip/pip.conf"
        yield _folder("XDG_CONFIG_HOME", home / ".config") / "pip/pip.conf"
        yield from (home / ".pip/pip.conf", Path("/etc/pip.conf"), Path("/etc/xdg/pip/pip.conf"))


def _uv_files() -> Iterator[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        yield Path(chosen)
    if sys.platform == "win32":
        yield from (_folder(name, Path.home()) / "uv/uv.toml" for name in ("APPDATA", "PROGRAMDATA"))
    else:
        yield from (_folder("XDG_CONFIG_HOME", Path.home() / ".config") / "uv/uv.toml", Path("/etc/uv/uv.toml"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)


def _from_pip(path: Path) -> str | None:
    with contextlib.suppress(OSError, configparser.Error):
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(decode(path.read_bytes()).text.replace("\r\n", "\n"))
        for section in ("install", "global"):
            for key in ("index-url", "index_url"):
                if url := parser.get(section, key, fallback=None):
                    return url.strip("\"'")
    return None


def _from_uv(path: Path) -> str | None:
    with contextlib.suppress(OSError, ValueError, AttributeError, TypeError):
        settings = tomllib.loads(decode(path.read_bytes()).text)
        defaults = [index.get("url") for index in settings.get("index", []) if index.get("default")]
        urls = [settings.get("pip", {}).get("index-url"), *defaults, settings.get("index-url")]
        return next((url for url in urls if isinstance(url, str)), None)
    return None
