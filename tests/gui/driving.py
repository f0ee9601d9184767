"""Works the real window as a user does."""

import time

from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QWidget

from paddle_wizard.gui.pages.page import MAIN_BUTTONS
from paddle_wizard.gui.wizard import Wizard
from paddle_wizard.gui.worker import Worker
from paddle_wizard.install.install_request import Request
from paddle_wizard.net.source_settings import make_sources, with_models
from paddle_wizard.planning.choices import parse_choices


def open_wizard(env, index=None, profile=None, models=None, **choices):
    sources = with_models(make_sources([index] if index else [], None, no_mirrors=True), models)
    window = Wizard(Request(env, parse_choices(**choices), sources, profile), env.parent / "wizard.log")
    window.show()
    window.activateWindow()
    return window


def wait_until(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while True:
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if condition():
            return
        assert time.monotonic() < deadline, "the window never got there"
        time.sleep(0.005)  # Unlike Qt's own waiting, this lets the worker thread run.


def settle(window):
    wait_until(lambda: not window.state.worker.busy)
    QApplication.processEvents()


def main_button(window):
    return next(button for button in map(window.button, MAIN_BUTTONS) if button.isVisible())


def press_main(window):
    """Returns the button's name."""
    settle(window)
    button = main_button(window)
    assert button.isEnabled(), shown_text(window)
    name = button.text()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    return name


def button_named(window, text):
    return next(b for b in window.findChildren(QAbstractButton) if b.isVisible() and b.text().startswith(text))


def shown_text(window):
    shown = [*window.findChildren(QLabel), *window.findChildren(QAbstractButton)]
    return "\n".join(widget.text() for widget in shown if widget.isVisible())


def close(window):
    window.stop()
    wait_until(lambda: not any(worker.busy for worker in window.findChildren(Worker)))
    QApplication.processEvents()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def unnamed_controls(window):
    """What a screen reader could not announce."""
    controls = [w for w in window.findChildren(QWidget) if w.isVisible() and w.focusPolicy() & Qt.FocusPolicy.TabFocus]
    return [w for w in controls if not (w.accessibleName() or (isinstance(w, QAbstractButton) and w.text()))]
