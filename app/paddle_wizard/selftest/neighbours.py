"""Loads a project's packages, and conda's, in one process with Paddle: after it, and before it."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.environments import conda
from paddle_wizard.environments.project_list import project_modules
from paddle_wizard.model.advice import Fix, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.stages import StageId, stages_in
from paddle_wizard.model.text import _, joined
from paddle_wizard.selftest.stage_runner import StageRunner

MODULES_VARIABLE = "PADDLE_WIZARD_MODULES"
_UNRECOGNISED = (Cause.SELFTEST_FAILED, Cause.SELFTEST_CRASHED, Cause.SELFTEST_TIMEOUT)


def modules_of(environment: Environment, toolkits: Sequence[str]) -> list[str]:
    """Toolkits come last, since they load Paddle themselves."""
    modules = dict.fromkeys([*conda.neighbours(environment), *(project_modules(environment) or ())])
    return sorted(modules, key=lambda module: module in toolkits)


def load_neighbours(runner: StageRunner, environment: Environment) -> None:
    stages, of_conda = stages_in("neighbours"), conda.neighbours(environment)
    for stage in stages:
        runner.run([stage])

    def blamed(failure: StageFailure) -> StageFailure:
        module = runner.facts[0, failure.stage].get("loading", "paddle")
        cause = Cause.CONDA_CONFLICT if of_conda and module in (*of_conda, "paddle") else None
        return replace(failure, cause=cause, module=module, other_order_works=any(map(runner.passed, stages)))

    runner.failures[:] = [blamed(f) if f.stage in stages and not f.warning else f for f in runner.failures]


def diagnose_import(failure: StageFailure, found: Diagnosis) -> Diagnosis:
    """`found` is what the rules make of the error's words."""
    module, after = failure.module, failure.stage == StageId.AFTER_PADDLE
    title, fixes = _("{module} cannot be imported.", module=module), []
    if module == "paddle":
        title = _("Paddle fails once the other packages are loaded.")
    elif after and failure.other_order_works:
        title = _("{module} cannot be imported after Paddle.", module=module)
    if failure.other_order_works:
        fixes.append(
            _("In your programs, import paddle last.") if after else _("In your programs, import paddle first.")
        )
    if failure.cause == Cause.CONDA_CONFLICT:
        why = _("conda's packages bring their own C++ and OpenMP libraries, and Paddle's wheel loads others.")
        elsewhere = Fix(_("Give Paddle an environment of its own."), in_new_folder())
        return replace(found, cause=Cause.CONDA_CONFLICT, title=title, why=why, fixes=(elsewhere, *fixes))
    if found.cause in _UNRECOGNISED:
        fixes.append(_("Try another version of that package, or leave it out if the project does not use it."))
        return replace(
            found, cause=Cause.IMPORT_FAILED, title=title, why=_("Its words are in the details."), fixes=tuple(fixes)
        )
    return replace(found, title=title, why=joined([found.title, found.why]), fixes=(*found.fixes, *fixes))
