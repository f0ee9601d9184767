"""Install: all the steps under one bar, and the self-test's stages as they end."""

from functools import partial

from PySide6.QtCore import Signal

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import widgets
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.step_list import StepList
from paddle_wizard.gui.tables import StageList
from paddle_wizard.gui.widgets import Column, hint
from paddle_wizard.install.install_job import InstallJob
from paddle_wizard.install.install_request import InstallProposal
from paddle_wizard.model.outcome import Outcome, StageProgress
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import _
from paddle_wizard.workflow.remembered import remember_request


class InstallPage(Page):
    ended = Signal()
    needs_new_review = Signal(object)

    def __init__(self, state: State) -> None:
        super().__init__(state, _("Install"), _("Installing"))
        self.running = self._cancelling = False
        self.steps, self.stages, self._tests = StepList(), StageList(), Column()
        promise = hint(_("You can cancel at any time, and the folder goes back to how it was."))
        widgets.lay_out(self, promise, self.steps, self._tests)
        state.worker.progressed.connect(self._progressed)

    def initializePage(self) -> None:
        state = self.state
        assert state.proposal is not None
        self.running, self._cancelling, self.stages = True, False, StageList()
        self.set_ready(False)
        self._tests.fill([self.stages])
        self.steps.display(Progress(_("Starting")))
        state.worker.start(partial(_install, state.install, state.proposal), self._done)

    def cancel(self) -> None:
        self._cancelling = True
        self.steps.display(Progress(_("Cancelling, and putting everything back")))
        self.state.worker.cancel()

    def _progressed(self, progress: Progress) -> None:
        if not self.running or self._cancelling:
            return
        if isinstance(progress, StageProgress):
            self.stages.extend_to(progress.stages)
        self.steps.display(progress)

    def _done(self, result: Outcome | InstallProposal | Exception) -> None:
        self.running = False
        if isinstance(result, InstallProposal):
            self.needs_new_review.emit(result)
            return
        self.state.outcome = outcome_of(result) if isinstance(result, Exception) else result
        self.set_ready(True)
        self.ended.emit()


def _install(job: InstallJob, proposal: InstallProposal, monitor: Monitor) -> Outcome | InstallProposal:
    remember_request(proposal.request)
    return job.apply(proposal, monitor)
