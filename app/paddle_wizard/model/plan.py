"""What the user asks for, and what the planner answers."""

from typing import Literal

from msgspec import Struct

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.text import Message, _

Device = Literal["auto", "gpu", "cpu"]
Evidence = Literal["measured", "reported", "inferred"]
Level = Literal["ok", "warning", "blocker"]

CPU_PACKAGE = "paddlepaddle"
GPU_PACKAGE = "paddlepaddle-gpu"
# The version of a build from Paddle's development branch, which counts as newer than any release.
FROM_SOURCE = "0.0.0"


class Choices(Struct, frozen=True):
    device: Device = "auto"
    paddle: str | None = None  # "3.2.2", or a series such as "3.2"
    variant: str | None = None
    python: Interpreter | str | None = None  # an interpreter, or a version such as "3.12"
    gpu: int | None = None
    extras: tuple[str, ...] = ()
    force: bool = False
    installed: tuple[str, ...] = ()  # "name==version" of what the environment already holds
    installed_build: "Build | None" = None  # its Paddle, which stays if it can

    def allows(self, build: "Build") -> bool:
        # A release candidate or a nightly build is not the release that it leads to.
        release = build.file_version.partition(".post")[0].partition("+")[0]
        return (
            self.device in ("auto", "gpu" if build.is_gpu else "cpu")
            and self.variant in (None, build.variant)
            and (self.paddle in (None, release) or build.version.startswith(f"{self.paddle}."))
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


class Check(Struct, frozen=True):
    id: str
    level: Level
    message: Message
    cause: str | None = None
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
    python: str
    interpreter: Interpreter | None  # None when no such Python is known to be installed
    card: Card | None
    requirements: tuple[str, ...]  # pins, toolkits and the user's extras
    imports: tuple[str, ...]  # the toolkits' modules, for the self-test
    startup: tuple[str, ...]  # lines for a .pth file, which mend known faults

    @property
    def headline(self) -> Message:
        return _("{build}, with Python {python}", build=self.build.label, python=self.python)


class Plan(Struct, frozen=True):
    selection: Selection | None  # None when blocked
    reasons: tuple[Message, ...]
    rejected: tuple[Rejected, ...]
    checks: tuple[Check, ...]
