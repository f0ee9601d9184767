"""Sets up a checkout on a computer that has only Python: system libraries, then .venv.

Standard library only, and in old syntax, so that an old Python gets as far as being told so.
"""

from __future__ import annotations

import ctypes
import hashlib
import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# In the order of the package columns in qt-libraries.txt and in the rows below.
PACKAGE_MANAGERS = {
    "apt-get": ["apt-get", "install", "-y", "--no-install-recommends"],
    "dnf": ["dnf", "install", "-y"],
    "pacman": ["pacman", "-S", "--needed", "--noconfirm"],
}
# Paddle itself loads OpenMP from the system.
OPENMP = ["libgomp.so.1", "libgomp1", "libgomp", "gcc-libs"]
# Set to "yes", it agrees to sudo beforehand, for where there is no terminal to ask in.
SUDO_VARIABLE = "PADDLE_WIZARD_SUDO"


def require_new_python() -> None:
    """Start again under a newer Python if this one is too old."""
    if sys.version_info[:2] >= (3, 11):
        return
    for minor in (12, 11, 13, 14):
        launcher = ["py", f"-3.{minor}"] if os.name == "nt" else [f"python3.{minor}"]
        if shutil.which(launcher[0]) and subprocess.run([*launcher, "-V"], capture_output=True).returncode == 0:
            sys.exit(run([*launcher, *sys.argv]))
    sys.exit(f"Paddle Wizard needs Python 3.11 or newer, and this is {sys.version.split()[0]}. Get it from python.org.")


def qt_libraries() -> list[list[str]]:
    lines = (ROOT / "resources/data/qt-libraries.txt").read_text(encoding="utf-8").splitlines()
    return [line.split() for line in lines if not line.startswith("#")]


def missing(rows: list[list[str]]) -> list[list[str]]:
    """Each row is a library or program, then its packages."""
    return [row for row in rows if sys.platform == "linux" and not _is_present(row[0])]


def install_system_packages(rows: list[list[str]]) -> bool:
    """True if nothing is missing afterwards. Uses sudo only with the user's agreement."""
    rows = missing(rows)
    if not rows:
        return True
    say("This computer lacks: " + " ".join(row[0] for row in rows))
    manager = next(filter(shutil.which, PACKAGE_MANAGERS), None)
    if manager is None:
        say("Install them with its package manager.")
        return False
    column = list(PACKAGE_MANAGERS).index(manager) + 1
    command = [*PACKAGE_MANAGERS[manager], *sorted({package for row in rows for package in row[column].split(",")})]
    sudo = [] if getattr(os, "geteuid", lambda: 0)() == 0 else ["sudo"]
    say("This command installs them: " + " ".join([*sudo, *command]))
    if sudo and not (shutil.which("sudo") and _agrees_to_sudo()):
        say("It was not run.")
        return False
    if manager == "apt-get":
        _quietly([*sudo, "apt-get", "update"])
    if _quietly([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command]) != 0:
        say("It failed.")
        return False
    return True


def prepare_venv(*, for_development: bool) -> None:
    inputs = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "installer/constraints.txt").read_bytes()
    wanted = hashlib.sha256(inputs + os.fsencode(ROOT)).hexdigest()
    stamps = [VENV / "ready-dev"] if for_development else [VENV / "ready", VENV / "ready-dev"]
    if PYTHON.exists() and any(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    say(f"Setting up {VENV}. This happens once, and takes a minute.")
    if importlib.util.find_spec("ensurepip") is None:
        # Debian and Ubuntu pack this part of Python separately.
        install_system_packages([["ensurepip", f"python3.{sys.version_info[1]}-venv", "python3", "python"]])
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", "--quiet"]
    install = [*pip, "--constraint", "installer/constraints.txt"]
    _require([sys.executable, "-m", "venv", "--clear", str(VENV)])
    if for_development:
        _require([*install, "--editable", ".[dev]"])
    elif _quietly([*install, "--editable", "."]) != 0:
        # Qt has no wheel for some systems that Paddle runs on.
        _require([*install, *_libraries_without_qt()])
        _require([*install, "--no-deps", "--editable", "."])
        say("Qt could not be installed, so the wizard has no window here. All of it works in the terminal.")
    # pip compiles only what it copies, and Python may be set to keep no bytecode of its own.
    _quietly([str(PYTHON), "-m", "compileall", "-q", "app"])
    stamps[0].write_text(wanted)


def run(command: list[str], cwd: Path | None = None) -> int:
    """Hand over to a program, and return its exit code."""
    if cwd:
        os.chdir(cwd)
    if sys.platform != "win32":
        os.execvp(command[0], command)
    child = subprocess.Popen(command)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            pass  # The child got Ctrl+C too, and is cleaning up.


def say(text: str, end: str = "\n") -> None:
    print(text, end=end, file=sys.stderr, flush=True)


def _agrees_to_sudo() -> bool:
    if os.environ.get(SUDO_VARIABLE) == "yes":
        return True
    # Piped input is meant for the wizard, and a question that goes to a file is never seen.
    if not (os.isatty(0) and os.isatty(2)):
        say(f"There is no terminal to ask in. To agree to sudo beforehand, set {SUDO_VARIABLE}=yes.")
        return False
    say("Run it now? [y/N] ", end="")
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    except KeyboardInterrupt:
        sys.exit(130)


def _libraries_without_qt() -> list[str]:
    import tomllib  # Here, so that an older Python gets as far as being told that it is too old.

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return [library for library in project["dependencies"] if not library.startswith("PySide6")]


def _require(command: list[str]) -> None:
    if _quietly(command) != 0:
        sys.exit(
            f"Setting up failed at: {' '.join(map(shlex.quote, command))}\n"
            "Check the network. To use a mirror, set the variable PIP_INDEX_URL to its address and try again."
        )


def _quietly(command: list[str]) -> int:
    # To standard error, since standard output may be promised to --json.
    return subprocess.call(command, stdout=sys.stderr, cwd=ROOT)


def _is_present(name: str) -> bool:
    if ".so" not in name:
        return shutil.which(name) is not None
    try:
        ctypes.CDLL(name)
    except OSError:
        return False
    return True
