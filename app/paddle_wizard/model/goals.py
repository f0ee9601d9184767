"""What users come for, and whether it works. The goals themselves are in resources/data/goals.toml."""

import functools
from pathlib import Path
from typing import Literal

from msgspec import Struct, field
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.resources import Data, load_data
from paddle_wizard.model.text import Message, _

# A larger set of models is fetched only for a goal that the user chose by name.
MAX_UNCHOSEN_MODELS_MB = 500


class Recipe(Data, frozen=True):
    """How some releases of a toolkit do a goal's work."""

    versions: str
    check: str  # names a function in probes/stages/reading.py, and a script in resources/examples/
    command: tuple[str, ...]
    pipeline: str | None = None  # PaddleX's; None for PaddleOCR 2, which lists its models itself
    switches: dict[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()  # that show the goal's optional packages to be installed
    needs_network: str | None = None


class Floor(Data, frozen=True):
    """The least that a part of a goal runs on. The last two count only on a GPU."""

    part: str
    paddle: str
    architecture: int
    cuda: str


class Goal(Data, frozen=True):
    id: str
    title: str
    about: str
    requirement: str
    packages_mb: int | None = None  # beyond Paddle's; None where no install has been measured
    models_mb: int = 0
    toolkit: str | None = None  # its name, where the title is not that
    pins: tuple[str, ...] = ()  # what its optional packages need and do not say
    recipes: tuple[Recipe, ...] = ()  # for a goal that reads pictures
    check: str | None = None  # or else a function in probes/stages/toolkit_work.py; with neither, it is only imported
    check_from: str = "0"  # the oldest release that it suits
    proof: str = ""  # what that check shows
    floors: tuple[Floor, ...] = ()

    @property
    def name(self) -> Message:
        return Message(self.title)

    @property
    def package(self) -> str:
        return Requirement(self.requirement).name

    @property
    def must_be_chosen(self) -> bool:
        return self.models_mb > MAX_UNCHOSEN_MODELS_MB

    def gets_its_models(self, chosen: str | None) -> bool:
        return self.id == chosen or not self.must_be_chosen

    def recipe_for(self, version: str) -> Recipe | None:
        return next((r for r in self.recipes if SpecifierSet(r.versions).contains(version, prereleases=True)), None)

    def shares_extras_with(self, requirement: str) -> bool:
        """Whether the requirement names this goal's optional packages, as paddleocr[all] does."""
        theirs = Requirement(requirement)
        return theirs.name == self.package and bool(theirs.extras & {"all", *Requirement(self.requirement).extras})


# It has no toolkit, and the wizard does not run the project's own code.
PROJECT = Goal("project", _("Run a project").template, _("Install what a project that you cloned needs.").template, "")


class _Goals(Data, frozen=True):
    goals: tuple[Goal, ...]


@functools.cache
def load_goals() -> dict[str, Goal]:
    return {goal.id: goal for goal in load_data("goals", _Goals).goals}


class Reading(Struct, frozen=True):
    """What was read from the user's own picture."""

    lines: tuple[str, ...]
    drawn: Path  # the picture, with a box around each line


class GoalResult(Struct, frozen=True):
    goal: Goal
    version: str  # of its toolkit
    status: Literal["passed", "failed", "untested"]
    device: str
    why: Message | None = None
    seconds: float | None = None  # for one page
    cpu_seconds: float | None = None  # beside a GPU's
    diagnoses: tuple[Diagnosis, ...] = ()
    sample: Path | None = None  # a picture for the first example, where the toolkit can open it
    reading: Reading | None = None

    @property
    def headline(self) -> Message:
        values = {"goal": self.goal.name, "toolkit": f"{self.goal.toolkit or self.goal.title} {self.version}"}
        if self.goal is PROJECT:
            return (
                _("Your project: not all of its packages load.")
                if self.status == "failed"
                else _("Your project: its packages load.")
            )
        if self.status == "passed":
            return _("{goal}: it works ({toolkit}).", **values)
        if self.status == "failed":
            return _("{goal}: it does not work yet ({toolkit}).", **values)
        return _("{goal}: installed, but not tested ({toolkit}).", **values)

    @property
    def comment(self) -> Message:
        if self.why or self.seconds is None:
            return self.why or Message("")
        if self.goal.check:
            return Message(self.goal.proof)
        if self.cpu_seconds is not None:
            return _(
                "It read a test page of Chinese and English correctly: {gpu} s on the GPU, against {cpu} s on the CPU.",
                gpu=f"{self.seconds:.2f}",
                cpu=f"{self.cpu_seconds:.2f}",
            )
        return _(
            "It read a test page of Chinese and English correctly, in {seconds} s on the {device}.",
            seconds=f"{self.seconds:.1f}",
            device=self.device.upper(),
        )
