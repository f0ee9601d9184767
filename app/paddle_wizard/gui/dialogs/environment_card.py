"""One environment in the list, with all that can be done with it."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.widgets import label
from paddle_wizard.model.text import Message, _
from paddle_wizard.workflow.home import EnvironmentInfo

Deeds = dict[Message, Callable[[EnvironmentInfo], object]]


def environment_card(entry: EnvironmentInfo, daily: Deeds, upkeep: Deeds) -> QWidget:
    copy = {_("Copy its Python"): lambda entry: QGuiApplication.clipboard().setText(str(entry.environment.python))}
    rows = []
    for deeds in ({**daily, **copy}, upkeep):
        buttons = [widgets.button(text, partial(deed, entry)) for text, deed in deeds.items()]
        for button in buttons:
            button.setAccessibleDescription(str(entry.path))
        rows.append(widgets.row(*buttons, packed=True))
    mark = widgets.ERROR if entry.has_failed else widgets.GOOD if entry.test else widgets.INFO
    verdict = widgets.with_icon(mark, label(entry.test_text), size=15)
    return widgets.card(label(str(entry.path), bold=True), label(entry.description), verdict, *rows)
