"""What an install is asked to do, and what the wizard proposes in answer."""

from pathlib import Path

from msgspec import Struct

from paddle_wizard.model.cuda import Cudnn
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.packages import Change, Environment, VerifiedFile, WheelFile
from paddle_wizard.model.plan import Choices, Plan, Selection
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.system.ownership import Fingerprints


class Request(Struct, frozen=True):
    environment: Path
    choices: Choices
    sources: Sources
    profile: Path | None = None
    stage_seconds: float | None = None
    cudnn: Cudnn | None = None  # the user's own, in place of NVIDIA's wheel
    reinstall: tuple[str, ...] = ()  # installed packages to put in afresh
    bundle: Path | None = None  # an offline bundle, which takes the place of all sources
    in_the_way: tuple[str, ...] = ()  # files of the user's that an earlier try would have replaced


class Proposal(Struct, frozen=True):
    """Everything that the review shows. Making one changes no environment."""

    request: Request
    machine: Machine
    choices: Choices  # the request's, completed from the environment
    wheels: Wheels
    plan: Plan
    selection: Selection
    python: Interpreter
    environment: Environment
    changes: tuple[Change, ...]
    at_hand: tuple[VerifiedFile, ...]
    to_download: tuple[WheelFile, ...]
    disk_bytes: int
    replaces: Fingerprints  # files of the user's, which the notices name
    notices: tuple[Message, ...]
    # The GPU build that was planned fell through, and this is the CPU one: only a person may accept that.
    needs_consent: bool
    stale_files: tuple[Path, ...] = ()  # the scripts of a moved venv, which get its present path

    @property
    def summary(self) -> Message:
        if self.stale_files and not self.changes:
            return _("No package changes, and nothing needs downloading.")
        if not self.changes:
            return _("Everything is already installed, so only the self-test will run.")
        if not self.to_download:
            return _("Nothing needs downloading. Disk space: about {disk}.", disk=format_size(self.disk_bytes))
        download = format_size(sum(wheel.size or 0 for wheel in self.to_download))
        return _(
            "To download: {download}. Disk space: about {disk}.", download=download, disk=format_size(self.disk_bytes)
        )

    def unaccepted(self) -> Blocked:
        return unaccepted(self.plan)


def unaccepted(plan: Plan) -> Blocked:
    """The failure to report when consent to the CPU build is needed and cannot be asked for."""
    check = next(check for check in plan.checks if check.id == "gpu")
    title = _("No GPU build could be had, and the wizard does not switch to the CPU unasked.")
    fix = _("To install the CPU build, add --device cpu.")
    return Blocked(check.cause or "version-not-on-index", title, check.message, *check.fixes, fix)


class WheelMisfit(Exception):
    """The downloaded wheel does not fit this machine. Prepare again with `wheels` for the next candidate."""

    def __init__(self, wheels: Wheels) -> None:
        super().__init__("the wheel does not fit")
        self.wheels = wheels
