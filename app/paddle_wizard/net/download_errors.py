"""The ways in which getting a file goes wrong, in the user's words."""

import re
from collections.abc import Iterable
from typing import Literal

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.text import Message, _, hide_credentials

Kind = Literal["connect", "proxy", "tls", "cut", "stall", "too-slow", "too-large", "redirects", "login-page"]

_OTHER_SOURCE = Fix(_("Try again later, or choose another source."), option="--index-url URL")
# A signed address keeps its token there.
_QUERY = re.compile(r"\?[^\s`)]+")
_RESUME = _("Check the network connection. The next try goes on from where this one stopped.")
_SIGN_IN = _("Open any site in a browser, and sign in to the network if it asks.")


class DownloadError(Failure):
    remedies: tuple[Message, ...]  # its fixes, without the one of choosing another package index


class NetworkError(DownloadError):
    def __init__(
        self,
        url: str,
        kind: Kind | int,
        detail: str = "",
        *,
        retry: bool = False,
        wait: float = 0,
        proxy: str | None = None,
    ) -> None:
        """`kind` is an HTTP status when the server answered with one, and `wait` its Retry-After."""
        self.url, self.kind, self.host = url, kind, _host(url)
        why, fix = _describe(kind, self.host or _("The package index"), proxy)
        evidence = tuple(_QUERY.sub("?****", hide_credentials(line)) for line in (url, detail) if line)
        # Another source would go through the same proxy.
        fixes = (fix,) if kind == "proxy" else (fix, _OTHER_SOURCE)
        super().__init__(Cause.NETWORK_ERROR, _("A download source could not be used."), why, *fixes, evidence=evidence)
        self.remedies = (fix,)
        self.http_status = kind if isinstance(kind, int) else None
        self.worth_retrying = retry
        self.wait = wait

    @property
    def not_found(self) -> bool:
        return self.http_status in (404, 410)


def most_telling(errors: Iterable[Failure]) -> Failure:
    """Of the failures of one file's sources. A host that is down says more than one that lacks the file."""
    return min(errors, key=lambda error: isinstance(error, NetworkError) and error.http_status in (403, 404, 410))


def _host(url: str) -> str:
    return re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2] or hide_credentials(url)


def _describe(kind: str | int, host: Message | str, proxy: str | None) -> tuple[Message, Message]:
    if kind == "proxy":
        why = _("The proxy that this computer is set to use did not let the wizard reach {host}.", host=host)
        if proxy:
            why = _("The proxy at {proxy} did not let the wizard reach {host}.", proxy=_host(proxy), host=host)
        return why, Fix(
            _("Start the proxy program, or choose another proxy or none."), option="--proxy ADDRESS, --proxy direct"
        )
    if kind == "tls":
        return (
            _("A secure connection to {host} could not be verified, so the wizard did not use it.", host=host),
            _("Check the computer's date. On a company network, add the company's certificate to the system."),
        )
    if kind == "cut":
        return _("The connection to {host} broke off before the file was complete.", host=host), _RESUME
    if kind == "stall":
        return _("{host} stopped sending before the file was complete.", host=host), _RESUME
    if kind == "too-slow":
        return (
            _("{host} took too long over an answer.", host=host),
            _("On a very slow line, set the variable UV_HTTP_TIMEOUT to 120, and the wizard waits four times as long."),
        )
    if kind == "too-large":
        return _("{host} sent an answer that is too large for an index page.", host=host), _("Check the address.")
    if kind == "redirects":
        return _("{host} redirects the request again and again.", host=host), _SIGN_IN
    if kind == "login-page":
        return _("{host} sent a page that is no list of packages, such as a sign-in page.", host=host), _SIGN_IN
    if kind == 429 or (isinstance(kind, int) and kind >= 500):
        why = _("{host} is busy or out of order (HTTP status {status}).", host=host, status=kind)
        return why, _("Wait a few minutes. What has been downloaded is kept.")
    if kind == 403:
        return (
            _("{host} refused the request with HTTP status {status}.", host=host, status=kind),
            _("Check the user name and password if it needs them, and whether your network blocks that host."),
        )
    if isinstance(kind, int):
        return (
            _("{host} refused the request with HTTP status {status}.", host=host, status=kind),
            _("Check the address, and the user name and password if it needs them."),
        )
    return _("{host} could not be reached.", host=host), _("Check the network connection.")


class CorruptDownload(DownloadError):
    def __init__(self, filename: str, why: Message, *fixes: Message, evidence: tuple[str, ...] = ()) -> None:
        title = _("The file {name} is not what it should be, so it was not installed.", name=filename)
        super().__init__(Cause.CORRUPT_DOWNLOAD, title, why, *fixes, _OTHER_SOURCE, evidence=evidence)
        self.remedies = fixes


class RecordMismatch(CorruptDownload):
    """Every CRC is right, so the wheel may have been published like this."""

    def __init__(self, filename: str, member: str) -> None:
        super().__init__(filename, _("{member} in it does not match the wheel's own list of files.", member=member))


def require_right_start(filename: str, start: bytes) -> None:
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        raise CorruptDownload(
            filename,
            _("The server sent a web page in its place, as networks with a sign-in page do."),
            _SIGN_IN,
        )
    if filename.endswith(".whl") and not start.startswith(b"PK"[: len(start)]):
        raise not_a_wheel(filename)


def require_size(filename: str, actual: int, expected: int | None) -> None:
    if expected is not None and actual != expected:
        why = _("It has {actual} bytes, and should have {expected}.", actual=actual, expected=expected)
        raise CorruptDownload(filename, why)


def not_a_wheel(filename: str, detail: str = "") -> CorruptDownload:
    why = _("It is cut short, damaged, or not a wheel at all.")
    return CorruptDownload(filename, why, evidence=(detail,) if detail else ())
