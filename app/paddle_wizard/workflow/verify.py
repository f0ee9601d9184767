"""Tests the Paddle in an existing environment, and changes nothing."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.detect.environment import environment_folder, inspect_environment
from paddle_wizard.install.recovery import recover
from paddle_wizard.install.selftest import STAGE_SECONDS, run_selftest
from paddle_wizard.model.errors import BadInput, Blocked, Diagnosis
from paddle_wizard.model.outcome import Outcome, SelfTest, StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Device
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.support.rules import diagnose_stage
from paddle_wizard.system.terminal import with_folder_in_fixes


def verify(path: Path, device: Device, gpu: int | None, seconds: float | None, monitor: Monitor) -> Outcome:
    environment = existing_environment(path, monitor)
    device = "gpu" if gpu is not None and device == "auto" else device
    selftest = run_selftest(environment, device, monitor, gpu=gpu, seconds=seconds or STAGE_SECONDS)
    return selftest_outcome(environment, selftest)


def existing_environment(path: Path, monitor: Monitor) -> Environment:
    path = environment_folder(path)
    recover(path)
    try:
        environment: Environment | None = inspect_environment(path, monitor)
    except Blocked as error:
        if error.diagnosis.cause == "broken-environment":
            raise
        environment = None
    if environment is None or environment.kind == "new":
        raise BadInput(
            "not-an-environment",
            _("There is no environment in {path}.", path=path),
            _("It is not a venv or a conda environment.") if path.exists() else _("That folder does not exist."),
            _("Give the environment's top folder, the one that holds pyvenv.cfg or conda-meta."),
        )
    return environment


def selftest_outcome(environment: Environment, selftest: SelfTest) -> Outcome:
    diagnoses = diagnose_failures(selftest.failures, environment)
    outcome = Outcome("ok", 0, diagnoses, environment, selftest=selftest, libraries=selftest.libraries)
    return replace(outcome, status="failed", exit_code=1) if selftest.verdict == "failed" else outcome


def diagnose_failures(failures: Iterable[StageFailure], environment: Environment) -> tuple[Diagnosis, ...]:
    """One diagnosis for each cause, in the order of the failures."""
    by_cause: dict[str, Diagnosis] = {}
    for failure in failures:
        diagnosis = replace(diagnose_stage(failure), severity="warning" if failure.warning else "error")
        if failure.gpu:
            diagnosis = replace(diagnosis, title=_("GPU {number}: {name}", number=failure.gpu, name=diagnosis.title))
        by_cause.setdefault(diagnosis.cause, with_folder_in_fixes(diagnosis, environment.path))
    return tuple(by_cause.values())
