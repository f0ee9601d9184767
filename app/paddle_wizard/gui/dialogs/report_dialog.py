"""The support report: every file of it can be read before it is saved."""

from functools import partial
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QComboBox, QFileDialog, QPlainTextEdit, QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.dialogs.job_dialog import JobDialog
from paddle_wizard.gui.widgets import label
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.text import Message, _
from paddle_wizard.report.report_file import Report, require_nothing_to_lose
from paddle_wizard.report.report_job import ReportInput, make_report


class ReportDialog(JobDialog):
    def __init__(self, parent: QWidget | None, subject: ReportInput) -> None:
        super().__init__(parent, _("Support report"), subject.log_file)
        self._report = Report({})
        self.files = QComboBox()
        self.files.setAccessibleName(str(_("The files in the report")))
        self.files.currentTextChanged.connect(self._show_file)
        self.preview = QPlainTextEdit(readOnly=True)
        self.preview.setAccessibleName(str(_("Preview")))
        self.preview.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.copy_button = widgets.button(_("Copy as Markdown"), self._copy)
        self.save_button = widgets.button(_("Save..."), self._choose_file)
        widgets.make_main(self.save_button)
        promise = _("This is everything in the report. Names and secrets have been taken out, and nothing is sent.")
        self.lay_out(
            [label(promise), self.files, self.preview], [self.copy_button, self.save_button], long_answer=False
        )
        self.run(partial(make_report, subject), self._made)

    def show_failure(self, error: Exception) -> None:
        super().show_failure(error)
        for button in (self.copy_button, self.save_button):
            button.setEnabled(bool(self._report.files))

    def _made(self, report: Report) -> None:
        self._report = report
        self.files.addItems(list(report.files))
        self.save_button.setDefault(True)

    def _show_file(self, name: str) -> None:
        self.preview.setPlainText(self._report.files[name])

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self._report.markdown)
        self._show_done(_("Copied. You can paste it into an issue or a forum post."))

    def _choose_file(self) -> None:
        suggested = str(Path.home() / "paddle-report.zip")
        name, kind = QFileDialog.getSaveFileName(self, self.windowTitle(), suggested, "Zip (*.zip);;Markdown (*.md)")
        if not name:
            return
        path = Path(name)
        try:
            if path.suffix.lower() not in (".zip", ".md"):
                # The file dialog asked about overwriting another name than this one.
                path = path.with_name(path.name + (".md" if "*.md" in kind else ".zip"))
                require_nothing_to_lose(path)
            self._report.save(path)
        except (Failure, OSError) as error:
            self.show_failure(error)
        else:
            self._show_done(_("Saved {path}. Nothing was sent anywhere.", path=path))

    def _show_done(self, text: Message) -> None:
        self.answer.fill([widgets.with_icon(widgets.GOOD, label(text))])
