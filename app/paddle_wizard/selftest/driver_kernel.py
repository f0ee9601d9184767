"""Runs one small kernel through the NVIDIA driver. It needs no Paddle and no toolkit."""

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.model.stages import StageId
from paddle_wizard.system.probe_runner import run_probe
from paddle_wizard.system.process import Variables

# Without persistence mode, a server's driver first wakes every card.
KERNEL_SECONDS = 90.0
# The driver's error numbers that mean one thing only. 34 comes from the stub library of a CUDA toolkit.
_CAUSES = {
    2: Cause.OUT_OF_MEMORY,
    34: Cause.DRIVER_LIBRARY_MISSING,
    35: Cause.DRIVER_TOO_OLD,
    100: Cause.NO_GPU_VISIBLE,
    101: Cause.NO_GPU_VISIBLE,
    222: Cause.DRIVER_TOO_OLD,
    803: Cause.DRIVER_MISMATCH,
    804: Cause.DRIVER_MISMATCH,
}


def only_card(index: int) -> Variables:
    """The variables that leave a child one GPU, by the number that `detect` shows."""
    return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": str(index)}


def run_kernel(monitor: Monitor, variables: Variables, gpu: int = 0) -> StageFailure | None:
    """None if the GPU gave the right sums."""
    arguments = [str(resource("add_vectors.ptx")), str(gpu)]
    records, finished = run_probe("kernel", monitor, seconds=KERNEL_SECONDS, arguments=arguments, variables=variables)
    if not records:
        if finished.code is None:
            return StageFailure(
                StageId.DRIVER, "hang", Cause.DRIVER_NOT_RESPONDING, f"no answer in {KERNEL_SECONDS:g} s"
            )
        return StageFailure(
            StageId.DRIVER, "error", Cause.DRIVER_FAULT, f"exit code {finished.code}\n{finished.stderr}"
        )
    answer = records[0]
    if "absent" in answer:
        return StageFailure(StageId.DRIVER, "error", Cause.DRIVER_LIBRARY_MISSING, answer["absent"])
    if "code" in answer:
        error = f"{answer['call']}: CUDA error({answer['code']})"
        return StageFailure(StageId.DRIVER, "error", _CAUSES.get(answer["code"], Cause.DRIVER_FAULT), error)
    if answer["wrong"]:
        return StageFailure(
            StageId.DRIVER, "error", Cause.DRIVER_FAULT, f"{answer['wrong']} of {answer['of']} sums are wrong"
        )
    return None
