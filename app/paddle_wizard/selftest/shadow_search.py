"""Whether Paddle also loads in the shell that the wizard was started from.

The self-test runs in an empty folder, without PYTHONPATH and PYTHONHOME, so that it judges the environment.
"""

import contextlib
import os
from pathlib import Path

import msgspec
from msgspec.structs import replace

from paddle_wizard.model.outcome import Shadow
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.stages import StageId
from paddle_wizard.selftest.stage_runner import StageRunner
from paddle_wizard.system.probe_runner import run_probe
from paddle_wizard.system.process import Variables


def find_shadows(environment: Environment, tested: StageRunner, seconds: float, monitor: Monitor) -> list[Shadow]:
    """`tested` has tried to import Paddle, and knows which modules that takes."""
    working_folder, pythonpath = _search_path()
    needed = {"paddle", "numpy", *tested.facts[0, StageId.IMPORT].get("modules", ())}
    for_toolkits = {name for facts in tested.facts.values() for name in facts.get("modules", ())}
    records, _finished = run_probe(
        "shadows",
        monitor,
        seconds=seconds,
        python=[environment.python, "-B"],
        arguments=[working_folder, pythonpath, *sorted(needed | for_toolkits)],
        variables={"PYTHONSAFEPATH": os.environ.get("PYTHONSAFEPATH")},
    )
    # A script in the working folder could do anything, so it is not run to see whether Paddle survives it.
    shadows = [
        replace(s, fatal=s.module == "paddle" or (s.source == "working-folder" and s.module in needed))
        for s in msgspec.convert(records, list[Shadow])
    ]
    if any(shadow.fatal for shadow in shadows):
        return shadows

    def paddle_with(variables: Variables) -> str | None:
        """The file that `import paddle` loads, if it does."""
        runner = StageRunner(environment, "cpu", {**variables, "PYTHONDONTWRITEBYTECODE": "1"}, seconds, monitor)
        runner.run([StageId.IMPORT])
        return _paddle_of(runner)

    def blamed(source: str) -> list[Shadow]:
        return [replace(s, fatal=s.source == source and s.module in needed) for s in shadows]

    own = _paddle_of(tested)
    if own is None:
        suspect = any(shadow.source == "user-site" for shadow in shadows)
        return blamed("user-site") if suspect and paddle_with({"PYTHONNOUSERSITE": "1"}) else shadows
    if (home := os.environ.get("PYTHONHOME")) and paddle_with({"PYTHONHOME": home}) != own:
        return [Shadow("PYTHONHOME", home, fatal=True), *shadows]
    if pythonpath and paddle_with({"PYTHONPATH": pythonpath}) != own:
        found = blamed("PYTHONPATH")
        return (
            found if any(shadow.fatal for shadow in found) else [Shadow("PYTHONPATH", pythonpath, fatal=True), *found]
        )
    return shadows


def _search_path() -> tuple[str, str]:
    """The working folder and PYTHONPATH. In that, an empty or relative entry counts from the working folder."""
    value = os.environ.get("PYTHONPATH")
    entries = [Path(entry) for entry in value.split(os.pathsep)] if value else []
    with contextlib.suppress(FileNotFoundError):  # The working folder has been deleted.
        return str(Path.cwd()), os.pathsep.join(str(entry.resolve()) for entry in entries)
    return "", os.pathsep.join(str(entry) for entry in entries if entry.is_absolute())


def _paddle_of(runner: StageRunner) -> str | None:
    file = runner.facts[0, StageId.IMPORT].get("file")
    return str(Path(file).resolve()) if file else None
