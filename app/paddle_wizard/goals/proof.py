"""The verdict on each goal. A toolkit is proven by its work; one that was only imported is untested."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments.notes import note_test
from paddle_wizard.environments.project_list import project_modules
from paddle_wizard.explain.rulebook import rule_for
from paddle_wizard.goals.default_models import Needs, installed_releases, needs_of
from paddle_wizard.goals.drawing_files import sample_in
from paddle_wizard.goals.model_checks import check_models, check_surroundings
from paddle_wizard.goals.reading import Page, Reader, is_the_known_text
from paddle_wizard.goals.toolkit_cache import present_cache
from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.goals import PROJECT, Goal, GoalResult, load_goals
from paddle_wizard.model.outcome import SelfTest
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.stages import TOOLKIT_PREFIX, stages_in
from paddle_wizard.model.text import _, joined
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.selftest.stage_diagnosis import diagnose_stage
from paddle_wizard.selftest.suite import STAGE_SECONDS
from paddle_wizard.system.ascii_folder import ascii_temporary_folder

_WANTS_THE_NETWORK = (Cause.NETWORK_ERROR, Cause.TOOLKIT_NEEDS_NETWORK, Cause.FONT_MISSING)


@contextlib.contextmanager
def reader_for(
    environment: Environment, monitor: Monitor, seconds: float | None = None, gpu: int | None = None
) -> Iterator[Reader]:
    with ascii_temporary_folder() as folder:
        yield Reader(environment, Path(folder), seconds or STAGE_SECONDS, monitor, gpu)


def toolkit_modules(environment: Environment) -> list[str]:
    """PaddleX, where it is PaddleOCR's engine, is proven with that."""
    modules = {row.package: row.module for row in load_catalog().toolkits if row.package in environment.by_name}
    requirements = [
        line for package in modules for line in environment.by_name[package].requires if "extra" not in line
    ]
    return [module for name, module in modules.items() if not any(r.startswith(name) for r in requirements)]


def prove_goals(selftest: SelfTest, reader: Reader, chosen: str | None = None, picture: Path | None = None) -> SelfTest:
    """`selftest` has imported the toolkits. `chosen` names a goal that counts even without its large set of models."""
    environment = reader.environment
    modules = {row.package: TOOLKIT_PREFIX + row.module for row in load_catalog().toolkits}
    needs = {each.goal.id: each for each in needs_of(installed_releases(environment))}
    results = []
    for goal in load_goals().values():
        stage = next((stage for stage in selftest.stages if stage.id == modules[goal.package]), None)
        if stage is None or (goal.must_be_chosen and not _counts(needs.get(goal.id), environment, chosen)):
            continue
        result = _untested(goal, selftest, environment)
        if stage.status == "failed" and not stage.warning:
            failure = next(failure for failure in selftest.failures if failure.stage == stage.id)
            result = replace(result, status="failed", why=diagnose_stage(failure).title)
        elif selftest.verdict == "failed" and not _only_toolkits_failed(selftest):
            result = replace(result, why=_("Paddle did not pass the self-test."))
        elif goal.id in needs:
            result = _prove(result, needs[goal.id], reader, None if goal.must_be_chosen else picture)
        elif goal.check and numbers(result.version) >= numbers(goal.check_from):
            result = _prove_by_work(result, goal.check, reader)
        results.append(result)
    proven = replace(selftest, goals=(*_project_result(selftest, environment), *results))
    note_test(environment, proven)
    return proven


def _project_result(selftest: SelfTest, environment: Environment) -> Iterator[GoalResult]:
    stages = [stage for stage in selftest.stages if stage.id in stages_in("neighbours")]
    modules = project_modules(environment)
    if not modules or any(stage.status == "skipped" for stage in stages):
        return
    why = _(
        "They were imported before and after Paddle ({count} in all). The project's own code has not been run.",
        count=len(modules),
    )
    result = replace(_untested(PROJECT, selftest, environment), why=why)
    failure = next((failure for failure in selftest.failures if failure.module), None)
    yield replace(result, status="failed", why=diagnose_stage(failure).title) if failure else result


def _prove_by_work(result: GoalResult, check: str, reader: Reader) -> GoalResult:
    seconds, failure = reader.work(check, result.device)
    if failure:
        return _failed(result, diagnose_stage(failure))
    if seconds is None:
        return replace(result, why=_("It can be imported, but lacks the optional packages that its work needs."))
    return replace(result, status="passed", why=None, seconds=seconds)


