"""Judges the installed build as the planner would, and says which build a repair should end with."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.doctor.doctor_context import DoctorContext
from paddle_wizard.doctor.findings import REPAIR, Finding, Severity
from paddle_wizard.environments.installed_build import installed_build
from paddle_wizard.explain.rulebook import rule_for
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.plan import Build, Check, Choices, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import Fault, load_catalog
from paddle_wizard.planning.fit import NOT_FORCEABLE, fault_checks, judge, startup_lines
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import planning_context

# No other build would help with these.
_OUTSIDE = ("no-gpu-visible", "driver-library-missing", "driver-mismatch", "driver-not-responding")


class BuildVerdict(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    pins: tuple[str, ...] = ()
    mendable: tuple[Fault, ...] = ()  # by a line in the start-up file
    keep: Choices | None = None  # the installed build, unless it cannot work and another can
    better: Choices | None = None  # one without the faults that were found


def judge_build(context: DoctorContext, monitor: Monitor) -> BuildVerdict:
    build = installed_build(context, monitor)
    if build is None or numbers(build.version) < (2,):
        return BuildVerdict()
    toolkits = tuple(f"{package.name}=={package.version}" for package, _row in context.toolkits)
    choices = Choices("gpu" if build.is_gpu else "cpu", python=context.python, installed=toolkits)
    planning = planning_context(context.machine, choices, load_catalog(), {})
    judged = min((judge(build, card, planning) for card in planning.cards or [None]), key=lambda c: len(c.obstacles))
    obstacles = [check for check in judged.obstacles if check.id not in NOT_FORCEABLE]
    faults = [check for check in fault_checks(build, judged.card, planning) if check.level == "warning"]

    misfit = any(check.cause not in _OUTSIDE for check in obstacles)
    better = _better_build(context, build, choices, must_change=misfit) if misfit or faults else None
    findings = [_finding(check, better) for check in (*obstacles, *faults)]
    if not build.is_gpu:
        findings += _unused_gpu(context, choices)
    startup = startup_lines(build, judged.card, planning)
    # With force, since a missing driver is no reason to leave the packages broken.
    keep = replace(choices, paddle=build.version, variant=build.variant, force=True)
    if not keep.allows(build):  # --paddle cannot name a pre-release, which stays all the same.
        keep = replace(keep, paddle=None)
    return BuildVerdict(
        tuple(findings),
        tuple(pin for pin in build.pins if not pin.startswith("nvidia-")),
        tuple(fault for fault in planning.catalog.faults if fault.startup in startup),
        None if misfit and better else keep,
        replace(choices, paddle=better.build.version, variant=better.build.variant) if better else None,
    )


def _better_build(context: DoctorContext, build: Build, choices: Choices, *, must_change: bool) -> Selection | None:
    """The same release if any variant of it will do. Only a build that cannot work leaves its major version."""
    releases = [build.version, str(numbers(build.version)[0]), *([None] if must_change else [])]
    plans = [make_plan(context.machine, replace(choices, paddle=release), load_catalog()) for release in releases]
    for plan in plans:
        faultless = not any(check.id == "fault" and check.level == "warning" for check in plan.checks)
        if plan.selection and (faultless or must_change):
            return plan.selection
    return None


def _finding(check: Check, better: Selection | None) -> Finding:
    cause = check.cause or check.id
    rule = rule_for(cause)
    title = rule.diagnosis({}, ()).title if rule and check.id != "fault" else _("This release has a known fault.")
    fixes, can_repair = check.fixes, better is not None and cause not in _OUTSIDE
    why = check.message
    if better and can_repair:
        why = _("{why} {build} would work here.", why=why, build=better.build.label)
        fixes = (REPAIR, *fixes)
    elif check.id in ("architecture", "gpu"):
        fixes = (*fixes, _("To work on the CPU instead, run: paddle-wizard install --env FOLDER --device cpu"))
    severity: Severity = "error" if check.level == "blocker" else "warning"
    return Finding(Diagnosis(cause, title, why, fixes), can_repair).with_severity(severity)


def _unused_gpu(context: DoctorContext, choices: Choices) -> Iterator[Finding]:
    selection = make_plan(context.machine, replace(choices, device="auto"), load_catalog()).selection
    if selection and selection.card:
        diagnosis = Diagnosis(
            "cpu-wheel-installed",
            _("The Paddle in this environment is the CPU build."),
            _("It works, but leaves the {card} unused.", card=selection.card.name),
            (_("To use the GPU, run: paddle-wizard install --env FOLDER --device gpu"),),
            severity="info",
        )
        yield Finding(diagnosis)
