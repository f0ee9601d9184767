"""The three steps for a computer without a network: its profile, a bundle for it, and the install."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from paddle_wizard.bundles.bundle_fit import fitting_bundle
from paddle_wizard.bundles.other_computer import save_profile
from paddle_wizard.detect.detection import find_machine
from paddle_wizard.gui import widgets
from paddle_wizard.gui.dialogs.bundle_dialog import BundleDialog
from paddle_wizard.gui.dialogs.job_dialog import JobDialog
from paddle_wizard.gui.widgets import label
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _


class OfflineDialog(JobDialog):
    bundle_chosen = Signal(object)  # its folder, for Request.bundle

    def __init__(
        self, parent: QWidget | None, request: Request, machine: Machine | None = None, log_file: Path | None = None
    ) -> None:
        """`request` gives the sources and toolkits for a new bundle. `machine` is this computer, if it is known."""
        super().__init__(parent, _("Prepare an offline computer"), log_file)
        self._request, self._machine = request, machine
        self.save_button = widgets.button(_("Save this computer's profile..."), self._save_profile)
        self.make_button = widgets.button(_("Make a bundle..."), self._make_bundle)
        self.pick_button = widgets.button(_("Install from a bundle..."), self._pick_bundle)
        steps = [
            _step(
                _("1. On the computer without a network"),
                _("Save its profile to a USB stick. You can skip this if you know its system, card and driver."),
                self.save_button,
            ),
            _step(
                _("2. On any computer with a network"),
                _("Make a bundle on the stick. It holds Paddle, NVIDIA's libraries and Python."),
                self.make_button,
            ),
            _step(
                _("3. Back on the first computer"),
                _("The wizard checks that the bundle is whole and fits, and then installs from it."),
                self.pick_button,
            ),
        ]
        self.lay_out(steps, [])

    def _save_profile(self) -> None:
        start = str(Path.home() / "paddle-profile.json")
        if name := QFileDialog.getSaveFileName(self, self.windowTitle(), start, "JSON (*.json)")[0]:
            self.run(partial(_save, Path(name), self._machine), self._saved)

    def _saved(self, path: Path) -> None:
        self.answer.fill([widgets.with_icon(widgets.GOOD, label(_("The profile is saved: {path}", path=path)))])

    def _make_bundle(self) -> None:
        BundleDialog(self, self._request, self._machine, self.log_file).open()

    def _pick_bundle(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, str(_("Choose the bundle's folder"))):
            self.run(partial(_open, Path(name), self._machine), self._opened)

    def _opened(self, folder: Path) -> None:
        self.bundle_chosen.emit(folder)
        self.accept()


def _step(title: Message, text: Message, action: QWidget) -> QWidget:
    return widgets.card(label(title, bold=True), label(text), action)


def _save(path: Path, machine: Machine | None, monitor: Monitor) -> Path:
    save_profile(machine or find_machine(None, monitor), path)
    return path


def _open(path: Path, machine: Machine | None, monitor: Monitor) -> Path:
    return fitting_bundle(path, machine or find_machine(None, monitor)).folder
