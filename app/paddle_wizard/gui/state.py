"""What the pages hand on to each other."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from paddle_wizard.gui.worker import Worker
from paddle_wizard.install.request import Proposal, Request
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.plan import Plan
from paddle_wizard.packages.cache import Cache
from paddle_wizard.planning.planning_context import Wheels


@dataclass
class State:
    request: Request
    log_file: Path | None
    worker: Worker
    cache: Cache
    machine: Machine | None = None
    plan: Plan | None = None  # as far as it is known without the network
    brings_cudnn: bool = False
    known_wheels: Wheels = field(default_factory=dict)
    proposal: Proposal | None = None
    outcome: Outcome | None = None
    clean_up: ExitStack = field(default_factory=ExitStack)  # when the window closes
