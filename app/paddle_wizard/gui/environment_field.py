"""A field for an environment's folder, which offers those that are known."""

from pathlib import Path

from PySide6.QtCore import QDir, Signal
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMenu, QWidget

from paddle_wizard.environments.known import by_conda_name, known_environments
from paddle_wizard.gui import widgets
from paddle_wizard.gui.translation import bind
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.folders import nearest_existing


class EnvironmentField(QLineEdit):
    chosen = Signal()  # from the list, or in the dialog

    def __init__(self, name: Message) -> None:
        super().__init__()
        bind(self, self.setAccessibleName, name)
        self.known = QMenu(self)
        self._known_button = widgets.button(_("Yours"), lambda: None)
        self._known_button.setMenu(self.known)

    @property
    def path(self) -> Path | None:
        return by_conda_name(self.text(), Path.home()) or widgets.path_in(self)

    def with_buttons(self) -> QWidget:
        return widgets.row(self, self._known_button, widgets.button(_("Browse..."), self._browse))

    def offer_known(self, projects: tuple[Path, ...] = ()) -> None:
        self.known.clear()
        for known in known_environments(projects):
            text = f"{known.name} (conda): {known.path}" if known.name else str(known.path)
            self.known.addAction(text.replace("&", "&&")).triggered.connect(
                lambda _checked=False, path=known.path: self._take(str(path))
            )
        self._known_button.setVisible(not self.known.isEmpty())

    def _browse(self) -> None:
        start = nearest_existing(self.path or Path.home())
        if chosen := QFileDialog.getExistingDirectory(self, str(_("Choose a folder")), str(start)):
            self._take(QDir.toNativeSeparators(chosen))

    def _take(self, text: str) -> None:
        self.setText(text)
        self.chosen.emit()
