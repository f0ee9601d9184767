"""Keeps the text of widgets in the current language."""

from collections.abc import Callable

from PySide6.QtCore import QLibraryInfo, QObject, QTranslator
from PySide6.QtWidgets import QApplication

from paddle_wizard.model.text import Message, current_language, set_language

# Each in its own language, so that a user can find it whatever is showing.
LANGUAGE_NAMES = {"en": "English", "zh_CN": "简体中文"}


class _Binding(QObject):
    def __init__(self, owner: QObject, show: Callable[[str], object], text: Message) -> None:
        super().__init__(owner)
        self._show, self._text = show, text

    def refresh(self) -> None:
        self._show(str(self._text))


def bind(owner: QObject, show: Callable[[str], object], text: Message | str) -> None:
    """Call `show` with the text now, and after each change of language for as long as `owner` lives."""
    show(str(text))
    if isinstance(text, Message):
        _Binding(owner, show, text)


def switch_language(language: str) -> None:
    set_language(language)
    translate_stock_text()
    for window in QApplication.topLevelWidgets():
        for binding in window.findChildren(_Binding):
            binding.refresh()


def translate_stock_text() -> None:
    """Qt's own buttons, menus and file dialogs."""
    application = QApplication.instance()
    assert application is not None
    translator = application.findChild(QTranslator) or QTranslator(application)
    application.removeTranslator(translator)
    if translator.load(f"qtbase_{current_language()}", QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)):
        application.installTranslator(translator)
