"""Every request that the wizard itself makes. TLS is always verified, and Cancel always works."""

from __future__ import annotations

import contextlib
import functools
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from os.path import commonprefix
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import _
from paddle_wizard.net import limits, proxies
from paddle_wizard.net.download_errors import CorruptDownload, NetworkError, most_telling
from paddle_wizard.system.background import in_background, pause

if TYPE_CHECKING:
    import requests

log = logging.getLogger(__name__)

T = TypeVar("T")

CONNECT_SECONDS, READ_SECONDS = 15, 30
RETRY_PAUSES = (0.5, 1.0, 2.0, 4.0)
# A host that refuses the connection is rarely back in a moment, unlike one that says it is busy.
RETRIES_UNANSWERED = 2
LONGEST_RETRY_AFTER = 300
CHUNK_BYTES = 256 * 1024


class Http:
    def __init__(self, monitor: Monitor, sources: Sources | None = None) -> None:
        """A password in an address of `sources` is sent with every request to that server, and to no other."""
        # Always by way of this one module: threads that import parts of requests side by side can deadlock.
        from paddle_wizard.net.http_session import HttpSession, login_in

        self.monitor = monitor
        self.sources = sources or Sources()
        given = self.sources
        addresses = (*given.indexes, *given.extra_indexes, *given.find_links, *given.python_hosts)
        addresses += tuple(filter(None, (given.paddle_index, given.models)))
        self._logins = {url: login_in(url) for url in addresses if "@" in urlsplit(url).netloc}
        self._session = HttpSession(given.proxy, given.certificates)

    def close(self) -> None:
        self._session.close()

    def get(self, url: str, headers: dict[str, str] | None = None) -> requests.Response:
        """Start a request. The caller takes the body through `read`, or closes the response."""
        return in_background(lambda: self.get_blocking(url, headers), self.monitor, _deadline(url, lambda: 0))

    def get_blocking(self, url: str, headers: dict[str, str] | None = None) -> requests.Response:
        """For a thread that may be abandoned, since this does not notice Cancel."""
        log.debug("GET %s %s", url, headers or "")
        if self.sources.offline and not url.startswith("file:"):
            raise NetworkError(url, "connect", "an install from a bundle uses no network")
        try:
            response = self._session.get(
                url,
                # Sizes and ranges must count the file's own bytes.
                headers={"Accept-Encoding": "identity", **(headers or {})},
                auth=self._login_for(url),
                timeout=(CONNECT_SECONDS, READ_SECONDS),
                stream=True,
            )
        except (OSError, ValueError) as error:
            raise self._session.explain(url, error) from error
        if (status := response.status_code) >= 400:
            response.close()
            if status == 407:
                raise NetworkError(url, "proxy", "407 Proxy Authentication Required", proxy=self.proxy_for(url))
            wait = retry_after(response.headers.get("Retry-After", ""))
            passing = status in (408, 429, 500, 502, 503, 504) and wait <= LONGEST_RETRY_AFTER
            raise NetworkError(url, status, f"Retry-After: {wait:.0f} s" if wait else "", retry=passing, wait=wait)
        if url.startswith("https:") and any(not r.url.startswith("https:") for r in (*response.history, response)):
            response.close()
            raise NetworkError(url, "tls", f"redirected to {response.url}")
        return response

    def _login_for(self, url: str) -> requests.auth.AuthBase | None:
        """One server may hold several indexes, each with its own token. Without any, requests reads netrc."""
        path = urlsplit(url).path
        on_server = [address for address in self._logins if server(address) == server(url)]
        # Files often lie beside the index rather than under it.
        nearest = max(on_server, key=lambda a: len(commonprefix([f"{urlsplit(a).path}/", path])), default="")  # noqa: RUF071
        return self._logins.get(nearest)

    def read(self, response: requests.Response, limit: int, into: bytearray | None = None) -> bytes:
        """The body, or a little more than `limit` bytes of it. `into` keeps what came before a cut."""
        body = bytearray() if into is None else into
        had = len(body)

        def collect() -> None:
            with response:
                for chunk in chunks(response):
                    body.extend(chunk)
                    if len(body) > limit or self.monitor.cancelled:
                        break

        try:
            in_background(collect, self.monitor, _deadline(response.url, lambda: len(body) - had))
        except (NetworkError, Cancelled):
            hang_up(response)
            raise
        return bytes(body)

    def with_retries(self, action: Callable[[], T]) -> T:
        number = 0
        while True:
            try:
                return action()
            except NetworkError as error:
                allowed = len(RETRY_PAUSES) if error.http_status else RETRIES_UNANSWERED
                if not error.worth_retrying or number >= allowed:
                    # So that a retry around this one does not start it all again.
                    error.worth_retrying = False
                    raise
                log.info("trying again after %s", error)
                if error.wait > RETRY_PAUSES[number]:
                    self.monitor.step(_("Waiting, as the server asked"), error.host)
                pause(max(RETRY_PAUSES[number], error.wait), self.monitor)
                number += 1

    def from_any(self, urls: Iterable[str], action: Callable[[str], T]) -> T:
        """Try `action` on each address of one file."""
        errors: list[NetworkError | CorruptDownload] = []
        for url in urls:
            try:
                return self.with_retries(functools.partial(action, url))
            except (NetworkError, CorruptDownload) as error:
                errors.append(error)
        raise most_telling(errors)

    def proxy_for(self, url: str) -> str | None:
        return proxies.proxy_for(url, self.sources.proxy)

    def require_live_proxy(self, url: str) -> None:
        """uv blames the index when the proxy is dead, so the wizard looks for itself."""
        proxy = self.proxy_for(url)
        if proxy and not in_background(lambda: proxies.answers(proxy), self.monitor):
            raise NetworkError(url, "proxy", "nothing listens at the proxy's address", proxy=proxy)


