"""What the pages hand on to each other."""

from dataclasses import dataclass
from pathlib import Path

from paddle_wizard.gui.worker import Worker
from paddle_wizard.install.install_job import InstallJob
from paddle_wizard.install.install_request import InstallProposal, Request
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.plan import Choices, Plan


@dataclass
class State:
    request: Request
    log_file: Path | None
    worker: Worker
    job: InstallJob | None = None  # once the computer has been checked
    plan: Plan | None = None  # as far as it is known without the network
    brings_cudnn: bool = False
    proposal: InstallProposal | None = None
    outcome: Outcome | None = None

    @property
    def machine(self) -> Machine | None:
        return self.job.machine if self.job else None

    @property
    def choices(self) -> Choices:
        """With a bundle's own, once a review has read it."""
        return self.proposal.chosen.context.choices if self.request.bundle and self.proposal else self.request.choices

    @property
    def install(self) -> InstallJob:
        assert self.job is not None  # No later page opens before the check has ended.
        return self.job

    def close(self) -> None:
        if self.job:
            self.job.close()
