"""Which proxy a request goes through. The wizard's own requests and uv's follow the same choice."""

import contextlib
import os
import socket
import unicodedata
from urllib.parse import urlsplit

from paddle_wizard.model.addresses import has_clear_host, with_quoted_login, without_credentials
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.sources import NO_PROXY, SYSTEM_PROXY
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import NetworkError

_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")
_PORTS = {"http": 80, "https": 443, "socks4": 1080, "socks4a": 1080, "socks5h": 1080}
_ANSWER_SECONDS = 5


def checked_proxy(text: str) -> str:
    """Read a proxy setting as people write it: direct, 127.0.0.1:7890, socks5://host:1080."""
    text = unicodedata.normalize("NFKC", text).strip()
    if text.lower() in (SYSTEM_PROXY, NO_PROXY):
        return text.lower()
    if (proxy := _tidy(text)) and ("://" in text or urlsplit(proxy).port):
        return proxy
    raise BadInput(
        Cause.BAD_INPUT,
        _("The proxy was not understood."),
        _('"{text}" is not the address of a proxy.', text=without_credentials(text)),
        _("Give system, direct, or an address such as http://127.0.0.1:7890 or socks5://127.0.0.1:1080."),
    )


def proxy_for(url: str, setting: str) -> str | None:
    from urllib.request import getproxies_environment

    from requests.utils import get_environ_proxies, select_proxy

    if setting == NO_PROXY or not url.startswith("http"):
        return None
    if setting == SYSTEM_PROXY:
        # This reads the variables, or else the settings of Windows or macOS, with their exceptions.
        found = select_proxy(url, get_environ_proxies(url))
        if found and not _tidy(found):
            raise NetworkError(url, "proxy", f"not the address of a proxy: {without_credentials(found)}")
        return _tidy(found) if found else None
    exceptions = getproxies_environment().get("no", "").split(",")
    host = f".{urlsplit(url).hostname}"
    return None if any(host.endswith(f".{name.strip(' .')}") for name in exceptions) else setting


def proxy_variables(setting: str) -> dict[str, str | None]:
    """What makes uv follow `setting`. It reads the settings of Windows and macOS by itself."""
    variables: dict[str, str | None] = {}
    for name in _VARIABLES:
        given = os.environ.get(name) or os.environ.get(name.upper())
        chosen = {SYSTEM_PROXY: given and (_tidy(given) or without_credentials(given)), NO_PROXY: None}.get(
            setting, setting
        )
        variables |= dict.fromkeys((name, name.upper()), chosen)
    if setting == NO_PROXY:
        variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), "*")
    elif setting != SYSTEM_PROXY and (exceptions := os.environ.get("no_proxy") or os.environ.get("NO_PROXY")):
        # A * would switch off the proxy that the user has just named.
        variables |= dict.fromkeys(("no_proxy", "NO_PROXY"), None if exceptions.strip() == "*" else exceptions)
    return variables


def answers(proxy: str) -> bool:
    """Whether anything listens there. The setting often outlives the proxy program."""
    with contextlib.suppress(OSError, ValueError):
        parts = urlsplit(proxy)
        socket.create_connection((parts.hostname, parts.port or _PORTS.get(parts.scheme, 80)), _ANSWER_SECONDS).close()
        return True
    return False


def _tidy(address: str) -> str | None:
    """None if it is not the address of a proxy."""
    address = unicodedata.normalize("NFKC", address).strip()
    scheme, _separator, rest = (address if "://" in address else f"http://{address}").partition("://")
    # With the h, the proxy looks up names: a filtered network often gives false answers to that too.
    scheme = "socks5h" if scheme.lower() in ("socks", "socks5") else scheme.lower()
    with contextlib.suppress(ValueError):
        # A proxy has no path, so the login may hold any character.
        parts = urlsplit(f"//{with_quoted_login(rest)}")
        if scheme in _PORTS and has_clear_host(parts) and parts.port != 0:
            return f"{scheme}://{parts.netloc}"
    return None
