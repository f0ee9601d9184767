"""The light and the dark look."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFontInfo, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from paddle_wizard.model.resources import resource
from paddle_wizard.system.settings import Theme


class Colours(NamedTuple):
    page: str
    panel: str
    field: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    good: str
    warning: str
    error: str


LIGHT = Colours(
    "#ffffff",
    "#f1f3f8",
    "#ffffff",
    "#c5cad6",
    "#1b2030",
    "#586074",
    "#2a55d4",
    "#ffffff",
    "#177a40",
    "#9a5b00",
    "#bf2a2a",
)
DARK = Colours(
    "#1d2029",
    "#272b37",
    "#15171e",
    "#4a5064",
    "#e9ebf2",
    "#a6adc0",
    "#86a6ff",
    "#10131c",
    "#5fce8d",
    "#f2b650",
    "#ff8a84",
)

_SHEET = """
#sidebar {{ background: {panel}; }}
#card {{ background: {panel}; border-radius: 8px; }}
#muted {{ color: {muted}; }}
QPushButton {{ background: {field}; border: 1px solid {line}; border-radius: 6px; padding: 6px 14px; }}
QPushButton:hover {{ border-color: {accent}; }}
QPushButton:focus {{ border: 2px solid {accent}; padding: 5px 13px; }}
QPushButton:disabled {{ color: {muted}; background: {panel}; border-color: {panel}; }}
QPushButton[main="true"] {{ min-width: 130px; font-weight: bold; }}
QPushButton[main="true"]:enabled {{ background: {accent}; border-color: {accent}; color: {on_accent}; }}
QPushButton[main="true"]:focus {{ border-color: {text}; }}
QPushButton#task {{ background: transparent; border: 2px solid transparent; color: {accent}; }}
QPushButton#task {{ padding: 3px 4px; text-align: left; }}
QPushButton#task:disabled {{ color: {muted}; }}
QToolButton {{ border: 2px solid transparent; border-radius: 6px; color: {accent}; padding: 1px; }}
QPushButton#task:focus, QPushButton#task:hover, QToolButton:focus, QToolButton:hover {{ border-color: {accent}; }}
QLineEdit, QPlainTextEdit {{ background: {field}; border: 1px solid {line}; border-radius: 6px; padding: 5px; }}
QLineEdit:focus, QPlainTextEdit:focus {{ border-color: {accent}; }}
QCheckBox, QRadioButton {{ border: 2px solid transparent; border-radius: 6px; padding: 2px; }}
QCheckBox:focus, QRadioButton:focus {{ border-color: {accent}; }}
QCheckBox::indicator, QRadioButton::indicator {{ width: 14px; height: 14px; background: {field}; }}
QCheckBox::indicator, QRadioButton::indicator {{ border: 1px solid {muted}; border-radius: 3px; }}
QRadioButton::indicator {{ border-radius: 8px; }}
QCheckBox::indicator:checked {{ background: {light_accent}; image: url("{tick}"); }}
QRadioButton::indicator:checked {{ width: 6px; height: 6px; border: 5px solid {accent}; }}
/* Qt's own file dialog has black arrows in either theme. */
QFileDialog QToolButton {{ background: {light_line}; }}
QProgressBar {{ background: {panel}; border: none; border-radius: 4px; max-height: 8px; }}
QProgressBar::chunk {{ background: {accent}; border-radius: 4px; }}
"""


def colours() -> Colours:
    return DARK if QGuiApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(theme: Theme) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    hints = application.styleHints()
    # This also turns the title bar, where the system lets a program choose.
    hints.setColorScheme(
        {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}.get(theme, Qt.ColorScheme.Unknown)
    )
    dark = theme == "dark" or (theme == "system" and hints.colorScheme() == Qt.ColorScheme.Dark)
    chosen, role = DARK if dark else LIGHT, QPalette.ColorRole
    palette = QPalette(QColor(chosen.panel), QColor(chosen.page))
    for colour, roles in (
        (chosen.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (chosen.page, (role.Base, role.ToolTipBase)),
        (chosen.panel, (role.AlternateBase,)),
        (chosen.muted, (role.PlaceholderText,)),
        (chosen.accent, (role.Highlight, role.Link, role.Accent)),
        (chosen.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(chosen.muted))
    if not application.styleSheet():
        # The one style that looks the same everywhere, and follows a palette.
        application.setStyle("Fusion")
        # Left alone, a system that is not set to Chinese picks a Japanese font, whose characters differ.
        font = application.font()
        font.setFamilies([QFontInfo(font).family(), "Microsoft YaHei UI", "PingFang SC", "Noto Sans CJK SC"])
        application.setFont(font)
    application.setPalette(palette)
    tick = resource("icons/tick.svg").as_posix()
    application.setStyleSheet(
        _SHEET.format(**chosen._asdict(), light_accent=LIGHT.accent, light_line=LIGHT.line, tick=tick)
    )
