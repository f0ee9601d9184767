"""The terminal: progress and questions on standard error, results on standard output."""

import contextlib
import errno
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from paddle_wizard.model.errors import BadInput, Cancelled
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import Message, _

if TYPE_CHECKING:
    import rich.progress

LINE_EVERY_SECONDS = 2.0
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)]


class Console:
    def __init__(self, *, as_json: bool) -> None:
        self.monitor = Monitor(self._show)
        self._as_json = as_json
        self._bar: rich.progress.Progress | None = None
        self._last_step: Message | None = None
        self._last_line_at = 0.0
        for stream in (sys.stdout, sys.stderr):
            # A path may hold characters that the terminal's code page lacks.
            if hasattr(stream, "reconfigure"):
                stream.reconfigure(errors="backslashreplace")

    def cancel_on_signals(self) -> contextlib.AbstractContextManager[None]:
        """Ctrl+C only sets a flag, so that the engine stops where it can and nothing interrupts its clean-up."""
        return _handling_signals(lambda _number, _frame: self.monitor.cancel())

    @contextlib.contextmanager
    def interrupt_on_signals(self) -> Iterator[None]:
        """For work that changes nothing, and may wait on a pipe or compute for long without looking at the flag."""

        def interrupt(_number: int, _frame: object) -> None:
            if not self.monitor.cancelled:
                self.monitor.cancel()
                raise KeyboardInterrupt

        with _handling_signals(interrupt):
            self.monitor.check()
            yield

    def result(self, lines: Iterable[object]) -> None:
        self._write(lines, sys.stdout)

    def info(self, lines: Iterable[object]) -> None:
        self._write(lines, sys.stderr if self._as_json else sys.stdout)

    def error(self, lines: Iterable[object]) -> None:
        self._write(lines, sys.stderr)

    def ask(self, question: Message, *, default: bool) -> bool | None:
        """None when nobody is there to answer."""
        while True:
            with _handling_signals(signal.default_int_handler):
                self._write([f"{question} {'[Y/n]' if default else '[y/N]'} "], sys.stderr, end="")
                try:
                    answer = sys.stdin.readline() if sys.stdin else ""
                except (OSError, ValueError):
                    answer = ""
            if not answer:
                self.error([""])
                return None
            answers = {"": default, "y": True, "yes": True, "是": True, "n": False, "no": False, "否": False}
            if (choice := answers.get(answer.strip().lower())) is not None:
                return choice
            self.error([_("Please answer y or n.")])

    def confirm(self, question: Message, *, default: bool = True) -> None:
        """Return only if the user agrees."""
        answer = self.ask(question, default=default)
        if answer is None:
            raise BadInput(
                "bad-input",
                _("Nothing was changed."),
                _("The wizard asks before it changes anything, and there was nobody to answer."),
                _("Add --yes to go ahead without being asked."),
            )
        if not answer:
            raise Cancelled

    def _write(self, lines: Iterable[object], stream: TextIO | None, end: str = "\n") -> None:
        bar, self._bar = self._bar, None
        if bar:
            with contextlib.suppress(OSError):
                bar.stop()
        # A closed pipe or terminal is no reason to fail an install; a windowed program has no streams at all.
        with contextlib.suppress(OSError):
            for line in lines if stream else ():
                print(line, file=stream, end=end, flush=True)

    def _show(self, progress: Progress) -> None:
        if sys.stderr and sys.stderr.isatty():
            with contextlib.suppress(OSError):
                self._draw_bar(progress)
            return
        due = progress.done is None or time.monotonic() - self._last_line_at > LINE_EVERY_SECONDS
        if due or progress.step != self._last_step:
            self._last_step, self._last_line_at = progress.step, time.monotonic()
            self.error([": ".join(map(str, filter(None, (progress.step, progress.amounts() or progress.detail))))])

    def _draw_bar(self, progress: Progress) -> None:
        # Imported late, since it would double the time that `plan` takes.
        from rich.console import Console as RichConsole
        from rich.progress import BarColumn, SpinnerColumn, TextColumn
        from rich.progress import Progress as Bar

        if self._bar is None:
            step, rest = (TextColumn(field, markup=False) for field in ("{task.description}", "{task.fields[rest]}"))
            columns = (SpinnerColumn("line"), step, BarColumn(bar_width=20), rest)
            self._bar = Bar(*columns, console=RichConsole(stderr=True), transient=True, redirect_stdout=False)
            self._bar.start()
        rest_text = str(progress.amounts() or progress.detail)
        # A task cannot go back to having no total, so each step gets its own.
        if progress.step != self._last_step or not self._bar.tasks:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._bar.add_task(str(progress.step), total=progress.total, rest=rest_text)
        self._last_step = progress.step
        self._bar.update(self._bar.task_ids[0], total=progress.total, completed=progress.done or 0, rest=rest_text)


def drop_unread_output() -> None:
    """Python flushes both streams as it ends, and exits with 120 if their reader has gone."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError as error:
            if error.errno != errno.ENOSPC:  # A result that a full disk lost is no success.
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextlib.contextmanager
def _handling_signals(handler: Callable[..., object]) -> Iterator[None]:
    # One that is ignored, as under nohup, stays ignored.
    wanted = [
        number for number in _STOP_SIGNALS if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN
    ]
    previous = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, old in previous.items():
            signal.signal(number, old)
