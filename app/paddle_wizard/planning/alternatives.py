"""What to say when the wanted build cannot be had: the real obstacle, and the nearest build that works."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paddle_wizard.model.plan import Choices
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning import driver
from paddle_wizard.planning.fit import Candidate
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.ranking import is_cuda10, ranked

# Obstacles that only other hardware, or another operating system, removes.
_LASTING = ("architecture", "cpu", "os", "fault")


def closest(candidates: Sequence[Candidate], context: PlanningContext) -> Candidate:
    """Of candidates that all fail, the one that takes least to put right."""

    def distance(candidate: Candidate) -> tuple[object, ...]:
        ids = [obstacle.id for obstacle in candidate.obstacles]
        level = driver.requirement(candidate.build, candidate.card, context)[0] if "driver" in ids else "0"
        # A wheel that was read and does not fit says more than one that is missing.
        read = context.wheels.get(candidate.listed) is not None
        old = candidate.build.is_paddle2 and ("python" in ids or "toolkit" in ids)
        # "Needs Python 3.8" would make no sense to someone who was never told that AVX is missing.
        puzzling = candidate.build.edition == "noavx" and "python" in ids
        lasting = sum(i in _LASTING for i in ids)
        gap = _architecture_gap(candidate) if "architecture" in ids else 0
        return not read, "file" not in ids, puzzling, lasting, len(ids), old, gap, numbers(level)

    return min(candidates, key=distance)


def _architecture_gap(candidate: Candidate) -> int:
    """Naming the build that comes nearest to the card shows that trying the others is no use."""
    target = (candidate.card and candidate.card.architecture) or 0
    return min((abs(code - target) for code in candidate.build.architectures or ()), default=0)


def nearest_working(context: PlanningContext, *, allow_cpu: bool) -> Message | None:
    """Name the working build that departs least from the explicit choices."""
    choices = context.choices
    candidate = next(_working(context, allow_cpu), None)
    if candidate is None or candidate.python is None:
        return None
    build = candidate.build
    options = f"--paddle {build.version} --variant {build.variant}"
    asked_python = choices.python if isinstance(choices.python, str | None) else choices.python.series
    if candidate.python[1] is None or (asked_python and not f"{asked_python}.".startswith(f"{candidate.python[0]}.")):
        options += f" --python {candidate.python[0]}"
    if candidate.card and choices.gpu not in (None, candidate.card.index):
        options += f" --gpu {candidate.card.index}"
    if is_cuda10(build):
        return _("An old build may work, if you supply its CUDA and cuDNN: {options}", options=options)
    if build.by_request:
        return _("An old build, of which little is known, may work: {options}", options=options)
    return _("The nearest build that works here is {build}: {options}", build=build.label, options=options)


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

    toolkits = Choices(extras=choices.extras, installed=choices.installed)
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
