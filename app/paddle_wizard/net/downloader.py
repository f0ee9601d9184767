"""Shares eight connections among the files, and hashes each file while it arrives.

The calling thread makes every decision. A connection's thread only moves bytes, and can be abandoned.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from paddle_wizard.model.packages import VerifiedFile
from paddle_wizard.model.progress import Monitor, Progress, Transfer
from paddle_wizard.net.download_errors import CorruptDownload, NetworkError, most_telling
from paddle_wizard.net.file_download import MIB, Connection, Download
from paddle_wizard.net.http import Http
from paddle_wizard.net.routes import MAX_CONNECTIONS, Route

log = logging.getLogger(__name__)

TICK_SECONDS = 0.05
HASH_SLICE_BYTES = 2 * MIB
# Below this over all connections, for this long, the reserves are brought in.
SLOW_BYTES_PER_SECOND, SLOW_SECONDS = 2_000_000, 3.0
# A connection is given up for a host that is this many times as fast.
OUTRUN_FACTOR = 4
# A trickle is a stall too.
SIGN_OF_LIFE_BYTES = 1024

# Checks a whole file and moves it into place, or raises CorruptDownload.
Accept = Callable[[Download, Monitor], VerifiedFile]


class Downloader:
    def __init__(self, downloads: Sequence[Download], http: Http, transfer: Transfer, accept: Accept) -> None:
        self._all, self._http, self._transfer, self._accept = downloads, http, transfer, accept
        # The largest first, so that it can be checked and unpacked while the others arrive.
        self._arriving = sorted(downloads, key=lambda download: -(download.partial.size or 0))
        self._checking: dict[Download, Future[VerifiedFile]] = {}
        self._files: dict[Download, VerifiedFile] = {}
        self._reserves = http.sources.mirrors_at_once
        self._wake = threading.Event()
        self._fetched = 0
        self._history = deque([(time.monotonic(), 0)])
        self._check_monitor = Monitor(self._report_check)

    def run(self, on_ready: Callable[[VerifiedFile], None]) -> list[VerifiedFile]:
        counted = sum(download.partial.received for download in self._all)
        self._transfer.skip(counted)
        with ThreadPoolExecutor(1) as checker:
            try:
                while self._arriving or self._checking:
                    self._wake.clear()
                    self._http.monitor.check()
                    self._watch_connections()
                    self._watch_speed()
                    self._collect_checked(on_ready)
                    self._open_connections()
                    counted = self._report(counted)
                    if not self._hash_some(checker):
                        self._wake.wait(TICK_SECONDS)
            finally:
                self._check_monitor.cancel()
                for download in self._arriving:
                    with download.lock:
                        for connection in list(download.connections):
                            download.drop(connection)
                        download.partial.close()
        return [self._files[download] for download in self._all]

    def _connections(self) -> list[Connection]:
        return [connection for download in self._arriving for connection in list(download.connections)]

    def _watch_connections(self) -> None:
        now = time.monotonic()
        for connection in self._connections():
            route, finished, received = connection.route, connection.finished, connection.received
            route.host.record(received - connection.counted, now - connection.counted_at)
            self._fetched += received - connection.counted
            connection.counted, connection.counted_at = received, now
            if received - connection.heard_bytes >= SIGN_OF_LIFE_BYTES:
                connection.heard_bytes, connection.heard_at = received, now
                if route.has_ranges:
                    route.succeeded()
            if finished:
                self._end(connection, connection.error)
            elif now - connection.heard_at > route.stall_seconds:
                self._end(connection, NetworkError(route.url or route.address, "stall", retry=True))
            elif self._is_outrun(connection, now):
                connection.download.drop(connection)

    def _end(self, connection: Connection, error: Exception | None) -> None:
        download, route = connection.download, connection.route
        with download.lock:
            if connection not in download.connections:
                return
            download.drop(connection)
        if error is None:
            route.succeeded()
            return
        if not isinstance(error, NetworkError | CorruptDownload):
            raise error
        log.info("%s: %s %s", download.file.filename, error, error.diagnosis.evidence)
        if isinstance(error, NetworkError):
            if error.http_status == 416 and connection.position and not download.has_hash:
                download.start_again(None)
                return
            if error.http_status in (400, 416, 501) and connection.ranged:
                route.has_ranges = False
                return
            # A cut after bytes that can be built on costs nothing but a new request.
            enough = 1 if error.kind == "cut" else SIGN_OF_LIFE_BYTES
            if connection.received >= enough and route.has_ranges is not False:
                route.succeeded()
                return
        route.failed(error, sum(other.route.host is route.host for other in self._connections()))

    def _is_outrun(self, connection: Connection, now: float) -> bool:
        age = now - connection.started_at
        if age < SLOW_SECONDS:
            return False
        host = connection.route.host
        speed = max(connection.received / age, host.speed)
        rivals = [route for route in self._ready_routes(connection.download, now) if route.host is not host]
        # While all is slow, a host that has not had its turn may be the fast one.
        untried = speed * MAX_CONNECTIONS < SLOW_BYTES_PER_SECOND and any(not route.host.tried for route in rivals)
        if untried and (connection.ranged or connection.received < MIB):
            return True
        return any(route.host.speed > OUTRUN_FACTOR * speed for route in rivals)

    def _watch_speed(self) -> None:
        now = time.monotonic()
        if self._reserves or not self._arriving:
            return
        self._history.append((now, self._fetched))
        while now - self._history[1][0] >= SLOW_SECONDS:
            self._history.popleft()
        then, fetched_then = self._history[0]
        if now - then >= SLOW_SECONDS and self._fetched - fetched_then < SLOW_BYTES_PER_SECOND * (now - then):
            log.info("the download is slow, so any other sources are brought in")
            self._reserves = True

    def _ready_routes(self, download: Download, now: float) -> list[Route]:
        routes = download.usable_routes(reserves=self._reserves)
        return [route for route in routes if now >= max(route.not_before, route.host.not_before)]

    def _open_connections(self) -> None:
        for download in self._arriving:
            with download.lock:
                if not download.usable_routes(reserves=True) and not download.connections and not _is_whole(download):
                    raise most_telling(download.errors())
                while not _is_whole(download) and (connection := self._claim(download)):
                    connection.route.host.tried = True
                    threading.Thread(target=connection.run, args=(self._http, self._wake.set), daemon=True).start()

    def _claim(self, download: Download) -> Connection | None:
        in_use = [connection.route.host for connection in self._connections()]
        if len(in_use) >= MAX_CONNECTIONS:
            return None
        # Each host is measured on a piece of a real file. After that the fastest gets the work.
        routes = sorted(self._ready_routes(download, time.monotonic()), key=lambda r: (r.host.tried, -r.host.speed))
        best = max((route.host.speed for route in routes), default=0)
        for route in routes:
            worthwhile = not route.host.tried or route.host.speed * OUTRUN_FACTOR >= best
            if worthwhile and in_use.count(route.host) < route.host.limit and (connection := download.claim(route)):
                return connection
        return None

    def _hash_some(self, checker: ThreadPoolExecutor) -> bool:
        """False when there is nothing to hash just now."""
        for download in self._arriving:
            partial = download.partial
            with download.lock:
                partial.save()
                end, whole = min(partial.hashable(), partial.hashed + HASH_SLICE_BYTES), _is_whole(download)
                due = end - partial.hashed == HASH_SLICE_BYTES or (whole and end > partial.hashed)
                hash_slice = partial.take_to_hash(end) if due else None
            if hash_slice:
                hash_slice()
                return True
            if whole:
                partial.close()
                self._arriving.remove(download)
                self._checking[download] = checker.submit(self._accept, download, self._check_monitor)
                self._checking[download].add_done_callback(lambda _future: self._wake.set())
                return True
        return False

    def _collect_checked(self, on_ready: Callable[[VerifiedFile], None]) -> None:
        for download in [download for download, check in self._checking.items() if check.done()]:
            try:
                self._files[download] = self._checking.pop(download).result()
            except CorruptDownload as error:
                download.rejected(error)
                self._arriving.append(download)
            else:
                download.partial.discard()
                on_ready(self._files[download])

    def _report(self, counted: int) -> int:
        done = sum(d.partial.received if d in self._arriving else d.partial.size or 0 for d in self._all)
        if self._arriving:
            active = next((d for d in self._arriving if d.connections), self._arriving[0])
            self._transfer.advance(done - counted, active.file.filename)
            return done
        return counted

    def _report_check(self, progress: Progress) -> None:
        # One bar at a time.
        if not self._arriving:
            self._http.monitor.report(progress)


def _is_whole(download: Download) -> bool:
    partial = download.partial
    return not download.connections and bool(partial.size) and partial.received == partial.size
