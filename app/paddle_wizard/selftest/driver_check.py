"""Tries the driver before anything is downloaded."""

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.plan import Card, Check, CheckId
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.selftest.driver_kernel import only_card, run_kernel
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage

# The driver's own word that no CUDA program can run. Anything else may be the probe's fault, or pass.
_BLOCKING = (Cause.DRIVER_TOO_OLD, Cause.NO_GPU_VISIBLE, Cause.DRIVER_MISMATCH)
_NOT_READY = "CUDA error(802)"


def try_driver(card: Card, force: bool, monitor: Monitor) -> tuple[Check, ...]:
    monitor.step(_("Trying the GPU"), card.name)
    failure = run_kernel(monitor, only_card(card.index))
    if failure is None:
        return (
            Check(CheckId.KERNEL, "ok", _("A test calculation on the {card} gave the right numbers.", card=card.name)),
        )
    diagnosis = diagnose_stage(failure)
    message = _(
        "A test calculation on the {card} failed. {title} ({error})",
        card=card.name,
        title=diagnosis.title,
        error=failure.error.strip().splitlines()[-1],
    )
    if force or not (failure.cause in _BLOCKING or _NOT_READY in failure.error):
        return (Check(CheckId.KERNEL, "warning", message, diagnosis.cause, diagnosis.fixes),)
    on_cpu = Fix(_("Or work on the CPU instead."), install_with(device="cpu"))
    forced = Fix(_("Or install the GPU build all the same."), install_with(force=True))
    return (Check(CheckId.KERNEL, "blocker", message, diagnosis.cause, (*diagnosis.fixes, on_cpu, forced)),)
