"""What an install is asked to do, and what the wizard proposes in answer."""

from pathlib import Path

from msgspec import Struct

from paddle_wizard.changes.job import Proposal
from paddle_wizard.changes.session import ChosenBuild
from paddle_wizard.changes.update import Resolution
from paddle_wizard.model.cuda import Cudnn
from paddle_wizard.model.outcome import selected
from paddle_wizard.model.plan import Choices, Plan, Selection
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _


class Request(Struct, frozen=True):
    environment: Path
    choices: Choices
    sources: Sources
    profile: Path | None = None
    stage_seconds: float | None = None
    cudnn: Cudnn | None = None  # the user's own, in place of NVIDIA's wheel
    reinstall: tuple[str, ...] = ()  # installed packages to put in afresh
    bundle: Path | None = None  # an offline bundle, which takes the place of all sources


class InstallProposal(Proposal[Request], frozen=True, kw_only=True):
    chosen: ChosenBuild
    plan: Plan  # the chosen build's, with the checks of the driver and the environment
    resolution: Resolution
    cudnn: Cudnn | None  # the request's, if it suits this build
    stale_files: tuple[Path, ...]  # the scripts of a moved venv, which get its present path

    @property
    def selection(self) -> Selection:
        return selected(self.plan)

    @property
    def summary(self) -> Message:
        if self.resolution.changes:
            return self.resolution.summary
        if self.stale_files:
            return _("No package changes, and nothing needs downloading.")
        return _("Everything is already installed, so only the self-test will run.")

    @property
    def verb(self) -> Message:
        """For the button that accepts it."""
        if self.needs_consent:
            return _("Install the CPU build")
        return _("Install") if self.resolution.changes or self.stale_files or self.cudnn else _("Test")
