"""The doctor's checks of what lies around an environment."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from paddle_wizard.doctor.doctor_context import DoctorContext
from paddle_wizard.doctor.findings import Finding, repairable
from paddle_wizard.model.advice import Fix, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.carried import visual_cpp_file

_MODEL_FOLDER = r"C:\paddle-models"


def check_vc_runtime(context: DoctorContext, *, paddle_loads: bool) -> Iterator[Finding]:
    runtime, libs = context.machine.vc_runtime, [paddle.metadata.parent / "paddle/libs" for paddle in context.paddles]
    missing = tuple(n for n in (runtime.missing if runtime else ()) if not any((lib / n).is_file() for lib in libs))
    if not missing:
        return
    title = _("Microsoft's Visual C++ runtime is missing.")
    if not paddle_loads and all(map(visual_cpp_file, missing)):
        why = _("Paddle's libraries need it. The wizard can supply it inside the environment.")
        yield repairable(Cause.DLL_LOAD_FAILED, title, why, missing)
        return
    why = _("Paddle's libraries need it, and installing it takes an administrator.")
    fix = _("Install https://aka.ms/vs/17/release/vc_redist.x64.exe from Microsoft, and try again.")
    # If Paddle loads, the runtime is beside Python, where conda puts it.
    yield Finding(Diagnosis(Cause.DLL_LOAD_FAILED, title, why, (fix,), missing, "info" if paddle_loads else "error"))


def check_model_cache(machine: Machine, variables: Mapping[str, str] = os.environ) -> Iterator[Finding]:
    home = variables.get("USERPROFILE") or variables.get("HOME", "")
    folder = variables.get("PADDLE_PDX_CACHE_HOME") or home
    if machine.os.name == "windows" and not folder.isascii():
        diagnosis = Diagnosis(
            Cause.NON_ASCII_PATH,
            _("Models would be kept in a folder with non-English letters."),
            _("On Windows, Paddle's inference code cannot open a model under such a path."),
            tuple(
                Fix(_("Run this, and open a new terminal:"), command=f"setx {name} {_MODEL_FOLDER}")
                for name in ("PADDLE_PDX_CACHE_HOME", "PADDLE_OCR_BASE_DIR")
            ),
            (folder,),
            "warning",
        )
        yield Finding(diagnosis)


def lost_python(path: Path, otherwise: Diagnosis) -> Finding:
    """Why an environment's Python does not start, as far as the files that are left can tell."""
    settings: dict[str, str] = {}
    with contextlib.suppress(OSError):
        text = (path / "pyvenv.cfg").read_text(encoding="utf-8-sig", errors="replace")
        settings = {
            key.strip(): value.strip() for key, _is, value in (line.partition("=") for line in text.split("\n"))
        }
    if not (base := settings.get("executable") or settings.get("home")):
        return Finding(otherwise)
    version = re.match(r"\d+\.\d+", settings.get("version") or settings.get("version_info") or "")
    paddle = next((folder.name for folder in path.glob("[Ll]ib/**/site-packages/paddlepaddle*.dist-info")), "")
    release = re.search(r"-(\d+\.\d+\.\d+)", paddle)
    afresh = in_new_folder(paddle=release and release[1])
    fixes: list[Message] = [Fix(_("Make a new environment, and leave this one as it is."), afresh)]
    if version:
        fixes.append(_("Or install Python {version} again at {path}.", version=version[0], path=base))
    why = _("A venv runs on the Python that it was made from, {path}. That one is gone or no longer starts.", path=base)
    return Finding(Diagnosis(otherwise.cause, otherwise.title, why, tuple(fixes)))
