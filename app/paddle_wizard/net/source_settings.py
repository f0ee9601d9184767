"""Turns the source options, and the user's pip and uv settings, into `Sources`."""

import contextlib
import logging
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace

from paddle_wizard.model.addresses import (
    has_clear_host,
    local_path,
    starts_as_path,
    with_quoted_login,
    without_credentials,
)
from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, contradiction
from paddle_wizard.model.project import Project
from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import _, hide_credentials
from paddle_wizard.net.certificates import certificates_in
from paddle_wizard.net.proxies import checked_proxy
from paddle_wizard.net.public_indexes import is_public
from paddle_wizard.net.tool_settings import PIP_FILE, UNREADABLE, Setting, read_settings
from paddle_wizard.system.folders import typed_path
from paddle_wizard.system.region import is_in_china

log = logging.getLogger(__name__)

_QUOTE_PASSWORD = _("In a password, write / as %2F, # as %23, ? as %3F and @ as %40.")
_BAD_SETTING = _("A setting of pip or uv was not understood.")
_MEND_SETTING = Fix(_("Mend or remove that file, or name the package index yourself."), option="--index-url URL")


def make_sources(
    index_urls: Sequence[str],
    paddle_index: str | None,
    no_mirrors: bool,
    python_mirror: str | None = None,
    proxy: str | None = None,
) -> Sources:
    sources = Sources() if no_mirrors else load_data("sources", Sources)
    if index_urls:
        sources = with_indexes(sources, index_urls)
    if paddle_index is not None:
        sources = with_paddle_index(sources, paddle_index)
    if python_mirror is not None:
        sources = replace(sources, python_hosts=(checked_url(python_mirror),))
    elif not no_mirrors and (for_uv := os.environ.get("UV_PYTHON_INSTALL_MIRROR")):
        sources = replace(sources, python_hosts=tuple(dict.fromkeys((checked_url(for_uv), *sources.python_hosts))))
    if proxy is not None:
        sources = _with_proxy(sources, proxy)
    return _following(replace(sources, mirrors_at_once=not no_mirrors and is_in_china()), read_settings())


def for_environment(sources: Sources, environment: Path) -> Sources:
    """With the settings that pip has in that environment only."""
    return _following(sources, read_settings(environment)) if os.path.isfile(environment / PIP_FILE) else sources  # noqa: PTH113


def for_project(sources: Sources, project: Project) -> Sources:
    """An index that the user chose stays, behind the project's."""
    first = (*project.extra_indexes, *sources.extra_indexes)
    if project.index and (sources.index_is_chosen or sources.no_index):
        first = (project.index, *first)
    elif project.index:
        sources = replace(sources, indexes=(project.index,), mirrors_only_by_choice=bool(sources.mirrors))
    extras = tuple(url for url in dict.fromkeys(first) if url not in sources.indexes)
    return replace(
        sources, extra_indexes=extras, find_links=tuple(dict.fromkeys((*project.find_links, *sources.find_links)))
    )


def switched_sources(
    sources: Sources, *, index: str | None, paddle_index: str, python_mirror: str, proxy: str, models: str = ""
) -> Sources:
    """With the answers that the window asks for. A mirror that is chosen keeps the others beside it."""
    if index in sources.mirrors:
        sources = replace(sources, indexes=(index,), mirrors_only_by_choice=False, no_index=False, index_is_chosen=True)
    elif index is not None:
        sources = with_indexes(sources, [index])
    if paddle_index:
        sources = with_paddle_index(sources, paddle_index)
    if python_mirror:
        sources = replace(sources, python_hosts=(checked_url(python_mirror),))
    if models:
        sources = with_models(sources, models)
    # The window shows a login that was given on the command line as ****.
    return sources if proxy == hide_credentials(sources.proxy) else _with_proxy(sources, proxy)


def with_indexes(sources: Sources, urls: Sequence[str]) -> Sources:
    """Indexes that the user names replace the default one, all mirrors, and those in the settings."""
    others = dict.fromkeys(("mirrors", "extra_indexes", "find_links"), ())
    indexes = tuple(dict.fromkeys(map(checked_url, urls)))
    return replace(sources, indexes=indexes, index_is_chosen=True, no_index=False, **others)


