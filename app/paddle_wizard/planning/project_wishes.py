"""What a project's Paddle line means for the choice of a build, and what the plan says about the project."""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from paddle_wizard.model.plan import Build, Check, CheckId, Rejected, Selection
from paddle_wizard.model.project import Line
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import is_within
from paddle_wizard.planning.planning_context import PlanningContext


class Departure(NamedTuple):
    """How far a release is from what the project asks for. The lowest wins, field by field."""

    is_other: bool = False
    is_other_generation: bool = False
    is_older: bool = False  # code mostly runs on a later Paddle, and seldom on an earlier one
    series_apart: int = 0


def departure(build: Build, context: PlanningContext) -> Departure:
    line = context.paddle_line
    return _departure(build.version, line.requirement) if line and not context.choices.paddle else Departure()


@functools.cache
def _departure(version: str, requirement: str) -> Departure:
    versions = _releases(requirement)
    if is_within(version, versions):
        return Departure()
    major, minor = numbers(version)[:2]
    named = [(*numbers(specifier.version), 0)[:2] for specifier in SpecifierSet(versions)]
    return min(
        Departure(True, major != other[0], (major, minor) < other, abs(100 * (major - other[0]) + minor - other[1]))
        for other in named
    )


def _releases(requirement: str) -> str:
    """2.6.1.post120 names a variant, and 3.0.0b1 led to a release."""
    versions = str(Line("", "", requirement).versions).replace("===", "==")
    plain = re.sub(r"(?<=[0-9])(\.?(a|b|rc|post|dev)[0-9]*|\+[\w.]+)+", "", versions)
    try:
        return str(SpecifierSet(plain))
    except InvalidSpecifier:
        return ""


def newer_than_catalog(context: PlanningContext) -> list[Build]:
    """For a project that needs a release which came after the catalog."""
    line, platform = context.paddle_line, context.machine.platform
    if line is None or any(not departure(build, context).is_other for build in context.catalog.builds(platform)):
        return []
    named = [s.version for s in SpecifierSet(_releases(line.requirement)) if s.operator in ("==", ">=", "~=")]
    return [build for version in named[:1] for build in context.catalog.future_builds(platform, version, None)]


def project_reasons(selection: Selection, context: PlanningContext) -> Iterator[Message]:
    line, project = context.paddle_line, context.choices.project
    if line and is_within(selection.build.version, _releases(line.requirement)):
        yield _("Release {version} meets the project's {line}.", version=selection.build.version, line=line.label)
    elif project.files and not line:
        yield _("The project does not name Paddle, so the wizard adds it.")


def project_checks(selection: Selection, rejected: Sequence[Rejected], context: PlanningContext) -> Iterator[Check]:
    line, build, project = context.paddle_line, selection.build, context.choices.project
    if line and not is_within(build.version, versions := _releases(line.requirement)):
        whys = [r.why for r in rejected if is_within(r.version, versions) and (r.variant != "cpu") == build.is_gpu]
        why = whys[0] if whys else _("That release is no longer published for this system.")
        message = _(
            "{line} gives way to Paddle {version}. {why}",
            line=line.label,
            version=build.version,
            why=_("That is the build which was asked for.") if context.choices.paddle else why,
        )
        yield Check(CheckId.PROJECT, "warning", message, fixes=(_("Parts of the project's code may need changing."),))
    if line and line.name == "paddlepaddle-gpu" and not build.is_gpu:
        yield Check(
            CheckId.PROJECT,
            "warning",
            _("{line} names the GPU build, but the CPU build is installed.", line=line.label),
        )
    if project.python and not wants_python(selection.python.series, context):
        message = _(
            "The project asks for {line}, but Python {version} is used.",
            line=project.python.label,
            version=selection.python.series,
        )
        yield Check(CheckId.PROJECT, "warning", message)


def wants_python(series: str, context: PlanningContext) -> bool:
    line = context.choices.project.python
    return line is None or any(f"{series}.{patch}" in line.versions for patch in (0, 99))
