"""Lists that show all their rows, and leave the scrolling to the page."""

from collections.abc import Iterable, Sequence
from functools import partial

from PySide6.QtWidgets import QGridLayout, QSizePolicy, QTreeWidget, QTreeWidgetItem, QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.marks import Mark
from paddle_wizard.gui.translation import bind
from paddle_wizard.model.outcome import Stage
from paddle_wizard.model.packages import Change
from paddle_wizard.model.text import Message, _


def table(name: Message, headings: Sequence[Message], rows: Iterable[Sequence[Message | str]]) -> QTreeWidget:
    view = QTreeWidget(columnCount=len(headings))
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    view.setRootIsDecorated(False)
    view.setAlternatingRowColors(True)
    bind(view, view.setAccessibleName, name)
    for item, cells in [(view.headerItem(), headings), *((QTreeWidgetItem(view), cells) for cells in rows)]:
        for column, cell in enumerate(cells):
            bind(view, partial(item.setText, column), cell)
    for column in range(len(headings) - 1):
        view.setColumnWidth(column, max(view.sizeHintForColumn(column), 70) + 24)
    view.setFixedHeight(view.header().sizeHint().height() + view.topLevelItemCount() * view.sizeHintForRow(0) + 6)
    return view


def changes_table(changes: Sequence[Change]) -> QTreeWidget:
    # What touches the user's own packages comes first.
    ordered = sorted(changes, key=lambda change: change.action == "add")
    rows = [(change.verb, change.name, change.versions) for change in ordered]
    return table(_("Packages"), [_("Action"), _("Package"), _("Version")], rows)


class StageList(QWidget):
    """The self-test's stages, in two columns."""

    def __init__(self, stages: Iterable[Stage] = ()) -> None:
        super().__init__()
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(4)
        for column in (0, 1):
            self._grid.setColumnStretch(column, 1)
        self.extend_to(list(stages))

    @property
    def count(self) -> int:
        return self._grid.count()

    def extend_to(self, stages: Sequence[Stage]) -> None:
        for place in range(self.count, len(stages)):
            stage = stages[place]
            mark = {"passed": Mark.GOOD, "failed": Mark.ERROR, "skipped": Mark.UNNEEDED}[stage.status]
            with_status = _("{stage}: {status}", stage=stage.name, status=stage.status_text)
            text = widgets.label(stage.name if stage.status == "passed" else with_status)
            self._grid.addWidget(
                widgets.with_icon(Mark.WARNING if stage.warning else mark, text, size=15), *divmod(place, 2)
            )
