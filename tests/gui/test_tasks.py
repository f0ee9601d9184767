"""The tasks at the side, each from the main window to its result."""

import json
import platform
import sys
import zipfile

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog

from paddle_wizard.gui.worker import Worker
from tests.gui.driving import button_named, press_main, settle, shown_text, unnamed_controls, wait_until
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import make_venv, packages_in, site_packages


def at_rest(window):
    wait_until(lambda: not any(worker.busy for worker in window.findChildren(Worker)))
    QApplication.processEvents()
    assert unnamed_controls(window) == []


def press(window, name):
    """Returns the dialog that is then in front, if any."""
    at_rest(window)
    button_named(window, name).click()
    at_rest(window)
    return next((dialog for dialog in reversed(window.findChildren(QDialog)) if dialog.isVisible()), None)


@pytest.fixture
def choose(monkeypatch):
    """Answers the system's file dialogs."""

    def answer(path):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *arguments: str(path))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *arguments: (str(path), ""))

    return answer


def test_explain_an_error_by_keyboard_alone(window):
    def key(*keys):
        QTest.keyClick(QApplication.focusWidget(), *keys)

    def tab_to(is_there):
        for _press in range(60):
            if is_there(QApplication.focusWidget()):
                return
            key(Qt.Key.Key_Tab)
        pytest.fail("Tab never got there")

    settle(wizard := window())
    tab_to(lambda widget: widget is button_named(wizard, "Explain an error"))
    key(Qt.Key.Key_Space)
    dialog = wizard.findChild(QDialog)
    dialog.activateWindow()
    wait_until(dialog.isActiveWindow, 30)
    tab_to(lambda widget: widget is dialog.box)
    QTest.keyClicks(dialog.box, "OSError: Invalid enum backend type `63`.")
    tab_to(lambda widget: widget is dialog.explain_button)
    key(Qt.Key.Key_Return)
    at_rest(wizard)

    assert "leave the driver alone" in shown_text(dialog)
    key(Qt.Key.Key_Escape)
    wait_until(lambda: wizard.findChild(QDialog) is None, 30)
    assert wizard.isVisible()


def test_fix_an_existing_install(window, tmp_path, index, choose):
    env = make_venv(tmp_path / "mine", index, "paddlepaddle", "setuptools")
    (lost := site_packages(env) / "paddle/only_in_cpu.py").unlink()
    choose(env)
    doctor = press(window(index), "Fix an existing install")
    press(doctor, "Browse")
    assert "Installed files are damaged." in shown_text(doctor)

    press(doctor, "Repair")
    press(doctor, "Make these changes")
    assert "This environment is healthy." in shown_text(doctor)
    assert lost.exists()


def test_prepare_an_offline_computer_and_install_there(window, tmp_path, index, choose, monkeypatch):
    wizard = window(index)
    offline = press(wizard, "Prepare an offline computer")
    choose(tmp_path / "profile.json")
    press(offline, "Save this computer's profile")
    # The index has wheels for this Python only.
    profile = json.loads((tmp_path / "profile.json").read_text())
    profile["pythons"] = [python for python in profile["pythons"] if python["version"] == platform.python_version()]
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    maker = press(offline, "Make a bundle")
    maker.profile.setText(str(tmp_path / "profile.json"))
    maker.folder.setText(str(tmp_path / "stick"))
    press(maker, "Review")
    press(maker, "Make the bundle")
    press(maker, "Close")

    index.close()
    monkeypatch.setenv("PADDLE_WIZARD_HOME", str(tmp_path / "other home"))
    choose(tmp_path / "stick")
    button_named(offline, "Install from a bundle").click()
    wait_until(lambda: "Everything will come from the offline bundle" in shown_text(wizard), 60)
    press_main(wizard), press_main(wizard)
    settle(wizard)
    assert wizard.state.outcome.selftest.verdict == "cpu-verified"


def test_a_report_from_an_error(window, tmp_path, bare_index, choose):
    wizard = window(bare_index)
    press_main(wizard)
    choose(tmp_path / "report.zip")
    press(press(wizard, "Save report"), "Save")

    with zipfile.ZipFile(tmp_path / "report.zip") as report:
        assert b"version-not-on-index" in report.read("diagnoses.json")


@pytest.mark.slow
def test_another_source_from_the_error_page_and_then_undo(window, tmp_path, index, serve, numpy_wheel):
    other = serve()
    other.publish(numpy_wheel, paddle_wheel(), make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0"))
    wizard = window(index, python=sys.executable)
    press_main(wizard)
    settle(wizard)
    index.routes[f"/files/{paddle_wheel().filename}"] = 404
    press_main(wizard)
    settle(wizard)
    assert wizard.currentPage() is wizard.done_page
    assert wizard.sources.isVisible()

    wizard.sources.source.setCurrentText("Another address")
    wizard.sources.address.setText(other.url)
    press(wizard, "Continue with these settings")
    assert press_main(wizard) == "Install"
    settle(wizard)
    assert "paddlepaddle" in packages_in(tmp_path / "env")
    assert not wizard.sources.isVisible()

    press(press(wizard, "Undo this install"), "Undo")
    assert not (tmp_path / "env").exists()
    assert wizard.currentPage() is wizard.check
