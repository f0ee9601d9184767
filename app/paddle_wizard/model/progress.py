"""How running work reports to a front end, and how a front end stops it."""

import time
from collections import deque
from collections.abc import Callable

from msgspec import Struct

from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.text import Message, _, format_size

SPEED_WINDOW_SECONDS = 5.0
REPORT_EVERY_SECONDS = 0.1


class Overall(Struct, frozen=True):
    """Where in a list of steps the work is."""

    steps: tuple[Message, ...]
    current: int  # as many as there are steps, once all are done
    fraction: float
    seconds_left: float | None

    @property
    def time_left(self) -> Message | str:
        """Coarse, since a figure that changes every moment is no help."""
        if self.seconds_left is None or self.current == len(self.steps):
            return ""
        minutes = round(self.seconds_left / 60)
        if minutes < 2:
            return _("Less than a minute left") if self.seconds_left < 50 else _("About a minute left")
        return _("About {minutes} minutes left", minutes=minutes if minutes < 20 else 5 * round(minutes / 5))


class Progress(Struct, frozen=True):
    step: Message
    detail: Message | str = ""
    done: int | None = None  # bytes; None when the step is not a transfer
    total: int | None = None
    bytes_per_second: float | None = None
    overall: Overall | None = None

    @property
    def fraction(self) -> float | None:
        return min((self.done or 0) / self.total, 1) if self.total else None

    def amounts(self) -> Message | str:
        """Bytes and speed, as far as they are known."""
        if self.done is None:
            return ""
        done = format_size(self.done)
        if not self.total:
            return done
        total = format_size(self.total)
        if not self.bytes_per_second:
            return _("{done} of {total}", done=done, total=total)
        return _("{done} of {total}, {speed}/s", done=done, total=total, speed=format_size(self.bytes_per_second))


class Monitor:
    """Carries progress out of the engine and a request to cancel into it."""

    def __init__(self, report: Callable[[Progress], None] = lambda progress: None) -> None:
        self.report = report
        # A plain flag, since a signal handler sets it and so must not take a lock.
        self.cancelled = False
        # What the user must hear however the job ends, such as what became of an interrupted change.
        self.notices: list[Message] = []

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def step(self, step: Message, detail: Message | str = "") -> None:
        self.check()
        self.report(Progress(step, detail))


class Transfer:
    """Counts the bytes of one step and reports them with the recent speed."""

    def __init__(self, monitor: Monitor, step: Message, total: int | None) -> None:
        self._monitor, self._step = monitor, step
        self.total = total
        self.done = 0
        self._samples = deque([(time.monotonic(), 0)])

    def skip(self, count: int) -> None:
        """Count bytes that were already there, and so say nothing about the speed."""
        self.done += count
        self._samples = deque([(time.monotonic(), self.done)])

    def advance(self, count: int, detail: str) -> None:
        self._monitor.check()
        self.done += count
        now = time.monotonic()
        just_finished = count and self.done == self.total
        if not just_finished and (now - self._samples[-1][0] < REPORT_EVERY_SECONDS or self.done == self.total):
            return
        while len(self._samples) > 1 and now - self._samples[0][0] > SPEED_WINDOW_SECONDS:
            self._samples.popleft()
        then, done_then = self._samples[0]
        self._samples.append((now, self.done))
        speed = max(self.done - done_then, 0) / (now - then) if now > then else None
        self._monitor.report(Progress(self._step, detail, self.done, self.total, speed))
