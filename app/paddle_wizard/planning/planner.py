"""Machine + Choices + Catalog -> Plan. It is a pure function."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.model.accelerators import accelerators_of
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.goals import load_goals
from paddle_wizard.model.libraries import load_libraries
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import LATEST, Build, Card, Check, CheckId, Plan, Rejected, Selection
from paddle_wizard.model.text import _
from paddle_wizard.planning import driver, plan_texts
from paddle_wizard.planning.alternatives import closest, nearest_working, with_other_toolkit
from paddle_wizard.planning.fit import NOT_FORCEABLE, Candidate, is_inferred, judge, startup_lines
from paddle_wizard.planning.missing_gpu import missing_gpu
from paddle_wizard.planning.planning_context import PlanningContext, Wheels
from paddle_wizard.planning.project_wishes import departure, project_checks
from paddle_wizard.planning.ranking import ranked, requested_builds
from paddle_wizard.planning.toolkits import paired_rows


def make_plan(context: PlanningContext) -> Plan:
    """Choose a build. What the context's `wheels` says of a build's real file overrides the catalog."""
    choices = context.choices
    builds = requested_builds(context)

    installed = context.installed.build
    if installed and installed.is_gpu and installed in builds:
        # Any card that it serves will do, and so will one that cannot be identified.
        pool = [build for build in builds if build.is_gpu] if choices.paddle == LATEST else [installed]
        staying = _gpu_candidates(pool, replace(context, choices=replace(choices, device="gpu")))
        if any(not candidate.obstacles for candidate in staying):
            return _conclude(staying, context)
    elif installed and not installed.is_gpu and choices.device == "auto":
        return _conclude(ranked([build for build in builds if not build.is_gpu], None, context), context)

    on_gpu = _gpu_candidates(_gpu_builds(builds, context), context)
    if choices.device == "gpu" or any(not candidate.obstacles for candidate in on_gpu):
        return _conclude(on_gpu, context)
    on_cpu = ranked([build for build in builds if not build.is_gpu], None, context)
    plan = _conclude(on_cpu, context)
    if plan.selection is None or choices.device == "cpu":
        return plan
    passed_over = plan_texts.rejected(on_gpu, None, context)
    return replace(plan, checks=(_why_no_gpu(on_gpu, context), *plan.checks), rejected=(*passed_over, *plan.rejected))


def confirm_plan(plan: Plan, context: PlanningContext, wheels: Wheels) -> Plan | None:
    """The same choice, described with what its real wheel says. None if that contradicts the catalog."""
    selection = plan.selection
    assert selection is not None
    informed = replace(context, wheels=wheels)
    before, now = (judge(selection.listed, selection.card, known) for known in (context, informed))
    if now.build.variant != before.build.variant or [o.id for o in now.obstacles] != [o.id for o in before.obstacles]:
        return None
    why_no_gpu = [check for check in plan.checks if check.id == CheckId.GPU and not selection.build.is_gpu]
    confirmed = _describe(now, plan.rejected, informed)
    return replace(confirmed, checks=(*why_no_gpu, *confirmed.checks))


def _gpu_builds(builds: Sequence[Build], context: PlanningContext) -> list[Build]:
    """A project's release counts for more than the GPU, unless that was asked for."""
    on_gpu = [build for build in builds if build.is_gpu]
    if context.paddle_line is None or context.choices.device == "gpu":
        return on_gpu
    on_cpu = ranked([build for build in builds if not build.is_gpu], None, context)
    nearest = next((departure(c.build, context)[:2] for c in on_cpu if not c.obstacles), (True, True))
    return [build for build in on_gpu if departure(build, context)[:2] <= nearest]


def _gpu_candidates(builds: Sequence[Build], context: PlanningContext) -> list[Candidate]:
    """The candidates for the most capable card that any build can serve."""
    choices = context.choices
    cards: list[Card | None] = []
    if choices.device == "auto":
        cards += [card for card in context.cards if card.architecture]
    elif choices.device == "gpu":
        allowed = [card for card in context.cards if choices.gpu in (None, card.index)]
        cards += [card for card in allowed if card.architecture] or allowed or [None]
    for_best_card: list[Candidate] = []
    for card in cards:
        candidates = ranked(builds, card, context)
        if any(not candidate.obstacles for candidate in candidates):
            return candidates
        for_best_card = for_best_card or candidates
    return for_best_card


def _conclude(candidates: Sequence[Candidate], context: PlanningContext) -> Plan:
    chosen = next((candidate for candidate in candidates if not candidate.obstacles), None)
    if chosen is None and context.choices.force:
        forceable = [c for c in candidates if not any(o.id in NOT_FORCEABLE for o in c.obstacles)]
        chosen = closest(forceable, context) if forceable else None
    rejected = tuple(plan_texts.rejected(candidates, chosen, context))
    return _describe(chosen, rejected, context) if chosen else Plan(None, (), rejected, _blockers(candidates, context))


