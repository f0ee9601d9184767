"""Starts Qt, shows the wizard, and returns how it ended."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.gui.theme import apply_theme
from paddle_wizard.gui.translation import translate_stock_text
from paddle_wizard.gui.wizard import Wizard
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.text import _
from paddle_wizard.system.settings import load_settings
from paddle_wizard.workflow.remembered import as_remembered


def run_wizard(request: Request, log_file: Path | None) -> Outcome:
    application = QApplication.instance() or QApplication(["paddle-wizard"])
    translate_stock_text()
    apply_theme(load_settings().theme)
    QApplication.styleHints().colorSchemeChanged.connect(lambda: apply_theme(load_settings().theme))
    wizard = Wizard(as_remembered(request), log_file)

    def show_fault(_kind: type[BaseException], error: BaseException, _traceback: TracebackType | None) -> None:
        outcome = outcome_of(error)
        lines = [line for d in outcome.diagnoses for line in (f"{d.title} [{d.cause}]", d.why, *d.fixes)]
        text = "\n\n".join(map(str, [*lines, _("Log file: {path}", path=log_file)]))
        box = QMessageBox(
            QMessageBox.Icon.Critical, wizard.windowTitle(), text, QMessageBox.StandardButton.Close, wizard
        )
        box.setTextFormat(Qt.TextFormat.PlainText)
        report = box.addButton(str(_("Save report...")), QMessageBox.ButtonRole.ActionRole)
        report.clicked.connect(lambda: wizard.tasks.report(outcome))
        box.open()

    sys.excepthook = show_fault
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda _number, _frame: QTimer.singleShot(0, wizard.stop))
    # Python handles a signal only while it runs, so wake it now and then.
    heartbeat = QTimer(wizard, interval=200)
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()

    wizard.show()
    wizard.activateWindow()
    application.exec()
    return wizard.state.outcome or outcome_of(Cancelled())
