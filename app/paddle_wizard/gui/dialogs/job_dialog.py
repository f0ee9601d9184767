"""What the dialogs for explain, doctor and report have in common: one job at a time, off the UI thread."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QDialog, QHBoxLayout, QVBoxLayout, QWidget

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.step_list import StepList
from paddle_wizard.gui.widgets import Column
from paddle_wizard.gui.worker import Worker
from paddle_wizard.model.advice import Action
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import Message, _

T = TypeVar("T")


class JobDialog(QDialog):
    def __init__(self, parent: QWidget | None, title: Message, log_file: Path | None) -> None:
        super().__init__(parent)
        self.setWindowTitle(str(title))
        self.resize(720, 600)
        self.log_file = log_file
        self.worker = Worker(self)
        self.worker.noticed.connect(lambda notice: widgets.show_notice(self, notice))
        self.worker.became_idle.connect(self._became_idle)
        self.answer = Column()
        self._waiting = StepList()
        self.worker.progressed.connect(self._waiting.display)
        self._resting: tuple[QWidget, ...] = ()
        self._closing = False

    def lay_out(self, top: Sequence[QWidget], buttons: Sequence[QWidget], *, long_answer: bool = True) -> None:
        """`top`, then the progress and the answer, then `buttons`. Both rest while a job runs."""
        self._resting = (*top, *buttons)
        bottom = QHBoxLayout()
        bottom.addStretch()
        for widget in (*buttons, widgets.button(_("Close"), self.reject)):
            bottom.addWidget(widget)

        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (*top, self._waiting):
            layout.addWidget(widget)
        if long_answer:
            scrolling = QWidget()
            widgets.lay_out(scrolling, self.answer)
            layout.addWidget(scrolling, 1)
        else:
            layout.addWidget(self.answer)
        layout.addLayout(bottom)
        self._waiting.hide()

    def run(self, job: Callable[[Monitor], T], on_result: Callable[[T], None]) -> None:
        def ended(result: T | Exception) -> None:
            self._set_busy(False)
            if isinstance(result, Exception):
                self.show_failure(result)
            else:
                on_result(result)

        self._waiting.display(Progress(_("Starting")))
        self._set_busy(True)
        self.worker.start(job, ended)

    def show_failure(self, error: Exception) -> None:
        self.answer.fill(advice_view.explained(outcome_of(error).diagnoses, None))

    def perform(self, action: Action) -> None:
        """Advice leads away from a dialog, unless that can follow it itself."""
        if not self.worker.busy:
            self.reject()
            advice_view.perform_above(self, action)

    def reject(self) -> None:
        """Closing stops the job, and waits until it has put everything back."""
        if self.worker.busy:
            self._closing = True
            self._waiting.display(Progress(_("Cancelling")))
            self.worker.abandon()
        else:
            super().reject()

    def _became_idle(self) -> None:
        if self._closing:
            self._closing = False
            self._set_busy(False)
            super().reject()

    def _set_busy(self, busy: bool) -> None:
        self._waiting.setVisible(busy)
        for widget in self._resting:
            widget.setEnabled(not busy)
