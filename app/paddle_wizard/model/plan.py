"""What the user asks for, and what the planner answers."""

import enum
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.advice import as_fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.goals import load_goals
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.project import Project
from paddle_wizard.model.python_builds import PythonBuild
from paddle_wizard.model.text import Message, _

Device = Literal["auto", "gpu", "cpu"]
Evidence = Literal["measured", "reported", "inferred"]
Level = Literal["ok", "warning", "blocker"]

CPU_PACKAGE = "paddlepaddle"
GPU_PACKAGE = "paddlepaddle-gpu"
# The version of a build from Paddle's development branch, which counts as newer than any release.
FROM_SOURCE = "0.0.0"
LATEST = "latest"


class Choices(Struct, frozen=True):
    device: Device = "auto"
    paddle: str | None = None  # "3.2.2", a series such as "3.2", or LATEST
    variant: str | None = None
    python: Interpreter | str | None = None  # an interpreter, or a version such as "3.12"
    gpu: int | None = None
    extras: tuple[str, ...] = ()
    force: bool = False
    goal: str | None = None
    projects: tuple[Path, ...] = ()  # files of requirements, or folders that hold one
    without: tuple[str, ...] = ()  # lines of those to leave out, by their package or their place
    allow_source: bool = False
    project: Project = Project()  # what `projects` say, once they have been read

    @property
    def release(self) -> str | None:
        """The release or series that was named."""
        return None if self.paddle == LATEST else self.paddle

    @property
    def job(self) -> "Choices":
        """What it is for, without the choice of a build."""
        return replace(self, device="auto", paddle=None, variant=None, python=None, gpu=None, force=False)

    @property
    def requirements(self) -> tuple[str, ...]:
        """All that is asked for beside Paddle."""
        return (*self.extras, load_goals()[self.goal].requirement) if self.goal else self.extras

    def changed(self, **fields: Any) -> "Choices":
        """With what follows from it: a variant settles the device, and holds only as long as the device stays."""
        if name := fields.pop("leave_out", None):
            fields["without"] = (*self.without, name)
        if line := fields.pop("add", None):
            fields["extras"] = (*self.extras, line)
        choices = replace(self, **fields)
        # Consent to run code is for one project.
        if self.projects and choices.projects != self.projects:
            choices = replace(choices, allow_source=False, without=())
        if fields.get("variant"):
            choices = replace(choices, device="cpu" if choices.variant == "cpu" else "gpu")
        elif fields.get("gpu") is not None:
            choices = replace(choices, device="gpu")
        if choices.device != self.device and "variant" not in fields:
            choices = replace(choices, variant=None)
        return choices if choices.device == "gpu" else replace(choices, gpu=None)

    def allows(self, build: "Build") -> bool:
        # A release candidate or a nightly build is not the release that it leads to.
        release = build.file_version.partition(".post")[0].partition("+")[0]
        return (
            self.device in ("auto", "gpu" if build.is_gpu else "cpu")
            and self.variant in (None, build.variant)
            and (self.release in (None, release) or build.version.startswith(f"{self.paddle}."))
        )


class Build(Struct, frozen=True):
    """One release in one variant for one platform."""

    version: str
    variant: str
    evidence: Evidence
    oldest_python: str
    newest_python: str | None
    architectures: tuple[int, ...] | None  # None: only the wheel can tell
    inferred_architectures: tuple[int, ...]  # those of `architectures` that nobody has confirmed
    cudnn: str | None
    cpu_features: tuple[str, ...]
    glibc: str
    pins: tuple[str, ...]
    on_default_index: bool
    file_version: str  # with the .postNNN that names the CUDA version of a 2.x file
    platform_tag: str
    folder: str | None  # on the file host for 2.x
    edition: str | None  # a special build that shares its file name with the ordinary one
    by_request: bool  # too uncertain to choose unasked

    @property
    def is_gpu(self) -> bool:
        return self.variant != "cpu"

    @property
    def is_paddle2(self) -> bool:
        """Paddle 2 needs CUDA libraries from elsewhere, while Paddle 3 brings them."""
        return self.version.startswith("2.")

    @property
    def cudnn_built_with(self) -> str:
        """Paddle 3 for CUDA 12.3 and newer uses cuDNN 9."""
        return self.cudnn or ("9" if int(self.variant[2:]) >= 123 else "8")

    @property
    def package(self) -> str:
        return GPU_PACKAGE if self.is_gpu else CPU_PACKAGE

    @property
    def cuda(self) -> str:
        """The CUDA version of a GPU build: "cu118" gives "11.8"."""
        return f"{self.variant[2:-1]}.{self.variant[-1]}"

    @property
    def label(self) -> Message:
        if self.is_gpu:
            return _("Paddle {version} for CUDA {cuda}", version=self.version, cuda=self.cuda)
        return _("Paddle {version} for the CPU", version=self.version)


