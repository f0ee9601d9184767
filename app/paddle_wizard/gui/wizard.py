"""The window: four pages, one main button, and a Cancel that waits for the clean-up."""

from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QDialog, QMessageBox, QPushButton, QWizard

from paddle_wizard.gui.pages.check_page import CheckPage
from paddle_wizard.gui.pages.cudnn_page import CudnnPage
from paddle_wizard.gui.pages.done_page import DonePage
from paddle_wizard.gui.pages.install_page import InstallPage
from paddle_wizard.gui.pages.page import MAIN_BUTTONS, Button, Page
from paddle_wizard.gui.pages.review_page import ReviewPage
from paddle_wizard.gui.sidebar import Sidebar
from paddle_wizard.gui.source_switcher import SourceSwitcher
from paddle_wizard.gui.state import State
from paddle_wizard.gui.tasks import Tasks
from paddle_wizard.gui.translation import bind
from paddle_wizard.gui.widgets import make_main, show_notice
from paddle_wizard.gui.worker import Worker
from paddle_wizard.install.install_request import InstallProposal, Request
from paddle_wizard.model.advice import Action, Task, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.resources import resource
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import _

# With its frame, this fits a screen of 1366 by 768 beside the task bar.
WIDTH, HEIGHT = 980, 660


class Wizard(QWizard):
    def __init__(self, request: Request, log_file: Path | None) -> None:
        super().__init__()
        self.state = State(request, log_file, Worker(self))
        self._closing = False
        bind(self, self.setWindowTitle, _("Paddle Wizard"))
        self.setWindowIcon(QIcon(str(resource("icons/paddle-wizard.png"))))
        # Windows' default style draws no buttons under Wine.
        self.setWizardStyle(QWizard.WizardStyle.ModernStyle)
        options = QWizard.WizardOption
        self.setOptions(
            options.NoBackButtonOnStartPage | options.NoBackButtonOnLastPage | options.NoCancelButtonOnLastPage
        )
        room = self.screen().availableSize()
        self.resize(min(WIDTH, room.width()), min(HEIGHT, room.height() - 40))

        self.tasks = Tasks(self, self.state)
        self.sources = SourceSwitcher(request.sources)
        self.check, self.cudnn, self.install = CheckPage(self.state), CudnnPage(self.state), InstallPage(self.state)
        self.review, self.done_page = ReviewPage(self.state, self.sources), DonePage(self.state, self.sources)
        for page in (self.check, self.cudnn, self.review, self.install, self.done_page):
            self.addPage(page)
            page.wants_report.connect(self.tasks.report)
        self.sidebar = Sidebar(self.windowIcon(), self.tasks.listed())
        self.setSideWidget(self.sidebar)
        self._set_up_buttons()

        self.currentIdChanged.connect(self._page_changed)
        self.check.completeChanged.connect(self._show_steps)
        self.install.ended.connect(self.next)
        self.install.needs_new_review.connect(self._review_anew)
        self.done_page.wants_retry.connect(self._retry)
        self.done_page.wants_another.connect(lambda: self.perform(in_new_folder()))
        self.done_page.wants_repair.connect(self.tasks.fix)
        self.done_page.wants_undo.connect(self.tasks.storage)
        self.sources.chosen.connect(self._use_sources)
        self.state.worker.noticed.connect(partial(show_notice, self))
        self.state.worker.became_idle.connect(self._close_if_asked)
        self.finished.connect(self.state.close)

    def nextId(self) -> int:
        route = self._route()
        later = (number for number in self.pageIds() if number > self.currentId() and self.page(number) in route)
        return next(later, -1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            # Holding Enter down must not carry the user past the review.
            shown = [button for button in map(self.button, MAIN_BUTTONS) if button.isVisible()]
            if shown and not event.isAutoRepeat():
                shown[0].click()
        elif not (event.key() == Qt.Key.Key_Escape and self.install.running):
            super().keyPressEvent(event)

    def accept(self) -> None:
        if self.state.worker.busy:
            self.reject()
        else:
            super().accept()

    def reject(self) -> None:
        if self.install.running:
            self.install.cancel()
        elif self.state.worker.busy:
            self._closing = True
            self.state.worker.abandon()
        else:
            super().reject()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.install.running and not self._closing:
            event.ignore()
            self._ask_before_closing()
            return
        self._closing = True
        super().closeEvent(event)

    def perform(self, action: Action) -> None:
        if self.install.running:
            return
        if action.accept_file:
            self._use_sources(self.state.request.sources.accepting(action.accept_file))
        elif action.task == Task.GET_MODELS and self.currentPage() is self.done_page and not action.environment:
            self.review.accepts_models = True
            self._use_sources(replace(self.state.request.sources, no_models=False), models_again=())
        elif self.currentPage() is self.review and action.choices.keys() & {"allow_source", "leave_out"}:
            request = self.state.request
            self.state.request = replace(request, choices=request.choices.changed(**action.choices))
            self.review.refresh()
        else:
            self.tasks.perform(action)

    def stop(self) -> None:
        """Put back whatever is half done, and close without asking."""
        self._closing = True
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        # A dialog's job must end before its thread is destroyed.
        if any(worker.busy for worker in self.findChildren(Worker) if worker is not self.state.worker):
            QTimer.singleShot(50, self, self.stop)
        else:
            self.close()

    def _ask_before_closing(self) -> None:
        question = _("Stop installing? The folder goes back to how it was, and downloads are kept for next time.")
        box = QMessageBox(QMessageBox.Icon.Question, self.windowTitle(), str(question), parent=self)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.addButton(str(_("Stop and close")), QMessageBox.ButtonRole.DestructiveRole).clicked.connect(self.stop)
        box.setDefaultButton(box.addButton(str(_("Keep installing")), QMessageBox.ButtonRole.RejectRole))
        self.install.ended.connect(box.close)
        box.open()

    def _set_up_buttons(self) -> None:
        for which, text in ((Button.BackButton, _("Back")), (Button.CancelButton, _("Cancel"))):
            bind(self, partial(self.setButtonText, which), text)
        self.setButtonLayout([Button.Stretch, Button.CancelButton, Button.BackButton, *MAIN_BUTTONS])
        for which in (*MAIN_BUTTONS, Button.BackButton, Button.CancelButton):
            if isinstance(button := self.button(which), QPushButton):
                button.setAutoDefault(False)
        for which in MAIN_BUTTONS:
            make_main(self.button(which))

    def _route(self) -> list[Page]:
        return [
            self.check,
            *([self.cudnn] if self.state.brings_cudnn else []),
            self.review,
            self.install,
            self.done_page,
        ]

    def _page_changed(self) -> None:
        if isinstance(page := self.currentPage(), Page):
            page.show_title()
        self.sidebar.allow_only(self.tasks.report if self.currentPage() is self.install else None)
        self._show_steps()

    def _show_steps(self) -> None:
        route, page, outcome = self._route(), self.currentPage(), self.state.outcome
        failed = page is self.done_page and outcome is not None and outcome.status != "ok"
        current = route.index(page) if isinstance(page, Page) and page in route else 0
        self.sidebar.show_steps([step.name for step in route], current, failed=failed)

    def _close_if_asked(self) -> None:
        # The window stays if the roll-back failed, since the user must hear of that.
        outcome = self.state.outcome
        if self._closing and not (outcome and any(d.cause == Cause.ROLLBACK_FAILED for d in outcome.diagnoses)):
            super().reject()
        self._closing = False

    def _back_to_review(self) -> None:
        while self.currentPage() is not self.review:
            self.back()

    def _review_again(self) -> None:
        self._back_to_review()
        self.review.ask_again()

    def _review_anew(self, proposal: InstallProposal) -> None:
        self._back_to_review()
        self.review.show_proposal(proposal)

    def _retry(self) -> None:
        # After a failed self-test the user may have changed the driver, so the computer is checked again.
        if self.state.outcome and self.state.outcome.selftest:
            self.restart()
        else:
            self._review_again()

    def _use_sources(self, sources: Sources, **more: object) -> None:
        self.state.request = replace(self.state.request, sources=sources, **more)
        self._review_again()
