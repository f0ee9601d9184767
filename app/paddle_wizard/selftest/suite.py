"""The self-test: which stages run, in what order, and the one verdict that follows from them."""

import time
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.detect.gpus import GpuFindings, detect_gpus
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Library
from paddle_wizard.model.outcome import SelfTest, Shadow, Stage, StageFailure, Verdict
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Device
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.stages import TOOLKIT_PREFIX, USING_CUDNN, StageId, stages_in
from paddle_wizard.selftest import loaded_libraries, neighbours
from paddle_wizard.selftest.driver_kernel import only_card, run_kernel
from paddle_wizard.selftest.gpu_record import gpu_record
from paddle_wizard.selftest.shadow_search import find_shadows
from paddle_wizard.selftest.stage_runner import StageRunner
from paddle_wizard.selftest.tested_card import blame_full_card, tested_card
from paddle_wizard.system.process import Variables

# The first import reads gigabytes, perhaps from a hard disk and past a virus scanner. While it does, it gets longer.
STAGE_SECONDS = 120.0

# These explain a failure, but only Paddle's own results can cause one.
_ADVISORY = stages_in("driver", "libraries", "speed")
# Known faults that spoil one feature, while the device itself computes correctly.
_LOCAL_FAULTS = (Cause.ONEDNN_PIR_BUG, Cause.WARPCTC_FAILURE, Cause.NUMPY_INCOMPATIBLE)
_NO_LAPACK = (StageId.LINALG, Cause.NATIVE_LIBRARY_MISSING)


def run_selftest(
    environment: Environment,
    device: Device,
    monitor: Monitor,
    *,
    gpu: int | None = None,
    modules: Sequence[str] = (),
    other_modules: Sequence[str] = (),
    seconds: float = STAGE_SECONDS,
    just_installed: bool = False,
) -> SelfTest:
    """Without `gpu`, each GPU is tested. The first decides, since programs use it unless told otherwise.

    A toolkit among `modules` that cannot be imported fails the verdict. One among `other_modules` fails only its goal.
    """
    variables: Variables = only_card(gpu) if gpu is not None else {}
    beside = neighbours.modules_of(environment, [*modules, *other_modules])
    runner = StageRunner(
        environment, device, {**variables, neighbours.MODULES_VARIABLE: " ".join(beside)}, seconds, monitor
    )
    both_orders = stages_in("neighbours") if beside else []
    for_gpu = stages_in("libraries", "speed") if device != "cpu" else []
    # All that can fail the verdict comes first, since nothing runs after a hang.
    own: list[str] = [*stages_in("set-up", "numeric"), StageId.ONEDNN, *for_gpu]
    toolkits = [TOOLKIT_PREFIX + module for module in dict.fromkeys([*modules, *other_modules])]
    wanted = [*stages_in("set-up", "numeric"), *both_orders, *toolkits, StageId.ONEDNN, *for_gpu]
    if device == "gpu":
        _try_driver(runner, variables, monitor)
    runner.run(own)
    # One that fails leaves its half-loaded modules behind, which would fail the next.
    hung = any(failure.kind == "hang" and failure.stage not in _ADVISORY for failure in runner.failures)
    for toolkit in toolkits if runner.passed(StageId.DEVICE) and not hung else ():
        runner.run([*stages_in("set-up"), toolkit])
    if beside and runner.passed(StageId.DEVICE) and not hung:
        neighbours.load_neighbours(runner, environment)
    loaded, chosen = runner.facts[0, StageId.IMPORT], runner.facts[0, StageId.DEVICE]
    if device == "auto" and loaded.get("cuda"):
        _try_driver(runner, variables, monitor)
    if not (loaded.get("cuda") or device == "gpu"):
        wanted = [name for name in wanted if name not in for_gpu]
    loaded_libraries.judge_cudnn(runner, environment)
    found = detect_gpus(monitor) if chosen.get("kind") == "gpu" else GpuFindings()
    card = tested_card(found.gpus or (), gpu, chosen.get("name"))
    runner.failures[:] = [blame_full_card(failure, card) for failure in runner.failures]
    shadows = find_shadows(environment, runner, seconds, monitor)
    _note_shadows(runner, shadows, just_installed=just_installed)
    file = loaded.get("file")
    if just_installed and file and not Path(file).resolve().is_relative_to(environment.path.resolve()):
        runner.note(StageId.IMPORT, 0, 0.0, StageFailure(StageId.IMPORT, "error", Cause.LOCAL_FILE_SHADOWING, file))
    for other in range(1, chosen.get("gpus", 0)):
        runner.run(stages_in("set-up", "numeric"), other)

    order = [StageId.DRIVER, *wanted]
    failures = _classify_failures(
        sorted(runner.failures, key=lambda f: (f.gpu, order.index(f.stage))), chosen.get("kind")
    )
    deciding = {(failure.gpu, failure.stage) for failure in failures if not failure.warning}
    known = {(0, name): Stage(name, "skipped") for name in wanted} | runner.stages
    stages = [replace(s, warning=s.status == "failed" and key not in deciding) for key, s in known.items()]
    stages.sort(key=lambda stage: (stage.gpu, order.index(stage.id)))
    verdict: Verdict = "gpu-verified" if chosen.get("kind") == "gpu" else "cpu-verified"
    of_goals = {(0, TOOLKIT_PREFIX + module) for module in other_modules if module not in modules}
    of_goals |= {(0, f.stage) for f in failures if f.module and f.cause != Cause.CONDA_CONFLICT}
    if deciding - of_goals:
        verdict = "failed"
    speedup = runner.facts[0, StageId.SPEED].get("speedup") if verdict != "failed" else None
    libraries = tuple(loaded_libraries.libraries(runner))
    paddle = loaded.get("paddle")
    result = SelfTest(verdict, tuple(stages), paddle, chosen.get("name"), failures, libraries, speedup, tuple(shadows))
    if chosen.get("kind") != "gpu":
        return result
    return replace(result, record=gpu_record(environment, result, found, card, monitor))


