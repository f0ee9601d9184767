"""Judges one build: everything that stands between it and this machine."""

import itertools
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.accelerators import accelerators_of
from paddle_wizard.model.advice import Fix, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.plan import Build, Card, Check, CheckId, PythonChoice
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning import driver, python_choice
from paddle_wizard.planning.catalog import Fault, Toolkit, is_within
from paddle_wizard.planning.missing_gpu import missing_gpu
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.toolkits import paired_rows

# With these obstacles there is no file to install, so --force cannot help.
NOT_FORCEABLE = (CheckId.PYTHON, CheckId.FILE)


class Candidate(Struct, frozen=True):
    listed: Build
    build: Build  # corrected by the wheel, where that has been read
    card: Card | None
    python: PythonChoice | None
    obstacles: tuple[Check, ...]


def judge(listed: Build, card: Card | None, context: PlanningContext) -> Candidate:
    build = _as_the_wheel_says(listed, context)
    card = card if listed.is_gpu else None
    python = python_choice.choose_python(build, context)
    obstacles = list(_file_obstacles(listed, build, context))
    if build.is_gpu:
        obstacles += _card_obstacles(build, card, context)
        # Where there is no card, NVIDIA's driver is beside the point.
        obstacles += () if CheckId.GPU in (o.id for o in obstacles) else driver.obstacles(build, card, context)
    obstacles += _system_obstacles(build, context)
    if isinstance(python, Message):
        series = python_choice.best_series(build, context)
        fix = _("Use a 64-bit Python {version}, from python.org or conda, in a new environment.", version=series)
        obstacles.append(Check(CheckId.PYTHON, "blocker", python, Cause.NO_WHEEL_FOR_PYTHON, (fix,)))
    obstacles += [check for check in fault_checks(build, card, context) if check.level == "blocker"]
    obstacles += _toolkit_obstacles(build, context)
    return Candidate(listed, build, card, None if isinstance(python, Message) else python, tuple(obstacles))


