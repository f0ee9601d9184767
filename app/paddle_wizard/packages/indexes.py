"""Chooses the package index to ask, and moves on to another when it fails or is slow."""

import functools
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import TypeVar
from urllib.parse import urlsplit

from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import CorruptDownload, NetworkError
from paddle_wizard.net.http import Http, server
from paddle_wizard.net.listing import list_files
from paddle_wizard.net.public_indexes import is_public
from paddle_wizard.system import background

log = logging.getLogger(__name__)

T = TypeVar("T")

# The first question is a small one. Even in China the default index gets a moment, since it gives the hashes.
PATIENCE_SECONDS, PATIENCE_IN_CHINA_SECONDS = 6.0, 2.0
LATER_PATIENCE_FACTOR = 8
# With nowhere else to go, uv is run again. It keeps what it has read, so each run gets further.
LAST_RESORT_PAUSES = (2.0, 8.0)
_PROJECT_THAT_ALL_HAVE = "setuptools"


class Indexes:
    def __init__(self, http: Http, given: Sequence[str], *, own_packages: bool = False) -> None:
        self._http, self._own_packages = http, own_packages
        self.current = list(given)  # empty: uv's own default
        self._leave_out_unreachable()
        self._race: list[Future[None]] | None = None
        self._answered: list[str] = []  # mirrors that have not had their turn, the quickest first
        self._set_aside_as_slow: list[list[str]] = []
        self._patience = PATIENCE_IN_CHINA_SECONDS if http.sources.mirrors_at_once else PATIENCE_SECONDS
        self._has_answered = False

    def ask(self, question: Callable[[Sequence[str], Monitor], T]) -> T:
        """`question` is put again after each change of index. Its monitor is cancelled when it is given up."""
        first_error: Exception | None = None
        pauses = list(LAST_RESORT_PAUSES)
        while True:
            attempt = Monitor()
            future = background.start(functools.partial(question, self.current, attempt))
            try:
                if self._wait_unless_slow(future):
                    answer = future.result()
                    self._has_answered = True
                    return answer
            except (NetworkError, CorruptDownload) as error:
                log.warning("the index failed: %s", error)
                first_error = first_error or error
                if self._move_on(error):
                    continue
                if not (isinstance(error, NetworkError) and error.worth_retrying and pauses):
                    raise first_error from None
                background.pause(pauses.pop(0), self._http.monitor)
            finally:
                attempt.cancel()
                # Time for a uv to be ended, before its folder is used again or removed.
                wait([future], 0.5)

    def _wait_unless_slow(self, future: Future[T]) -> bool:
        deadline = time.monotonic() + self._patience * (LATER_PATIENCE_FACTOR if self._has_answered else 1)
        while not wait([future], background.POLL_SECONDS).done:
            self._http.monitor.check()
            # Once only: if the mirror is slow too, then it is the line.
            if time.monotonic() > deadline and not self._set_aside_as_slow and self._start_race() and self._answered:
                self._set_aside_as_slow.append(self.current)
                self._use_next_mirror()
                return False
        return True

    def _move_on(self, error: NetworkError | CorruptDownload) -> bool:
        # A wrong password means a private index, whose packages must not be looked for in public.
        if isinstance(error, NetworkError) and error.http_status == 401:
            return False
        if len(self.current) > 1:
            return self._leave_out(self._blamed(error), error)
        race = self._start_race()
        while not self._answered and wait(race, background.POLL_SECONDS).not_done:
            self._http.monitor.check()
        if self._answered:
            self._use_next_mirror()
        elif self._set_aside_as_slow:
            self.current = self._set_aside_as_slow.pop()
        else:
            return False
        return True

    def _leave_out_unreachable(self) -> None:
        """uv gives up when any one index is down, so of several indexes it is told only those that answer."""
        if len(self.current) < 2:
            return
        trials = {
            index: background.start(functools.partial(list_files, self._http, index, _PROJECT_THAT_ALL_HAVE))
            for index in self.current
        }
        while wait(trials.values(), background.POLL_SECONDS).not_done:
            self._http.monitor.check()
        errors = {index: error for index, trial in trials.items() if (error := trial.exception())}
        for index, error in errors.items():
            if len(errors) == len(trials) or not isinstance(error, NetworkError) or not self._leave_out(index, error):
                raise error

    def _blamed(self, error: NetworkError | CorruptDownload) -> str:
        url = error.url if isinstance(error, NetworkError) else ""
        # One server often holds a private index beside a copy of the public one.
        on_server = [index for index in self.current if server(index) == server(url)]
        by_path = [index for index in on_server if urlsplit(url).path.startswith(f"{urlsplit(index).path}/")]
        return (by_path or on_server or self.current)[0]

    def _leave_out(self, index: str, error: Exception) -> bool:
        """False if a later index could then supply a stranger's package under the name of a private one."""
        later = self.current[self.current.index(index) + 1 :]
        wants_login = urlsplit(index).username or (
            isinstance(error, NetworkError) and error.kind in (401, "login-page")
        )
        if later and not is_public(index) and (self._own_packages or wants_login or any(map(is_public, later))):
            return False
        log.warning("leaving out an index: %s", error)
        self._http.monitor.step(_("Leaving out an index that does not answer"), server(index))
        self.current = [other for other in self.current if other != index]
        return True

    def _start_race(self) -> list[Future[None]]:
        def run(mirror: str) -> None:
            if list_files(self._http, mirror, _PROJECT_THAT_ALL_HAVE):
                self._answered.append(mirror)

        if self._race is None:
            mirrors = [mirror for mirror in self._http.sources.spare_mirrors if mirror not in self.current]
            self._race = [background.start(functools.partial(run, mirror)) for mirror in mirrors]
        return self._race

    def _use_next_mirror(self) -> None:
        self.current = [self._answered.pop(0)]
        log.info("switching to %s", self.current[0])
        self._http.monitor.step(_("Switching to a mirror"), server(self.current[0]))
