"""Tests an existing environment: Paddle, then each goal. It changes nothing in it."""

from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments.moved import diagnose_move
from paddle_wizard.goals.default_models import Needs, installed_releases, needs_of
from paddle_wizard.goals.proof import prove_goals, reader_for, toolkit_modules
from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Failure
from paddle_wizard.model.goals import GoalResult, Reading
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Device
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage
from paddle_wizard.selftest.suite import run_selftest
from paddle_wizard.selftest.verification import existing_environment, selftest_outcome


def verify(
    path: Path, device: Device, gpu: int | None, seconds: float | None, monitor: Monitor, picture: Path | None = None
) -> Outcome:
    environment = existing_environment(path, monitor)
    device = "gpu" if gpu is not None and device == "auto" else device
    modules = toolkit_modules(environment)
    with reader_for(environment, monitor, seconds, gpu) as reader:
        if picture:
            _reading_goal(environment)
        # First, so that a bad picture is refused at once.
        prepared = picture and reader.prepare(picture)
        selftest = run_selftest(environment, device, monitor, gpu=gpu, other_modules=modules, seconds=reader.seconds)
        selftest = prove_goals(selftest, reader, picture=prepared)
    outcome = selftest_outcome(environment, selftest)
    if picture and not any(goal.reading for goal in selftest.goals):
        outcome = replace(outcome, notices=(_("Your picture was not read."),))
    # Only a warning here, since the environment's Python works when it is called by its path.
    moved = (replace(diagnosis, severity="warning") for diagnosis in diagnose_move(environment.path))
    return replace(outcome, diagnoses=(*outcome.diagnoses, *moved))


def read_picture(environment: Environment, proven: GoalResult, picture: Path, monitor: Monitor) -> Reading:
    """For a goal that has just passed."""
    with reader_for(environment, monitor) as reader:
        prepared = reader.prepare(picture) or picture
        pages, failure = reader.read(_reading_goal(environment), proven.device, [prepared], prepared)
        if failure:
            found = diagnose_stage(failure)
            raise Failure(found.cause, found.title, found.why, *found.fixes, evidence=found.evidence)
        return reader.keep_drawn(pages[prepared])


def _reading_goal(environment: Environment) -> Needs:
    for needs in needs_of(installed_releases(environment)):
        return needs
    raise BadInput(
        Cause.PACKAGE_MISSING,
        _("This environment cannot read pictures."),
        _("PaddleOCR is not installed in it."),
        Fix(_("Add it."), install_with(goal="ocr")),
    )
