"""Opens an existing environment for a test, and turns a self-test into an outcome."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments.inspection import environment_folder, inspect_environment
from paddle_wizard.environments.recovery import recover
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Blocked, Diagnosis
from paddle_wizard.model.outcome import Outcome, SelfTest, StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.selftest.shadow_diagnosis import diagnose_shadows
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage

# The causes for which a folder is an environment, but nothing can be run in it.
UNUSABLE = (Cause.BROKEN_ENVIRONMENT, Cause.NOEXEC_DRIVE)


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
    if selftest.verdict == "gpu-verified":
        diagnoses = tuple(map(_for_gpu_work, diagnoses))
    if selftest.shadows:
        failures = [failure for failure in selftest.failures if failure.cause == Cause.LOCAL_FILE_SHADOWING]
        last_words = tuple(line for failure in failures for line in failure.error.strip().splitlines()[-1:])
        named = diagnose_shadows(selftest.shadows, last_words, is_error=not all(f.warning for f in failures))
        diagnoses = tuple(
            named if diagnosis.cause == Cause.LOCAL_FILE_SHADOWING else diagnosis for diagnosis in diagnoses
        )
    # What was only a warning about Paddle may be the very thing that a goal failed of.
    of_goals = tuple(dict.fromkeys(diagnosis for goal in selftest.goals for diagnosis in goal.diagnoses))
    errors = {diagnosis.cause for diagnosis in of_goals if diagnosis.severity == "error"}
    own = (diagnosis for diagnosis in diagnoses if diagnosis.severity == "error" or diagnosis.cause not in errors)
    diagnoses = tuple(sorted((*own, *of_goals), key=lambda diagnosis: diagnosis.severity != "error"))
    outcome = Outcome("ok", 0, diagnoses, environment, selftest=selftest, libraries=selftest.libraries)
    return replace(outcome, status="failed", exit_code=1) if selftest.has_failed else outcome


def _for_gpu_work(diagnosis: Diagnosis) -> Diagnosis:
    """A fault of the CPU side is no reason to download another GPU build."""
    if diagnosis.cause != Cause.ONEDNN_PIR_BUG:
        return diagnosis
    return replace(
        diagnosis,
        why=_("Work on the GPU is not affected. {why}", why=diagnosis.why),
        fixes=(_("If you run a model on the CPU, pass enable_mkldnn=False."),),
        severity="info",
    )


def diagnose_failures(failures: Iterable[StageFailure]) -> tuple[Diagnosis, ...]:
    """One diagnosis for each cause, in the order of the failures."""
    by_cause: dict[str, Diagnosis] = {}
    for failure in failures:
        diagnosis = replace(diagnose_stage(failure), severity="warning" if failure.warning else "error")
        if failure.gpu:
            diagnosis = replace(diagnosis, title=_("GPU {number}: {name}", number=failure.gpu, name=diagnosis.title))
        by_cause.setdefault(diagnosis.cause, diagnosis)
    if Cause.CONDA_CONFLICT in by_cause:
        # The clash reads like a system that is too old.
        by_cause.pop(Cause.GLIBC_TOO_OLD, None)
    return tuple(by_cause.values())
