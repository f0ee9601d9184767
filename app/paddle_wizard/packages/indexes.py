"""Chooses the package index to ask, and moves on to another when it fails or is slow."""

import functools
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar
from urllib.parse import urlsplit

from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import CorruptDownload, NetworkError
from paddle_wizard.net.http import Http, server
from paddle_wizard.net.listing import Link, list_files, list_links
from paddle_wizard.net.public_indexes import is_public, may_hold_own_packages
from paddle_wizard.packages.places import Places
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.system import background

log = logging.getLogger(__name__)

T = TypeVar("T")
Question = Callable[[Places, Monitor], T]

# For the start of one page. Even in China the default index gets a moment, since it gives the hashes.
PATIENCE_SECONDS, PATIENCE_IN_CHINA_SECONDS = 6.0, 2.0
# A whole resolution takes dozens of requests.
QUESTION_PATIENCE_FACTOR = 8
# With nowhere else to go, uv is run again. It keeps what it has read, so each run gets further.
LAST_RESORT_PAUSES = (2.0, 8.0)
_PROJECT_THAT_ALL_HAVE = "setuptools"


class Indexes:
    def __init__(self, http: Http, given: Sequence[str], *, own_packages: bool = False) -> None:
        self._http, self._own_packages, sources = http, own_packages, http.sources
        self.current = Places(sources.find_links, sources.extra_indexes, tuple(given), sources.no_index)
        self._added = (*sources.find_links, *sources.extra_indexes)
        self.pages: dict[tuple[str, str], list[Link]] = {}
        self._leave_out_unreachable()
        # uv asks every index for every name, and no mirror may hear those of a private one.
        private = own_packages and any(p.startswith("http") and may_hold_own_packages(p) for p in self._added)
        self._mirrors = [mirror for mirror in sources.spare_mirrors if not (private or mirror in given)]
        self._race: list[Future[None]] | None = None
        self._answered: list[str] = []  # mirrors that have not had their turn, the quickest first
        self._set_aside_as_slow: list[tuple[str, ...]] = []
        self._has_waited_too_long = False
        self._patience = PATIENCE_IN_CHINA_SECONDS if sources.mirrors_at_once else PATIENCE_SECONDS
        self._probe: Future[None] | None = None

    def page(self, place: str, project: str) -> list[Link]:
        flat = place in self._http.sources.find_links
        key = place, "" if flat else project
        if key not in self.pages:
            self.pages[key] = list_links(self._http, place) if flat else list_files(self._http, place, project)
        return self.pages[key]

    def ask(self, question: Question[T]) -> T:
        """`question` is put again after each change of index. Its monitor is cancelled when it is given up."""
        try:
            return self._ask_any(question)
        except Unsolvable:
            stand_in = self.current
            if not (stand_in.indexes and stand_in.indexes[0] in self._mirrors):
                raise
            # Mirrors lag by days and leave packages out, so the "no" of one that the wizard chose is not the last word.
            for other in self._second_opinions():
                log.info("%s has no answer, so another index is asked", stand_in.indexes[0])
                try:
                    answer = question(stand_in._replace(indexes=other), self._http.monitor)
                except (NetworkError, CorruptDownload):
                    self._set_aside_as_slow = []
                    continue
                self.current, self._set_aside_as_slow = stand_in._replace(indexes=other), []
                self._answered.insert(0, stand_in.indexes[0])
                if other and other[0] in self._answered:
                    self._answered.remove(other[0])
                return answer
            raise

    def _second_opinions(self) -> Iterator[tuple[str, ...]]:
        yield from self._set_aside_as_slow
        if self._has_another_mirror():
            yield (self._answered[0],)

    def _has_another_mirror(self) -> bool:
        race = self._start_race()
        while not self._answered and wait(race, background.POLL_SECONDS).not_done:
            self._http.monitor.check()
        return bool(self._answered)

    def _ask_any(self, question: Question[T]) -> T:
        first_error: Exception | None = None
        pauses = list(LAST_RESORT_PAUSES)
        while True:
            attempt = Monitor()
            future = background.start(functools.partial(question, self.current, attempt))
            try:
                if self._wait_unless_slow(future):
                    return future.result()
            except (NetworkError, CorruptDownload) as error:
                log.warning("the index failed: %s", error)
                blamed = self._blamed(error)
                if blamed in self._added and self._leave_out(blamed, error):
                    continue
                first_error = first_error or error
                if blamed not in self._added and self._move_on(blamed, error):
                    continue
                if not (isinstance(error, NetworkError) and error.worth_retrying and pauses):
                    raise first_error from None
                background.pause(pauses.pop(0), self._http.monitor)
            finally:
                attempt.cancel()
                # Time for a uv to be ended, before its folder is used again or removed.
                wait([future], 0.5)

    def _wait_unless_slow(self, future: Future[T]) -> bool:
        started_at = time.monotonic()
        while not wait([future], background.POLL_SECONDS).done:
            self._http.monitor.check()
            # Once only: if the mirror is slow too, then it is the line.
            may_switch = self._mirrors and not self._has_waited_too_long
            if may_switch and self._is_slow(time.monotonic() - started_at) and self._start_race() and self._answered:
                self._has_waited_too_long = True
                self._set_aside_as_slow.append(self.current.indexes)
                self._use_next_mirror()
                return False
        return True

    def _is_slow(self, waited: float) -> bool:
        if self._probe is None:
            self._probe = background.start(self._hear_from_index)
        answers = self._probe.done() and not self._probe.exception()
        return waited > self._patience * (QUESTION_PATIENCE_FACTOR if answers else 1)

    def _hear_from_index(self) -> None:
        for index in (self.current.indexes or self._http.sources.own_indexes)[:1]:
            try:
                self._http.get(f"{index}/{_PROJECT_THAT_ALL_HAVE}/").close()
            except NetworkError as error:
                if not error.not_found:
                    raise

    def _move_on(self, blamed: str, error: NetworkError | CorruptDownload) -> bool:
        # A wrong password means a private index, whose packages must not be looked for in public.
        if isinstance(error, NetworkError) and error.http_status == 401:
            return False
        if len(self.current.indexes) > 1:
            return self._leave_out(blamed, error)
        if self._has_another_mirror():
            self._use_next_mirror()
        elif self._set_aside_as_slow:
            self.current = self.current._replace(indexes=self._set_aside_as_slow.pop())
        else:
            return False
        return True

    def _leave_out_unreachable(self) -> None:
        """uv gives up when any one index is down, so of several indexes it is told only those that answer."""
        several = self.current.indexes if len(self.current.indexes) > 1 else ()
        trials = {
            place: background.start(functools.partial(self.page, place, _PROJECT_THAT_ALL_HAVE))
            for place in (*self._added, *several)
        }
        while wait(trials.values(), background.POLL_SECONDS).not_done:
            self._http.monitor.check()
        errors = {place: error for place, trial in trials.items() if (error := trial.exception())}
        for place, error in errors.items():
            none_left = place in several and errors.keys() >= set(several)
            if none_left or not isinstance(error, NetworkError) or not self._leave_out(place, error):
                raise error

    def _blamed(self, error: NetworkError | CorruptDownload) -> str:
        url = error.url if isinstance(error, NetworkError) else ""
        # One server often holds a private index beside a copy of the public one.
        on_server = [place for place in self.current.listed if server(place) == server(url)]
        by_path = [p for p in on_server if f"{urlsplit(url).path}/".startswith(f"{urlsplit(p).path.rstrip('/')}/")]
        by_path.sort(key=lambda place: -len(urlsplit(place).path))
        return (by_path or on_server or self.current.indexes or [""])[0]

    def _leave_out(self, place: str, error: Exception) -> bool:
        """False if a later index could then supply a stranger's package under the name of a private one."""
        later = self.current.listed[self.current.listed.index(place) + 1 :]
        if place in self._added:
            # pip goes on without it. Unless the user asks for a package of their own, so can the wizard.
            needed = self.current.no_index or (self._own_packages and may_hold_own_packages(place))
        else:
            refused = isinstance(error, NetworkError) and error.kind in (401, "login-page")
            risky = self._own_packages or bool(urlsplit(place).username) or refused or any(map(is_public, later))
            needed = bool(later) and not is_public(place) and risky
        if needed:
            return False
        log.warning("leaving out an index: %s", error)
        self._http.monitor.step(_("Leaving out an index that does not answer"), server(place))
        self.current = self.current.without(place)
        return True

    def _start_race(self) -> list[Future[None]]:
        def run(mirror: str) -> None:
            if list_files(self._http, mirror, _PROJECT_THAT_ALL_HAVE):
                self._answered.append(mirror)

        if self._race is None:
            self._race = [background.start(functools.partial(run, mirror)) for mirror in self._mirrors]
        return self._race

    def _use_next_mirror(self) -> None:
        mirror = self._answered.pop(0)
        self.current, self._probe = self.current._replace(indexes=(mirror,)), None
        log.info("switching to %s", mirror)
        self._http.monitor.step(_("Switching to a mirror"), server(mirror))
