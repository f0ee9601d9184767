"""Done: the one verdict, and what to do now."""

from collections.abc import Iterator

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.marks import Mark
from paddle_wizard.gui.pages.first_steps_view import FirstSteps, activation, example_view
from paddle_wizard.gui.pages.page import Page
from paddle_wizard.gui.pages.picture_trial import PictureTrial
from paddle_wizard.gui.state import State
from paddle_wizard.gui.tables import StageList
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.model.advice import as_fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.outcome import OFFER_OF_RECORD, Outcome
from paddle_wizard.model.text import Message, _, joined

_GOAL_MARKS = {"passed": Mark.GOOD, "failed": Mark.ERROR, "untested": Mark.INFO}


class DonePage(Page):
    wants_retry = Signal()
    wants_another = Signal()
    wants_repair = Signal()
    wants_undo = Signal(object)

    def __init__(self, state: State, sources: QWidget) -> None:
        super().__init__(state, _("Done"), _("Close"))
        self._content = Column(spacing=12)
        self._sources, self._sources_place = sources, Column()
        widgets.lay_out(self, self._content, self._sources_place)
        self.set_ready(True)

    def initializePage(self) -> None:
        assert self.state.outcome is not None
        names = {"ok": _("Done"), "cancelled": _("Cancelled")}
        self.name = names.get(self.state.outcome.status, _("Not finished"))
        self._content.fill(self._parts(self.state.outcome))
        if self.may_be_the_source(self.state.outcome) and not self.state.outcome.selftest:
            self._sources_place.adopt(self._sources)

    def cleanupPage(self) -> None:
        self.name = _("Done")
        self._content.fill([])

    def _parts(self, outcome: Outcome) -> Iterator[QWidget]:
        environment, selftest = outcome.environment, outcome.selftest
        goals = selftest.goals if selftest else ()
        # The user's own job comes first, and Paddle's verdict second.
        verdicts = [*((_GOAL_MARKS[goal.status], goal.headline, goal.comment) for goal in goals), _verdict(outcome)]
        for place, (mark, headline, comment) in enumerate(verdicts):
            first_line = label(headline, bold=True, scale=1 if place else 1.25)
            yield widgets.with_icon(mark, first_line, hint(comment), size=22 if place else 36)
        if outcome.status == "cancelled":
            yield widgets.button(_("Start again"), self.wants_retry.emit)
        elif outcome.status != "ok":
            repair = [widgets.button(_("Check and repair..."), self.wants_repair.emit)] if selftest else []
            yield self.error_card(outcome, self.wants_retry.emit, *repair)
        elif outcome.diagnoses:
            yield Column(*map(_warning, outcome.diagnoses), spacing=2)
        if not (environment and selftest):
            return
        if outcome.status == "ok":
            if proven := [goal for goal in goals if goal.status == "passed" and goal.goal.recipes]:
                yield PictureTrial(self.state, environment, proven[0])
                yield from example_view(proven[-1])
            yield FirstSteps(self.state, environment, on_gpu=selftest.verdict == "gpu-verified")
        else:
            yield widgets.copyable(_("The environment's Python:"), str(environment.python))
            yield from activation(environment)
        passed = sum(stage.status == "passed" for stage in selftest.stages)
        title = _("Self-test: {passed} of {total} stages passed", passed=passed, total=len(selftest.stages))
        folds = [widgets.folded(title, StageList(selftest.stages))]
        if outcome.libraries:
            rows = widgets.form((library.name, label(library.description)) for library in outcome.libraries)
            folds.append(widgets.folded(_("NVIDIA's libraries, as Paddle finds them"), rows))
        if selftest.record:
            record = Column(hint(OFFER_OF_RECORD), widgets.copyable_text(_("GPU record"), selftest.record))
            folds.append(widgets.folded(_("Help others with the same card"), record))
        yield Column(*folds, spacing=2)
        yield from advice_view.notices(outcome.notices)
        buttons = [widgets.button(_("Start another install"), self.wants_another.emit)]
        if outcome.changes and not any(as_fix(notice).action for notice in outcome.notices):
            buttons.append(widgets.button(_("Undo this install..."), lambda: self.wants_undo.emit(environment.path)))
        yield widgets.row(*buttons, packed=True)


def _warning(diagnosis: Diagnosis) -> QWidget:
    if diagnosis.cause == Cause.MODEL_MISSING:
        return widgets.card(label(diagnosis.why), advice_view.advice(diagnosis.fixes[0], bold=True))
    more = Column(label(diagnosis.why), *advice_view.numbered(diagnosis.fixes))
    mark = Mark.INFO if diagnosis.severity == "info" else Mark.WARNING
    return widgets.with_icon(mark, label(diagnosis.title, bold=True), widgets.folded(_("What to do"), more))


def _verdict(outcome: Outcome) -> tuple[Mark, Message, Message]:
    if (selftest := outcome.selftest) and selftest.verdict != "failed":
        comments = [_("Every result was compared with NumPy's."), *filter(None, [selftest.speed_text])]
        return Mark.GOOD, selftest.headline, joined(comments)
    if selftest:
        return Mark.WARNING, selftest.headline, _("The install was kept, since the cause is often outside it.")
    if outcome.status == "cancelled":
        return Mark.INFO, _("Cancelled. The environment is as it was."), _("Downloads are kept for next time.")
    return Mark.WARNING, _("Paddle was not installed."), _("Here is what happened, and what you can do.")
