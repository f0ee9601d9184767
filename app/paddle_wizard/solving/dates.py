"""Resolves what a project leaves open as of the time when it was written, since its dependencies have moved on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta

from packaging.specifiers import SpecifierSet

from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.project import Line
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.packages.releases import Releases
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.solving.pins import Allowed
from paddle_wizard.solving.question import Question

Versions = Mapping[str, str]
# With those lines, more constraints, and each package's last day.
Attempt = Callable[[Allowed, Sequence[str], Mapping[str, date]], Versions]

# These Pythons dropped modules, such as distutils and cgi, which packages from before their release import.
PYTHON_BREAKS = {(3, 12): date(2023, 10, 2), (3, 13): date(2024, 10, 7)}
# Older ones fail on today's Pythons and servers, and later ones lack pkg_resources.
_TOOLS, _TOOLS_DAY = ("pip", "setuptools", "certifi"), date(2025, 6, 1)
_STEP, _MOST_STEPS = timedelta(days=365), 20


def day_of(lines: Iterable[Line], releases: Releases) -> date | None:
    """The first day on which all of the lines could be met."""
    days = (
        min(filter(None, (r.published for r in releases.of(line.name, line.versions))), default=None) for line in lines
    )
    return max(filter(None, days), default=None)


class Dating:
    def __init__(
        self, question: Question, releases: Releases, attempt: Attempt, allowed: Allowed, limits: Sequence[str]
    ) -> None:
        self._question, self._releases, self._attempt, self._allowed = question, releases, attempt, allowed
        self._limits = limits
        self._toolkits = {row.package for row in load_catalog().toolkits}
        self._lines = [line for line in allowed if not line.is_constraint]

    def solve(self, today: Versions, made_here: Iterable[str]) -> tuple[Versions, Message | None]:
        """`today` is the answer with no date. It stands if none can be found, or none works."""
        releases, paddle = self._releases, [line for line in self._question.choices.project.paddle if line.pin]
        # A pin of what is still the newest release says nothing of the project's age.
        pins = [line for line in self._lines if line.pin and self._is_outdated(line)]
        toolkits = [Line("", "", f"{name}=={today[name]}") for name in today if name in self._toolkits]
        if not (today and (pins or paddle or toolkits)):
            return today, None
        releases.load(today)
        of_paddle = paddle or [Line("", "", f"paddlepaddle=={self._question.paddle.version}")]
        if day_of([*pins, *toolkits, *paddle], releases) is None:
            unknown = _("This index does not say when its files were published, so packages with no pin are today's.")
            return today, unknown if pins or toolkits else None
        # People pin one old package as a work-around, and take the rest as new as their Paddle and toolkit.
        day = day_of([*self._lines, *toolkits, *of_paddle], releases)
        assert day is not None
        fixed = {
            line.name
            for line, versions in self._allowed.items()
            if any(s.operator == "==" and "*" not in s.version for s in versions)
        }
        fixed |= {*made_here, *self._toolkits}
        held = [line.requirement for line in toolkits]
        days: dict[str, date] = {}
        versions = self._as_of(days, lambda found: dict.fromkeys(found.keys() - fixed, day), today, held) or today

        # What only the pinned packages need may be older still, as Flask 2.0 needs the Werkzeug of its time.
        older = (
            day_of(self._lines, releases)
            if (pins := [line for line in pins if line.name not in self._toolkits])
            else None
        )
        if older and older < day:
            named = {line.name for line in self._lines}
            of_pins = self._attempt({line: self._allowed[line] for line in pins}, held, days).keys()
            own = of_pins - self._attempt({}, held, days).keys() - named - fixed
            held += [f"{name}=={versions[name]}" for name in named & versions.keys()]
            days = {name: last for name, last in days.items() if name not in own}
            versions = self._as_of(days, lambda found: dict.fromkeys(own, older), versions, held) or versions
        notice = _(
            "Packages that the project does not pin are taken as of {day}, the time of its pins or its toolkit.",
            day=day,
        )
        return versions, notice if versions != today else None

    def _as_of(
        self,
        days: dict[str, date],
        wanted: Callable[[Versions], dict[str, date]],
        versions: Versions,
        held: Sequence[str],
    ) -> Versions | None:
        """`days` grows with the packages that older releases bring, and moves on for those that uv blames."""
        for _step in range(_MOST_STEPS):
            new = {name: day for name, day in wanted(versions).items() if name not in days}
            self._releases.load(new)
            days |= {name: max(day, first) for name, day in new.items() if (first := self._first_day(name))}
            try:
                versions, before = self._attempt(self._allowed, held, days), versions
            except Unsolvable as error:
                blamed = [name for name in days if error.mentions(name) and days[name] < date.today()]
                if not blamed:
                    break
                days |= {name: days[name] + _STEP for name in blamed}
            except Blocked:  # The older releases would break what the environment has.
                break
            else:
                if versions.keys() <= before.keys():
                    return versions
        days.clear()
        return None

    def _first_day(self, name: str) -> date | None:
        """On which it had a wheel that will do. None if its files have no dates."""
        question = self._question
        limits = [
            *(r.specifier for r in question.limits_on(name)),
            *(v for line, v in self._allowed.items() if line.name == name),
        ]
        limits += [Line("", "", limit).versions for limit in self._limits if Line("", "", limit).name == name]
        versions = SpecifierSet([specifier for limit in limits for specifier in limit])
        wheels = filter(None, (release.wheel_for(question.wheels_for) for release in self._releases.of(name, versions)))
        days = [wheel.uploaded for wheel in wheels]
        if not days or None in days:
            return None
        floors = [day for python, day in PYTHON_BREAKS.items() if numbers(question.python_version) >= python]
        return max([min(filter(None, days)), *floors, *[_TOOLS_DAY] * (name in _TOOLS)])

    def _is_outdated(self, line: Line) -> bool:
        return any(release.version not in line.versions for release in self._releases.of(line.name)[:1])
