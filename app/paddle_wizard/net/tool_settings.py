"""Reads what the user has told pip and uv about sources, in variables and in files."""

import configparser
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from paddle_wizard.system.files import decode

PIP_FILE = "pip.ini" if sys.platform == "win32" else "pip.conf"
UNREADABLE = "unreadable"  # stands for all the settings of a file

_LISTS = ("extra-index-url", "find-links")
_SHARED = ("index-url", *_LISTS, "no-index", "keyring-provider")
_PIP_NAMES = (*_SHARED, "proxy", "cert", "trusted-host", "client-cert")
_UV_NAMES = (*_SHARED, "https-proxy", "http-proxy", "no-proxy", "allow-insecure-host", "index-strategy")
# With what parts the items of a list.
_UV_VARIABLES = {
    "UV_DEFAULT_INDEX": ("index-url", None),
    "UV_INDEX_URL": ("index-url", None),
    "UV_INDEX": ("extra-index-url", r"\s+"),
    "UV_EXTRA_INDEX_URL": ("extra-index-url", r"\s+"),
    "UV_FIND_LINKS": ("find-links", ","),
    "UV_KEYRING_PROVIDER": ("keyring-provider", None),
    "UV_INSECURE_HOST": ("allow-insecure-host", None),
    "UV_INDEX_STRATEGY": ("index-strategy", None),
    "SSL_CLIENT_CERT": ("client-cert", None),
    **dict.fromkeys(("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"), ("cert", None)),
}
_OFF = ("", "0", "n", "no", "f", "false", "off", "disabled")


class Setting(NamedTuple):
    name: str  # as in pip, where pip has it
    value: str  # one item, for a list. It may hold a password.
    place: str  # a variable or a file
    folder: Path = Path()  # that a relative path starts from
    index_name: str = ""

    @property
    def label(self) -> str:
        """Safe to show."""
        return self.place if self.place.isupper() or self.name == UNREADABLE else f"{self.name} ({self.place})"

    def with_login(self, url: str) -> str:
        """uv keeps the login of a named index in variables."""
        prefix = f"UV_INDEX_{re.sub('[^A-Z0-9]', '_', self.index_name.upper())}"
        login = [quote(os.environ.get(f"{prefix}_{part}", ""), safe="") for part in ("USERNAME", "PASSWORD")]
        if not (self.index_name and any(login)):
            return url
        return re.sub(r"^(https?://)([^/@]*@)?", lambda match: f"{match[1]}{':'.join(login)}@", url)


def read_settings(environment: Path | None = None) -> list[Setting]:
    """The most binding first: variables, then pip's files, then uv's. `environment` may have a file of its own."""
    pip = list(_from_pip(environment))
    variables = [setting for setting in pip if setting.place.startswith("PIP_")]
    files = [setting for setting in pip if setting not in variables]
    found = [*variables, *_from_uv_variables(), *files, *(setting for f in _uv_files() for setting in _from_uv(f))]
    return [setting for setting in found if setting.value.lower() not in _OFF]


def _from_pip(environment: Path | None) -> Iterator[Setting]:
    """As in pip, a value replaces the less binding ones, also for a list, and [install] beats [global] of any file."""
    sections: dict[str, dict[str, tuple[str, str]]] = {"global": {}, "install": {}}
    for path in reversed(list(_pip_files(environment))):
        parser = configparser.RawConfigParser(strict=False)
        try:
            parser.read_string(_text_of(path))
        except (OSError, configparser.Error) as error:
            yield Setting(UNREADABLE, type(error).__name__, str(path))
            continue
        for section in parser.sections():
            for key, value in parser.items(section):
                sections.get(section.strip().lower(), {})[key.replace("_", "-").removeprefix("--")] = value, str(path)
    for name in _PIP_NAMES:
        variable = f"PIP_{name.upper().replace('-', '_')}"
        levels = [(os.environ.get(variable, ""), variable), sections["install"].get(name), sections["global"].get(name)]
        value, place = next((level for level in levels if level and level[0].strip()), ("", ""))
        # pip takes a comment after a value for a part of it. With an @, it may be a part of a password.
        value = re.sub(r"(?m)[ \t]+[#;][^@\n]*$", "", value)
        for item in value.split() if name in _LISTS else [value.strip()]:
            yield Setting(name, item.strip("\"'"), place)


def _from_uv_variables() -> Iterator[Setting]:
    for variable, (name, separator) in _UV_VARIABLES.items():
        value = os.environ.get(variable, "")
        for item in map(str.strip, re.split(separator, value) if separator else [value]):
            # uv lets an index carry a name: corp=https://...
            named = re.fullmatch(r"([\w.-]+)\s*=(.*)", item, re.DOTALL) if name.endswith("index-url") else None
            yield Setting(name, named[2], variable, index_name=named[1]) if named else Setting(name, item, variable)


def _from_uv(path: Path) -> list[Setting]:
    try:
        table = tomllib.loads(_text_of(path))
        return [*_in_table(table.get("pip", {}), path), *_in_table(table, path)]
    except (OSError, ValueError, AttributeError, TypeError, KeyError) as error:
        return [Setting(UNREADABLE, type(error).__name__, str(path))]


def _in_table(table: dict[str, Any], path: Path) -> Iterator[Setting]:
    for index in table.get("index", []):
        if index.get("explicit") and not index.get("default"):
            name = "index.explicit"  # It serves only the packages that a project pins to it.
        elif index.get("format") == "flat":
            name = "find-links"
        else:
            name = "index-url" if index.get("default") else "extra-index-url"
        yield Setting(name, str(index["url"]), str(path), path.parent, str(index.get("name", "")))
    for name in _UV_NAMES:
        value = table.get(name, [])
        for item in value if isinstance(value, list) else [value]:
            yield Setting(name, str(item), str(path), path.parent)


def _text_of(path: Path) -> str:
    return re.sub(r"\r\n?", "\n", decode(path.read_bytes()).text) if os.path.isfile(path) else ""  # noqa: PTH113


def _pip_files(environment: Path | None) -> Iterator[Path]:
    """The most binding first."""
    chosen, home = os.environ.get("PIP_CONFIG_FILE", ""), Path.home()
    if chosen == os.devnull:
        return
    if sys.platform == "win32":
        users, systems = [_folder("APPDATA", home) / "pip", home / "pip"], [_folder("PROGRAMDATA", home) / "pip"]
    else:
        users = [home / "Library/Application Support/pip", _config_home() / "pip", home / ".pip"]
        systems = [Path("/Library/Application Support/pip"), Path("/etc"), *(f / "pip" for f in _config_folders())]
    if chosen and os.path.exists(chosen):  # noqa: PTH110
        yield Path(chosen)
        users = []
    yield from (folder / PIP_FILE for folder in (*filter(None, [environment]), *users, *systems))


def _uv_files() -> list[Path]:
    if chosen := os.environ.get("UV_CONFIG_FILE"):
        return [Path(chosen)]
    if os.environ.get("UV_NO_CONFIG", "").lower() not in _OFF:
        return []
    if sys.platform == "win32":
        return [_folder(name, Path.home()) / "uv/uv.toml" for name in ("APPDATA", "PROGRAMDATA")]
    return [folder / "uv/uv.toml" for folder in (_config_home(), *_config_folders(), Path("/etc"))]


def _config_home() -> Path:
    return _folder("XDG_CONFIG_HOME", Path.home() / ".config")


def _config_folders() -> list[Path]:
    return [Path(name) for name in (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(os.pathsep) if name]


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default)
