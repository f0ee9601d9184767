"""Asks one Python what it is."""

import re
from pathlib import Path

from msgspec import Struct

from paddle_wizard.detect.cpu import normalise_arch
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.progress import Monitor
from paddle_wizard.system import process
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