class Installed(Struct, frozen=True):
    """What an environment already holds. It stays if it can."""

    build: Build | None = None
    toolkits: tuple[str, ...] = ()  # each as "name==version"


class PythonChoice(Struct, frozen=True):
    """With neither an interpreter nor a download, only the series is known."""

    series: str
    interpreter: Interpreter | None = None
    download: PythonBuild | None = None  # one that the wizard will add

    @property
    def version(self) -> str:
        exact = self.interpreter or self.download
        return exact.version if exact else self.series


class CheckId(enum.StrEnum):
    ARCHITECTURE = "architecture"
    BUILD = "build"
    CPU = "cpu"
    CUDA_TOOLKIT = "cuda-toolkit"
    CUDNN = "cudnn"
    DRIVER = "driver"
    ENVIRONMENT = "environment"
    EVIDENCE = "evidence"
    FAULT = "fault"
    FILE = "file"
    GOAL = "goal"
    GPU = "gpu"
    GPU_MEMORY = "gpu-memory"
    GPU_VISIBLE = "gpu-visible"
    KERNEL = "kernel"
    OS = "os"
    OTHER_GPU = "other-gpu"
    PROJECT = "project"
    PYTHON = "python"
    SECURITY = "security"
    TOOLKIT = "toolkit"
    VC_RUNTIME = "vc-runtime"


class Check(Struct, frozen=True):
    id: CheckId
    level: Level
    message: Message
    cause: Cause | None = None
    fixes: tuple[Message, ...] = ()

    @property
    def level_text(self) -> Message:
        return {"ok": _("ok"), "warning": _("warning"), "blocker": _("blocker")}[self.level]


class Rejected(Struct, frozen=True):
    version: str
    variant: str
    why: Message


class Card(Struct, frozen=True):
    """A GPU as the planner sees it."""

    index: int
    name: str
    architecture: int | None  # compute capability 8.6 is 86
    by_name: bool = False
    hidden: bool = False

    @property
    def capability(self) -> str | None:
        return None if self.architecture is None else f"{self.architecture // 10}.{self.architecture % 10}"


class Selection(Struct, frozen=True):
    """The build to install, with all that goes with it."""

    build: Build
    listed: Build  # the catalog's row; `build` differs where the wheel said otherwise
    evidence: Evidence  # for this build on this card
    python: PythonChoice
    card: Card | None
    requirements: tuple[str, ...]  # pins, toolkits and the user's extras
    imports: tuple[str, ...]  # the toolkits' modules, for the self-test
    startup: tuple[str, ...]  # lines for a .pth file, which mend known faults
    toolkits: tuple[str, ...] = ()  # their titles
    project_requirements: tuple[str, ...] = ()  # unlike `requirements`, these give way where they cannot work

    @property
    def headline(self) -> Message:
        return _("{build}, with Python {python}", build=self.build.label, python=self.python.series)


class Plan(Struct, frozen=True):
    selection: Selection | None  # None when blocked
    reasons: tuple[Message, ...]
    rejected: tuple[Rejected, ...]
    checks: tuple[Check, ...]

    def with_checks(self, checks: Sequence[Check]) -> "Plan":
        if blockers := tuple(check for check in checks if check.level == "blocker"):
            return Plan(None, (), self.rejected, blockers)
        return replace(self, checks=(*self.checks, *checks))

    @property
    def warnings(self) -> list[Check]:
        return [check for check in self.checks if check.level == "warning"]

    @property
    def clash_among_choices(self) -> Check | None:
        """One with an installed toolkit has an action for its fix instead."""
        clashes = (c for c in self.checks if (c.level, c.cause) == ("blocker", Cause.DEPENDENCY_CONFLICT))
        return next((check for check in clashes if not as_fix(check.fixes[0]).action), None)

    @property
    def licence_notices(self) -> list[Message]:
        return [check.message for check in self.checks if (check.id, check.level) == (CheckId.CUDNN, "ok")]

    @property
    def needs_own_cudnn(self) -> bool:
        """For a build whose cuDNN cannot be downloaded."""
        return any(check.id == CheckId.CUDNN for check in self.warnings)
