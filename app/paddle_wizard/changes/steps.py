"""Work as a list of steps, with one bar and one estimate over all of them."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paddle_wizard.model.progress import Monitor, Overall, Progress
from paddle_wizard.model.text import Message

# A speed says little before this, and the estimate follows a change of speed at about this pace.
SETTLING_SECONDS = 4.0


class Step(NamedTuple):
    name: Message  # in the list, before and after it is done
    activity: Message  # while it runs
    weight: float  # about the seconds that it takes on an ordinary computer and line
    run: Callable[[Monitor], bool | None]  # False ends the list


def run_steps(steps: Sequence[Step], monitor: Monitor, clock: Callable[[], float] = time.monotonic) -> bool:
    """False if a step ended the list. Meanwhile, all that is reported says where in the list it is."""
    report, estimate = monitor.report, _Estimate(steps, clock)
    monitor.report = lambda progress: report(replace(progress, overall=estimate.after(progress)))
    try:
        for place, step in enumerate(steps):
            estimate.begin(place)
            monitor.step(step.activity)
            if step.run(monitor) is False:
                return False
        estimate.begin(len(steps))
        monitor.report(Progress(steps[-1].activity))
        return True
    finally:
        monitor.report = report


class _Estimate:
    def __init__(self, steps: Sequence[Step], clock: Callable[[], float]) -> None:
        self._steps, self._clock = steps, clock
        self._names, self._weights = tuple(step.name for step in steps), [step.weight for step in steps]
        self.begin(0)

    def begin(self, place: int) -> None:
        self._place, self._share = place, 0.0
        self._first: tuple[float, float] | None = None  # the time and share of the step's first report
        self._step_left: float | None = None
        self._heard_at = self._clock()

    def after(self, progress: Progress) -> Overall:
        done, (current, *later) = self._weights[: self._place], self._weights[self._place :] or [0.0]
        # A step may also report small tasks of its own, such as checking a file.
        if current and progress.step == self._steps[self._place].activity and progress.fraction is not None:
            self._share = max(progress.fraction, self._share)
            # Bytes arrive at some speed. The stages of a self-test do not: the import alone takes most of its time.
            if progress.total is not None:
                self._measure_speed()
        left = self._step_left
        # Only a download can take very much longer than its weight, so nothing is promised until it is measured.
        if left is None and current < 60 and progress.total is None and self._place > 0:
            left = current * (1 - self._share)
        fraction = (sum(done) + current * self._share) / sum(self._weights)
        return Overall(self._names, self._place, fraction, None if left is None else left + sum(later))

    def _measure_speed(self) -> None:
        now = self._clock()
        began_at, first_share = self._first = self._first or (now, self._share)
        passed, self._heard_at = now - self._heard_at, now
        if now - began_at >= SETTLING_SECONDS and self._share > first_share:
            measured = (1 - self._share) * (now - began_at) / (self._share - first_share)
            expected = measured if self._step_left is None else max(self._step_left - passed, 0)
            self._step_left = expected + (measured - expected) * min(passed / SETTLING_SECONDS, 1)
