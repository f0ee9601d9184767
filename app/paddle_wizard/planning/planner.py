"""Machine + Choices + Catalog -> Plan."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.model.libraries import load_libraries
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import Build, Card, Check, Choices, Plan, Selection
from paddle_wizard.model.text import _
from paddle_wizard.planning import driver, explanation
from paddle_wizard.planning.alternatives import closest, nearest_working
from paddle_wizard.planning.catalog import Catalog
from paddle_wizard.planning.fit import NOT_FORCEABLE, Candidate, is_inferred, startup_lines
from paddle_wizard.planning.ranking import ranked, requested_builds
from paddle_wizard.planning.situation import Situation, Wheels, size_up
from paddle_wizard.planning.toolkits import paired_rows


def make_plan(machine: Machine, choices: Choices, catalog: Catalog, wheels: Wheels | None = None) -> Plan:
    """Choose a build. What `wheels` says of a build's real file overrides the catalog."""
    situation = size_up(machine, choices, catalog, wheels or {})
    builds = requested_builds(situation)

    installed = choices.installed_build
    if installed and installed.is_gpu and installed in builds:
        # Any card that it serves will do, and so will one that cannot be identified.
        staying = _gpu_candidates([installed], replace(situation, choices=replace(choices, device="gpu")))
        if not staying[0].obstacles:
            return _conclude(staying, situation)
    elif installed and not installed.is_gpu and choices.device == "auto":
        return _conclude(ranked([build for build in builds if not build.is_gpu], None, situation), situation)

    on_gpu = _gpu_candidates([build for build in builds if build.is_gpu], situation)
    if choices.device == "gpu" or any(not candidate.obstacles for candidate in on_gpu):
        return _conclude(on_gpu, situation)
    on_cpu = ranked([build for build in builds if not build.is_gpu], None, situation)
    plan = _conclude(on_cpu, situation)
    if plan.selection is None or choices.device == "cpu":
        return plan
    passed_over = explanation.rejected(on_gpu, None, situation)
    return replace(plan, checks=(_why_no_gpu(on_gpu, situation), *plan.checks), rejected=(*passed_over, *plan.rejected))


def _gpu_candidates(builds: Sequence[Build], situation: Situation) -> list[Candidate]:
    """The candidates for the most capable card that any build can serve."""
    choices = situation.choices
    cards: list[Card | None] = []
    if choices.device == "auto":
        cards += [card for card in situation.cards if card.architecture]
    elif choices.device == "gpu":
        allowed = [card for card in situation.cards if choices.gpu in (None, card.index)]
        cards += [card for card in allowed if card.architecture] or allowed or [None]
    for_best_card: list[Candidate] = []
    for card in cards:
        candidates = ranked(builds, card, situation)
        if any(not candidate.obstacles for candidate in candidates):
            return candidates
        for_best_card = for_best_card or candidates
    return for_best_card


def _conclude(candidates: Sequence[Candidate], situation: Situation) -> Plan:
    chosen = next((candidate for candidate in candidates if not candidate.obstacles), None)
    if chosen is None and situation.choices.force:
        forceable = [c for c in candidates if not any(o.id in NOT_FORCEABLE for o in c.obstacles)]
        chosen = closest(forceable, situation) if forceable else None
    rejected = tuple(explanation.rejected(candidates, chosen, situation))
    if chosen is None or chosen.python is None:
        return Plan(None, (), rejected, _blockers(candidates, situation))

    build = chosen.build
    extras = [line for extra in situation.extras for line in extra.requirements_for(build)]
    libraries = load_libraries().wheels(build.cuda) if build.is_gpu and build.is_paddle2 else {}
    selection = Selection(
        build=build,
        listed=chosen.listed,
        evidence="inferred" if is_inferred(build, chosen.card) else build.evidence,
        python=chosen.python[0],
        interpreter=chosen.python[1],
        card=chosen.card,
        requirements=(*build.pins, *libraries.values(), *extras),
        imports=tuple(dict.fromkeys(row.module for row in paired_rows(situation.extras, build))),
        startup=startup_lines(build, chosen.card, situation),
    )
    forced = [replace(obstacle, level="warning") for obstacle in chosen.obstacles]
    overridden = {check.id for check in forced}
    others = [c for c in explanation.checks(selection, situation) if c.id not in overridden or c.id == "fault"]
    return Plan(selection, tuple(explanation.reasons(selection, situation)), rejected, (*forced, *others))


def _blockers(candidates: Sequence[Candidate], situation: Situation) -> tuple[Check, ...]:
    first, *others = closest(candidates, situation).obstacles if candidates else [_no_such_build(situation)]
    if nearest := nearest_working(situation, allow_cpu=True):
        first = replace(first, fixes=(*first.fixes, nearest))
    return (first, *others)


def _no_such_build(situation: Situation) -> Check:
    choices, platform = situation.choices, situation.machine.platform
    if not situation.catalog.builds(platform):
        message = _("Paddle has no build for this kind of computer ({platform}).", platform=platform)
        fix = _("Use 64-bit Windows or Linux on an Intel or AMD processor, Linux on ARM, or a Mac.")
        return Check("os", "blocker", message, "no-wheel-for-python", (fix,))
    if choices.device == "gpu" and not any(build.is_gpu for build in situation.catalog.builds(platform)):
        return _no_gpu_build(situation.machine)
    asked = " ".join(filter(None, ("Paddle", choices.paddle, choices.variant or choices.device.replace("auto", ""))))
    message = _('No build of "{asked}" is known for this system ({platform}).', asked=asked, platform=platform)
    need_not_match = _(
        "The build need not match the CUDA on this computer. The wizard supplies CUDA's libraries, and from "
        "CUDA 11 on a driver runs every build of its own major version or an older one."
    )
    fixes = (need_not_match,) if choices.variant not in (None, "cpu") else ()
    return Check("build", "blocker", message, "version-not-on-index", fixes)


def _why_no_gpu(candidates: Sequence[Candidate], situation: Situation) -> Check:
    """A fall back to the CPU always says why, and what would unlock the GPU."""
    machine = situation.machine
    if machine.gpus == () or (machine.os.name == "macos" and not situation.cards):
        return Check("gpu", "ok", _("No NVIDIA GPU was found, and Paddle's GPU builds run on no other kind."))
    if not any(card.architecture for card in situation.cards):
        message = _("The GPU could not be identified, so the CPU build was chosen.")
        return Check("gpu", "warning", message, "no-gpu-visible", (driver.how_to_reveal_a_card(situation),))
    obstacles = closest(candidates, situation).obstacles if candidates else (_no_gpu_build(machine),)
    fixes = [fix for obstacle in obstacles for fix in obstacle.fixes]
    why = obstacles[0].message
    if obstacles[0].id == "architecture":
        fixes = []  # No driver or Python would help.
        if (
            all(candidate.obstacles[0].id == "architecture" for candidate in candidates)
            and not situation.choices.paddle
        ):
            why = _("{why} The other current builds for this system lack it too.", why=why)
    if nearest := nearest_working(situation, allow_cpu=False):
        fixes.append(nearest)
    message = _("The GPU will not be used. {why}", why=why)
    return Check("gpu", "warning", message, obstacles[0].cause, tuple(fixes))


def _no_gpu_build(machine: Machine) -> Check:
    message = _("No suitable GPU build is known for this system ({platform}).", platform=machine.platform)
    return Check("build", "blocker", message, "version-not-on-index")
