"""Which proxy a request goes through. The wizard's own requests and uv's follow the same choice."""

import contextlib
import os
import socket
import unicodedata
from collections.abc import Iterable
from urllib.parse import urlsplit

from paddle_wizard.model.addresses import has_clear_host, with_quoted_login, without_credentials
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.sources import NO_PROXY, SYSTEM_PROXY
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import NetworkError

_SCHEMES = {"http", "https", "all"}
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


def proxy_variables(setting: str, urls: Iterable[str] = ()) -> dict[str, str | None]:
    """What makes uv take the same way as the wizard, above all to `urls`.

    Nothing is left to uv's own reading of the system, since it misreads a proxy that Windows sets for each protocol.
    """
    from urllib.request import getproxies

    if setting == SYSTEM_PROXY:
        found = getproxies()
        chosen = {
            scheme: _tidy(found[scheme]) or without_credentials(found[scheme]) for scheme in _SCHEMES & found.keys()
        }
    else:
        chosen = {} if setting == NO_PROXY else dict.fromkeys(_SCHEMES, setting)
    exceptions = [(os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "").strip()]
    if exceptions == ["*"] and setting != SYSTEM_PROXY:
        exceptions = []  # It would switch off the proxy that the user has just named.
    exceptions += [urlsplit(url).hostname or "" for url in urls if not proxy_for(url, setting)]
    variables = {f"{scheme}_proxy": chosen.get(scheme) for scheme in _SCHEMES}
    variables["no_proxy"] = (",".join(filter(None, exceptions)) or None) if chosen and "*" not in exceptions else "*"
    return {spelling: value for name, value in variables.items() for spelling in (name, name.upper())}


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