def serving_architectures(build: Build, card: Card) -> list[int]:
    """Machine code runs on its own major version only, from its minor version up. Paddle has no PTX."""
    target = card.architecture or 0
    return [code for code in build.architectures or () if code // 10 == target // 10 and code <= target]


def is_inferred(build: Build, card: Card | None) -> bool:
    if build.evidence == "inferred":
        return True
    serving = serving_architectures(build, card) if card else []
    return bool(serving) and set(serving) <= set(build.inferred_architectures)


def fault_checks(build: Build, card: Card | None, context: PlanningContext) -> Iterator[Check]:
    for fault in context.catalog.faults:
        applies = _fault_applies(fault, build, card, context)
        if applies is False:
            continue
        message = Message(fault.message)
        if fault.evidence == "inferred":
            message = _("{message} (This is inferred, not confirmed.)", message=message)
        check = Check(CheckId.FAULT, "warning", message, fault.cause, (Message(fault.way_out),))
        if fault.level == "note":
            yield replace(check, level="ok")
        else:
            yield replace(check, level=fault.level) if applies else check


def unmended_faults(build: Build, card: Card | None, context: PlanningContext) -> list[Fault]:
    """Those that a user of this build may really meet."""
    faults = (f for f in context.catalog.faults if not f.startup and f.cause != Cause.HARMLESS_WARNING)
    return [fault for fault in faults if _fault_applies(fault, build, card, context) is not False]


def startup_lines(build: Build, card: Card | None, context: PlanningContext) -> tuple[str, ...]:
    faults = context.catalog.faults
    # A mend does no harm, so it also goes in where the fault only may apply.
    return tuple(f.startup for f in faults if f.startup and _fault_applies(f, build, card, context) is not False)


def _fault_applies(fault: Fault, build: Build, card: Card | None, context: PlanningContext) -> bool | None:
    """None when it hangs on something that is not known about the machine."""
    if (
        context.machine.platform not in fault.platforms
        or (fault.variants and build.variant not in fault.variants)
        or not is_within(build.version, fault.versions)
    ):
        return False
    conditions: list[bool | None] = []
    if fault.cpu_lacks:
        has = context.cpu_has(fault.cpu_lacks)
        conditions.append(None if has is None else not has)
    if fault.glibc_from:
        glibc = context.machine.os.glibc
        conditions.append(numbers(glibc) >= numbers(fault.glibc_from) if glibc else None)
    if fault.architectures:
        conditions.append(card.architecture in fault.architectures if card and card.architecture else None)
    return False if False in conditions else None if None in conditions else True


def _as_the_wheel_says(listed: Build, context: PlanningContext) -> Build:
    facts = context.wheels.get(listed)
    if facts is None or not (listed.is_gpu and facts.cuda):
        return listed
    major, minor = (*numbers(facts.cuda), 0)[:2]
    build = replace(listed, variant=f"cu{major}{minor}", cudnn=facts.cudnn or listed.cudnn)
    # A plain index offers one file for every variant, and what was read from it holds under each name.
    same = (
        other
        for other in context.wheels.values()
        if other and (other.version, other.cuda) == (facts.version, facts.cuda)
    )
    if architectures := facts.architectures or next(filter(None, (other.architectures for other in same)), None):
        return replace(build, architectures=architectures, inferred_architectures=(), evidence="measured")
    if build.variant == listed.variant:
        return build
    twins = context.catalog.builds(context.machine.platform)
    twin = next((b for b in twins if (b.version, b.variant) == (build.version, build.variant)), None)
    return replace(build, architectures=twin.architectures if twin else None, evidence="inferred")


def _file_obstacles(listed: Build, build: Build, context: PlanningContext) -> Iterator[Check]:
    if listed not in context.wheels:
        return
    facts = context.wheels[listed]
    if facts is None:
        yield Check(
            CheckId.FILE,
            "blocker",
            _("None of the sources in use has {build} for this Python and system.", build=listed.label),
            Cause.VERSION_NOT_ON_INDEX,
            (
                Fix(
                    _("Check the sources. Most GPU builds are only on Paddle's own index."), option="--paddle-index URL"
                ),
            ),
        )
        return
    named_right = facts.package == listed.package and numbers(facts.version)[:3] == numbers(listed.version)
    wrong_variant = build.variant != listed.variant and (
        context.choices.variant is not None or numbers(build.cuda) < (11,)
    )
    if not named_right or wrong_variant or (facts.cuda is not None) != listed.is_gpu:
        actual = f"{facts.package} {facts.version}, {f'CUDA {facts.cuda}' if facts.cuda else 'CPU'}"
        yield Check(
            CheckId.FILE,
            "blocker",
            _("The file offered as {build} is really {actual}.", build=listed.label, actual=actual),
            Cause.WRONG_CUDA_VARIANT,
            (_("Choose another build, or another source."),),
        )


def _card_obstacles(build: Build, card: Card | None, context: PlanningContext) -> Iterator[Check]:
    if missing := missing_gpu(context.machine):
        fixes = missing.fixes or (() if accelerators_of(context.machine) else (driver.how_to_reveal_a_card(context),))
        yield replace(missing, level="blocker", cause=Cause.NO_GPU_VISIBLE, fixes=fixes)
    if card and card.architecture and build.architectures and not serving_architectures(build, card):
        message = _(
            "{build} has no code for the {card} (compute capability {capability}). It is built for {built}.",
            build=build.label,
            card=card.name,
            capability=card.capability,
            built=", ".join(f"{code // 10}.{code % 10}" for code in build.architectures),
        )
        if build.evidence == "inferred" or build.inferred_architectures:
            message = _("{message} (This is inferred, not confirmed.)", message=message)
        yield Check(CheckId.ARCHITECTURE, "blocker", message, Cause.GPU_ARCH_UNSUPPORTED)


def _system_obstacles(build: Build, context: PlanningContext) -> Iterator[Check]:
    system = context.machine.os
    if system.musl or (system.name == "linux" and system.glibc and numbers(system.glibc) < numbers(build.glibc)):
        yield Check(
            CheckId.OS,
            "blocker",
            _(
                "Paddle {version} needs a Linux with glibc {needed} or newer, and this one has {found}.",
                version=build.version,
                needed=build.glibc,
                found=system.glibc or "musl",
            ),
            Cause.GLIBC_TOO_OLD,
            (_("Use a newer Linux, such as Ubuntu 20.04 or later, or a container that has one."),),
        )
    for feature in build.cpu_features:
        if context.cpu_has(feature) is False:
            yield Check(
                CheckId.CPU,
                "blocker",
                _(
                    "{build} needs a processor with {feature}, which this one lacks.",
                    build=build.label,
                    feature=feature.upper(),
                ),
                Cause.ILLEGAL_INSTRUCTION,
                (
                    _(
                        "In a virtual machine, pass the host's processor features through. "
                        "Otherwise use another computer."
                    ),
                ),
            )


def _toolkit_obstacles(build: Build, context: PlanningContext) -> Iterator[Check]:
    for extra in (*context.extras, *context.installed_toolkits):
        if extra.rows and not extra.row_for(build):
            row = extra.rows[-1]
            message = _(
                "{toolkit} needs Paddle {needed}, so it cannot run on {version}.",
                toolkit=row.title,
                needed=row.needs_paddle,
                version=build.version,
            )
            yield Check(CheckId.TOOLKIT, "blocker", message, Cause.TOOLKIT_VERSION_MISMATCH)
    yield from clashes(paired_rows(context.extras, build), context)


def clashes(wanted: Sequence[Toolkit], context: PlanningContext) -> Iterator[Check]:
    """Among `wanted`, and with what is installed. A clash that the environment has already blocks nothing."""
    installed = {line.partition("==")[0] for line in context.installed.toolkits}
    # A version that no row covers is still the same toolkit.
    held = {row.package: row for row in context.catalog.toolkits if row.package in installed}
    held |= {extra.rows[0].package: extra.rows[0] for extra in context.installed_toolkits}
    pairs = list(itertools.combinations(wanted, 2))
    pairs += [(old, new) for old in held.values() for new in wanted if new.package not in installed]
    for first, second in pairs:
        two_versions = first.package == second.package and first != second
        if two_versions or first.package in second.clashes_with or second.package in first.clashes_with:
            message = _("{first} and {second} cannot share an environment.", first=first.title, second=second.title)
            fix: Message = _("Install each into an environment of its own.")
            if first.package in installed and second.package not in installed:
                fix = Fix(
                    _("{old} is installed here. Give {new} a new folder.", old=first.title, new=second.title),
                    in_new_folder(),
                )
            yield Check(CheckId.TOOLKIT, "blocker", message, Cause.DEPENDENCY_CONFLICT, (fix,))
