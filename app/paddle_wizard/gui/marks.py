"""Small signs of state. Each has its own shape and its own name, so colour is never needed to tell them apart."""

import enum
import itertools

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from paddle_wizard.gui.theme import colours
from paddle_wizard.gui.translation import bind
from paddle_wizard.model.text import Message, _

Stroke = tuple[tuple[float, float], ...]


class Mark(enum.Enum):
    """The name, the colour, whether the shape is filled, and the strokes on a square of 20."""

    GOOD = _("done"), "good", True, (((5.8, 10.4), (8.8, 13.2), (14.2, 7.2)),)
    SUPPLIED = (
        _("supplied by the wizard"),
        "accent",
        True,
        (((10, 5.5), (10, 14)), ((6.5, 10.8), (10, 14.3), (13.5, 10.8))),
    )
    INFO = _("note"), "accent", False, (((10, 6), (10, 6.1)), ((10, 9.5), (10, 14)))
    WARNING = _("warning"), "warning", True, (((10, 7.5), (10, 12)), ((10, 15), (10, 15.1)))
    ERROR = _("problem"), "error", True, (((6.8, 6.8), (13.2, 13.2)), ((13.2, 6.8), (6.8, 13.2)))
    UNNEEDED = _("not needed"), "muted", False, (((6.5, 10), (13.5, 10)),)
    CURRENT = _("in progress"), "accent", True, (((8.6, 6.3), (12.3, 10), (8.6, 13.7)),)
    WAITING = _("not yet known"), "muted", False, ()

    def __init__(self, title: Message, colour: str, filled: bool, strokes: tuple[Stroke, ...]) -> None:
        self.title, self.colour, self.filled, self.strokes = title, colour, filled, strokes


class MarkView(QWidget):
    """Drawn rather than loaded, so that it is sharp at any scale. `joined` adds a line down to the next one."""

    def __init__(self, mark: Mark, size: int = 20, *, joined: bool = False) -> None:
        super().__init__()
        self.mark, self._size, self._joined = mark, size, joined
        self.setFixedWidth(size + 4)
        self.setMinimumHeight(size)
        bind(self, lambda _title: self.set_mark(self.mark), mark.title)

    def set_mark(self, mark: Mark) -> None:
        self.mark = mark
        self.setAccessibleName(str(mark.title))
        self.setToolTip(str(mark.title))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, mark = colours(), self.mark
        colour = QColor(getattr(theme, mark.colour))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self._joined:
                line = QRectF(self._size / 2 - 1, self._size + 3, 2, self.height() - self._size - 6)
                painter.fillRect(line, QColor(theme.line))
            painter.scale(self._size / 20, self._size / 20)
            painter.setPen(_pen(colour, 1.6))
            painter.setBrush(colour if mark.filled else Qt.BrushStyle.NoBrush)
            if mark is Mark.WARNING:
                painter.drawPolygon([QPointF(10, 2), QPointF(19, 18), QPointF(1, 18)])
            else:
                painter.drawEllipse(QPointF(10, 10), 8.8, 8.8)
            painter.setPen(_pen(QColor(theme.page) if mark.filled else colour, 2))
            for stroke in mark.strokes:
                for start, end in itertools.pairwise(stroke):
                    painter.drawLine(QPointF(*start), QPointF(*end))


def _pen(colour: QColor, width: float) -> QPen:
    return QPen(colour, width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)
