"""All the steps of a job, ticked off as they end, under one bar."""

from paddle_wizard.gui import widgets
from paddle_wizard.gui.marks import Mark
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.model.progress import Overall, Progress
from paddle_wizard.model.text import Message

# The bar counts in thousandths, since its values are whole numbers.
BAR_STEPS = 1000


class StepList(Column):
    """Work that has no steps gets only its words, and a bar that moves to and fro."""

    def __init__(self) -> None:
        self.bar, self._now, self._time_left = widgets.progress_bar(), label(), hint()
        self._rows = Column(spacing=6)
        super().__init__(self._now, self.bar, self._time_left, self._rows, spacing=6)
        self._shown: tuple[tuple[Message, ...], int] | None = None

    def display(self, progress: Progress) -> None:
        more, overall = progress.amounts() or progress.detail, progress.overall
        self._now.set_message(Message("{step}: {more}", step=progress.step, more=more) if more else progress.step)
        fraction = overall.fraction if overall else progress.fraction
        self.bar.setMaximum(0 if fraction is None else BAR_STEPS)
        self.bar.setValue(round(BAR_STEPS * (fraction or 0)))
        self._time_left.set_message(overall.time_left if overall else "")
        self._time_left.setVisible(overall is not None)
        if (shown := (overall.steps, overall.current) if overall else None) != self._shown:
            self._shown = shown
            self._rows.fill([_row(overall, place) for place in range(len(overall.steps))] if overall else [])


def _row(overall: Overall, place: int) -> Column:
    mark = Mark.GOOD if place < overall.current else Mark.CURRENT if place == overall.current else Mark.WAITING
    return Column(widgets.with_icon(mark, label(overall.steps[place], bold=mark is Mark.CURRENT)))
