"""What a project's files ask for."""

import contextlib
from pathlib import Path

from msgspec import Struct
from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.text import Message, _

_SYSTEMS = {
    "windows": ("win32", "Windows", "nt"),
    "linux": ("linux", "Linux", "posix"),
    "macos": ("darwin", "Darwin", "posix"),
}


class Line(Struct, frozen=True):
    """One requirement, and where it stands."""

    place: str  # such as requirements.txt:12; empty for a package that the user named
    text: str  # as it was written, without credentials
    requirement: str = ""  # with the name normalised; only the name, or nothing, if the line cannot be used
    is_constraint: bool = False  # it limits a package, without asking for it

    @property
    def name(self) -> str:
        return Requirement(self.requirement).name if self.requirement else ""

    @property
    def versions(self) -> SpecifierSet:
        return Requirement(self.requirement).specifier

    @property
    def pin(self) -> str | None:
        """The one version that it allows."""
        return next((s.version for s in self.versions if s.operator in ("==", "===") and "*" not in s.version), None)

    @property
    def label(self) -> Message | str:
        return _("{text} ({place})", text=self.text, place=self.place) if self.place else self.text

    def applies(self, machine: Machine, python: str) -> bool:
        """Whether its marker holds there."""
        platform, system, os_name = _SYSTEMS[machine.os.name]
        processors = {"windows-x86_64": "AMD64", "linux-arm64": "aarch64"}
        facts = {
            "sys_platform": platform,
            "platform_system": system,
            "os_name": os_name,
            "platform_machine": processors.get(machine.platform, machine.cpu.arch),
            "python_version": ".".join(python.split(".")[:2]),
            "python_full_version": python,
            "implementation_version": python,
        }
        with contextlib.suppress(UndefinedComparison, UndefinedEnvironmentName):
            return (marker := Requirement(self.requirement).marker) is None or marker.evaluate(facts)
        return True


class Obstacle(Struct, frozen=True):
    """A line that cannot be installed."""

    line: Line
    cause: Cause
    why: Message
    fixes: tuple[Message, ...] = ()
    evidence: tuple[str, ...] = ()

    @property
    def diagnosis(self) -> Diagnosis:
        leave_out = Fix(
            _("Leave it out, if the project can do without."), install_with(leave_out=self.line.name or self.line.place)
        )
        title = _("{line} cannot be installed.", line=self.line.label)
        return Diagnosis(
            self.cause,
            title,
            self.why,
            (*self.fixes, leave_out if self.line.place else _("Or leave it out.")),
            self.evidence,
        )


class Project(Struct, frozen=True):
    files: tuple[Path, ...] = ()
    lines: tuple[Line, ...] = ()
    paddle: tuple[Line, ...] = ()  # those that name Paddle, whichever of its packages
    python: Line | None = None  # as a requirement on the name "python"
    obstacles: tuple[Obstacle, ...] = ()
    notes: tuple[Message, ...] = ()  # on what was left out, or read otherwise than it was written
    index: str | None = None  # in place of the default one
    extra_indexes: tuple[str, ...] = ()
    find_links: tuple[str, ...] = ()
    source_notes: tuple[Message, ...] = ()  # each of those three, for the user to see before it is used
