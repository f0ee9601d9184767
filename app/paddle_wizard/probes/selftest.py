"""Runs stages of the self-test.

Arguments: the result file, a folder to work in, the device (auto, gpu or cpu), the GPU's number, then the
stages, each as name:need:need. A stage is announced before it starts, so that a crash or a hang can be pinned on it.
"zlib-first" is no stage: it works around a fault of Paddle 2.6.
"""

import importlib
import json
import os
import sys
import time
import traceback
import types
from typing import Any, Dict, List

# The wizard's files go under a name of their own, so that they cannot shadow the environment's modules.
PACKAGE = "paddle_wizard_probes"

device: Dict[str, Any] = {}


def module(name: str = "") -> Any:
    """Imported only when needed. Paddle must come first, as in the user's programs: some faults depend on that."""
    return importlib.import_module(f"{PACKAGE}.stages.{name}".rstrip("."))


def perform(name: str, wanted: str, gpu: int) -> Any:
    if name == "import":
        return module("startup").load()
    if name == "device":
        device.update(module("startup").select_device(wanted, gpu))
        return device
    if name in ("cudnn", "libraries"):
        libraries = module("nvidia_libraries")
        return libraries.load_cudnn() if name == "cudnn" else libraries.load_others()
    if name in ("inference", "onednn"):
        onednn = name == "onednn"
        return module("inference").round_trip("cpu" if onednn else device["kind"], gpu, onednn=onednn)
    if name in ("picture", "read"):
        return module("reading").read_pictures() if name == "read" else module("reading").prepare_picture()
    if name in ("after-paddle", "before-paddle"):
        return module("startup").load_neighbours(paddle_first=name == "after-paddle")
    if name == "work":
        return module("toolkit_work").run()
    if name.startswith("import-"):
        return module("startup").load_toolkit(name[len("import-") :])
    return getattr(module("numerics").Numerics(device["kind"]), name.replace("-", "_"))()


def report(**record: object) -> None:
    with open(sys.argv[1], "a", encoding="ascii") as results:
        results.write(json.dumps(record) + "\n")


def top_level_modules(frames: Any) -> List[str]:
    """Those that are loaded, and those that `frames` were loading when that failed."""
    failed = [str(frame.f_globals.get("__name__")) for frame, _line in traceback.walk_tb(frames)]
    names = {str(name).partition(".")[0] for name in [*sys.modules, *failed]}
    return sorted(name for name in names - {PACKAGE, "__main__"} if name.isidentifier())


def run_stage(name: str, wanted: str, gpu: int) -> bool:
    report(stage=name, status="started")
    start = time.perf_counter()
    try:
        learnt = perform(name, wanted, gpu)
        for facts in [learnt] if isinstance(learnt, dict) else learnt or ():
            report(stage=name, facts=facts)
    except (Exception, SystemExit) as error:
        cause = error.cause if isinstance(error, module().StageError) else None
        if name.startswith("import"):
            report(stage=name, facts={"modules": top_level_modules(error.__traceback__)})
        text = str(error) if cause else traceback.format_exc()
        report(stage=name, status="failed", seconds=time.perf_counter() - start, cause=cause, error=text)
        return False
    if name.startswith("import"):
        report(stage=name, facts={"modules": top_level_modules(None)})
    report(stage=name, status="passed", seconds=time.perf_counter() - start)
    return True


def main() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != os.path.realpath(here)]
    sys.modules[PACKAGE] = types.ModuleType(PACKAGE)
    sys.modules[PACKAGE].__path__ = [here]
    os.chdir(sys.argv[2])

    wanted, gpu = sys.argv[3], int(sys.argv[4])
    for name, *needs in (stage.split(":") for stage in sys.argv[5:]):
        if name == "zlib-first":
            importlib.import_module("zlib")
            continue
        if "gpu-build" in needs and not sys.modules["paddle"].is_compiled_with_cuda():
            continue
        if (device or "device" not in needs) and not run_stage(name, wanted, gpu) and name == "import":
            break
    report(stage=None, status="finished")
    sys.stdout.flush()
    sys.stderr.flush()
    # The results are in, and a driver can still hang while it unloads.
    os._exit(0)


if __name__ == "__main__":
    main()