def _counts(needs: Needs | None, environment: Environment, chosen: str | None) -> bool:
    if needs is None or needs.goal.id == chosen:
        return needs is not None
    cache = present_cache(needs, environment)
    # The models may be another environment's.
    has_packages = all(name in environment.by_name for name in needs.recipe.packages)
    return has_packages and bool(needs.models) and all(os.path.lexists(cache / model.folder) for model in needs.models)


def _only_toolkits_failed(selftest: SelfTest) -> bool:
    return all(
        failure.warning or failure.module or failure.stage.startswith(TOOLKIT_PREFIX) for failure in selftest.failures
    )


def _untested(goal: Goal, selftest: SelfTest, environment: Environment) -> GoalResult:
    package = environment.by_name.get(goal.package) if goal.requirement else None
    device = "cpu" if selftest.device in ("CPU", None) else "gpu"
    why = _("It can be imported. The wizard has no test of its work.")
    return GoalResult(goal, package.version if package else "", "untested", device, why)


def _prove(result: GoalResult, needs: Needs, reader: Reader, picture: Path | None) -> GoalResult:
    cache = present_cache(needs, reader.environment)
    found = (*check_models(needs, cache), *check_surroundings(needs, cache))
    result = replace(result, diagnoses=found, sample=sample_in(cache) if os.path.isfile(sample_in(cache)) else None)  # noqa: PTH113
    for diagnosis in found:
        if diagnosis.severity == "error":
            return replace(result, status="failed", why=joined([diagnosis.title, diagnosis.why]))
        if diagnosis.cause in (Cause.MODEL_MISSING, Cause.TOOLKIT_NEEDS_NETWORK):
            return replace(result, why=diagnosis.title)

    # A GPU's first page is mostly start-up.
    sample, on_gpu = reader.sample, result.device == "gpu"
    pages, failure = reader.read(needs, result.device, [sample] * (1 + on_gpu) + [*filter(None, [picture])], picture)
    if picture in pages:
        result = replace(result, reading=reader.keep_drawn(pages[picture]))
    if failure and picture and sample in pages:
        title = _("The toolkit reads the test page, but failed on your picture.")
        trouble = replace(
            diagnose_stage(failure), title=title, fixes=(_("Try a smaller picture."),), severity="warning"
        )
        result = replace(result, diagnoses=(*result.diagnoses, trouble))
    elif failure:
        diagnosis = diagnose_stage(failure)
        if not needs.models or diagnosis.cause in _WANTS_THE_NETWORK:
            why = _("This release loads models that the wizard does not know of, so it could not be tried offline.")
            return replace(result, why=why)
        return _failed(result, diagnosis)
    on_cpu = reader.read(needs, "cpu", [sample, sample])[0].get(sample) if on_gpu else None
    page = pages[sample]
    if not is_the_known_text(page.lines):
        return _failed(result, _misread(page, on_cpu))
    return replace(result, status="passed", why=None, seconds=page.seconds, cpu_seconds=on_cpu and on_cpu.seconds)


def _failed(result: GoalResult, diagnosis: Diagnosis) -> GoalResult:
    others: Sequence[Diagnosis] = [other for other in result.diagnoses if other.cause != diagnosis.cause]
    # Where both name one cause, what was found in the files says more than a log.
    known = next((replace(d, severity="error") for d in result.diagnoses if d.cause == diagnosis.cause), diagnosis)
    return replace(result, status="failed", why=known.title, diagnoses=(known, *others))


def _misread(page: Page, on_cpu: Page | None) -> Diagnosis:
    evidence = tuple(line[:200] for line in page.lines[:10])
    if on_cpu and is_the_known_text(on_cpu.lines):
        is_empty = not "".join(page.lines).strip()
        return Diagnosis(
            Cause.SILENT_EMPTY_RESULT if is_empty else Cause.WRONG_RESULTS,
            _("The GPU finds no text where the CPU reads it.")
            if is_empty
            else _("The GPU misreads text that the CPU reads correctly."),
            _("The models are sound, so this build of Paddle or the driver does not suit the card."),
            (
                _("Update the driver, and test again."),
                Fix(_("Or work on the CPU instead."), install_with(device="cpu")),
            ),
            evidence,
        )
    rule = rule_for(Cause.WRONG_TEXT)
    assert rule is not None
    return rule.diagnosis({}, evidence)