def prove_libraries(environment: Environment, monitor: Monitor) -> tuple[tuple[Library, ...], list[StageFailure]]:
    """Only the stages that need no GPU: which libraries Paddle loads, and what is wrong with them."""
    runner = StageRunner(environment, "gpu", {}, STAGE_SECONDS, monitor)
    runner.run([StageId.IMPORT, *stages_in("libraries")])
    loaded_libraries.judge_cudnn(runner, environment)
    return tuple(loaded_libraries.libraries(runner)), runner.failures


def _note_shadows(runner: StageRunner, shadows: Sequence[Shadow], *, just_installed: bool) -> None:
    fatal = {shadow.source for shadow in shadows if shadow.fatal}
    if "user-site" in fatal:
        # The stages ran with it, so what failed there says nothing of the environment.
        runner.failures[:] = [
            replace(f, cause=Cause.LOCAL_FILE_SHADOWING) if f.stage == StageId.IMPORT else f for f in runner.failures
        ]
    if shadows:
        # An install has done its job if the environment itself is sound, and the next shell may differ.
        decides = "user-site" in fatal or (bool(fatal) and not just_installed)
        failure = StageFailure(StageId.IMPORT, "error", Cause.LOCAL_FILE_SHADOWING, warning=not decides)
        runner.note(StageId.IMPORT, 0, runner.stages[0, StageId.IMPORT].seconds, failure)


def _try_driver(runner: StageRunner, variables: Variables, monitor: Monitor) -> None:
    runner.announce(StageId.DRIVER)
    start = time.monotonic()
    failure = run_kernel(monitor, variables)
    runner.note(StageId.DRIVER, 0, time.monotonic() - start, failure)


def _classify_failures(failures: Sequence[StageFailure], kind: str | None) -> tuple[StageFailure, ...]:
    """Mark what is only a warning, and put the most telling failure first."""

    def is_minor(failure: StageFailure) -> bool:
        off_device = failure.gpu > 0 or (failure.stage == StageId.ONEDNN and kind == "gpu")
        is_local = failure.cause in _LOCAL_FAULTS or (failure.stage, failure.cause) == _NO_LAPACK
        return failure.warning or off_device or is_local or failure.stage in _ADVISORY

    real = [failure for failure in failures if not is_minor(failure)]
    minor = [replace(failure, warning=True) for failure in failures if is_minor(failure)]
    if real and real[0].stage == StageId.DEVICE:
        # Paddle agrees that something is wrong with the driver.
        minor = [replace(f, warning=f.stage != StageId.DRIVER or f.cause == Cause.DRIVER_FAULT) for f in minor]
    elif kind == "gpu":
        # Paddle reached the GPU, so whatever stopped the wizard's own kernel is no missing or old driver.
        minor = [replace(f, cause=Cause.DRIVER_FAULT) if f.stage == StageId.DRIVER else f for f in minor]
    # A missing or mixed cuDNN is the reason when the first stage to fail is one that uses it.
    if real and real[0].stage in USING_CUDNN:
        reasons = [failure for failure in minor if failure.stage == StageId.CUDNN and failure.cause]
        return (*(replace(f, warning=False) for f in reasons), *real, *(f for f in minor if f not in reasons))
    return (*real, *minor)
