"""What the wizard's pages have in common."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget, QWizard, QWizardPage

from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.state import State
from paddle_wizard.gui.translation import bind
from paddle_wizard.gui.widgets import Column, label
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.text import Message, _
from paddle_wizard.views.choice_lists import goal_title

Button = QWizard.WizardButton
MAIN_BUTTONS = (Button.NextButton, Button.CommitButton, Button.FinishButton)


class Page(QWizardPage):
    wants_report = Signal()

    def __init__(self, state: State, name: Message, main_action: Message) -> None:
        super().__init__()
        self.state, self.name, self._main_action = state, name, main_action
        self._ready = False
        bind(self, lambda _text: self.show_title(), name)
        bind(self, self.setAccessibleName, name)
        bind(self, lambda _text: self.name_main_button(self._main_action), main_action)

    def show_title(self) -> None:
        self.setTitle(f"{self.name} · {goal_title(self.state.choices)}")

    def isComplete(self) -> bool:
        return self._ready

    def set_ready(self, ready: bool) -> None:
        self._ready = ready
        self.completeChanged.emit()

    def name_main_button(self, text: Message) -> None:
        self._main_action = text
        for which in MAIN_BUTTONS:
            self.setButtonText(which, str(text))

    def may_be_the_source(self, outcome: Outcome) -> bool:
        return not self.state.request.bundle and outcome.may_be_the_source

    def error_card(self, outcome: Outcome, retry: Callable[[], object], *actions: QWidget) -> QWidget:
        """One main fix and what to press. The rest is folded away."""
        self.state.outcome = outcome
        first, *others = outcome.diagnoses
        buttons = [widgets.button(_("Retry"), retry), widgets.button(_("Save report..."), self.wants_report.emit)]
        if others and outcome.status == "blocked" and outcome.plan is None:
            # A project's obstacles, each of which needs its own answer.
            return widgets.card(*advice_view.explained(outcome.diagnoses, None), widgets.row(*buttons, packed=True))
        parts: list[QWidget] = [label(first.title, bold=True, scale=1.1), label(first.why)]
        parts += [advice_view.advice(fix, _("What to do: {fix}", fix=fix), bold=True) for fix in first.fixes[:1]]
        parts.append(widgets.row(*actions, *buttons, packed=True))
        if first.fixes[1:] or others:
            more = Column(*advice_view.numbered(first.fixes[1:]), *advice_view.explained(others, None))
            parts.append(widgets.folded(_("If that does not help"), more))
        raw = [f"[{first.cause}]", *first.evidence, *([str(self.state.log_file)] if self.state.log_file else [])]
        parts.append(widgets.folded(_("Details and log file"), widgets.code_view(_("Details"), "\n".join(raw))))
        return widgets.card(widgets.with_icon(widgets.ERROR, *parts, size=22))
