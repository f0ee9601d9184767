"""What one way of asking about the GPUs found."""

from msgspec import Struct

from paddle_wizard.model.machine import DriverProblem


class SeenGpu(Struct, frozen=True):
    name: str | None = None
    capability: str | None = None
    memory: int | None = None
    uuid: str | None = None  # only to read CUDA_VISIBLE_DEVICES; it never enters a profile
    free: int | None = None


class Reading(Struct, frozen=True):
    version: str | None = None
    cuda: str | None = None
    gpus: tuple[SeenGpu, ...] | None = None
    problem: DriverProblem | None = None
    error: str | None = None
    absent: bool = False  # the library or program is not installed, which is no failure
