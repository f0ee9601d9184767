"""One file on its way: which part to ask for next, and what to make of each answer."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from paddle_wizard.model.errors import Failure
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.text import _, format_size
from paddle_wizard.net.download_errors import (
    CorruptDownload,
    NetworkError,
    RecordMismatch,
    require_right_start,
    require_size,
)
from paddle_wizard.net.http import Http, chunks, file_size, first_byte, hang_up
from paddle_wizard.net.limits import largest_unsized
from paddle_wizard.net.partial import Partial
from paddle_wizard.net.routes import MAX_CONNECTIONS, Route, find_on, short_hash

if TYPE_CHECKING:
    import requests

log = logging.getLogger(__name__)

MIB = 1 << 20
# Each request names its end, so no connection has to be dropped with bytes still on their way.
# Pieces shrink as the file nears its end, so that all connections finish together.
SMALLEST_PIECE, LARGEST_PIECE = 1 * MIB, 16 * MIB
NEVER_SPLIT_BYTES = 4 * MIB
# Public mirrors ban networks that ask for a large file again and again.
MIRROR_PIECE_FACTOR = 4
# Past this, it is more likely that the servers behind one name disagree about the ETag.
MAX_RESTARTS = 2


class Connection:
    """One request, on a thread of its own. Once it has left its download's list, it writes nothing more."""

    def __init__(self, download: "Download", route: Route, start: int, end: int | None, *, ranged: bool) -> None:
        self.download, self.route, self.ranged = download, route, ranged
        self.position, self.end = start, end
        self.received = self.counted = 0
        self.started_at = self.counted_at = self.heard_at = time.monotonic()
        self.heard_bytes = 0
        self.version = ""
        self.response: requests.Response | None = None
        self.finished = False
        self.error: Exception | None = None

    def run(self, http: Http, on_end: Callable[[], None]) -> None:
        try:
            self._receive(http)
        except Exception as error:
            self.error = error
        self.finished = True
        on_end()

    def _receive(self, http: Http) -> None:
        download, route = self.download, self.route
        url = route.url = route.url or find_on(route.address, download.file, http)
        if self not in download.connections:
            return
        headers = {"Range": f"bytes={self.position}-{(self.end or 0) - 1}"} if self.ranged else {}
        with http.get_blocking(url, headers) as response:
            self.response = response
            body = chunks(response)
            chunk = next(body, b"") if self in download.connections else b""
            if first_byte(response) == 0:
                require_right_start(download.file.filename, chunk)
            if not download.admit(self, response):
                return
            while chunk and download.store(self, chunk):
                chunk = next(body, b"")
        download.reached_end(self)


