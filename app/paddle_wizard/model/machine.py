"""A computer, as detected or as read from a saved profile. None always means unknown."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from paddle_wizard.model.versions import major_minor

PROFILE_FORMAT = 1
_ROOM_TO_START = 800 << 20

OsName = Literal["windows", "linux", "macos"]
Dotted = Annotated[str, Meta(pattern=r"^[0-9]{1,5}(\.[0-9]{1,5}){0,2}$")]
MajorMinor = Annotated[str, Meta(pattern=r"^[0-9]{1,2}\.[0-9]{1,2}(\.[0-9]{1,5})?$")]
Capability = Annotated[str, Meta(pattern=r"^[0-9]{1,2}\.[0-9]$")]
DriverProblem = Literal["not-loaded", "mismatch", "not-responding"]


class OperatingSystem(Struct, frozen=True):
    name: OsName
    version: str | None = None
    glibc: MajorMinor | None = None
    wsl: bool | None = None
    musl: bool | None = None
    container: bool | None = None
    smart_app_control: bool | None = None  # on, and not merely evaluating

    @property
    def is_wsl(self) -> bool:
        return self.name == "linux" and (bool(self.wsl) or "microsoft" in (self.version or "").lower())


class Cpu(Struct, frozen=True):
    arch: Literal["x86_64", "arm64", "other"]
    features: tuple[str, ...] | None = None
    name: str | None = None
    found_by: str | None = None


class Driver(Struct, frozen=True):
    version: Dotted | None = None
    cuda: MajorMinor | None = None  # the newest CUDA that the driver can run, not an installed toolkit
    problem: DriverProblem | None = None
    found_by: str | None = None


class Gpu(Struct, frozen=True):
    name: str | None = None
    compute_capability: Capability | None = None
    memory_bytes: int | None = None
    hidden: bool | None = None  # by CUDA_VISIBLE_DEVICES
    found_by: str | None = None
    free_bytes: int | None = None

    @property
    def is_full(self) -> bool:
        """Whether other programs have left too little for CUDA's libraries to start."""
        return self.free_bytes is not None and self.free_bytes < min(_ROOM_TO_START, (self.memory_bytes or 0) / 2)


class Accelerator(Struct, frozen=True):
    """Hardware for which the wizard has no build. `kind` is a key of accelerators.toml."""

    kind: str
    name: str | None = None
    found_by: str | None = None


class Interpreter(Struct, frozen=True):
    path: str
    version: Annotated[str, Meta(pattern=r"^[0-9]{1,2}\.[0-9]{1,2}(?![0-9])")]
    bits: int = 64
    arch: str | None = None
    implementation: str = "cpython"
    free_threaded: bool = False
    missing_modules: tuple[str, ...] = ()
    found_by: str | None = None

    @property
    def series(self) -> str:
        return major_minor(self.version)


class Disk(Struct, frozen=True):
    path: str
    free_bytes: int


class CudaCopy(Struct, frozen=True):
    """An installed CUDA toolkit or cuDNN. `loads` marks the one that Paddle 2 would pick up."""

    path: str
    version: str | None = None
    loads: bool = False
    found_by: str | None = None


class VcRuntime(Struct, frozen=True):
    version: str | None = None
    missing: tuple[str, ...] = ()
    found_by: str | None = None


class ProbeFailure(Struct, frozen=True):
    probe: str
    error: str


class Machine(Struct, frozen=True):
    format: int
    os: OperatingSystem
    cpu: Cpu
    driver: Driver | None = None
    gpus: tuple[Gpu, ...] | None = None
    cuda_visible_devices: str | None = None
    pythons: tuple[Interpreter, ...] | None = None
    disks: tuple[Disk, ...] | None = None
    cuda_toolkits: tuple[CudaCopy, ...] | None = None
    cudnn: tuple[CudaCopy, ...] | None = None
    vc_runtime: VcRuntime | None = None
    probe_failures: tuple[ProbeFailure, ...] | None = None
    accelerators: tuple[Accelerator, ...] | None = None

    @property
    def platform(self) -> str:
        return f"{self.os.name}-{self.cpu.arch}"


def normalise_arch(name: str) -> Literal["x86_64", "arm64", "other"]:
    name = name.lower().removeprefix("win-")
    if name in ("x86_64", "x86-64", "amd64", "x64"):
        return "x86_64"
    return "arm64" if name in ("arm64", "aarch64") else "other"
