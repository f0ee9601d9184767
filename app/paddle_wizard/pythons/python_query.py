"""Asks one Python what it is."""

import re
import shutil
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.machine import Interpreter, normalise_arch
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.planning.choices import parse_python_version
from paddle_wizard.system import folders, process
from paddle_wizard.system.probe_runner import run_probe

ANSWER_SECONDS = 20.0


class PythonFacts(Struct, frozen=True):
    interpreter: Interpreter
    base_executable: Path  # the Python that a venv was made from
    prefix: Path
    site_packages: tuple[Path, ...] = ()
    sys_path: tuple[Path, ...] = ()
    printed: str = ""  # by its start-up files


def ask_python(path: Path, monitor: Monitor, *, user_site: bool = False) -> PythonFacts | None:
    """None if `path` is not a Python that runs."""
    flags = ["-B"] if user_site else ["-B", "-I"]
    try:
        records, finished = run_probe("interpreter", monitor, seconds=ANSWER_SECONDS, python=[path, *flags])
        if not records:
            return _ask_old_python(path, monitor) if finished.code is not None else None
    except OSError:
        return None
    facts = records[0]
    interpreter = Interpreter(
        path=str(path),
        version=facts["version"],
        bits=facts["bits"],
        arch=normalise_arch(facts["arch"]),
        implementation=facts["implementation"],
        free_threaded=facts["free_threaded"],
        missing_modules=tuple(facts["missing_modules"]),
    )
    return PythonFacts(
        interpreter,
        Path(facts["base_executable"]),
        Path(facts["prefix"]),
        tuple(map(Path, facts["site_packages"])),
        tuple(map(Path, facts["sys_path"])),
        finished.stdout.strip(),
    )


def _ask_old_python(path: Path, monitor: Monitor) -> PythonFacts | None:
    """Too old for the probe, but the user should still hear that its age is the trouble."""
    finished = process.run([path, "-V"], monitor, overdue=process.after(ANSWER_SECONDS))
    match = re.match(r"Python ((2\.[0-9]|3\.[0-5])\.[0-9]+)", finished.stdout or finished.stderr)
    return PythonFacts(Interpreter(str(path), match[1]), path, path.parent.parent) if match else None


def with_python_identified(choices: Choices, monitor: Monitor) -> Choices:
    """Settle whether the user's --python is a version or a program."""
    if not isinstance(choices.python, str):
        return choices
    return replace(choices, python=parse_python_version(choices.python) or _python_at(choices.python, monitor))


def _python_at(text: str, monitor: Monitor) -> Interpreter:
    path = folders.absolute(text)
    places = [
        path,
        folders.python_in(path),
        folders.python_in(path, conda=True),
        folders.absolute(shutil.which(text) or path),
    ]
    for place in dict.fromkeys(places):
        if place.is_file() and (answer := ask_python(place, monitor)):
            return answer.interpreter
    raise BadInput(
        Cause.BAD_INPUT,
        _("An option was not understood."),
        _('"{text}" is neither a Python version nor a Python that runs.', text=text),
        Fix(_("Give a version such as 3.12, or the path of a Python program."), option="--python VERSION_OR_PATH"),
    )
