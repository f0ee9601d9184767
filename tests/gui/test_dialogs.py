import threading
import zipfile

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QLabel, QPlainTextEdit, QTreeWidget

from paddle_wizard.gui.dialogs.doctor_dialog import DoctorDialog
from paddle_wizard.gui.dialogs.explain_dialog import ExplainDialog
from paddle_wizard.gui.dialogs.report_dialog import ReportDialog
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.plan import Choices
from paddle_wizard.net.source_settings import make_sources
from paddle_wizard.report.report_job import ReportInput
from tests.gui.driving import button_named
from tests.helpers import machines
from tests.helpers.wizard import make_venv, site_packages, snapshot

COMPUTER = machines.machine("windows", machines.RTX_5070)


@pytest.fixture
def shown(qtbot):
    """The dialog's text, once its job has ended."""

    def read(dialog):
        qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=120_000)
        labels = dialog.answer.findChildren(QLabel)
        assert all(label.textFormat() == Qt.TextFormat.PlainText for label in labels if label.text())
        details = [view.toPlainText() for view in dialog.answer.findChildren(QPlainTextEdit)]
        return "\n".join([*(label.text() for label in labels), *details])

    return read


@pytest.fixture
def opened(qtbot):
    def show(dialog):
        qtbot.addWidget(dialog)
        dialog.show()
        return dialog

    return show


def drop(dialog, mime):
    action, button, keys = Qt.DropAction.CopyAction, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    dialog.dropEvent(QDropEvent(QPointF(5, 5), action, mime, button, keys))


def test_a_pasted_error_is_explained_at_once_and_markup_stays_text(opened, shown):
    dialog = opened(ExplainDialog(None, COMPUTER))
    QGuiApplication.clipboard().setText("<b>no kernel image is available</b>" + "\nepoch 1" * 20_000)
    dialog.box.paste()
    text = shown(dialog)
    assert "Paddle 3.2.2 for CUDA 12.9" in text
    assert button_named(dialog, "Plan it that way").isEnabled()
    assert "<b>no kernel image is available</b>" in text


def test_a_dropped_file_is_read_and_a_screenshot_is_refused(opened, shown, tmp_path):
    dialog, mime, picture = opened(ExplainDialog(None, COMPUTER)), QMimeData(), QMimeData()
    (tmp_path / "日志.txt").write_bytes("拒绝访问。".encode("gbk"))
    mime.setUrls([QUrl.fromLocalFile(tmp_path / "日志.txt")])
    drop(dialog, mime)
    assert "permission-denied" in shown(dialog)
    picture.setImageData(QImage(4, 4, QImage.Format.Format_RGB32))
    drop(dialog, picture)
    assert "screenshot" in shown(dialog)


def test_an_unknown_error_leads_to_a_report_that_holds_it(opened, shown):
    dialog = opened(ExplainDialog(None, COMPUTER))
    dialog.box.setPlainText(r"C:\Users\zqann\a.py RuntimeError: the moon is wrong")
    dialog.explain_button.click()
    assert "does not recognise" in shown(dialog)
    dialog.report_button.click()
    report = dialog.findChild(ReportDialog)
    shown(report)
    assert r"C:\Users\<user>\a.py RuntimeError: the moon is wrong" in report.preview.toPlainText()


def test_what_is_saved_is_what_the_preview_showed(opened, shown, tmp_path, monkeypatch):
    dialog = opened(ReportDialog(None, ReportInput(machine=COMPUTER)))
    assert not dialog.save_button.isEnabled()
    shown(dialog)
    previewed = {}
    for place in range(dialog.files.count()):
        dialog.files.setCurrentIndex(place)
        previewed[dialog.files.currentText()] = dialog.preview.toPlainText()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), "Zip (*.zip)"))
    dialog.save_button.click()
    with zipfile.ZipFile(tmp_path / "mine.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == previewed
    dialog.copy_button.click()
    assert QGuiApplication.clipboard().text() == previewed["summary.md"]


def test_closing_waits_until_the_job_has_stopped(opened, qtbot):
    dialog, may_stop = opened(ExplainDialog(None, COMPUTER)), threading.Event()
    dialog.run(lambda _monitor: may_stop.wait(30), lambda _result: pytest.fail("the job was abandoned"))
    dialog.close()
    assert dialog.isVisible()
    with qtbot.waitSignal(dialog.rejected):
        may_stop.set()


def test_repair_shows_its_changes_first_and_then_makes_them(opened, shown, tmp_path, index):
    env = make_venv(tmp_path / "env", index, "paddlepaddle", "setuptools")
    lost = site_packages(env) / "paddle/only_in_cpu.py"
    lost.unlink()
    before, request = snapshot(env), Request(env, Choices(), make_sources([index.url], None, no_mirrors=True))
    dialog = opened(DoctorDialog(None, request, machines.machine()))
    assert "Installed files are damaged." in shown(dialog)

    dialog.repair_button.click()
    assert "Paddle 3.2.2 for the CPU" in shown(dialog)
    assert dialog.answer.findChild(QTreeWidget).topLevelItemCount() == 1
    assert snapshot(env) == before
    dialog.confirm_button.click()
    assert "This environment is healthy." in shown(dialog)
    assert lost.exists()
    assert not dialog.repair_button.isVisible()
    dialog.undo_button.click()
    assert "Installed files are damaged." in shown(dialog)
    assert not lost.exists()


def test_a_repair_that_falls_to_the_cpu_says_so_on_its_button(opened, shown, tmp_path, index):
    env, profile = (
        make_venv(tmp_path / "env", index, "setuptools"),
        machines.saved(tmp_path, "linux", machines.RTX_3060),
    )
    request = Request(env, Choices(), make_sources([index.url], index.url, no_mirrors=True), profile=profile)
    shown(dialog := opened(DoctorDialog(None, request)))
    dialog.repair_button.click()
    assert "for the CPU" in shown(dialog)
    assert dialog.confirm_button.text() == "Install the CPU build"
