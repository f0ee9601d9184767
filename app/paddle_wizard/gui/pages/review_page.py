"""Review: the choice and its reason, the folder, and every change that will be made to it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.choice_boxes import version_options
from paddle_wizard.gui.environment_field import EnvironmentField
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.state import State
from paddle_wizard.gui.step_list import Activity
from paddle_wizard.gui.tables import changes_table
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.install.install_request import InstallProposal
from paddle_wizard.model.plan import CheckId, Choices, Plan
from paddle_wizard.model.progress import Progress
from paddle_wizard.model.text import Message, _, joined

TYPING_PAUSE_MS = 600


class ReviewPage(Page):
    def __init__(self, state: State, sources: QWidget) -> None:
        super().__init__(state, _("Review"), _("Install"))
        self.setCommitPage(True)
        self.accepts_models = False  # the user has just asked for them, and for nothing else
        self.folder = EnvironmentField(_("Folder"))
        self.folder.chosen.connect(self._typing)
        self.folder.textEdited.connect(self._typing)
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self._pause.timeout.connect(self.refresh)
        meaning = _(
            "Paddle goes into an environment: a folder with a Python and packages of its own, which disturbs "
            "nothing else. Choose a new folder, or a venv or conda environment that you have."
        )
        folder = Column(label(_("Folder"), bold=True), self.folder.with_buttons(), hint(meaning), spacing=4)
        self._busy, self._result = Activity(), Column(spacing=10)
        self._details, self._expert = Column(spacing=2), Column(spacing=2)
        self._sources, self._sources_place = sources, Column()
        self._sources_fold = widgets.folded(_("Mirrors and proxy"), self._sources_place)
        folds = Column(self._details, self._expert, self._sources_fold, spacing=2)
        widgets.lay_out(self, folder, self._busy, self._result, folds)
        self._sources_place.adopt(sources)
        state.worker.progressed.connect(self._busy.display)

    def initializePage(self) -> None:
        state = self.state
        self.folder.setText(str(state.request.environment))
        self.folder.offer_known(state.request.choices.projects)
        versions = version_options(lambda: state.request.choices, state.install.machine, self._choose)
        self._expert.fill([] if state.request.bundle else [widgets.folded(_("Choose versions myself"), versions)])
        self._sources_fold.setVisible(not state.request.bundle)
        self.refresh()

    def cleanupPage(self) -> None:
        self._pause.stop()
        self.state.worker.abandon()

    def refresh(self) -> None:
        self._forget()
        self._sources_place.adopt(self._sources)
        state = self.state
        if (folder := self.folder.path) is None:
            self._busy.hide()
            self._result.fill([widgets.with_icon(widgets.INFO, label(_("Type or choose a folder.")))])
            return
        state.request = replace(state.request, environment=folder)
        state.worker.start(partial(state.install.propose, state.request), self.show_proposal)

    def ask_again(self) -> None:
        """The sources may have changed their answers."""
        self._forget()
        self.state.worker.start(lambda _monitor: self.state.install.forget(), lambda _none: self.refresh())

    def _choose(self, choices: Choices) -> None:
        self.state.request = replace(self.state.request, choices=choices)
        self._typing()

    def _typing(self) -> None:
        self.accepts_models = False
        self._forget()
        self._pause.start()

    def _forget(self) -> None:
        self._pause.stop()
        self.state.worker.abandon()
        self.state.proposal = None
        for column in (self._result, self._details):
            column.fill([])
        self._busy.display(Progress(_("Looking at the folder")))
        self._busy.show()
        self.name_main_button(_("Install"))
        self.set_ready(False)

    def show_proposal(self, proposal: InstallProposal | Exception) -> None:
        state = self.state
        accepted, self.accepts_models = self.accepts_models, False
        self._busy.hide()
        if isinstance(proposal, Exception):
            outcome = outcome_of(proposal)
            self._result.fill([self.error_card(outcome, self.ask_again)])
            if self.may_be_the_source(outcome):
                self._sources_fold.unfold()
            return
        state.proposal, state.outcome = proposal, None
        self._result.fill(_summary(proposal))
        self._details.fill(_details(proposal))
        self.name_main_button(proposal.verb)
        self.show_title()
        self.set_ready(True)
        if proposal.models and proposal.models.lacking:
            self._sources_fold.unfold()
        if accepted and proposal.only_adds_models:
            self.wizard().next()


def _summary(proposal: InstallProposal) -> Iterator[QWidget]:
    environment, plan = proposal.resolution.environment, proposal.plan
    where = Message("{kind} {path}", kind=environment.description, path=environment.path)
    yield widgets.card(
        label(proposal.selection.headline, bold=True, scale=1.15),
        *(label(_("With {toolkit}", toolkit=name), bold=True) for name in proposal.toolkits),
        label(joined(proposal.plan.reasons[:2])),
        widgets.with_icon(widgets.GOOD, label(where), label(proposal.summary)),
        hint(_("Nothing is changed until you press the button below.")),
    )
    yield from advice_view.notices([*proposal.review_notices, *plan.licence_notices])
    yield from advice_view.warnings(c for c in plan.warnings if not (proposal.cudnn and c.id == CheckId.CUDNN))


def _details(proposal: InstallProposal) -> Iterator[QWidget]:
    if changes := proposal.resolution.listed_changes:
        touches_own = any(change.action != "add" for change in changes)
        title = _("Packages to add, change or remove ({count})", count=len(changes))
        yield widgets.folded(title, changes_table(changes), is_open=touches_own)
    yield widgets.folded(_("Why this build, and not another"), Column(*_reasoning(proposal.plan), spacing=5))


def _reasoning(plan: Plan) -> Iterator[QWidget]:
    yield label(joined(plan.reasons))
    yield label(_("What was checked"), bold=True)
    for check in (check for check in plan.checks if check.level == "ok"):
        yield widgets.with_icon(widgets.GOOD, label(check.message), *map(advice_view.advice, check.fixes), size=15)
    by_reason = defaultdict(list)
    for build in plan.rejected:
        by_reason[build.why].append(f"{build.version} {build.variant}")
    if by_reason:
        yield label(_("Builds that were passed over:"), bold=True)
    yield from (Column(label(", ".join(builds)), hint(why), spacing=0) for why, builds in by_reason.items())
