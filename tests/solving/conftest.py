import contextlib

import pytest

from paddle_wizard.install.install_job import InstallJob
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.planning.choices import parse_choices
from tests.helpers.machines import machine


@pytest.fixture
def review(tmp_path, index, write, this_python):
    """The versions that a project would get, and the review's notices."""

    def propose(text=None, computer=None, sources=None, **choices):
        choices = {"python": this_python, "projects": [write("r.txt", text)] if text else [], **choices}
        request = Request(tmp_path / "env", parse_choices(**choices), sources or Sources((index.url,)))
        with contextlib.closing(InstallJob(computer or machine())) as job:
            proposal = job.propose(request, Monitor())
        versions = {change.name: change.new for change in proposal.resolution.changes}
        return {**versions, "python": proposal.selection.python.series}, "\n".join(map(str, proposal.review_notices))

    return propose