def _describe(chosen: Candidate, rejected: tuple[Rejected, ...], context: PlanningContext) -> Plan:
    assert chosen.python is not None  # Having no Python is an obstacle that cannot be forced.
    build = chosen.build
    extras = [line for extra in context.extras for line in extra.requirements_for(build)]
    goals = (
        goal for goal in load_goals().values() if any(goal.shares_extras_with(e.requirement) for e in context.extras)
    )
    lines = (line for line in context.choices.project.lines if line.applies(context.machine, chosen.python.version))
    extras += [pin for goal in goals for pin in goal.pins]
    libraries = load_libraries().wheels(build.cuda) if build.is_gpu and build.is_paddle2 else {}
    selection = Selection(
        build=build,
        listed=chosen.listed,
        evidence="inferred" if is_inferred(build, chosen.card) else build.evidence,
        python=chosen.python,
        card=chosen.card,
        requirements=(*build.pins, *libraries.values(), *extras),
        imports=tuple(dict.fromkeys(row.module for row in paired_rows(context.extras, build))),
        startup=startup_lines(build, chosen.card, context),
        toolkits=tuple(dict.fromkeys(row.title for row in paired_rows(context.extras, build))),
        project_requirements=tuple(line.requirement for line in lines if not line.is_constraint),
    )
    forced = [replace(obstacle, level="warning") for obstacle in chosen.obstacles]
    overridden = {check.id for check in forced}
    others = [c for c in plan_texts.checks(selection, context) if c.id not in overridden or c.id == CheckId.FAULT]
    others += project_checks(selection, rejected, context)
    return Plan(selection, tuple(plan_texts.reasons(selection, context)), rejected, (*forced, *others))


def _blockers(candidates: Sequence[Candidate], context: PlanningContext) -> tuple[Check, ...]:
    first, *others = closest(candidates, context).obstacles if candidates else [_no_such_build(context)]
    if nearest := nearest_working(context, allow_cpu=True) or with_other_toolkit(context):
        first = replace(first, fixes=(*first.fixes, nearest))
    elif not first.fixes:
        # No other build works either, so the user must hear what stops even the wizard's own choice.
        own = replace(context, choices=replace(context.choices, device="cpu", paddle=None, variant=None, gpu=None))
        on_cpu = ranked([build for build in requested_builds(own) if not build.is_gpu], None, own)
        told = {check.id for check in (first, *others)}
        others += [check for check in (closest(on_cpu, own).obstacles if on_cpu else ()) if check.id not in told]
    return (first, *others)


def _no_such_build(context: PlanningContext) -> Check:
    choices, platform = context.choices, context.machine.platform
    if not context.catalog.builds(platform):
        message = _("Paddle has no build for this kind of computer ({platform}).", platform=platform)
        fix = _("Use 64-bit Windows or Linux on an Intel or AMD processor, Linux on ARM, or a Mac.")
        return Check(CheckId.OS, "blocker", message, Cause.NO_WHEEL_FOR_PYTHON, (fix,))
    if choices.device == "gpu" and not any(build.is_gpu for build in context.catalog.builds(platform)):
        return _no_gpu_build(context.machine)
    asked = " ".join(filter(None, ("Paddle", choices.paddle, choices.variant or choices.device.replace("auto", ""))))
    message = _('No build of "{asked}" is known for this system ({platform}).', asked=asked, platform=platform)
    need_not_match = _(
        "The build need not match the CUDA on this computer. The wizard supplies CUDA's libraries, and from "
        "CUDA 11 on a driver runs every build of its own major version or an older one."
    )
    fixes = (need_not_match,) if choices.variant not in (None, "cpu") else ()
    return Check(CheckId.BUILD, "blocker", message, Cause.VERSION_NOT_ON_INDEX, fixes)


def _why_no_gpu(candidates: Sequence[Candidate], context: PlanningContext) -> Check:
    """A fall back to the CPU always says why, and what would unlock the GPU."""
    machine = context.machine
    if missing := missing_gpu(machine):
        return missing
    if not any(card.architecture for card in context.cards):
        message = _("The GPU could not be identified, so the CPU build was chosen.")
        return Check(CheckId.GPU, "warning", message, Cause.NO_GPU_VISIBLE, (driver.how_to_reveal_a_card(context),))
    obstacles = closest(candidates, context).obstacles if candidates else (_no_gpu_build(machine),)
    fixes = [fix for obstacle in obstacles for fix in obstacle.fixes]
    why = obstacles[0].message
    if obstacles[0].id == CheckId.ARCHITECTURE:
        fixes = []  # No driver or Python would help.
        if (
            all(candidate.obstacles[0].id == CheckId.ARCHITECTURE for candidate in candidates)
            and not context.choices.paddle
        ):
            why = _("{why} The other current builds for this system lack it too.", why=why)
    if nearest := nearest_working(context, allow_cpu=False):
        fixes.append(nearest)
    message = _("The GPU will not be used. {why}", why=why)
    return Check(CheckId.GPU, "warning", message, obstacles[0].cause, tuple(fixes))


def _no_gpu_build(machine: Machine) -> Check:
    if accelerators_of(machine) and (missing := missing_gpu(machine)):
        return replace(missing, id=CheckId.BUILD, level="blocker", cause=Cause.VERSION_NOT_ON_INDEX)
    message = _("No suitable GPU build is known for this system ({platform}).", platform=machine.platform)
    return Check(CheckId.BUILD, "blocker", message, Cause.VERSION_NOT_ON_INDEX)
