"""The building blocks of the pages. All text is shown as plain text, never as markup."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QProgressBar,
    QPushButton,
    QRadioButton,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from paddle_wizard.gui.marks import Mark, MarkView
from paddle_wizard.gui.translation import bind
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.folders import typed_path

GOOD, INFO, WARNING, ERROR = Mark.GOOD, Mark.INFO, Mark.WARNING, Mark.ERROR


class Column(QWidget):
    """Widgets, one below the other."""

    def __init__(self, *widgets: QWidget, spacing: int = 8) -> None:
        super().__init__()
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(spacing)
        self.fill(widgets)

    def fill(self, widgets: Iterable[QWidget]) -> None:
        while item := self._layout.takeAt(0):
            if old := item.widget():
                old.setParent(None)
                old.deleteLater()
        for widget in widgets:
            self._layout.addWidget(widget)
        if self.parentWidget():
            self.setVisible(self._layout.count() > 0)

    def adopt(self, widget: QWidget) -> None:
        """Take a widget that moves between pages away from wherever it is."""
        if widget.parentWidget() is not self:
            self._layout.addWidget(widget)


class Label(QLabel):
    def __init__(self, text: Message | str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self._text = text
        bind(self, lambda _text: self.set_message(self._text), Message(""))

    def set_message(self, text: Message | str) -> None:
        self._text = text
        self.setText(str(text))


def lay_out(page: QWidget, *widgets: QWidget) -> None:
    """Stack the widgets on the page, with a scroll bar for when a small screen cannot hold them."""
    content = QWidget()
    layout = QVBoxLayout(content)
    layout.setSpacing(14)
    for widget in widgets:
        layout.addWidget(widget)
    layout.addStretch()
    area = QScrollArea(widgetResizable=True)
    area.setFrameShape(QFrame.Shape.NoFrame)
    area.setWidget(content)
    # The bar takes the place of a margin. Otherwise text would wrap anew when it appears, and move the controls.
    bar = area.verticalScrollBar()
    layout.setContentsMargins(9, 6, 6 + bar.sizeHint().width(), 4)
    bar.rangeChanged.connect(
        lambda _least, most: layout.setContentsMargins(9, 6, 6 + bar.sizeHint().width() * (most == 0), 4)
    )
    bind(area, area.setAccessibleName, _("Page"))
    outer = QVBoxLayout(page)
    outer.setContentsMargins(0, 0, 0, 0)
    outer.addWidget(area)


def label(text: Message | str = "", *, bold: bool = False, scale: float = 1.0) -> Label:
    widget = Label(text)
    widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    # A long path cannot be wrapped, and must not widen the page.
    widget.setMinimumWidth(1)
    font = widget.font()
    font.setBold(bold)
    font.setPointSizeF(font.pointSizeF() * scale)
    widget.setFont(font)
    return widget


def hint(text: Message | str = "") -> Label:
    widget = label(text, scale=0.92)
    widget.setObjectName("muted")
    return widget


def button(text: Message, on_click: Callable[[], object]) -> QPushButton:
    # Not auto-default, so that Enter always means the main button.
    widget = QPushButton(autoDefault=False)
    bind(widget, widget.setText, text)
    widget.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
    widget.clicked.connect(lambda: on_click())
    return widget


def make_main(widget: QAbstractButton) -> None:
    widget.setProperty("main", True)
    widget.style().polish(widget)


def check_box(text: Message | str, *, checked: bool) -> QCheckBox:
    box = QCheckBox()
    bind(box, lambda shown: box.setText(shown.replace("&", "&&")), text)
    box.setChecked(checked)
    return box


def radio_button(text: Message | str) -> QRadioButton:
    widget = QRadioButton()
    bind(widget, widget.setText, text)
    return widget


def choice(
    name: Message, items: Sequence[Message | str], current: int, on_change: Callable[[int], object]
) -> QComboBox:
    box = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
    bind(box, box.setAccessibleName, name)
    for place, item in enumerate(items):
        box.addItem("")
        bind(box, partial(box.setItemText, place), item)
    box.setCurrentIndex(current)
    box.currentIndexChanged.connect(on_change)
    return box


def row(*widgets: QWidget, packed: bool = False) -> QWidget:
    """With `packed`, the widgets stay together at the left."""
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget)
    if packed:
        layout.addStretch()
    return holder


def form(rows: Iterable[tuple[Message | str, QWidget]]) -> QWidget:
    holder = QWidget()
    layout = QFormLayout(holder, horizontalSpacing=18, verticalSpacing=5)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, widget in rows:
        title = Label(name)
        title.setWordWrap(False)
        layout.addRow(title, widget)
    return holder


def card(*widgets: QWidget) -> QWidget:
    frame = QFrame()
    frame.setObjectName("card")
    layout = QVBoxLayout(frame)
    layout.setContentsMargins(14, 12, 14, 12)
    layout.addWidget(Column(*widgets))
    return frame


def with_icon(icon: Mark, *widgets: QWidget, size: int = 18) -> QWidget:
    return row(MarkView(icon, size), Column(*widgets, spacing=5))


class Fold(Column):
    def __init__(self, title: Message, content: QWidget, is_open: bool) -> None:
        toggle = QToolButton(autoRaise=True)
        super().__init__(toggle, content, spacing=4)
        self._toggle, self._content = toggle, content
        bind(toggle, toggle.setText, title)
        toggle.setCheckable(True)
        toggle.setChecked(is_open)
        toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        toggle.toggled.connect(self._follow)
        self._follow(is_open)

    def unfold(self) -> None:
        self._toggle.setChecked(True)

    def _follow(self, shown: bool) -> None:
        self._content.setVisible(shown)
        self._toggle.setArrowType(Qt.ArrowType.DownArrow if shown else Qt.ArrowType.RightArrow)


def folded(title: Message, content: QWidget, *, is_open: bool = False) -> Fold:
    return Fold(title, content, is_open)


def path_in(field: QLineEdit) -> Path | None:
    # A program started by a double-click has no current folder that means anything to its user.
    return typed_path(field.text(), base=Path.home())


def copyable(name: Message, text: str) -> QWidget:
    return Column(label(name), copy_box(name, text), spacing=4)


def copy_box(name: Message, text: str) -> QWidget:
    field = QLineEdit(text, readOnly=True)
    bind(field, field.setAccessibleName, name)
    field.setCursorPosition(0)
    copy = button(_("Copy"), lambda: QGuiApplication.clipboard().setText(text))
    bind(copy, copy.setAccessibleDescription, name)
    return row(field, copy)


def code_view(name: Message, text: str, *, most_lines: int = 12) -> QPlainTextEdit:
    view = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
    view.setPlainText(text)
    view.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    view.setFixedHeight((min(text.count("\n") + 2, most_lines) + 1) * view.fontMetrics().lineSpacing())
    bind(view, view.setAccessibleName, name)
    return view


def copyable_text(name: Message, text: str, *, height: int | None = None) -> QWidget:
    copy = button(_("Copy"), lambda: QGuiApplication.clipboard().setText(text))
    bind(copy, copy.setAccessibleDescription, name)
    view = code_view(name, text)
    view.setFixedHeight(height or view.height())
    return Column(row(label(name), copy), view, spacing=4)


def progress_bar() -> QProgressBar:
    bar = QProgressBar(maximum=0, textVisible=False)
    bind(bar, bar.setAccessibleName, _("Progress"))
    return bar


def waiting(text: QLabel) -> QWidget:
    return Column(text, progress_bar())


def show_notice(parent: QWidget, notice: Message) -> None:
    box = QMessageBox(QMessageBox.Icon.Information, parent.windowTitle(), str(notice), parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()
