"""One resolution, from top to bottom. uv answers each attempt; this decides what to ask next."""

import contextlib
import functools
from collections.abc import Mapping, Sequence
from datetime import date

from packaging.requirements import Requirement

from paddle_wizard.environments.package_changes import plan_changes
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import Change, InstalledPackage
from paddle_wizard.model.project import Line, Obstacle
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.releases import Release
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.solving.caps import WITH_PKG_RESOURCES, Limit, broken_caps, cap_notices, one_opencv
from paddle_wizard.solving.dates import Dating, Versions
from paddle_wizard.solving.pins import Allowed, Pins, as_lines
from paddle_wizard.solving.question import Question, Solution, Tools
from paddle_wizard.solving.slides import far_behind, mend_slides
from paddle_wizard.solving.source_packages import SourcePackages


class Solver:
    def __init__(self, tools: Tools, question: Question) -> None:
        self._tools, self._question = tools, question
        self._sources = SourcePackages(tools, question)
        self._pins = Pins(question, tools.releases, self._sources)
        self._named = [
            *(Line("", line, line) for line in question.choices.requirements),
            *(line for line in question.lines if not line.is_constraint),
        ]
        self._caps: dict[str, Limit | None] = {}  # None for one that the firm requirements rule out
        names = {line.name for line in question.lines}
        if any(line.pin for line in question.lines) and not (question.packages or "setuptools" in names):
            self._caps[WITH_PKG_RESOURCES.requirement] = WITH_PKG_RESOURCES
        self._needed_by: dict[str, Line] = {}
        self._slides: list[Message] | None = None
        # A project's pin rather gives way than needs a compiler.
        self._may_compile = not question.lines
        self._changes: dict[frozenset[tuple[str, str]], list[Change]] = {}
        self._answers: dict[object, Versions] = {}

    def solve(self, *, for_real: bool = True) -> Solution:
        """Without `for_real`, it only learns what stands in the way: nothing is built, and nothing is dated."""
        sources, dated = self._sources, None
        while True:
            versions = self._without_conflicts()
            if sources.withdraw_needless(versions) or self._add_caps(versions):
                continue
            unbuilt = sources.unbuilt(versions)
            buildable = [release for release in unbuilt if sources.may_build(release)]
            if not for_real or self._obstacles(unbuilt):
                break
            if not buildable and self._look_for_slides(versions):
                continue
            if not buildable and self._question.choices.project.files:
                versions, dated = self._as_of_its_time(versions)
                if sources.withdraw_needless(versions) or self._add_caps(versions):
                    continue
                unbuilt = sources.unbuilt(versions)
                buildable = [release for release in unbuilt if sources.may_build(release)]
            if not buildable:
                versions = self._with_one_opencv(versions)
                break
            for release in buildable:
                sources.build(release, self._question.python)

        whole = self._whole(versions)
        stuck = [o for o in self._pins.obstacles if o.cause in (Cause.NO_WHEEL_FOR_PYTHON, Cause.DEPENDENCY_CONFLICT)]
        to_compile = [release for release in unbuilt if release.wheels and not sources.is_known(release)]
        return Solution(
            changes=tuple(self._changes[frozenset(versions.items())]),
            made=sources.wheels(versions),
            notices=(
                *self._pins.notices(whole),
                *(self._slides or ()),
                *cap_notices(self._limits, whole),
                *filter(None, [dated]),
                *sources.notices(versions),
            ),
            obstacles=self._obstacles(unbuilt),
            requirements=tuple(as_lines(self._pins.allowed, constraints=False)),
            for_other_pythons=len(stuck) + len(to_compile),
            departures=self._pins.departures,
        )

    @property
    def _limits(self) -> list[Limit]:
        return list(filter(None, self._caps.values()))

    def _whole(self, versions: Versions) -> Versions:
        return {**{package.name: package.version for package in reversed(self._question.packages)}, **versions}

    def _attempt(
        self, allowed: Allowed, constraints: Sequence[str] = (), as_of: Mapping[str, date] | None = None
    ) -> Versions:
        """The versions to install, Paddle aside."""
        question, sources = self._question, self._sources
        wanted = [
            *question.requirements,
            *as_lines(allowed, constraints=False),
            *(c.requirement for c in self._limits if c.adds),
        ]
        # uv settles the first at its newest, and would take an older toolkit for the sake of a newer NumPy.
        toolkits = {row.package for row in load_catalog().toolkits}
        wanted.sort(key=lambda line: Requirement(line).name not in toolkits)
        limits = [*constraints, *as_lines(allowed, constraints=True), *(c.requirement for c in self._limits)]

        def resolve(
            present: Sequence[InstalledPackage], requirements: Sequence[str], held: Sequence[str]
        ) -> dict[str, str]:
            while True:
                try:
                    return self._tools.resolver.changes(
                        question.python, present, requirements, [*held, *limits], sources.links, as_of
                    )
                except Unsolvable as error:
                    if not self._offer_sources(error):
                        error.diagnosis = next(
                            (d for n, d in sources.failures.items() if error.mentions(n)), error.diagnosis
                        )
                        raise

        def key() -> object:
            return (
                *wanted,
                None,
                *limits,
                *(as_of or {}).items(),
                frozenset(sources.placeholders),
                frozenset(sources.made),
            )

        if key() not in self._answers:
            changes = plan_changes(
                question.packages, question.python, question.paddle, wanted, resolve, keep_paddle=question.keep_paddle
            )
            versions = {c.name: c.new for c in changes if c.new and c.name != question.paddle.package}
            # With the placeholders that it took.
            self._answers[key()], self._changes[frozenset(versions.items())] = versions, changes
        return self._answers[key()]

    def _offer_sources(self, error: Unsolvable) -> bool:
        lacking = error.lacking_wheels()
        if [r for r in lacking if self._sources.point_past_first_index(r)]:
            return True
        offered = [r.name for r in lacking if self._sources.offer(r, compiled=self._may_compile)]
        for name in offered:
            if line := next((line for line in self._named if line.name != name and error.mentions(line.name)), None):
                self._needed_by.setdefault(name, line)
        return bool(offered)

    def _without_conflicts(self) -> Versions:
        pins, loosened = self._pins, []
        while True:
            try:
                self._attempt(pins.allowed)
                break
            except Unsolvable as error:
                if line := pins.loosen_for(error):
                    loosened.append(line)
                elif not self._may_compile:
                    self._may_compile = True
                elif not pins.give_up(error, self._reason):
                    error.others = tuple(obstacle.diagnosis for obstacle in self._obstacles([]))
                    raise
        for line in reversed(loosened):
            pins.tighten(line, self._attempt, self._reason)
        return self._attempt(pins.allowed)

    def _reason(self, line: Line, error: Unsolvable) -> Message:
        question = self._question
        if error.diagnosis in self._sources.failures.values():
            return error.diagnosis.why
        limits = [*self._limits, *(Limit(str(r), "") for r in question.limits_on(line.name))]
        for limit in (limit for limit in limits if Requirement(limit.requirement).name == line.name):
            if (Requirement(limit.requirement).specifier & line.versions).is_unsatisfiable():
                holder = limit.holder or _("This Paddle or its toolkit")
                return _("{holder} needs {limit}.", holder=holder, limit=limit.requirement)
        others = [other.text for other in self._named if other.name != line.name and error.mentions(other.name)]
        others += [f"Paddle {question.paddle.version}"] if error.mentions(question.paddle.package) else []
        others += [
            limit.holder
            for limit in self._limits
            if limit.holder and error.mentions(Requirement(limit.requirement).name)
        ]
        if others and error.diagnosis.cause != Cause.VERSION_NOT_ON_INDEX:
            return _("It cannot be installed together with {others}.", others=", ".join(dict.fromkeys(others)))
        return error.diagnosis.why

    def _add_caps(self, versions: Versions) -> bool:
        new = {
            c.requirement: c
            for c in broken_caps(self._whole(versions), versions, self._question.paddle)
            if c.requirement not in self._caps
        }
        for batch in ([*new.values()], *([limit] for limit in new.values())) if new else ():
            self._caps |= {limit.requirement: limit for limit in batch}
            try:
                self._attempt({})
                if len(batch) == len(new):
                    break
            except Unsolvable:
                # What the user asked for by name stands.
                self._caps |= dict.fromkeys(limit.requirement for limit in batch)
        return bool(new)

    def _look_for_slides(self, versions: Versions) -> bool:
        """Once, and only where the user has named packages. The toolkits' own rows hold theirs."""
        question = self._question
        if self._slides is not None or not (question.lines or question.choices.extras):
            return False
        limits = [limit.requirement for limit in self._limits]
        behind = far_behind(question, self._tools.releases, self._named, limits, versions)
        may_compile, self._may_compile = self._may_compile, False
        attempt = functools.partial(self._attempt, self._pins.allowed)
        self._slides = mend_slides(self._sources, attempt, versions, list(behind), {line.name for line in self._named})
        self._may_compile = may_compile
        return True

    def _as_of_its_time(self, versions: Versions) -> tuple[Versions, Message | None]:
        limits = [limit.requirement for limit in self._limits]
        dating = Dating(self._question, self._tools.releases, self._attempt, self._pins.allowed, limits)
        return dating.solve(versions, {name for name, _version in (*self._sources.made, *self._sources.placeholders)})

    def _with_one_opencv(self, versions: Versions) -> Versions:
        for twins in one_opencv(versions):
            names = {Requirement(twin).name for twin in twins}
            with contextlib.suppress(Blocked):
                return self._attempt(
                    self._pins.allowed, [*twins, *(f"{n}=={v}" for n, v in versions.items() if n not in names)]
                )
        return versions

    def _obstacles(self, unbuilt: Sequence[Release]) -> tuple[Obstacle, ...]:
        found = [*self._question.choices.project.obstacles, *self._pins.obstacles]
        for release in (release for release in unbuilt if not self._sources.may_build(release)):
            own = next((line for line in self._named if line.name == release.name), None)
            found.append(
                self._sources.refusal(release, own or self._needed_by.get(release.name, Line("", release.name)))
            )
        return tuple(found)
