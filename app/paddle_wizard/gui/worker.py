"""Runs the engine off the UI thread, one job at a time."""

import gc
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal

from paddle_wizard.model.progress import Monitor

Work = Callable[[Monitor], Any]
# Gets what the job returned, or the exception that it raised.
OnDone = Callable[[Any], None]


class _JobThread(QThread):
    # An object, because an int would overflow on a file of 2 GB.
    progressed = Signal(object)

    def __init__(self, job: Work, parent: QObject) -> None:
        super().__init__(parent)
        self.job = job
        self.monitor = Monitor(self.progressed.emit)
        self.result: object = None

    def run(self) -> None:
        try:
            self.result = self.job(self.monitor)
        except Exception as error:
            self.result = error


# Python collects cycles on whichever thread happens to allocate. A widget that is freed on a job's thread crashes
# the window a moment later, so nothing is collected while any job runs.
_running: set[_JobThread] = set()


class Worker(QObject):
    progressed = Signal(object)
    noticed = Signal(object)  # a Message that the user must see, even of a job that was abandoned
    became_idle = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._thread: _JobThread | None = None
        self._on_done: OnDone | None = None
        self._waiting: tuple[Work, OnDone] | None = None

    @property
    def busy(self) -> bool:
        return self._thread is not None

    def start(self, job: Work, on_done: OnDone) -> None:
        """Run `job`. One that is still running is abandoned, and this one starts when it has stopped."""
        self.abandon()
        self._waiting = (job, on_done)
        self._start_waiting()

    def cancel(self) -> None:
        """Ask the job to stop. Its `on_done` still hears how it ended."""
        if self._thread:
            self._thread.monitor.cancel()

    def abandon(self) -> None:
        self.cancel()
        self._on_done = self._waiting = None

    def _start_waiting(self) -> None:
        if self._thread is None and self._waiting:
            (job, self._on_done), self._waiting = self._waiting, None
            self._thread = _JobThread(job, self)
            self._thread.progressed.connect(self._relay)
            self._thread.finished.connect(self._finished)
            _running.add(self._thread)
            gc.disable()
            self._thread.start()

    def _relay(self, progress: object) -> None:
        if self._on_done:
            self.progressed.emit(progress)

    def _finished(self) -> None:
        thread, on_done = self._thread, self._on_done
        self._thread = self._on_done = None
        if thread:
            thread.wait()
            _running.remove(thread)
            if not _running:
                gc.enable()
            # Were the job to hold the last reference to our parent, deleting the thread would delete it twice.
            del thread.job
            thread.deleteLater()
            for notice in thread.monitor.notices:
                self.noticed.emit(notice)
            if on_done:
                on_done(thread.result)
        self._start_waiting()
        if not self.busy:
            self.became_idle.emit()
