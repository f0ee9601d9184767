"""What to say when the wanted build cannot be had: the real obstacle, and the nearest build that works."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.plan import CheckId
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning import driver
from paddle_wizard.planning.fit import Candidate
from paddle_wizard.planning.planning_context import PlanningContext, extras_of
from paddle_wizard.planning.ranking import is_cuda10, ranked

# Obstacles that only other hardware, or another operating system, removes.
_LASTING = (CheckId.ARCHITECTURE, CheckId.CPU, CheckId.OS, CheckId.FAULT)


class Distance(NamedTuple):
    """How much it takes to put a failing candidate right. The lowest wins, field by field."""

    is_unread: bool  # a wheel that was read and does not fit says more than one that is missing
    has_its_file: bool
    # "Needs Python 3.8" makes no sense to someone who was never told that AVX is missing, nor "cannot run on 2.6.2"
    # to someone who never asked for it.
    is_puzzling: bool
    lasting_obstacles: int
    obstacles: int
    is_too_old: bool  # a Paddle 2 that the Python or a toolkit has left behind
    architecture_gap: int
    driver_level: tuple[int, ...]


def closest(candidates: Sequence[Candidate], context: PlanningContext) -> Candidate:
    """Of candidates that all fail, the one that takes least to put right."""

    def distance(candidate: Candidate) -> Distance:
        build, ids = candidate.build, [obstacle.id for obstacle in candidate.obstacles]
        level = driver.requirement(build, candidate.card, context)[0] if CheckId.DRIVER in ids else "0"
        return Distance(
            is_unread=context.wheels.get(candidate.listed) is None,
            has_its_file=CheckId.FILE not in ids,
            is_puzzling=(build.edition == "noavx" and CheckId.PYTHON in ids) or _fails_a_toolkit(candidate),
            lasting_obstacles=sum(obstacle in _LASTING for obstacle in ids),
            obstacles=len(ids),
            is_too_old=build.is_paddle2 and (CheckId.PYTHON in ids or CheckId.TOOLKIT in ids),
            architecture_gap=_architecture_gap(candidate) if CheckId.ARCHITECTURE in ids else 0,
            driver_level=numbers(level),
        )

    return min(candidates, key=distance)


def _fails_a_toolkit(candidate: Candidate) -> bool:
    return any(obstacle.cause == Cause.TOOLKIT_VERSION_MISMATCH for obstacle in candidate.obstacles)


def _architecture_gap(candidate: Candidate) -> int:
    """Naming the build that comes nearest to the card shows that trying the others is no use."""
    target = (candidate.card and candidate.card.architecture) or 0
    return min((abs(code - target) for code in candidate.build.architectures or ()), default=0)


def nearest_working(context: PlanningContext, *, allow_cpu: bool) -> Fix | None:
    """Name the working build that departs least from the explicit choices."""
    choices = context.choices
    candidate = next(_working(context, allow_cpu), None)
    if candidate is None or candidate.python is None:
        return None
    build = candidate.build
    changes: dict[str, object] = {"paddle": build.version, "variant": build.variant}
    asked_python = choices.python if isinstance(choices.python, str | None) else choices.python.series
    series, python = candidate.python.series, candidate.python
    if not (python.interpreter or python.download) or (
        asked_python and not f"{asked_python}.".startswith(f"{series}.")
    ):
        changes["python"] = series
    if candidate.card and choices.gpu not in (None, candidate.card.index):
        changes["gpu"] = candidate.card.index
    text = _("The nearest build that works here is {build}.", build=build.label)
    if is_cuda10(build):
        text = _("An old build may work, if you supply its CUDA and cuDNN: {build}.", build=build.label)
    elif build.by_request:
        text = _("An old build, of which little is known, may work: {build}.", build=build.label)
    return Fix(text, install_with(**changes))


def with_other_toolkit(context: PlanningContext) -> Message | None:
    """Where no build runs a toolkit of the version that was asked for, name a generation of it that does run."""
    choices = context.choices
    for place, extra in enumerate(context.extras):
        if place >= len(choices.extras) and not extra.of_project:
            continue
        for row in context.catalog.toolkits:
            if not (extra.rows and row.package == extra.rows[0].package and row.offered) or row in extra.rows:
                continue
            lines = (*choices.extras[:place], f"{row.package}{row.versions}", *choices.extras[place + 1 :])
            kept = tuple(line for line in choices.project.lines if line.name != row.package)
            other = replace(choices, extras=lines, project=replace(choices.project, lines=kept))
            extras = extras_of(other, context.machine, context.catalog)
            offer = nearest_working(replace(context, choices=other, extras=extras), allow_cpu=True)
            if offer and offer.action:
                text = _("Or take {toolkit} instead. {offer}", toolkit=row.title, offer=offer)
                return Fix(text, install_with(**offer.action.choices, extras=lines))
    return None


def _working(context: PlanningContext, allow_cpu: bool) -> Iterator[Candidate]:
    choices = context.choices
    asked = numbers(choices.paddle or "")
    builds = context.catalog.builds(context.machine.platform)
    # Wheels that were looked for and not found would only be followed by more of the same.
    if any(facts is None for facts in context.wheels.values()):
        builds = [build for build in builds if context.wheels.get(build)]

    def departure(candidate: Candidate) -> tuple[bool, ...]:
        build = candidate.build
        version = numbers(build.version)
        return (
            build.by_request or is_cuda10(build),
            version[: len(asked)] != asked,
            version[: len(asked[:1])] != asked[:1],
            not asked and choices.variant not in (None, build.variant),
        )

    toolkits = choices.job
    same_python = replace(context, choices=replace(toolkits, python=choices.python))
    any_python = replace(context, choices=toolkits, machine=replace(context.machine, pythons=None))
    cards = sorted(context.cards, key=lambda card: card.index != choices.gpu) if choices.device != "cpu" else []
    for card in [*cards, None] if allow_cpu else cards:
        pool = [build for build in builds if build.is_gpu == (card is not None)]
        working = [
            candidate
            for relaxed in (same_python, any_python)
            for candidate in sorted(ranked(pool, card, relaxed), key=departure)
            if not candidate.obstacles
        ]
        # An old build on the asked Python is a worse offer than a sound one on another Python.
        yield from sorted(working, key=lambda candidate: departure(candidate)[0])
