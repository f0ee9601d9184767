"""Environments, the packages in them, and wheels."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from packaging.utils import canonicalize_name

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.text import Message, _

# The wizard's folder inside an environment. It holds the change under way, and the last one, for undo.
WORK_FOLDER = ".paddle-wizard"

# The origin of a wheel that the wizard built.
MADE_HERE = "made here"

Verification = Literal["published-hash", "remembered-hash", "contents"]


class InstalledPackage(Struct, frozen=True):
    name: str  # normalised
    version: str
    requires: tuple[str, ...]
    extras: tuple[str, ...]
    metadata: Path  # its .dist-info or .egg-info
    inherited: bool  # visible from the environment, but kept outside it


class Environment(Struct, frozen=True):
    path: Path
    kind: Literal["new", "venv", "conda"]
    python: Path
    interpreter: Interpreter | None = None  # None until a new one is made
    packages: tuple[InstalledPackage, ...] = ()

    @property
    def by_name(self) -> dict[str, InstalledPackage]:
        """The packages that imports find. The environment's own count even where the user site hides them."""
        ordered = sorted(self.packages, key=lambda package: package.inherited)
        return {package.name: package for package in reversed(ordered)}

    @property
    def description(self) -> Message:
        if self.kind == "new":
            return _("A new environment:")
        return _("Your existing venv:") if self.kind == "venv" else _("Your existing conda environment:")


class Artifact(Struct, frozen=True):
    """Any file that the wizard fetches."""

    filename: str
    urls: tuple[str, ...]  # the same file, in the order to try
    size: int | None = None
    sha256: str | None = None
    hash_is_published: bool = False
    origin: str | None = None  # with the file name, identifies a file that has no published hash

    @property
    def is_wheel(self) -> bool:
        return self.filename.endswith(".whl")

    @property
    def name(self) -> str:
        """For a wheel, that of its project."""
        return canonicalize_name(self.filename.partition("-")[0]) if self.is_wheel else self.filename


class WheelFacts(Struct, frozen=True):
    """What a wheel says about itself."""

    package: str
    version: str
    cuda: str | None = None
    cudnn: str | None = None
    architectures: tuple[int, ...] | None = None
    requires: tuple[str, ...] = ()
    unpacked_bytes: int = 0


class Change(Struct, frozen=True):
    name: str
    old: str | None
    new: str | None
    of_conda: bool = False  # conda installed the old one, and will go on listing it
    overwritten: bool = False  # it stays installed, but another package's files take the place of its own

    @property
    def action(self) -> Literal["add", "change", "remove"]:
        return "add" if self.old is None else "remove" if self.new is None else "change"

    @property
    def verb(self) -> Message:
        if self.old == self.new:
            return _("overwrite") if self.overwritten else _("replace")
        return {"add": _("add"), "change": _("change"), "remove": _("remove")}[self.action]

    @property
    def versions(self) -> str:
        old = f"{self.old} (conda)" if self.of_conda else self.old
        return " -> ".join(filter(None, (old, self.new if self.new != self.old else None)))


class VerifiedFile(Struct, frozen=True):
    artifact: Artifact
    path: Path
    sha256: str
    verification: Verification
