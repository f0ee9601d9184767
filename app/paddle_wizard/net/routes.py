"""The places that one file can come from, and what has been learnt about each."""

import contextlib
import hashlib
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from paddle_wizard.model.errors import Failure
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.text import hide_credentials
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http, server
from paddle_wizard.net.listing import list_files
from paddle_wizard.net.public_indexes import is_public

MAX_CONNECTIONS = 8
# After each failure in a row. A source that has worked gets them all, since the Wi-Fi may come back.
PAUSES = (0.5, 1.0, 2.0, 4.0, 8.0, 15.0, 30.0)
PAUSES_FOR_UNPROVEN = 4
STALL_SECONDS = 10.0
_SPEED_HALF_LIFE_SECONDS = 20.0


@dataclass(eq=False)
class Host:
    limit: int = MAX_CONNECTIONS
    not_before: float = 0.0
    tried: bool = False
    _bytes: float = 0.0
    _seconds: float = 0.0

    @property
    def speed(self) -> float:
        """Of one connection, lately, in bytes a second."""
        return self._bytes / self._seconds if self._seconds else 0.0

    def record(self, count: int, seconds: float) -> None:
        fading = 0.5 ** (seconds / _SPEED_HALF_LIFE_SECONDS)
        self._bytes, self._seconds = self._bytes * fading + count, self._seconds * fading + seconds

    def distrust(self) -> None:
        self._bytes = 0.0


Hosts = defaultdict[str, Host]


@dataclass(eq=False)
class Route:
    address: str  # of the file, or of an index that may list it
    host: Host
    url: str | None = None  # None until the index has been asked
    at_once: bool = False  # it is no reserve, but competes from the start
    is_mirror: bool = False
    has_ranges: bool | None = None
    proven: bool = False
    failures: int = 0
    not_before: float = 0.0
    error: Failure | None = None  # why it was given up

    @property
    def id(self) -> str:
        return short_hash(hide_credentials(self.address).partition("?")[0])

    @property
    def stall_seconds(self) -> float:
        return STALL_SECONDS * (3 if self.failures else 1)

    def succeeded(self) -> None:
        self.proven, self.failures = True, 0

    def failed(self, error: Failure, others_open: int) -> None:
        """Pause this route, or give it up. `others_open` counts the host's other connections."""
        self.host.record(0, 1.0)
        if not isinstance(error, NetworkError):
            self.error = error
            self.host.distrust()
            return
        if error.http_status in (403, 429, 503) and others_open:
            # That is how a host says that it allows fewer connections.
            self.host.limit = max(min(self.host.limit - 1, others_open), 1)
        passing = error.worth_retrying or (self.proven and not error.not_found and not error.wait)
        if not passing or self.failures >= (len(PAUSES) if self.proven else PAUSES_FOR_UNPROVEN):
            self.error = error
            return
        now = time.monotonic()
        self.host.not_before = max(self.host.not_before, now + error.wait)
        # Connections that fail together count once.
        if now >= self.not_before:
            self.not_before = now + PAUSES[self.failures]
            # A stall has already cost the user a wait.
            self.failures += 2 if error.kind == "stall" else 1


def routes_for(file: Artifact, http: Http, hosts: Hosts) -> list[Route]:
    # Paddle's two hosts are equally official, and its pages may link to the one that is far slower.
    paddles, mirrors = set(map(server, http.sources.paddle_file_hosts)), set(map(server, http.sources.mirrors))
    own = [Route(url, hosts[server(url)], url, at_once=server(url) in paddles) for url in file.urls]
    routes = own + [Route(index, hosts[server(index)]) for index in _other_indexes(file, http)]
    for route in routes:
        route.is_mirror = server(route.address) in mirrors
    return routes


def addresses(file: Artifact, http: Http) -> Iterator[str]:
    """The file's own, and then, only if those are not enough, the ones that other indexes give."""
    yield from file.urls
    for index in _other_indexes(file, http):
        with contextlib.suppress(NetworkError):
            if (url := find_on(index, file, http)) not in file.urls:
                yield url


def _other_indexes(file: Artifact, http: Http) -> list[str]:
    """Another index counts only if there is a hash to hold it to."""
    sources = http.sources
    if file.sha256 is None or not file.is_wheel:
        return []
    # No other index may hear the name of what could be a private package.
    if file.origin in (*sources.extra_indexes, *sources.find_links) and not is_public(file.origin or ""):
        return []
    indexes = dict.fromkeys((*sources.own_indexes, *sources.spare_mirrors))
    return [index for index in indexes if index != file.origin]


def find_on(index: str, file: Artifact, http: Http) -> str:
    for link in list_files(http, index, file.name):
        if link.filename == file.filename and link.sha256 in (None, file.sha256):
            return link.url
    raise NetworkError(f"{index}/{file.name}/", 404, f"it does not list {file.filename} with the right hash")


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:8]
