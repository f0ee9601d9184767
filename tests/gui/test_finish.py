"""Language, looks, accessibility and what is remembered."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QWidget

from paddle_wizard.gui import theme
from paddle_wizard.gui.marks import Mark
from paddle_wizard.gui.translation import switch_language
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.sources import Sources
from paddle_wizard.system.folders import suggested_environment
from paddle_wizard.system.settings import Settings, load_settings, remember
from paddle_wizard.workflow.remembered import as_remembered
from tests.gui.driving import button_named, main_button, press_main, settle, shown_text, unnamed_controls
from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wizard import wizard as command_line


def test_the_language_changes_live_and_is_remembered(window, tmp_path):
    settle(wizard := window(profile=saved(tmp_path, "linux", RTX_3060)))
    english = shown_text(wizard)
    wizard.sidebar.language.setCurrentText("简体中文")
    unchanged = set(english.splitlines()) & set(shown_text(wizard).splitlines())

    assert (wizard.windowTitle(), main_button(wizard).text()) == ("飞桨安装向导", "查看方案")
    assert all(
        len(line.split()) <= 2 and line.startswith(("Paddle", "GPU", "CUDA", "cuDNN", "Python"))
        for line in unchanged
        if line
    )
    assert QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, wizard).buttons()[0].text() == "取消"
    assert "处理器" in command_line("detect").stdout
    assert "Processor" in command_line("detect", "--lang", "en").stdout

    switch_language("en")
    assert shown_text(wizard) == english


def test_every_page_can_be_worked_by_keyboard_and_by_screen_reader(window, index):
    wizard = window(index)
    for _page in ("check", "review", "done"):
        settle(wizard)
        reached = set()
        for _press in range(80):
            QTest.keyClick(QApplication.focusWidget() or wizard, Qt.Key.Key_Tab)
            reached.add(QApplication.focusWidget())
            # Within a group of radio buttons it is the arrow keys that move.
            for key in (
                [Qt.Key.Key_Down] * 3 + [Qt.Key.Key_Up] * 3
                if QApplication.focusWidget().inherits("QRadioButton")
                else ()
            ):
                QTest.keyClick(QApplication.focusWidget(), key)
                reached.add(QApplication.focusWidget())
                settle(wizard)
        controls = [w for w in wizard.findChildren(QWidget) if w.inherits("QAbstractButton") or w.inherits("QComboBox")]

        assert {control for control in controls if control.isVisible() and control.isEnabled()} <= reached
        assert unnamed_controls(wizard) == []
        assert wizard.minimumSizeHint().height() <= wizard.height() <= 768 - 80
        assert wizard.width() <= 1366
        press_main(wizard)
    assert not wizard.isVisible()


def test_no_two_marks_differ_by_colour_alone():
    assert len({mark.strokes for mark in Mark}) == len({mark.title for mark in Mark}) == len(Mark)


@pytest.mark.parametrize("colours", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colours):
    def luminance(name):
        channels = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in QColor(name).getRgbF())
        return sum(weight * channel for weight, channel in zip((0.2126, 0.7152, 0.0722), channels, strict=False))

    inks = (colours.text, colours.muted, colours.accent, colours.good, colours.warning, colours.error)
    pairs = [(ink, paper) for ink in inks for paper in (colours.page, colours.panel, colours.field)]
    for pair in [*pairs, (colours.on_accent, colours.accent)]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair


def test_the_theme_changes_live_and_is_remembered(window):
    settle(wizard := window())
    for name, colours in (("Dark", theme.DARK), ("Light", theme.LIGHT)):
        wizard.sidebar.theme.setCurrentText(name)
        settle(wizard)
        picture = wizard.grab().toImage()
        assert picture.pixelColor(picture.width() - 40, 12).name() == colours.page
        assert load_settings().theme == name.lower()


@pytest.mark.slow
def test_answers_are_remembered_and_the_command_line_wins(window, tmp_path, index):
    settle(wizard := window(index, extras=["pip"]))
    wizard.check.findChild(type(wizard.sidebar.theme)).setCurrentText("CPU only")
    press_main(wizard), press_main(wizard)
    button_named(wizard, "Cancel").click()
    settle(wizard)  # The worker thread saves the answers.

    plain = as_remembered(Request(suggested_environment(), Choices(), Sources()))
    assert (plain.environment, plain.choices) == (tmp_path / "env", Choices(device="cpu", extras=("pip",)))
    given = Request(tmp_path / "other", Choices(paddle="3.2"), Sources())
    assert as_remembered(given) == given


@pytest.mark.parametrize(
    "content", [b"{broken", b'{"format": 2, "theme": "dark"}', b'{"format": 1, "theme": 7}', b"\xff"]
)
def test_settings_that_cannot_be_read_are_ignored_and_kept(home, content):
    (home / "settings.json").write_bytes(content)
    assert load_settings() == Settings()

    remember(theme="light")
    assert (home / "settings.unread.json").read_bytes() == content
    assert load_settings().theme == "light"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_settings_of_format_1_open_whole(home, encoding):
    stored = {
        "format": 1,
        "language": "zh_CN",
        "theme": "dark",
        "device": "cpu",
        "extras": ["a"],
        "environment": "/飞桨",
    }
    (home / "settings.json").write_text(json.dumps(stored, ensure_ascii=False), encoding=encoding)
    assert load_settings() == Settings(1, "zh_CN", "dark", "cpu", ("a",), "/飞桨")
