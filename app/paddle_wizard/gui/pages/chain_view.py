"""Draws the chain from the GPU to Paddle."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QWidget

from paddle_wizard.gui.advice_view import advice
from paddle_wizard.gui.marks import Mark, MarkView
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.views.chain import LINKS, ChainLink, LinkState

NAME_WIDTH = 235
_MARKS: dict[LinkState, Mark] = {
    "present": Mark.GOOD,
    "supplied": Mark.SUPPLIED,
    "unneeded": Mark.UNNEEDED,
    "unknown": Mark.WAITING,
    "warning": Mark.WARNING,
    "broken": Mark.ERROR,
}


def chain_view(links: Sequence[ChainLink]) -> QWidget:
    view = QWidget()
    grid = QGridLayout(view)
    grid.setContentsMargins(0, 0, 0, 0)
    grid.setVerticalSpacing(0)
    grid.setColumnStretch(2, 1)
    for place, link in enumerate(links):
        name, meaning = LINKS[link.id]
        term = Column(label(name, bold=True), hint(meaning), spacing=0)
        term.setFixedWidth(NAME_WIDTH)
        state = Column(label(link.text), *(advice(fix, bold=True) for fix in link.fixes), spacing=3)
        grid.addWidget(MarkView(_MARKS[link.state], joined=link is not links[-1]), place, 0)
        for column, part in ((1, term), (2, state)):
            part.setContentsMargins(0, 0, 0, 14)
            layout = part.layout()
            assert layout is not None
            layout.setAlignment(Qt.AlignmentFlag.AlignTop)
            grid.addWidget(part, place, column)
    return view
