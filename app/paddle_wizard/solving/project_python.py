"""Chooses the Python for which a project's pins have wheels."""

from collections.abc import Callable, Sequence

from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.plan import PythonChoice
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.solving.dates import PYTHON_BREAKS, day_of
from paddle_wizard.solving.question import Question, Solution, Tools

# Each costs a resolution.
_MOST_TRIED = 3


def best_python(
    tools: Tools,
    pythons: Sequence[PythonChoice],
    question_for: Callable[[PythonChoice], Question],
    try_out: Callable[[Question], Solution],
    is_wanted: Callable[[str], bool],
) -> tuple[PythonChoice, Message]:
    """Of `pythons`, which come in the planner's order. The message says why, in case it is not the first."""
    questions = {python: question_for(python) for python in pythons}
    lines = [line for line in questions[pythons[0]].lines if not line.is_constraint]
    tools.releases.load(line.name for line in lines)
    written = day_of(lines, tools.releases) if any(line.pin for line in lines) else None

    def without_wheels(python: PythonChoice) -> int:
        question = questions[python]
        matching = (tools.releases.of(line.name, line.versions) for line in question.lines if not line.is_constraint)
        return sum(not any(release.wheel_for(question.wheels_for) for release in each) for each in matching)

    def is_too_new(python: PythonChoice) -> bool:
        return any(
            written and written < day and numbers(python.series) >= since for since, day in PYTHON_BREAKS.items()
        )

    costs: dict[PythonChoice, tuple[int, ...]] = {}
    for python in sorted(pythons, key=lambda p: (not is_wanted(p.series), without_wheels(p), is_too_new(p)))[
        :_MOST_TRIED
    ]:
        tools.http.monitor.step(_("Looking for a Python that suits the project"), f"Python {python.series}")
        try:
            found = try_out(questions[python])
            costs[python] = (0, found.for_other_pythons, not is_wanted(python.series), found.departures)
        except Blocked:
            costs[python] = (1,)
        if not any(costs[python]):
            break
    best = min(costs, key=costs.__getitem__)
    values = {"version": best.series, "first": pythons[0].series}
    if without_wheels(best) >= without_wheels(pythons[0]) and is_too_new(pythons[0]) and pythons[0] not in costs:
        return best, _("Python {version} is used, since the project's pins are older than Python {first}.", **values)
    return best, _(
        "Python {version} is used, since the project's packages have more wheels for it than for {first}.", **values
    )
