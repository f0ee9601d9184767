"""Install: the step, for a download its bytes, speed and time left, and the self-test's stages as they end."""

from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Signal

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import widgets
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.tables import StageList
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.install.install_job import carry_out
from paddle_wizard.install.request import Proposal, Request, WheelMisfit
from paddle_wizard.model.outcome import Outcome, StageProgress
from paddle_wizard.model.progress import Monitor, Progress
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.cache import Cache
from paddle_wizard.system.background import pause
from paddle_wizard.system.ownership import Unreviewed, names_in
from paddle_wizard.workflow.remembered import remember_request

# The bar counts in thousandths, since its values are 32-bit and files pass 2 GB.
BAR_STEPS = 1000


class InstallPage(Page):
    ended = Signal()
    needs_new_review = Signal()

    def __init__(self, state: State) -> None:
        super().__init__(state, _("Install"), _("Installing"))
        self.running = self._cancelling = False
        self._steps: list[Message] = []
        self._step, self._detail, self._amounts = label(bold=True, scale=1.15), hint(), label()
        self._bar, self._finished_steps, self._tests = widgets.progress_bar(), Column(spacing=4), Column()
        self.stages = StageList()
        promise = hint(_("You can cancel at any time, and the folder goes back to how it was."))
        now = widgets.card(self._step, self._amounts, self._detail)
        widgets.lay_out(self, promise, self._bar, now, self._finished_steps, self._tests)
        state.worker.progressed.connect(self._progressed)

    def initializePage(self) -> None:
        state = self.state
        assert state.proposal is not None
        self.running, self._cancelling, self._steps, self.stages = True, False, [], StageList()
        self.set_ready(False)
        self._finished_steps.fill([])
        self._tests.fill([self.stages])
        self._display(Progress(_("Starting")))
        state.worker.start(partial(_install, state.request, state.proposal, state.cache), self._done)

    def cancel(self) -> None:
        self._cancelling = True
        self._display(Progress(_("Cancelling, and putting everything back")))
        self.state.worker.cancel()

    def _progressed(self, progress: Progress) -> None:
        if not self.running or self._cancelling:
            return
        if self._steps[-1:] != [progress.step]:
            finished = [step for step in dict.fromkeys(self._steps) if step != progress.step]
            self._finished_steps.fill(widgets.with_icon(widgets.GOOD, label(step), size=15) for step in finished)
            self._steps.append(progress.step)
        if isinstance(progress, StageProgress):
            self.stages.extend_to(progress.stages)
        self._display(progress)

    def _display(self, progress: Progress) -> None:
        self._step.set_message(progress.step)
        self._amounts.set_message(progress.amounts() or progress.detail)
        self._detail.set_message(progress.detail if progress.amounts() else "")
        self._bar.setMaximum(BAR_STEPS if progress.total else 0)
        if progress.total:
            self._bar.setValue(min(BAR_STEPS * (progress.done or 0) // progress.total, BAR_STEPS))

    def _done(self, result: Outcome | Exception) -> None:
        self.running = False
        if isinstance(result, WheelMisfit):
            self.state.known_wheels = result.wheels
            self.needs_new_review.emit()
            return
        if isinstance(result, Unreviewed):
            request = self.state.request
            self.state.request = replace(request, in_the_way=(*request.in_the_way, *names_in(result.files)))
            self.needs_new_review.emit()
            return
        self.state.outcome = outcome_of(result) if isinstance(result, Exception) else result
        self.set_ready(True)
        self.ended.emit()


def _install(request: Request, proposal: Proposal, cache: Cache, monitor: Monitor) -> Outcome:
    remember_request(request)
    # The page is drawn first, since the work that follows keeps the interpreter busy.
    pause(0.05, monitor)
    return carry_out(proposal, cache, monitor)
