"""Judges what the stages "cudnn" and "libraries" found: which copies were really loaded."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments.gpu_paddle import gpu_paddle
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Library
from paddle_wizard.model.libraries import parse_library_name
from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.stages import StageId
from paddle_wizard.selftest.stage_runner import StageRunner

# How cuDNN's main library complains, just before it ends the process.
_MISSING_PART = re.compile(r"^.*(?:Could not (?:load library|locate)|Unable to load any of).*cudnn_.*$", re.MULTILINE)


def libraries(runner: StageRunner) -> Iterator[Library]:
    if (0, StageId.CUDNN) in runner.stages:
        cudnn = runner.facts[0, StageId.CUDNN]
        yield Library("cudnn", "loaded" if cudnn.get("path") else "missing", cudnn.get("path"), cudnn.get("version"))
        for path in cudnn.get("parts", ()):
            name = parse_library_name(Path(path).name)
            yield Library(name.stem if name else Path(path).name, "loaded", path)
    yield from (Library(stem, **facts) for stem, facts in runner.facts[0, StageId.LIBRARIES].items())


def judge_cudnn(runner: StageRunner, environment: Environment) -> None:
    """Put a name to a half-copied cuDNN, and to one from outside that wins over the environment's own."""
    if (0, StageId.CUDNN) not in runner.stages:
        return
    facts = runner.facts[0, StageId.CUDNN]
    for place, failure in enumerate(runner.failures):
        if failure.stage == StageId.CUDNN and (complaint := _MISSING_PART.search(failure.output)):
            error = "\n".join(filter(None, (facts.get("path"), complaint[0])))
            runner.failures[place] = replace(failure, kind="error", cause=Cause.CUDNN_INCOMPLETE, error=error)

    paddle = gpu_paddle(environment)
    own = {file.resolve() for file in paddle.cudnn_folder.glob("*cudnn*") if file.is_file()} if paddle else set()
    # cuDNN asks for its parts by their full version first, so a system's copy of the very same release wins. That is
    # usual in NVIDIA's images, and does no harm.
    release = f".so.{facts.get('version')}"
    parts = [path for part in facts.get("parts", ()) if not (path := Path(part).resolve()).name.endswith(release)]
    used = [Path(facts["path"]).resolve(), *parts] if facts.get("path") else parts
    # Without a main library of its own, the environment is meant to use the computer's.
    has_main = any(re.match(r"(lib)?cudnn(\.so|64_)", file.name, re.IGNORECASE) for file in own)
    if has_main and (strangers := [str(path) for path in used if path not in own]):
        runner.failures.insert(0, StageFailure(StageId.CUDNN, "error", Cause.CUDNN_SHADOWED, strangers[0]))
        runner.stages[0, StageId.CUDNN] = replace(runner.stages[0, StageId.CUDNN], status="failed")
