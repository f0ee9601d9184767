"""Goals in the window, around stand-ins for Paddle and PaddleOCR."""

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPlainTextEdit

from paddle_wizard.goals.reading import known_lines
from paddle_wizard.gui.choice_boxes import ChoiceBoxes
from paddle_wizard.gui.pages.picture_trial import PictureTrial
from tests.gui.driving import button_named, main_button, press_main, settle, shown_text, unnamed_controls
from tests.helpers.machines import saved
from tests.helpers.standin_ocr import REC

GOAL = "Read text from pictures"


def texts(wizard):
    return [view.toPlainText() for view in wizard.findChildren(QPlainTextEdit) if view.isVisible()]


def test_one_choice_and_two_presses_and_then_my_picture(window, ocr_index, model_host, tmp_path):
    wizard = window(ocr_index, models=model_host.url)
    settle(wizard)
    assert QApplication.focusWidget() is button_named(wizard, "Only Paddle")
    assert button_named(wizard, "Only Paddle").isChecked()
    button_named(wizard, GOAL).click()
    titles = [wizard.currentPage().title()]
    press_main(wizard), settle(wizard)
    assert all(words in shown_text(wizard) for words in ("With PaddleOCR 3.7.0", REC))
    titles.append(wizard.currentPage().title())
    press_main(wizard)
    titles.append(wizard.currentPage().title())
    settle(wizard)
    assert [*titles, wizard.currentPage().title()] == [f"{p} · {GOAL}" for p in ("Check", "Review", "Install", "Done")]
    assert f"{GOAL}: it works" in shown_text(wizard)
    assert any("PaddleOCR()" in text for text in texts(wizard))

    image = QImage(40, 30, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    QGuiApplication.clipboard().setImage(image)
    QTest.keyClick(wizard, Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    settle(wizard)
    assert "\n".join(known_lines()) in texts(wizard)
    assert unnamed_controls(wizard) == []
    QGuiApplication.clipboard().clear()

    (tmp_path / "笔记.png").write_text("no picture")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(tmp_path / "笔记.png")])
    wizard.findChild(PictureTrial).receive(dropped)
    settle(wizard)
    assert "笔记.png cannot be read as a picture" in shown_text(wizard)

    button_named(wizard, "Start another install").click()
    settle(wizard)
    assert (wizard.currentPage(), wizard.state.request.environment.exists()) == (wizard.check, False)


@pytest.mark.slow
def test_one_button_gets_the_models_later(window, ocr_index, model_host):
    archives, model_host.routes = model_host.routes, {}
    wizard = window(ocr_index, models=model_host.url, goal="ocr")
    press_main(wizard), press_main(wizard), settle(wizard)
    assert "installed, but not tested" in shown_text(wizard)

    model_host.routes = archives
    button_named(wizard, "Get the models").click()
    settle(wizard)
    assert (wizard.currentPage(), f"{GOAL}: it works" in shown_text(wizard)) == (wizard.done_page, True)


def test_without_a_gpu_its_four_rows_are_one(window, tmp_path):
    wizard = window(profile=saved(tmp_path, "linux"))
    settle(wizard)
    assert {"GPU", "Driver", "CUDA", "cuDNN", "Python"} & set(shown_text(wizard).splitlines()) == {"GPU", "Python"}


def test_a_clash_moves_no_box_and_says_to_untick_one(window):
    wizard = window(extras=["paddleocr<3"])
    settle(wizard)
    button_named(wizard, "Other toolkits").click()
    settle(wizard)
    box = wizard.findChild(ChoiceBoxes).boxes["PaddleSeg"]
    place = box.mapTo(wizard, box.rect().topLeft())
    box.click(), settle(wizard)

    assert (box.mapTo(wizard, box.rect().topLeft()), main_button(wizard).isEnabled()) == (place, False)
    assert ("Untick one" in shown_text(wizard), "Retry" in shown_text(wizard)) == (True, False)
    box.click(), settle(wizard)
    assert (wizard.state.request.choices.extras, main_button(wizard).isEnabled()) == (("paddleocr<3",), True)
