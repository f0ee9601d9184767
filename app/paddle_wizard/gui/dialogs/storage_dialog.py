"""The environments that the wizard made or changed, with Undo and Remove, and its cache."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.dialogs.job_dialog import JobDialog
from paddle_wizard.gui.tables import changes_table
from paddle_wizard.gui.widgets import label
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.workflow import housekeeping
from paddle_wizard.workflow.housekeeping import EnvironmentInfo, Undoable

StorageAction = Callable[[Monitor], Message]
Listing = tuple[Message | None, list[EnvironmentInfo], int]


class StorageDialog(JobDialog):
    changed = Signal()  # an environment or the cache is no longer as the pages saw it

    def __init__(self, parent: QWidget | None, log_file: Path | None = None, undo_in: Path | None = None) -> None:
        """With `undo_in`, it opens at the question whether to undo the last change there."""
        super().__init__(parent, _("Environments and downloads"), log_file)
        self._action: StorageAction | None = None
        self.back_button = widgets.button(_("Back to the list"), self._act)
        self.confirm_button = widgets.button(Message(""), lambda: self._act(self._action))
        self.lay_out([], [self.back_button, self.confirm_button])
        if undo_in:
            self._offer_undo(undo_in)
        else:
            self._act()

    def show_failure(self, error: Exception) -> None:
        super().show_failure(error)
        self.back_button.show()

    def _clear(self) -> None:
        self.answer.fill([])
        self.back_button.hide()
        self.confirm_button.hide()

    def _act(self, action: StorageAction | None = None) -> None:
        self._clear()
        self.run(partial(_act_and_list, action), self._listed)

    def _listed(self, listing: Listing) -> None:
        result, environments, cached = listing
        parts = [widgets.with_icon(widgets.GOOD, label(result))] if result else []
        parts += (
            map(self._card, environments) if environments else [label(_("The wizard has made no environment yet."))]
        )
        clean = widgets.button(_("Delete the downloads"), partial(self._act, _clean))
        clean.setEnabled(cached > 0)
        parts.append(
            widgets.card(
                label(_("Downloads: {size}", size=format_size(cached)), bold=True),
                widgets.hint(_("They make the next install quicker. No environment depends on them.")),
                clean,
            )
        )
        self.answer.fill(parts)
        if result:
            self.changed.emit()

    def _card(self, entry: EnvironmentInfo) -> QWidget:
        buttons = []
        if entry.can_undo:
            buttons.append(widgets.button(_("Undo the last change..."), partial(self._offer_undo, entry.path)))
        if entry.made_by_wizard:
            buttons.append(widgets.button(_("Remove..."), partial(self._offer_removal, entry.path)))
        for button in buttons:
            button.setAccessibleDescription(str(entry.path))
        return widgets.card(
            label(str(entry.path), bold=True), label(entry.description), widgets.row(*buttons, packed=True)
        )

    def _offer_undo(self, path: Path) -> None:
        self._clear()
        self.run(partial(_what_undo_does, path), self._ask_about_undo)

    def _ask_about_undo(self, undoable: Undoable) -> None:
        table = [changes_table(undoable.changes)] if undoable.changes else []
        self._ask(
            _("Undo the change?"), [label(undoable.description), *table], _("Undo"), partial(_undo, undoable.path)
        )

    def _offer_removal(self, path: Path) -> None:
        details = label(_("The files that the wizard put there are deleted for good. Any others stay."))
        question = _("Remove the environment {path}?", path=path)
        self._ask(question, [details], _("Remove"), partial(housekeeping.remove_environment, path))

    def _ask(self, question: Message, details: list[QWidget], verb: Message, action: StorageAction) -> None:
        self._action = action
        self.answer.fill([label(question, bold=True, scale=1.15), *details])
        self.confirm_button.setText(str(verb))
        self.confirm_button.show()
        self.back_button.show()
        self.back_button.setFocus()


def _act_and_list(action: StorageAction | None, monitor: Monitor) -> Listing:
    result = action(monitor) if action else None
    return result, housekeeping.list_environments(monitor), sum(file.size for file in housekeeping.cached_files())


def _what_undo_does(path: Path, _monitor: Monitor) -> Undoable:
    return housekeeping.what_undo_does(path)


def _undo(path: Path, monitor: Monitor) -> Message:
    housekeeping.undo(path, monitor)
    return _("The change is undone.")


def _clean(monitor: Monitor) -> Message:
    return _("{size} was freed.", size=format_size(housekeeping.clean_cache(monitor)))