def _deadline(url: str, received: Callable[[], int]) -> Callable[[], None]:
    """The socket's own time limit starts again with every byte, so a drip would never meet it."""
    started_at = time.monotonic()

    def watch() -> None:
        if (waited := time.monotonic() - started_at) > limits.seconds_for(received()):
            raise NetworkError(url, "too-slow", f"{received()} bytes in {waited:.0f} s")

    return watch


def hang_up(response: requests.Response) -> None:
    """Wakes a thread that waits on the response's socket."""
    with contextlib.suppress(OSError, ValueError, RuntimeError, AttributeError):
        response.raw.shutdown()


def chunks(response: requests.Response) -> Iterator[bytes]:
    """The body as it arrives, so that a cut loses nothing that came before it."""
    from urllib3.exceptions import HTTPError

    try:
        while chunk := response.raw.read1(CHUNK_BYTES, decode_content=True):
            yield chunk
    except (HTTPError, OSError) as error:
        raise NetworkError(response.url, "cut", str(error), retry=True) from error


def file_size(response: requests.Response) -> int | None:
    """The whole file's size, also when the response holds only a range of it."""
    if response.status_code == 206:
        stated = response.headers.get("Content-Range", "").rpartition("/")[2]
    else:
        encoded = response.headers.get("Content-Encoding", "identity") != "identity"
        stated = "" if encoded else response.headers.get("Content-Length", "")
    return int(stated) if re.fullmatch("[0-9]{1,18}", stated) else None


def first_byte(response: requests.Response) -> int | None:
    """Where in the file the body begins."""
    if response.status_code != 206:
        return 0
    match = re.match(r"bytes[ =]([0-9]{1,18})-", response.headers.get("Content-Range", ""))
    return int(match[1]) if match else None


def retry_after(header: str) -> float:
    """In seconds. The header holds either seconds or a date."""
    import urllib3

    with contextlib.suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return urllib3.Retry().parse_retry_after(header)
    return 0


def server(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
