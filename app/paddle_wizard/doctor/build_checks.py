"""Judges the installed build as the planner would, and says which build a repair should end with."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.doctor.doctor_context import DoctorContext
from paddle_wizard.doctor.findings import Finding, Severity
from paddle_wizard.environments.installed_build import installed_build, installed_toolkits
from paddle_wizard.explain.rulebook import rule_for
from paddle_wizard.model.advice import REPAIR, Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.plan import Build, Check, CheckId, Choices, Installed, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import Fault, load_catalog
from paddle_wizard.planning.fit import NOT_FORCEABLE, fault_checks, judge, startup_lines, unmended_faults
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import PlanningContext, planning_context

# No other build would help with these.
_OUTSIDE = (Cause.NO_GPU_VISIBLE, Cause.DRIVER_LIBRARY_MISSING, Cause.DRIVER_MISMATCH, Cause.DRIVER_NOT_RESPONDING)


class BuildVerdict(Struct, frozen=True):
    findings: tuple[Finding, ...] = ()
    pins: tuple[str, ...] = ()
    mendable: tuple[Fault, ...] = ()  # by a line in the start-up file
    keep: Choices | None = None  # the installed build, unless it cannot work and another can
    better: Choices | None = None  # one without the faults that were found


def judge_build(context: DoctorContext, monitor: Monitor) -> BuildVerdict:
    build = installed_build(context.environment, context.python, context.machine, monitor)
    if build is None or numbers(build.version) < (2,):
        return BuildVerdict()
    choices = Choices("gpu" if build.is_gpu else "cpu", python=context.python)
    planning = _planning(context, choices)
    judged = min((judge(build, card, planning) for card in planning.cards or [None]), key=lambda c: len(c.obstacles))
    obstacles = [check for check in judged.obstacles if check.id not in NOT_FORCEABLE]
    # One that a start-up line mends is a finding only where the line is missing.
    unmended = {fault.cause for fault in unmended_faults(build, judged.card, planning)}
    faults = [c for c in fault_checks(build, judged.card, planning) if c.level == "warning" and c.cause in unmended]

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


def _planning(context: DoctorContext, choices: Choices) -> PlanningContext:
    installed = Installed(toolkits=installed_toolkits(context.environment))
    return planning_context(context.machine, choices, load_catalog(), installed=installed)


def _better_build(context: DoctorContext, build: Build, choices: Choices, *, must_change: bool) -> Selection | None:
    """The same release if any variant of it will do. Only a build that cannot work leaves its major version."""
    releases = [build.version, str(numbers(build.version)[0]), *([None] if must_change else [])]
    plans = [make_plan(_planning(context, replace(choices, paddle=release))) for release in releases]
    for plan in plans:
        faultless = not any(check.id == CheckId.FAULT and check.level == "warning" for check in plan.checks)
        if plan.selection and (faultless or must_change):
            return plan.selection
    return None


def _finding(check: Check, better: Selection | None) -> Finding:
    cause = check.cause or Cause.INTERNAL_ERROR
    rule = rule_for(cause)
    title = rule.diagnosis({}, ()).title if rule and check.id != CheckId.FAULT else _("This release has a known fault.")
    fixes, can_repair = check.fixes, better is not None and cause not in _OUTSIDE
    why = check.message
    if better and can_repair:
        why = _("{why} {build} would work here.", why=why, build=better.build.label)
        fixes = (REPAIR, *fixes)
    elif check.id in (CheckId.ARCHITECTURE, CheckId.GPU):
        fixes = (*fixes, Fix(_("Or work on the CPU instead."), install_with(device="cpu")))
    severity: Severity = "error" if check.level == "blocker" else "warning"
    return Finding(Diagnosis(cause, title, why, fixes), can_repair).with_severity(severity)


def _unused_gpu(context: DoctorContext, choices: Choices) -> Iterator[Finding]:
    selection = make_plan(_planning(context, replace(choices, device="auto"))).selection
    if selection and selection.card:
        diagnosis = Diagnosis(
            Cause.CPU_WHEEL_INSTALLED,
            _("The Paddle in this environment is the CPU build."),
            _("It works, but leaves the {card} unused.", card=selection.card.name),
            (Fix(_("Install the GPU build."), install_with(device="gpu")),),
            severity="info",
        )
        yield Finding(diagnosis)
