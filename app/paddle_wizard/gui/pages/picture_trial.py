"""Try my picture: drop, paste or choose one, and see the boxes and the text."""

import os
import tempfile
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QSize, Qt
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QGuiApplication, QImage, QKeySequence, QPixmap, QShortcut
from PySide6.QtWidgets import QFileDialog, QLabel

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.goals.goal_test import read_picture
from paddle_wizard.gui import advice_view, widgets
from paddle_wizard.gui.state import State
from paddle_wizard.gui.translation import bind
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.gui.worker import Work
from paddle_wizard.model.goals import GoalResult, Reading
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.system.folders import typed_path

PREVIEW = QSize(330, 260)


class PictureTrial(Column):
    def __init__(self, state: State, environment: Environment, goal: GoalResult) -> None:
        super().__init__()
        self._state, self._read, self._result = state, partial(read_picture, environment, goal), Column()
        self.setAcceptDrops(True)
        QShortcut(QKeySequence.StandardKey.Paste, self, self._paste)
        invitation = Column(
            label(_("Try my picture"), bold=True),
            hint(_("Drop a picture here, or paste one. It is read on this computer, and sent nowhere.")),
            spacing=2,
        )
        buttons = [widgets.button(_("Choose a picture..."), self._choose), widgets.button(_("Paste"), self._paste)]
        self.fill([widgets.card(widgets.row(invitation, *buttons), self._result)])
        self._result.hide()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(event.mimeData().hasUrls() or event.mimeData().hasImage())

    def dropEvent(self, event: QDropEvent) -> None:
        self.receive(event.mimeData())

    def receive(self, source: QMimeData) -> None:
        files = [Path(url.toLocalFile()) for url in source.urls() if url.isLocalFile()]
        if source.hasImage() and not files:
            self._start(partial(self._read_pasted, QImage(source.imageData())))
        elif path := next(iter(files), None) or _file_named(source.text()):
            self._start(partial(self._read, path))
        elif not self._state.worker.busy:
            self._result.fill(
                advice_view.notices([_("That is no picture. Copy a picture or its file, and try again.")])
            )

    def _paste(self) -> None:
        self.receive(QGuiApplication.clipboard().mimeData() or QMimeData())

    def _choose(self) -> None:
        if name := QFileDialog.getOpenFileName(self, str(_("Try my picture")))[0]:
            self._start(partial(self._read, Path(name)))

    def _read_pasted(self, image: QImage, monitor: Monitor) -> Reading:
        with tempfile.TemporaryDirectory() as folder:
            image.save(str(Path(folder, "pasted.png")))
            return self._read(Path(folder, "pasted.png"), monitor)

    def _start(self, job: Work) -> None:
        if not self._state.worker.busy:
            self._result.fill([widgets.waiting(label(_("Reading text from a picture")))])
            self._state.worker.start(job, self._show)

    def _show(self, reading: Reading | Exception) -> None:
        if isinstance(reading, Exception):
            self._result.fill(advice_view.explained(outcome_of(reading).diagnoses, None))
            return
        preview, ratio = QLabel(), self.devicePixelRatioF()
        picture = QPixmap.fromImage(QImage(str(reading.drawn))).scaled(
            PREVIEW * ratio, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        )
        picture.setDevicePixelRatio(ratio)
        preview.setPixmap(picture)
        bind(preview, preview.setAccessibleName, _("Your picture, with a box around each line"))
        text = widgets.copyable_text(
            _("The text in your picture:"), "\n".join(reading.lines), height=PREVIEW.height() - 40
        )
        self._result.fill(
            [widgets.row(preview, text if reading.lines else label(_("No text was found in your picture.")))]
        )


def _file_named(text: str) -> Path | None:
    """Windows' "Copy as path" gives text."""
    path = typed_path(text, Path.home()) if "\0" not in text else None
    return path if path and os.path.isfile(path) else None  # noqa: PTH113
