"""What a resolution is asked, what it works with, and what it answers."""

from typing import NamedTuple

from msgspec import Struct
from packaging.requirements import Requirement

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact, Change, InstalledPackage, WheelFacts
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.project import Line, Obstacle
from paddle_wizard.model.text import Message
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.releases import Releases
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import Target


class Tools(NamedTuple):
    resolver: Resolver
    releases: Releases
    cache: Cache
    http: Http


class Question(Struct, frozen=True):
    packages: tuple[InstalledPackage, ...]
    python: Interpreter
    paddle: WheelFacts
    keep_paddle: bool
    requirements: tuple[str, ...]  # these must hold
    target: Target | None = None  # with one, the answer is for that Python, and `python` only lets uv run
    choices: Choices = Choices()
    lines: tuple[Line, ...] = ()  # those of the project that apply; they give way where they cannot work
    other_pythons: tuple[tuple[str, Target], ...] = ()  # by series: what a new environment could have instead

    @property
    def wheels_for(self) -> Interpreter | Target:
        return self.target or self.python

    @property
    def python_version(self) -> str:
        return self.target.python if self.target else self.python.version

    def limits_on(self, name: str) -> list[Requirement]:
        """Those that Paddle and the firm requirements set."""
        parsed = map(Requirement, (*self.requirements, *self.paddle.requires))
        return [r for r in parsed if r.name.lower().replace("_", "-") == name and r.specifier and not r.marker]


class Solution(Struct, frozen=True):
    changes: tuple[Change, ...]
    made: tuple[Artifact, ...]  # wheels that no source has
    notices: tuple[Message, ...]
    obstacles: tuple[Obstacle, ...]
    requirements: tuple[str, ...]  # the project's, as they were met
    for_other_pythons: int  # obstacles, and packages to compile, that another Python may be rid of
    departures: int
