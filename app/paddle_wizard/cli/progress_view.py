"""Progress on standard error: the steps ahead, a tick for each that is done, and in a terminal one bar."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from paddle_wizard.model.progress import Overall, Progress
from paddle_wizard.model.text import Message, _

if TYPE_CHECKING:
    import rich.live

LINE_EVERY_SECONDS = 2.0


class ProgressView:
    def __init__(self, write: Callable[[Iterable[object]], None]) -> None:
        self._write = write
        self._live: rich.live.Live | None = None
        self._last_step: Message | None = None
        self._last_line_at = 0.0
        self._overall: Overall | None = None

    def show(self, progress: Progress) -> None:
        if sys.stderr and sys.stderr.isatty():
            with contextlib.suppress(OSError):
                self._draw(progress)
        else:
            self._write(list(self._lines(progress)))

    def clear(self) -> None:
        live, self._live = self._live, None
        if live:
            with contextlib.suppress(OSError):
                live.stop()

    def _lines(self, progress: Progress) -> Iterator[object]:
        """For a file or a pipe, where nothing can be redrawn."""
        overall, before = progress.overall, self._overall
        self._overall = overall
        if overall:
            if before is None or overall.current < before.current:
                yield _("Steps:")
                yield from (f"  {number}. {name}" for number, name in enumerate(overall.steps, start=1))
            else:
                yield from (f"[x] {name}" for name in overall.steps[before.current : overall.current])
        due = progress.done is not None and time.monotonic() - self._last_line_at > LINE_EVERY_SECONDS
        if due or progress.step != self._last_step:
            self._last_step, self._last_line_at = progress.step, time.monotonic()
            whole = f" ({_share(overall)})" if overall else ""
            yield f"{_activity(progress)}{whole}"

    def _draw(self, progress: Progress) -> None:
        # Imported late, since it would double the time that `plan` takes.
        from rich.console import Console, Group
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        if self._live is None:
            self._live = Live(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._live.start()
        overall, bar = progress.overall, Table.grid(padding=(0, 1))
        fraction = overall.fraction if overall else progress.fraction
        text = f"{_share(overall)}  {_activity(progress)}" if overall else _activity(progress)
        bar.add_row(ProgressBar(None if fraction is None else 1, fraction or 0, width=20), Text(text))
        self._live.update(Group(*map(Text, _checklist(overall) if overall else ()), bar))


def _checklist(overall: Overall) -> Iterator[str]:
    for place, name in enumerate(overall.steps):
        yield f"[{'x' if place < overall.current else '>' if place == overall.current else ' '}] {name}"


def _activity(progress: Progress) -> str:
    return ": ".join(map(str, filter(None, (progress.step, progress.amounts() or progress.detail))))


def _share(overall: Overall) -> str:
    return ", ".join(map(str, filter(None, (f"{overall.fraction:.0%}", overall.time_left))))
