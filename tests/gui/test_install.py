"""The main path through the real window."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox, QPlainTextEdit, QTreeWidget

from paddle_wizard.gui.marks import Mark, MarkView
from paddle_wizard.gui.pages.page import Button
from paddle_wizard.gui.tables import StageList
from paddle_wizard.model.progress import Monitor
from paddle_wizard.workflow.housekeeping import undo
from tests.gui.driving import button_named, main_button, press_main, settle, shown_text, wait_until
from tests.helpers.cudnn_archives import linux_files, pack
from tests.helpers.machines import RTX_3060, RTX_5070, saved
from tests.helpers.programs import program
from tests.helpers.wheels import empty_nvidia_wheels, fat_binary, make_wheel, paddle_wheel
from tests.helpers.wizard import finish, install_options, make_venv, packages_in, run_in, site_packages, start


def finish_install(wizard):
    names = [press_main(wizard), press_main(wizard)]
    settle(wizard)
    return names


def fields(wizard):
    return [field.text() for field in wizard.findChildren(QLineEdit) if field.isVisible()]


@pytest.mark.real
def test_two_presses_give_real_paddle_and_the_first_steps_work(window, tmp_path, real_home, monkeypatch):
    monkeypatch.setenv("PADDLE_WIZARD_HOME", str(real_home))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))
    env = tmp_path / "张三 的 env"
    wizard = window(env=env)

    assert finish_install(wizard) == ["Review the plan", "Install"]
    assert wizard.state.outcome.selftest.verdict == "cpu-verified"
    assert "Paddle 3.2.2 computes correctly on the CPU." in shown_text(wizard)
    assert fields(wizard) == [str(env / "bin/python"), f"source '{env}/bin/activate'"]
    assert run_in(env, "import paddle, pip; print(float(paddle.ones([2, 3]).sum()))") == "6.0"

    button_named(wizard, "Run a small example").click()
    settle(wizard)
    assert "cpu: y = 2.00 x + 1.00" in shown_text(wizard)

    button_named(wizard, "Add a Jupyter kernel").click()
    settle(wizard)
    (kernel,) = (json.loads(file.read_text()) for file in tmp_path.glob("jupyter/kernels/*/kernel.json"))
    assert (kernel["argv"][0], kernel["display_name"]) == (str(env / "bin/python"), "Paddle (张三 的 env)")
    assert "ipykernel" in packages_in(env)

    # The kernel counts as part of the install, so one undo takes back both.
    undo(env, Monitor())
    assert not env.exists()
    assert not list(tmp_path.glob("jupyter/kernels/*"))


@pytest.mark.slow
def test_the_program_on_a_real_display_by_keyboard_alone(tmp_path, index):
    xdotool = program("xdotool")
    with subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True
    ) as screen:
        try:
            variables = {"DISPLAY": f":{screen.stdout.readline().strip()}", "QT_QPA_PLATFORM": "xcb"}
            wizard = start("gui", *install_options(tmp_path / "env", index), "--json", env=variables)
            deadline = time.monotonic() + 300
            while wizard.poll() is None and time.monotonic() < deadline:
                subprocess.run([xdotool, "mousemove", "400", "300", "key", "Return"], env=os.environ | variables)
                time.sleep(0.3)
            wizard.terminate()
            assert finish(wizard).summary == (0, "ok", "cpu-verified")
        finally:
            screen.terminate()


def test_an_rtx_3060_is_shown_and_gets_a_gpu_plan(window, index, standin_drivers, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(standin_drivers["nvml"]))
    settle(wizard := window(index))

    assert "NVIDIA GeForce RTX 3060 (12 GB)" in shown_text(wizard)
    assert "The wizard installs Paddle 3.2.2 for CUDA 12.6." in shown_text(wizard)
    assert "A test calculation on the NVIDIA GeForce RTX 3060 failed." in shown_text(wizard), "there is no libcuda"
    assert main_button(wizard).isEnabled()


@pytest.mark.slow
def test_done_offers_the_record_of_a_gpu_run(window, bare_index, tmp_path):
    bare_index.publish(paddle_wheel("3.2.2", "12.6", [86]))
    settle(wizard := window(bare_index, profile=saved(tmp_path, "linux", RTX_3060)))
    finish_install(wizard)

    assert any("architectures: 86" in view.toPlainText() for view in wizard.findChildren(QPlainTextEdit))


def test_the_chain_shows_where_it_breaks(window, tmp_path):
    settle(wizard := window(profile=saved(tmp_path, "linux", RTX_5070, driver="550.54", cuda="12.4")))
    marks = [view.mark for view in wizard.check.findChildren(MarkView)]

    assert marks == [Mark.GOOD, Mark.WARNING, Mark.UNNEEDED, Mark.UNNEEDED, Mark.GOOD, Mark.SUPPLIED]
    assert "at least 570.26" in shown_text(wizard)


def test_a_blocked_choice_stops_at_check_until_it_is_changed(window, tmp_path):
    settle(wizard := window(profile=saved(tmp_path, "linux", RTX_5070), variant="cu118"))
    assert not main_button(wizard).isEnabled()
    assert "has no code for the NVIDIA GeForce RTX 5070" in shown_text(wizard)

    button_named(wizard, "Choose for me").click()
    settle(wizard)
    assert wizard.state.plan.selection.build.variant == "cu129"
    assert main_button(wizard).isEnabled()


def test_the_folder_is_judged_as_it_is_typed_and_markup_stays_text(window, tmp_path, index):
    (taken := tmp_path / "<b>mine").mkdir()
    (taken / "thesis.docx").touch()
    wizard = window(index)
    press_main(wizard)
    wizard.review.folder.clear()
    QTest.keyClicks(wizard.review.folder, str(taken))
    wait_until(lambda: wizard.state.outcome)

    assert f"The wizard will not install into {taken}." in shown_text(wizard)
    assert not main_button(wizard).isEnabled()


@pytest.mark.slow
def test_changes_to_the_users_own_packages_are_unfolded(window, tmp_path, index):
    index.publish(make_wheel("numpy", "2.4.6"))
    wizard = window(index, env=make_venv(tmp_path / "mine", index, "numpy"))
    press_main(wizard)
    settle(wizard)
    table = wizard.review.findChild(QTreeWidget)

    assert table.isVisible()
    assert [table.topLevelItem(0).text(column) for column in range(3)] == ["change", "numpy", "2.4.6 -> 2.3.5"]


@pytest.fixture
def stuck(window, index, monkeypatch):
    """A wizard in the middle of its self-test."""
    monkeypatch.setenv("STANDIN_PADDLE", "hang")
    wizard = window(index)
    press_main(wizard), press_main(wizard)
    wait_until(lambda: "Loading Paddle" in shown_text(wizard))
    return wizard


@pytest.mark.slow
def test_enter_and_escape_never_cancel_and_cancel_puts_everything_back(stuck, tmp_path):
    marks = [view.mark for view in stuck.install.steps.findChildren(MarkView)]
    assert marks == [*[Mark.GOOD] * 4, Mark.CURRENT]
    assert 0 < stuck.install.steps.bar.value() < stuck.install.steps.bar.maximum()
    cancel = stuck.button(Button.CancelButton)
    cancel.setFocus()
    for key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
        QTest.keyClick(cancel, key)
    assert "Cancelling" not in shown_text(stuck)

    cancel.click()
    settle(stuck)
    assert "Cancelled. The environment is as it was." in shown_text(stuck)
    assert not (tmp_path / "env").exists()


@pytest.mark.slow
def test_closing_during_an_install_asks_and_then_rolls_back(stuck, tmp_path):
    stuck.close()
    button_named(stuck.findChild(QMessageBox), "Keep installing").click()
    wait_until(lambda: stuck.findChild(QMessageBox) is None)
    assert stuck.install.running
    assert "Cancelling" not in shown_text(stuck)

    stuck.close()
    button_named(stuck.findChild(QMessageBox), "Stop and close").click()
    wait_until(lambda: not stuck.isVisible())
    assert not (tmp_path / "env").exists()


def test_an_error_has_one_main_fix_and_retry_goes_on(window, bare_index):
    wizard = window(bare_index)
    press_main(wizard)
    settle(wizard)
    assert shown_text(wizard).count("What to do") == 1

    bare_index.publish(paddle_wheel())
    button_named(wizard, "Retry").click()
    assert press_main(wizard) == "Install"
    settle(wizard)
    assert wizard.state.outcome.status == "ok"
    assert len(wizard.install.findChild(StageList).findChildren(MarkView)) > 10, "the stages were listed live"


def test_a_fall_to_paddle_2_is_named_on_the_button(window, tmp_path, index):
    index.publish(paddle_wheel("2.6.2", "11.8", [86]), *empty_nvidia_wheels())
    press_main(wizard := window(index, profile=saved(tmp_path, "linux", RTX_3060)))
    settle(wizard)
    assert main_button(wizard).text() == "Install Paddle 2"


def test_a_wheel_that_fails_only_its_record_can_be_accepted(window, bare_index):
    bare_index.publish_bare(paddle_wheel(swapped={"paddle/only_in_cpu.py": b"# changed"}))
    finish_install(wizard := window(bare_index))
    button_named(wizard, "Accept this file").click()
    assert press_main(wizard) == "Install"
    settle(wizard)

    assert wizard.state.outcome.status == "ok"
    assert "because you accepted it" in str(wizard.state.outcome.notices)


@pytest.mark.slow
def test_a_wheel_that_turns_out_not_to_fit_leads_back_to_the_review(window, tmp_path, index):
    index.publish(paddle_wheel("3.2.2", "12.6", files={"paddle/libs/libphi.so": fat_binary([70] * 3)}))
    wizard = window(index, profile=saved(tmp_path, "linux", RTX_3060))
    finish_install(wizard)

    assert wizard.currentPage() is wizard.review
    assert main_button(wizard).text() == "Install the CPU build"
    assert not (tmp_path / "env").exists()


@pytest.mark.slow
def test_the_cudnn_page_appears_when_asked_for_and_notices_a_download(window, tmp_path, index):
    index.publish(paddle_wheel("2.6.2", "11.8", [86]), *empty_nvidia_wheels())
    settle(wizard := window(index, profile=saved(tmp_path, "linux", RTX_3060), paddle="2.6.2"))
    wizard.cudnn.downloads = tmp_path
    button_named(wizard, "I have downloaded cuDNN").click()
    assert press_main(wizard) == "Choose cuDNN"
    assert fields(wizard) == ["cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz"]

    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(pack(tmp_path / "wrong.zip", linux_files(cuda=12)))])
    buttons = (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    wizard.cudnn.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *buttons))
    settle(wizard)
    assert "It is for CUDA 12." in shown_text(wizard)
    assert not main_button(wizard).isEnabled()

    pack(tmp_path / "cudnn-download.tar.xz", linux_files())
    wait_until(main_button(wizard).isEnabled)
    assert wizard.cudnn.findChild(QTreeWidget).topLevelItemCount() == 7
    finish_install(wizard)
    assert Path(wizard.state.outcome.libraries[0].path).parent == site_packages(tmp_path / "env") / "paddle/libs"
    assert "nvidia-cudnn-cu11" not in packages_in(tmp_path / "env")


def test_a_cuda_10_build_leads_through_the_cudnn_page(window, tmp_path):
    card = ("NVIDIA GeForce GTX 1080", "6.1")
    settle(wizard := window(profile=saved(tmp_path, "linux", card), paddle="2.4.2", variant="cu102", python="3.10"))
    press_main(wizard)

    assert fields(wizard) == ["cudnn-10.2-linux-x64-v7.6.5.32.tgz"]


@pytest.mark.slow
def test_the_terminal_uses_the_environment_whatever_its_name(window, tmp_path, index, monkeypatch):
    terminal = tmp_path / "bin/gnome-terminal"
    terminal.parent.mkdir()
    terminal.write_text(
        f'#!/bin/sh\nshift\n"$@" -ic "command -v python" >{tmp_path}/draft\nmv {tmp_path}/draft {tmp_path}/seen'
    )
    terminal.chmod(0o755)
    (tmp_path / ".bashrc").write_text(f"PATH={Path(sys.executable).parent}:$PATH")
    wizard = window(index, env=tmp_path / "it's $(my) env")
    finish_install(wizard)
    monkeypatch.setenv("PATH", f"{terminal.parent}:{os.environ['PATH']}")
    monkeypatch.setenv("HOME", str(tmp_path))
    button_named(wizard, "Open a terminal").click()
    wait_until((tmp_path / "seen").exists, 60)

    assert (tmp_path / "seen").read_text().strip() == f"{tmp_path}/it's $(my) env/bin/python"
    button_named(wizard, "Copy").click()
    assert QApplication.clipboard().text() == f"{tmp_path}/it's $(my) env/bin/python"


@pytest.mark.slow
def test_opening_the_window_leaves_a_killed_install_alone_and_the_review_says_what_became_of_it(
    window, tmp_path, index
):
    process = start("install", *install_options(tmp_path / "env", index), "--yes")
    assert any("Testing Paddle" in line for line in process.stderr)
    process.kill()
    finish(process)
    settle(wizard := window(index))
    assert (tmp_path / "env/.paddle-wizard/journal.json").exists()

    press_main(wizard)
    settle(wizard)
    assert "It has been finished" in wizard.findChild(QMessageBox).text()
