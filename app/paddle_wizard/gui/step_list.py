"""All the steps of a job, ticked off as they end, under one bar."""

from paddle_wizard.gui import widgets
from paddle_wizard.gui.marks import Mark, MarkView
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.model.progress import Progress
from paddle_wizard.model.text import Message

# The bar counts in thousandths, since its values are whole numbers.
BAR_STEPS = 1000


class Activity(Column):
    """What is being done, above a bar. Where nothing says how far it is, the bar moves to and fro."""

    def __init__(self) -> None:
        self.bar, self._now = widgets.progress_bar(), label()
        super().__init__(self._now, self.bar, spacing=6)

    def display(self, progress: Progress) -> None:
        more = progress.amounts() or progress.detail
        self._now.set_message(Message("{step}: {more}", step=progress.step, more=more) if more else progress.step)
        fraction = (progress.overall or progress).fraction
        self.bar.setMaximum(0 if fraction is None else BAR_STEPS)
        self.bar.setValue(round(BAR_STEPS * (fraction or 0)))


class StepList(Activity):
    def __init__(self) -> None:
        super().__init__()
        self._time_left, self._list = hint(), Column(spacing=6)
        self.adopt(self._time_left)
        self.adopt(self._list)
        self._rows: list[_Row] = []

    def display(self, progress: Progress) -> None:
        super().display(progress)
        overall = progress.overall
        self._time_left.set_message(overall.time_left if overall else "")
        self._time_left.setVisible(overall is not None)
        steps, current = (overall.steps, overall.current) if overall else ((), 0)
        # Making widgets while a job keeps Python busy would stall the window, so rows are made once.
        if steps != tuple(row.name for row in self._rows):
            self._rows = [_Row(name) for name in steps]
            self._list.fill(self._rows)
        for place, row in enumerate(self._rows):
            row.set_mark(Mark.GOOD if place < current else Mark.CURRENT if place == current else Mark.WAITING)


class _Row(Column):
    def __init__(self, name: Message) -> None:
        self.name, self._view = name, MarkView(Mark.WAITING, 18)
        super().__init__(widgets.row(self._view, Column(label(name))))

    def set_mark(self, mark: Mark) -> None:
        if mark is not self._view.mark:
            self._view.set_mark(mark)
