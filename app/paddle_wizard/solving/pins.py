"""A project's lines: kept where that can work, and otherwise loosened as little as possible, each with its reason."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.project import Line, Obstacle
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor, numbers
from paddle_wizard.packages.releases import Release, Releases
from paddle_wizard.packages.tags import system_of
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.solving.question import Question
from paddle_wizard.solving.source_packages import SourcePackages

# Each line that is still in, with the versions that it now allows.
Allowed = Mapping[Line, SpecifierSet]
_ANY = SpecifierSet()


class Pins:
    def __init__(self, question: Question, releases: Releases, sources: SourcePackages) -> None:
        self._question, self._releases, self._sources = question, releases, sources
        self.allowed = {line: line.versions for line in question.lines}
        self.obstacles: list[Obstacle] = []
        self._reasons: dict[Line, Message] = {}
        self._left_out: list[Message] = []
        installed = {package.name: package.version for package in question.packages}
        lines = [line for line in question.lines if not line.is_constraint]
        lines = [
            line
            for line in lines
            if line.name not in installed or not line.versions.contains(installed[line.name], True)
        ]
        releases.load(line.name for line in lines)
        for line in lines:
            self._check(line)

    @property
    def departures(self) -> int:
        return len(self._reasons)

    def loosen_for(self, error: Unsolvable) -> Line | None:
        """One of the lines that uv blames: a library before what is built on it, and a toolkit last."""
        toolkits = {row.package for row in load_catalog().toolkits}
        suspects = [line for line, versions in self.allowed.items() if versions and error.mentions(line.name)]
        suspects.sort(key=lambda line: (line.name in toolkits, f"depends on {line.name}" not in error.output))
        for line in suspects[:1]:
            self.allowed[line] = _ANY
        return next(iter(suspects), None)

    def tighten(
        self, line: Line, attempt: Callable[[Allowed], object], reason: Callable[[Line, Unsolvable], Message]
    ) -> None:
        """After the conflict is gone: back to the line itself, or else to its series."""
        release = numbers(line.pin or "")
        series = (
            SpecifierSet(f"=={'.'.join(map(str, release[:length]))}.*") for length in (2, 1) if len(release) > length
        )
        for versions in (line.versions, *series) if line in self.allowed else ():
            try:
                attempt({**self.allowed, line: versions})
            except Unsolvable as error:
                self._reasons.setdefault(line, reason(line, error))
            else:
                self.allowed[line] = versions
                break
        if self.allowed.get(line) in (None, line.versions):
            self._reasons.pop(line, None)

    def give_up(self, error: Unsolvable, reason: Callable[[Line, Unsolvable], Message]) -> bool:
        """Make an obstacle of the line that uv blames, so that the rest can be looked at. False if it blames none."""
        blamed = [line for line in self.allowed if not line.is_constraint and error.mentions(line.name)]
        # The line that needs the others is named last.
        for line in sorted(blamed, key=lambda line: f"depends on {line.name}" in error.output)[:1]:
            found = error.diagnosis
            fixes = found.fixes if found.cause in (Cause.BUILD_FAILED, Cause.BUILD_TOOLS_MISSING) else ()
            self._refuse(Obstacle(line, found.cause, reason(line, error), fixes, found.evidence))
        return bool(blamed)

    def notices(self, versions: Mapping[str, str]) -> Iterator[Message]:
        yield from self._left_out
        for line, why in self._reasons.items():
            if line.name in versions and not line.versions.contains(versions[line.name], True):
                yield _(
                    "{line} gives way to version {version}. {why}",
                    line=line.label,
                    version=versions[line.name],
                    why=why,
                )

    def _refuse(self, obstacle: Obstacle) -> None:
        self.obstacles.append(obstacle)
        del self.allowed[obstacle.line]

    def _check(self, line: Line) -> None:
        """What the index's pages tell, for all lines at once. uv stops at the first."""
        python, name = self._question.wheels_for, line.name
        matching = self._releases.of(name, line.versions)
        if any(release.wheel_for(python) for release in matching):
            return
        if any((name, release.version) in self._sources.placeholders for release in matching):
            return
        if self._sources.offer(Requirement(line.requirement), compiled=False):
            return
        everything = self._releases.of(name) or matching
        fitting = [release for release in everything if release.wheel_for(python)]
        why = _("The package index does not have that version.")
        if matching:
            why = _(
                "It has no wheel for Python {version} on this system.",
                version=major_minor(self._question.python_version),
            )
        if others := fitting or [release for release in everything if release.source_for(python)]:
            self.allowed[line], self._reasons[line] = SpecifierSet(f"=={_nearest(others, matching, line)}"), why
        elif not everything:
            fix = Fix(_("Check the spelling, or choose another source."), option="--index-url URL")
            why = _("The package index does not have {package}.", package=name)
            self._refuse(Obstacle(line, Cause.VERSION_NOT_ON_INDEX, why, (fix,)))
        elif self._is_for_other_systems(everything):
            del self.allowed[line]
            self._left_out.append(_("{line} is left out: it exists only for other systems.", line=line.label))
        else:
            fixes = tuple(self._sources.other_python(*(matching or everything)))
            self._refuse(Obstacle(line, Cause.NO_WHEEL_FOR_PYTHON, why, fixes))

    def _is_for_other_systems(self, releases: Sequence[Release]) -> bool:
        """As pywin32 is, in a freeze that was made on Windows."""
        platforms = {link.filename.rpartition("-")[2] for release in releases for link in release.wheels}
        own = system_of(self._question.wheels_for)
        return bool(platforms) and not any(tag.startswith("any") or own in tag for tag in platforms)


def _nearest(releases: Sequence[Release], matching: Sequence[Release], line: Line) -> Version:
    """The next one up, or else the newest."""
    wanted = matching[0].version.release if matching else max((numbers(s.version) for s in line.versions), default=())
    return min((r.version for r in releases if r.version.release >= wanted), default=releases[0].version)


def as_lines(allowed: Allowed, *, constraints: bool) -> list[str]:
    """For uv. The markers have been settled."""
    found = []
    for line, versions in allowed.items():
        if line.is_constraint == constraints:
            extras = "" if constraints else ",".join(sorted(Requirement(line.requirement).extras))
            found.append(f"{line.name}{extras and f'[{extras}]'}{versions}")
    return found
