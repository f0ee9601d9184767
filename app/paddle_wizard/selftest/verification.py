"""Tests the Paddle in an existing environment, and changes nothing."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments.inspection import environment_folder, inspect_environment
from paddle_wizard.environments.moved import diagnose_move
from paddle_wizard.environments.recovery import recover
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Blocked, Diagnosis
from paddle_wizard.model.outcome import Outcome, SelfTest, StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Device
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.selftest.shadow_diagnosis import diagnose_shadows
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage
from paddle_wizard.selftest.suite import STAGE_SECONDS, run_selftest

# The causes for which a folder is an environment, but nothing can be run in it.
UNUSABLE = (Cause.BROKEN_ENVIRONMENT, Cause.NOEXEC_DRIVE)


def verify(path: Path, device: Device, gpu: int | None, seconds: float | None, monitor: Monitor) -> Outcome:
    environment = existing_environment(path, monitor)
    device = "gpu" if gpu is not None and device == "auto" else device
    selftest = run_selftest(environment, device, monitor, gpu=gpu, seconds=seconds or STAGE_SECONDS)
    outcome = selftest_outcome(environment, selftest)
    # Only a warning here, since the environment's Python works when it is called by its path.
    moved = (replace(diagnosis, severity="warning") for diagnosis in diagnose_move(environment.path))
    return replace(outcome, diagnoses=(*outcome.diagnoses, *moved))


def existing_environment(path: Path, monitor: Monitor) -> Environment:
    path = environment_folder(path)
    recover(path, monitor)
    try:
        environment: Environment | None = inspect_environment(path, monitor)
    except Blocked as error:
        if error.diagnosis.cause in UNUSABLE:
            raise
        environment = None
    if environment is None or environment.kind == "new":
        raise BadInput(
            Cause.NOT_AN_ENVIRONMENT,
            _("There is no environment in {path}.", path=path),
            _("It is not a venv or a conda environment.") if path.exists() else _("That folder does not exist."),
            _("Give the environment's top folder, the one that holds pyvenv.cfg or conda-meta."),
        )
    return environment


def selftest_outcome(environment: Environment, selftest: SelfTest) -> Outcome:
    diagnoses = diagnose_failures(selftest.failures)
    if selftest.shadows:
        failures = [failure for failure in selftest.failures if failure.cause == Cause.LOCAL_FILE_SHADOWING]
        last_words = tuple(line for failure in failures for line in failure.error.strip().splitlines()[-1:])
        named = diagnose_shadows(selftest.shadows, last_words, is_error=not all(f.warning for f in failures))
        diagnoses = tuple(
            named if diagnosis.cause == Cause.LOCAL_FILE_SHADOWING else diagnosis for diagnosis in diagnoses
        )
    outcome = Outcome("ok", 0, diagnoses, environment, selftest=selftest, libraries=selftest.libraries)
    return replace(outcome, status="failed", exit_code=1) if selftest.verdict == "failed" else outcome


def diagnose_failures(failures: Iterable[StageFailure]) -> tuple[Diagnosis, ...]:
    """One diagnosis for each cause, in the order of the failures."""
    by_cause: dict[str, Diagnosis] = {}
    for failure in failures:
        diagnosis = replace(diagnose_stage(failure), severity="warning" if failure.warning else "error")
        if failure.gpu:
            diagnosis = replace(diagnosis, title=_("GPU {number}: {name}", number=failure.gpu, name=diagnosis.title))
        by_cause.setdefault(diagnosis.cause, diagnosis)
    return tuple(by_cause.values())
