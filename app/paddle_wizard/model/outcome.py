"""How a run ended."""

from typing import Literal

from msgspec import Struct

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Library, Placed
from paddle_wizard.model.errors import Blocked, Diagnosis, Status, WizardError
from paddle_wizard.model.goals import GoalResult
from paddle_wizard.model.packages import Change, Environment, VerifiedFile
from paddle_wizard.model.plan import Plan, Selection
from paddle_wizard.model.progress import Progress
from paddle_wizard.model.stages import stage_name
from paddle_wizard.model.text import Message, _

Verdict = Literal["gpu-verified", "cpu-verified", "failed"]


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
    planned: int = 0

    @property
    def fraction(self) -> float | None:
        return min(len(self.stages) / self.planned, 1) if self.planned else None


class StageFailure(Struct, frozen=True):
    stage: str
    kind: Literal["error", "crash", "hang"]
    cause: Cause | None = None  # where the probe itself knows
    error: str = ""  # the traceback, or how the process ended
    output: str = ""  # all that the process printed
    gpu: int = 0
    warning: bool = False
    module: str | None = None  # that was being loaded beside Paddle
    other_order_works: bool = False


class Shadow(Struct, frozen=True):
    """Something outside the environment that Python loads in place of the environment's own."""

    source: Literal["working-folder", "PYTHONPATH", "PYTHONHOME", "user-site"]
    path: str
    module: str | None = None  # None when only the variable as a whole can be blamed
    fatal: bool = False  # `import paddle` fails, or gives another Paddle


OFFER_OF_RECORD = _(
    'Few cards have been tried. To help others with yours, paste this into the project\'s "GPU record" issue form. '
    "It holds no name or path, and the wizard sends nothing."
)


class SelfTest(Struct, frozen=True):
    verdict: Verdict
    stages: tuple[Stage, ...]
    paddle: str | None = None
    device: str | None = None
    failures: tuple[StageFailure, ...] = ()
    libraries: tuple[Library, ...] = ()
    speedup: float | None = None  # of the GPU over the CPU, in a matrix multiplication
    shadows: tuple[Shadow, ...] = ()
    goals: tuple[GoalResult, ...] = ()
    record: str | None = None  # of a run on a GPU, for the user to pass on

    @property
    def has_failed(self) -> bool:
        return self.verdict == "failed" or any(goal.status == "failed" for goal in self.goals)

    @property
    def headlines(self) -> list[Message]:
        return [self.headline, *(goal.headline for goal in self.goals)]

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

    @property
    def may_be_the_source(self) -> bool:
        """Whether another index or proxy may cure it."""
        curable = (Cause.NETWORK_ERROR, Cause.CORRUPT_DOWNLOAD, Cause.VERSION_NOT_ON_INDEX)
        return any(diagnosis.cause in curable for diagnosis in self.diagnoses)


def plan_outcome(plan: Plan) -> Outcome:
    if plan.selection:
        return Outcome("ok", 0, plan=plan)
    title = _("Paddle cannot be installed this way on this computer.")
    diagnoses = tuple(Diagnosis(c.cause or Cause.INTERNAL_ERROR, title, c.message, c.fixes) for c in plan.checks)
    return Outcome(Blocked.status, Blocked.exit_code, diagnoses, plan=plan)


class PlanBlocked(WizardError):
    """No build can be installed. The outcome carries the plan that says why."""

    def __init__(self, plan: Plan) -> None:
        self.outcome = plan_outcome(plan)
        super().__init__(*(diagnosis.why for diagnosis in self.outcome.diagnoses))


def selected(plan: Plan) -> Selection:
    if plan.selection is None:
        raise PlanBlocked(plan)
    return plan.selection