class Download:
    def __init__(self, file: Artifact, sha256: str | None, partial: Partial, routes: list[Route]) -> None:
        self.file, self.partial, self.routes = file, partial, routes
        self.connections: list[Connection] = []
        # Guards the list above and the partial file. The methods that a connection calls take it.
        self.lock = threading.RLock()
        self.has_hash = sha256 is not None
        self._from_earlier_run = partial.received > 0
        self._end_was_stated = True
        self._only: Route | None = None
        self._restarts = 0
        self.mismatches: list[str] = []  # the SHA-256 of each whole copy that failed only its RECORD

    def usable_routes(self, *, reserves: bool) -> list[Route]:
        """Those after the first are reserves, which join when asked for, or when there has been a failure."""
        if self._only and not self._only.error:
            return [self._only]
        alive = [route for route in self.routes if not route.error]
        if not (reserves or any(route.error or route.failures for route in self.routes)):
            # After a restart the hosts may hold different files, and must not take turns.
            racing = [route for route in alive[1:] if route.at_once and route.has_ranges is not False]
            return alive[:1] + ([] if self._restarts else racing)
        return [route for route in alive if route.has_ranges is not False] or alive

    def claim(self, route: Route) -> Connection | None:
        """The next request to make on `route`, if there is anything to ask for."""
        size = self.partial.size
        untouched = not (self.connections or self.partial.spans)
        if route.has_ranges is False or (untouched and size is not None and size <= NEVER_SPLIT_BYTES):
            connection = None if self.connections else Connection(self, route, 0, size, ranged=False)
        elif size is None:
            connection = None if self.connections else Connection(self, route, 0, NEVER_SPLIT_BYTES, ranged=True)
        elif (route.failures or not route.has_ranges) and any(other.route is route for other in self.connections):
            connection = None
        elif gaps := self.partial.gaps((other.position, other.end or size) for other in self.connections):
            share = sum(end - start for start, end in gaps) // MAX_CONNECTIONS
            start, end = gaps[0]
            largest = LARGEST_PIECE * (MIRROR_PIECE_FACTOR if route.is_mirror else 1)
            end = min(end, start + min(max(share, SMALLEST_PIECE), largest))
            connection = Connection(self, route, start, end, ranged=True)
        else:
            connection = None
        self.connections += [connection] if connection else []
        return connection

    def drop(self, connection: Connection) -> None:
        with self.lock:
            if connection in self.connections:
                self.connections.remove(connection)
        if connection.response is not None and not connection.finished:
            hang_up(connection.response)

    def admit(self, connection: Connection, response: "requests.Response") -> bool:
        """Judge an answer before any of it is written. False: leave it unread."""
        route, size = connection.route, file_size(response)
        with self.lock:
            if connection not in self.connections:
                return False
            if self.has_hash and size is not None:
                require_size(self.file.filename, size, self.file.size)
            connection.version = short_hash(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
            if response.status_code != 206:
                return self._admit_whole_file(connection, size)
            if first_byte(response) != connection.position or (size or self.partial.size) is None:
                route.has_ranges = False
                self.drop(connection)
                return False
            route.has_ranges = True
            if self._has_changed(connection, size):
                self.start_again(size)
                return False
            self.partial.size = self.partial.size or size
            connection.end = min(connection.end or 0, self.partial.size or 0)
            return True

    def store(self, connection: Connection, chunk: bytes) -> bool:
        with self.lock:
            if connection not in self.connections:
                return False
            if connection.end is None and connection.position > (most := largest_unsized(self.file.filename)):
                self.partial.discard()
                why = _("The server states no size for it, and sent more than {limit}.", limit=format_size(most))
                raise CorruptDownload(self.file.filename, why)
            room = len(chunk) if connection.end is None else connection.end - connection.position
            if len(chunk) > room and not connection.ranged:
                require_size(self.file.filename, connection.position + len(chunk), connection.end)
            if wanted := chunk[:room]:
                self.partial.write(connection.position, wanted, connection.route.id, connection.version)
                connection.position += len(wanted)
                connection.received += len(wanted)
            return len(chunk) <= room

    def reached_end(self, connection: Connection) -> None:
        with self.lock:
            if connection not in self.connections:
                return
            if connection.end is None and connection.received:
                self.partial.size, self._end_was_stated = connection.position, False
            elif connection.position != connection.end or not connection.received:
                raise NetworkError(connection.route.url or "", "cut", "the answer ended early", retry=True)

    def start_again(self, size: int | None) -> None:
        """The file on the server is no longer the one that the bytes at hand came from."""
        log.info("%s changed on the server", self.file.filename)
        with self.lock:
            self._restarts += 1
            self._forget_all(size)
            if self._restarts > 2 * MAX_RESTARTS:
                error = NetworkError(self.file.urls[0], "cut", "the file keeps changing on the server")
                for route in self.routes:
                    route.error = error

    def rejected(self, error: CorruptDownload) -> None:
        """The whole file failed its check. Find the culprit by fetching from one source at a time."""
        sources = {span.source for span in self.partial.spans}
        suspects = [route for route in self.routes if route.id in sources]
        log.warning("%s, from %s", error, [route.address for route in suspects])
        if len(sources) > 1 and (alive := [route for route in suspects if not route.error]):
            only = self._only = alive[0]
            for other in suspects:
                if other is not only:
                    other.host.distrust()
            self.partial.keep(lambda span: span.source == only.id)
            return
        if len(sources) == 1 and suspects and not self._from_earlier_run:
            self._restarts += 1
            # Without a length, a cut looks like the end. Without a hash or an ETag, a change goes unseen.
            may_be_cut = not self._end_was_stated and self._restarts <= 2 * MAX_RESTARTS
            may_have_changed = suspects[0].has_ranges and not self.has_hash and self._restarts == 1
            needs_second_copy = isinstance(error, RecordMismatch) and len(self.mismatches) == 1
            if not (may_be_cut or may_have_changed or needs_second_copy):
                suspects[0].failed(error, 0)
        self._forget_all(self.file.size)

    def _admit_whole_file(self, connection: Connection, size: int | None) -> bool:
        route = connection.route
        if connection.ranged:
            if route.has_ranges and route.failures < 2:
                # Some caches send everything now and then. Taking it would waste all that is here.
                raise NetworkError(route.url or "", "cut", "a range was ignored", retry=True)
            route.has_ranges = False
            if (self.partial.spans or self.connections[1:]) and route not in self.usable_routes(reserves=True):
                self.drop(connection)
                return False
        self._forget_all(self.file.size if size is None else size, sparing=connection)
        connection.position, connection.end, connection.ranged = 0, self.partial.size, False
        return True

    def _has_changed(self, connection: Connection, size: int | None) -> bool:
        if size and self.partial.size not in (None, size):
            return True
        # A hash is the better judge, and lets a download go on across servers that disagree about dates.
        if self.has_hash or self._restarts >= MAX_RESTARTS:
            return False
        return any(s.source == connection.route.id and s.version != connection.version for s in self.partial.spans)

    def _forget_all(self, size: int | None, sparing: Connection | None = None) -> None:
        for connection in [other for other in self.connections if other is not sparing]:
            self.drop(connection)
        self.partial.discard()
        self.partial.size, self._from_earlier_run, self._end_was_stated = size, False, True

    def errors(self) -> list[Failure]:
        return [route.error for route in self.routes if route.error]
