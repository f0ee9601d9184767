"""The tasks beside the main path. Each is a dialog, and is loaded only when it is first opened."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWizard

from paddle_wizard.gui.state import State
from paddle_wizard.model.advice import Action, Task
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.folders import suggested_environment


class Tasks:
    def __init__(self, window: QWizard, state: State) -> None:
        self._window, self._state = window, state

    def listed(self) -> dict[Message, Callable[[], None]]:
        return {
            _("Fix an existing install"): self.fix,
            _("Explain an error"): self.explain,
            _("Prepare an offline computer"): self.offline,
            _("Environments and downloads"): self.storage,
            _("Save a support report"): self.report,
        }

    def perform(self, action: Action) -> None:
        """Each of these only opens a review or a check, so a button in a piece of advice changes nothing by itself."""
        request = self._state.request
        environment = suggested_environment() if action.new_folder else action.environment or request.environment
        if action.task == Task.INSTALL:
            # What was chosen for one environment says nothing of another.
            choices = Choices() if action.afresh else request.choices
            bundle = None if action.afresh else request.bundle
            self._state.request = replace(
                request, environment=environment, choices=choices.changed(**action.choices), bundle=bundle
            )
            self._window.restart()
        elif action.task in (Task.UNDO, Task.LIST):
            self.storage(environment if action.task == Task.UNDO else None)
        elif action.task in (Task.PROFILE, Task.BUNDLE):
            self.offline()
        elif action.task == Task.REPORT:
            self.report()
        else:
            self.fix(environment)

    def fix(self, environment: Path | None = None) -> None:
        from paddle_wizard.gui.dialogs.doctor_dialog import DoctorDialog

        request = replace(self._state.request, environment=environment or self._state.request.environment)
        self._open(DoctorDialog(self._window, request, self._state.machine, self._state.log_file))

    def explain(self) -> None:
        from paddle_wizard.gui.dialogs.explain_dialog import ExplainDialog

        self._open(ExplainDialog(self._window, self._state.machine, self._state.log_file))

    def offline(self) -> None:
        from paddle_wizard.gui.dialogs.offline_dialog import OfflineDialog

        dialog = OfflineDialog(self._window, self._state.request, self._state.machine, self._state.log_file)
        dialog.bundle_chosen.connect(self._use_bundle)
        self._open(dialog)

    def storage(self, undo_in: Path | None = None) -> None:
        from paddle_wizard.gui.dialogs.storage_dialog import StorageDialog

        dialog = StorageDialog(self._window, self._state.log_file, undo_in, self._state.request.sources)
        # What the pages show may no longer be true.
        dialog.changed.connect(self._window.restart)
        self._open(dialog)

    def report(self, outcome: Outcome | None = None) -> None:
        from paddle_wizard.gui.dialogs.report_dialog import ReportDialog
        from paddle_wizard.report.report_job import ReportInput

        state = self._state
        # An environment that is being changed must not be examined meanwhile.
        environment = None if state.worker.busy else state.request.environment
        subject = ReportInput(
            environment, state.machine, state.request.choices, outcome or state.outcome, "", state.log_file
        )
        self._open(ReportDialog(self._window, subject))

    def _use_bundle(self, folder: Path) -> None:
        # A bundle holds one build, so it leaves nothing to choose.
        self._state.request = replace(self._state.request, bundle=folder, choices=Choices())
        self._window.restart()

    def _open(self, dialog: QDialog) -> None:
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
