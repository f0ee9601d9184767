"""Tries the driver before anything is downloaded."""

from msgspec.structs import replace

from paddle_wizard.install.request import Request
from paddle_wizard.model.plan import Check, Plan
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.selftest.driver_kernel import only_card, run_kernel
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage

# The driver's own word that no CUDA program can run. Anything else may be the probe's fault, or pass.
_BLOCKING = ("driver-too-old", "no-gpu-visible", "driver-mismatch")


def try_driver(plan: Plan, request: Request, monitor: Monitor) -> tuple[Check, ...]:
    """Nothing for a CPU plan, or when a profile stands in for the hardware."""
    card = plan.selection and plan.selection.card
    if not card or request.profile:
        return ()
    monitor.step(_("Trying the GPU"), card.name)
    failure = run_kernel(monitor, only_card(card.index))
    if failure is None:
        return (Check("kernel", "ok", _("A test calculation on the {card} gave the right numbers.", card=card.name)),)
    diagnosis = diagnose_stage(failure)
    message = _(
        "A test calculation on the {card} failed. {title} ({error})",
        card=card.name,
        title=diagnosis.title,
        error=failure.error.strip().splitlines()[-1],
    )
    if failure.cause not in _BLOCKING or request.choices.force:
        return (Check("kernel", "warning", message, diagnosis.cause, diagnosis.fixes),)
    otherwise = _("Or choose the CPU (--device cpu). To install the GPU build all the same, add --force.")
    return (Check("kernel", "blocker", message, diagnosis.cause, (*diagnosis.fixes, otherwise)),)


def with_checks(plan: Plan, checks: tuple[Check, ...]) -> Plan:
    if blockers := tuple(check for check in checks if check.level == "blocker"):
        return Plan(None, (), plan.rejected, blockers)
    return replace(plan, checks=(*plan.checks, *checks))
