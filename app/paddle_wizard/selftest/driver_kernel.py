"""Runs one small kernel through the NVIDIA driver. It needs no Paddle and no toolkit."""

from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.system.probe_runner import run_probe
from paddle_wizard.system.process import Variables

KERNEL_SECONDS = 30.0
# The driver's error numbers that mean one thing only. 34 comes from the stub library of a CUDA toolkit.
_CAUSES = {
    2: "out-of-memory",
    34: "driver-library-missing",
    35: "driver-too-old",
    100: "no-gpu-visible",
    101: "no-gpu-visible",
    222: "driver-too-old",
    803: "driver-mismatch",
    804: "driver-mismatch",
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
            return StageFailure("driver", "hang", "driver-not-responding", f"no answer in {KERNEL_SECONDS:g} s")
        return StageFailure("driver", "error", "driver-fault", f"exit code {finished.code}\n{finished.stderr}")
    answer = records[0]
    if "absent" in answer:
        return StageFailure("driver", "error", "driver-library-missing", answer["absent"])
    if "code" in answer:
        error = f"{answer['call']}: CUDA error({answer['code']})"
        return StageFailure("driver", "error", _CAUSES.get(answer["code"], "driver-fault"), error)
    if answer["wrong"]:
        return StageFailure("driver", "error", "driver-fault", f"{answer['wrong']} of {answer['of']} sums are wrong")
    return None