def _with_proxy(sources: Sources, proxy: str) -> Sources:
    return replace(sources, proxy=checked_proxy(proxy), proxy_is_chosen=True)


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


def _following(sources: Sources, settings: Sequence[Setting]) -> Sources:
    """The user's settings of pip and uv count wherever they have told the wizard nothing else."""
    pem_files = [s for s in settings if s.name == "cert" and certificates_in([os.path.expanduser(s.value)])]  # noqa: PTH111
    files = tuple(dict.fromkeys(str(Path(s.value).expanduser().absolute()) for s in pem_files))
    sources, used = replace(sources, certificates=files), list(pem_files)
    proxies = [s for s in settings if s.name in ("proxy", "https-proxy", "http-proxy")]
    if proxies and not sources.proxy_is_chosen:
        with _blaming(proxies[0]):
            sources = replace(sources, proxy=checked_proxy(proxies[0].value))
        used += [setting for setting in proxies if setting.value == proxies[0].value]
    if not sources.index_is_chosen:
        sources, about_indexes = _with_configured_indexes(sources, settings)
        used += about_indexes
    unused = tuple(dict.fromkeys(setting.label for setting in settings if setting not in used))
    if unused:
        log.info("settings that are not used: %s", unused)
    return replace(sources, unused_settings=unused)


def _with_configured_indexes(sources: Sources, settings: Sequence[Setting]) -> tuple[Sources, list[Setting]]:
    """Also gives the settings that were used."""
    # It may name a private index, which the public one must not stand in for.
    if unreadable := next((setting for setting in settings if setting.name == UNREADABLE), None):
        why = _("{path} cannot be read as a settings file of pip or uv.", path=unreadable.place)
        raise BadInput(Cause.BAD_INPUT, _BAD_SETTING, why, _MEND_SETTING, evidence=(unreadable.value,))

    def addresses(name: str) -> dict[Setting, str]:
        return {s: _address(s) for s in settings if s.name == name and not _is_missing_path(s)}

    main, extras, links = [s for s in settings if s.name == "index-url"][:1], {}, addresses("find-links")
    # Also when the folder is gone, since the public index must not stand in for it.
    no_index = [s for s in settings if s.name == "no-index" and any(other.name == "find-links" for other in settings)]
    if no_index:
        main = []
    else:
        extras = addresses("extra-index-url")
    indexes = tuple(map(_address, main))
    sources = replace(
        sources,
        indexes=indexes,
        extra_indexes=tuple(url for url in dict.fromkeys(extras.values()) if url not in indexes),
        find_links=tuple(dict.fromkeys(links.values())),
        no_index=bool(no_index),
        mirrors_only_by_choice=bool(sources.mirrors) and (bool(no_index) or not all(map(is_public, indexes))),
    )
    return sources, [*main, *extras, *links, *no_index]


def _address(setting: Setting) -> str:
    if "://" not in setting.value and (path := typed_path(setting.value, setting.folder)) and os.path.exists(path):  # noqa: PTH110
        return path.as_uri()
    with _blaming(setting):
        url = setting.with_login(checked_url(setting.value))
    # The links on such a page are relative to it.
    return f"{url}/" if setting.name == "find-links" and setting.value.endswith("/") else url


def _is_missing_path(setting: Setting) -> bool:
    """pip passes over it, as when a stick is not plugged in."""
    if setting.value.lower().startswith("file:"):
        with _blaming(setting):
            return not os.path.exists(local_path(checked_url(setting.value)))  # noqa: PTH110
    is_path = starts_as_path(setting.value) or (setting.name == "find-links" and not re.search("[:@]", setting.value))
    return is_path and not os.path.exists(typed_path(setting.value, setting.folder) or "")  # noqa: PTH110


@contextlib.contextmanager
def _blaming(setting: Setting) -> Iterator[None]:
    """The value is not quoted: a list is split at spaces, so it may be a piece of a password."""
    try:
        yield
    except BadInput as error:
        why = _("{setting} does not hold a usable address.", setting=setting.label)
        raise BadInput(Cause.BAD_INPUT, _BAD_SETTING, why, *error.diagnosis.fixes) from None
