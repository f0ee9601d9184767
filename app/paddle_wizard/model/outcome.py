"""How a run ended."""

from typing import Literal

from msgspec import Struct

from paddle_wizard.model.cuda import Library, Placed
from paddle_wizard.model.errors import Diagnosis, Status
from paddle_wizard.model.packages import Change, Environment, VerifiedFile
from paddle_wizard.model.plan import Plan
from paddle_wizard.model.progress import Progress
from paddle_wizard.model.text import Message, _

Verdict = Literal["gpu-verified", "cpu-verified", "failed"]
SHADOWING = "local-file-shadowing"

_STAGE_NAMES = {
    "driver": _("A calculation through the driver alone"),
    "import": _("Loading Paddle"),
    "device": _("Selecting the device"),
    "elementwise": _("Elementwise arithmetic"),
    "matmul": _("Matrix multiplication"),
    "random": _("Random numbers"),
    "conv1d": _("1-D convolution, forward and backward"),
    "conv2d": _("2-D convolution, forward and backward"),
    "batch-norm": _("Batch normalisation"),
    "lstm": _("A recurrent network (LSTM)"),
    "ctc-loss": _("CTC loss"),
    "training": _("A few training steps"),
    "scalar": _("Reading a number from a tensor"),
    "save-load": _("Saving and loading"),
    "inference": _("Running a saved model"),
    "onednn": _("Running a saved model on the CPU with oneDNN"),
    "cudnn": _("Loading every part of cuDNN"),
    "libraries": _("Loading NVIDIA's other libraries"),
    "speed": _("Measuring the GPU against the CPU"),
}


def stage_name(stage_id: str) -> Message:
    return _STAGE_NAMES.get(stage_id) or _("Loading {module}", module=stage_id.removeprefix("import-"))


class Stage(Struct, frozen=True):
    id: str
    status: Literal["passed", "failed", "skipped"]
    seconds: float = 0.0
    gpu: int = 0  # in CUDA's order, among those that are tested
    warning: bool = False  # it failed, but that does not decide the verdict

    @property
    def name(self) -> Message:
        name = stage_name(self.id)
        return _("{stage} (GPU {number})", stage=name, number=self.gpu) if self.gpu else name

    @property
    def status_text(self) -> Message:
        if self.warning:
            return _("warning")
        return {"passed": _("passed"), "failed": _("FAILED"), "skipped": _("skipped")}[self.status]


class StageProgress(Progress, frozen=True):
    stages: tuple[Stage, ...] = ()  # those that have ended; `detail` names the one that runs


class StageFailure(Struct, frozen=True):
    stage: str
    kind: Literal["error", "crash", "hang"]
    cause: str | None = None  # where the probe itself knows
    error: str = ""  # the traceback, or how the process ended
    output: str = ""  # all that the process printed
    gpu: int = 0
    warning: bool = False


class Shadow(Struct, frozen=True):
    """Something outside the environment that Python loads in place of the environment's own."""

    source: Literal["working-folder", "PYTHONPATH", "PYTHONHOME", "user-site"]
    path: str
    module: str | None = None  # None when only the variable as a whole can be blamed
    fatal: bool = False  # `import paddle` fails, or gives another Paddle


class SelfTest(Struct, frozen=True):
    verdict: Verdict
    stages: tuple[Stage, ...]
    paddle: str | None = None
    device: str | None = None
    failures: tuple[StageFailure, ...] = ()
    libraries: tuple[Library, ...] = ()
    speedup: float | None = None  # of the GPU over the CPU, in a matrix multiplication
    shadows: tuple[Shadow, ...] = ()

    @property
    def speed_text(self) -> Message | None:
        if self.speedup is None:
            return None
        times = f"{self.speedup:.{0 if self.speedup >= 10 else 1}f}"
        return _("In a large matrix multiplication, the GPU was {times} times as fast as the CPU.", times=times)

    @property
    def headline(self) -> Message:
        if self.verdict == "gpu-verified":
            return _(
                "Paddle {version} computes correctly on the GPU ({device}).",
                version=self.paddle,
                device=self.device,
            )
        if self.verdict == "cpu-verified":
            return _("Paddle {version} computes correctly on the CPU.", version=self.paddle)
        return _("Paddle did not pass the self-test.")


class Outcome(Struct, frozen=True):
    status: Status
    exit_code: int
    diagnoses: tuple[Diagnosis, ...] = ()
    environment: Environment | None = None
    plan: Plan | None = None
    changes: tuple[Change, ...] = ()
    files: tuple[VerifiedFile, ...] = ()
    selftest: SelfTest | None = None
    notices: tuple[Message, ...] = ()
    placed: tuple[Placed, ...] = ()
    libraries: tuple[Library, ...] = ()


class PlanBlocked(Exception):
    """No build can be installed. The outcome carries the plan that says why."""

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(*(diagnosis.why for diagnosis in outcome.diagnoses))
        self.outcome = outcome
