"""Why a computer shows no GPU that Paddle's builds could use."""

from paddle_wizard.model.accelerators import AcceleratorKind, accelerators_of, load_accelerators
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import Check, CheckId
from paddle_wizard.model.text import _
from paddle_wizard.planning import driver


def missing_gpu(machine: Machine) -> Check | None:
    """None if it has, or may have, an ordinary NVIDIA card."""
    others, kinds = accelerators_of(machine), load_accelerators().values()
    has_card = not all(any(kind.is_called(gpu.name) for kind in kinds) for gpu in machine.gpus or ())
    if others and (others[0][1].from_source or (others[0][1].package and not has_card)):
        return _other_hardware(*others[0])
    if machine.gpus == () and machine.driver:
        return _only_a_driver(machine)
    if others and not has_card and (machine.gpus is not None or machine.os.name == "macos"):
        return _other_hardware(*others[0])
    if machine.gpus == () or (machine.os.name == "macos" and not machine.gpus):
        return Check(CheckId.GPU, "ok", _("No NVIDIA GPU was found, and Paddle's GPU builds run on no other kind."))
    return None


def _only_a_driver(machine: Machine) -> Check:
    message = _("NVIDIA's driver is installed, but no NVIDIA GPU answers. It may be switched off.")
    fix = _(
        "On a laptop, plug in the charger, leave Eco or iGPU-only mode in the maker's app, and run the wizard again. "
        "If this computer has no NVIDIA GPU any more, there is nothing to do."
    )
    if machine.os.container:
        message, fix = driver.SHUT_OUT, driver.LET_IN
    return Check(CheckId.GPU, "warning", message, Cause.NO_GPU_VISIBLE, (fix,))


def _other_hardware(name: str, kind: AcceleratorKind) -> Check:
    if kind.package:
        message = _(
            "Found: {name}. Paddle has a build for it on Linux, {package}, which the wizard does not install.",
            name=name,
            package=kind.package,
        )
        fix = _("To use it, follow Paddle's guide: {url}", url=kind.guide)
    elif kind.from_source:
        message = _("Found: {name}. Paddle publishes no current build for its GPU.", name=name)
        fix = _("To use the GPU, Paddle must be compiled on it. Others describe that here: {url}", url=kind.guide)
    else:
        # Nothing is amiss on such a computer, and most have such a GPU.
        message = _(
            "Found: {name}. Paddle has no build for it, and runs on the processor (CPU). Only PaddleOCR-VL can use "
            "it, through a separate server: {url}",
            name=name,
            url=kind.guide,
        )
        return Check(CheckId.GPU, "ok", message)
    return Check(CheckId.GPU, "warning", message, Cause.VERSION_NOT_ON_INDEX, (fix,))
