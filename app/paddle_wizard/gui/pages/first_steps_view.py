"""The first five minutes with a working environment."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.goals.first_example import first_example
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.state import State
from paddle_wizard.gui.widgets import Column, label
from paddle_wizard.gui.worker import Work
from paddle_wizard.model.goals import GoalResult
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.terminal import activation_commands
from paddle_wizard.workflow import first_steps

_EDITORS = (
    (
        "VS Code",
        _('Press Ctrl+Shift+P, choose "Python: Select Interpreter", then "Enter interpreter path", and paste.'),
    ),
    (
        "PyCharm",
        _(
            'Click the Python name at the bottom right, choose "Add New Interpreter", then "Add Local Interpreter" '
            'and "Select existing", and paste.'
        ),
    ),
)


class FirstSteps(Column):
    def __init__(self, state: State, environment: Environment, *, on_gpu: bool) -> None:
        super().__init__()
        self._state, self._environment, self._result = state, environment, Column()
        self._code = first_steps.example_code(on_gpu=on_gpu)
        self._buttons = widgets.row(
            widgets.button(_("Open a terminal"), self._open_terminal),
            widgets.button(_("Run a small example"), self._run_example),
            widgets.button(_("Add a Jupyter kernel"), self._add_kernel),
            packed=True,
        )
        editors = widgets.form((name, label(steps)) for name, steps in _EDITORS)
        self.fill(
            [
                self._buttons,
                self._result,
                widgets.copyable(_("Choose this Python in your editor:"), str(environment.python)),
                widgets.folded(_("How, in VS Code and PyCharm"), editors),
                *activation(environment),
            ]
        )
        self._result.hide()

    def _open_terminal(self) -> None:
        done = _("In the terminal, python and pip now belong to this environment.")
        self._start(
            lambda _monitor: first_steps.open_terminal(self._environment), _("Starting"), lambda _none: [_good(done)]
        )

    def _run_example(self) -> None:
        def show(output: str) -> Iterable[QWidget]:
            yield widgets.code_view(_("The example's code"), self._code, most_lines=8)
            yield _good(_("It printed: {output}", output=output.strip()))

        self._start(partial(first_steps.run_example, self._environment, self._code), _("Training a small model"), show)

    def _add_kernel(self) -> None:
        job = partial(first_steps.add_jupyter_kernel, self._environment.path, self._state.request.sources)
        doing = _("Adding the package ipykernel to the environment")
        self._start(job, doing, lambda name: [_good(_('In Jupyter, choose the kernel "{name}".', name=name))])

    def _start(self, job: Work, doing: Message, show: Callable[[Any], Iterable[QWidget]]) -> None:
        def done(result: object) -> None:
            self._buttons.setEnabled(True)
            if isinstance(result, Exception):
                self._result.fill(advice_view.explained(outcome_of(result).diagnoses, self._state.log_file))
            else:
                self._result.fill(show(result))

        if self._state.worker.busy:
            return
        self._buttons.setEnabled(False)
        self._result.fill([widgets.waiting(label(doing))])
        self._state.worker.start(job, done)


def example_view(goal: GoalResult) -> Iterable[QWidget]:
    if example := first_example(goal):
        yield widgets.copyable(
            _('A first command, for the terminal that "Open a terminal" gives you:'), example.command
        )
        yield widgets.copyable_text(_("A first script:"), example.script.rstrip())


def activation(environment: Environment) -> Iterable[QWidget]:
    for shell, command in activation_commands(environment).items():
        yield widgets.copyable(_("To use it in a terminal ({shell}), activate it:", shell=shell), command)


def _good(text: Message) -> QWidget:
    return widgets.with_icon(widgets.GOOD, label(text))
