"""Finds the Pythons on this computer. One counts only after it has run."""

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
from msgspec.structs import replace

from paddle_wizard import __version__
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import MANAGED
from paddle_wizard.pythons.python_query import ask_python
from paddle_wizard.system import folders, windows_registry
from paddle_wizard.system.files import decode, write_atomically

_WINDOWS = sys.platform == "win32"
_EXECUTABLE = "python.exe" if _WINDOWS else "bin/python"
_CONDA_FOLDERS = ("miniconda3", "anaconda3", "miniforge3", "mambaforge", "micromamba", ".conda")


def detect_pythons(monitor: Monitor) -> tuple[Interpreter, ...]:
    # Starting a dozen Pythons takes longer than all the rest of detection, so answers are remembered.
    memo = folders.cache() / "pythons.json"
    remembered: dict[str, Interpreter] = {}
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        remembered = msgspec.json.decode(memo.read_bytes(), type=dict[str, Interpreter])

    candidates: dict[str, tuple[Path, str]] = {}
    for path, found_by in _candidates():
        with contextlib.suppress(OSError, RuntimeError):
            real = path.resolve()
            status = real.stat()
            candidates.setdefault(f"{__version__} {real} {status.st_size} {status.st_mtime_ns}", (real, found_by))

    def identify(key: str) -> Interpreter | None:
        known = remembered.get(key)
        # One that lacked modules may have been mended since, and a venv's base may have gone.
        if known and not known.missing_modules and Path(known.path).is_file():
            return known
        answer = ask_python(candidates[key][0], monitor)
        if answer is None:
            return None
        base = answer.base_executable
        return replace(answer.interpreter, path=str(base.resolve())) if base.is_file() else answer.interpreter

    with ThreadPoolExecutor(4) as pool:
        found = {key: python for key, python in zip(candidates, pool.map(identify, candidates), strict=True) if python}
    if found != remembered:
        with contextlib.suppress(OSError, UnicodeError):
            write_atomically(memo, msgspec.json.encode(found))

    unique: dict[str, Interpreter] = {}
    for key, python in found.items():
        unique.setdefault(python.path, replace(python, found_by=candidates[key][1]))
    return tuple(unique.values())


def _candidates() -> Iterator[tuple[Path, str]]:
    yield from ((path, "PATH") for path in _on_path())
    yield from ((path, "registry") for path in _in_registry())
    yield from ((path, MANAGED) for storage in folders.all_storage() for path in _each_in(storage / "pythons"))
    home = Path.home()
    pyenv = Path(os.environ.get("PYENV_ROOT") or home / (".pyenv/pyenv-win" if _WINDOWS else ".pyenv"))
    yield from ((path, "pyenv") for path in _each_in(pyenv / "versions"))
    data = os.environ.get("APPDATA" if _WINDOWS else "XDG_DATA_HOME") or home / ".local/share"
    uv = os.environ.get("UV_PYTHON_INSTALL_DIR") or Path(data, "uv/python")
    yield from ((path, "uv") for path in _each_in(Path(uv)))
    yield from ((folder / _EXECUTABLE, "conda") for folder in conda_folders())
    if not getattr(sys, "frozen", False):
        yield Path(sys.executable), "the wizard's own"


def _on_path() -> Iterator[Path]:
    # On many systems /bin is a link to /usr/bin.
    for entry in dict.fromkeys(os.path.realpath(entry.strip('"')) for entry in os.get_exec_path() if entry):
        folder = Path(entry)
        # Shims stand for a different Python from one day to the next. In WindowsApps, python.exe opens
        # the Microsoft Store; a Python really installed from there is in the registry.
        if folder.name.lower() in ("shims", "windowsapps"):
            continue
        with contextlib.suppress(OSError):
            for name in sorted(entry.name for entry in os.scandir(folder)):
                if re.fullmatch(r"python(3(\.[0-9]+)?)?" + (r"\.exe" if _WINDOWS else ""), name, re.IGNORECASE):
                    yield folder / name


def _in_registry() -> Iterator[Path]:
    """As PEP 514 lays out."""
    roots: list[tuple[windows_registry.Hive, str]] = [
        ("HKCU", r"Software\Python"),
        ("HKLM", r"Software\Python"),
        ("HKLM", r"Software\WOW6432Node\Python"),
    ]
    for hive, root in roots:
        for company in windows_registry.subkeys(hive, root):
            for tag in windows_registry.subkeys(hive, rf"{root}\{company}"):
                values = windows_registry.values(hive, rf"{root}\{company}\{tag}\InstallPath")
                if executable := values.get("executablepath") or (values.get("") and f"{values['']}\\python.exe"):
                    yield Path(str(executable))


def conda_homes() -> list[Path]:
    """Folders that the user has told conda to keep environments in."""
    values = (os.environ.get(name, "") for name in ("CONDA_ENVS_PATH", "CONDA_ENVS_DIRS"))
    return [Path(folder) for value in values for folder in value.split(os.pathsep) if folder]


def conda_folders() -> Iterator[Path]:
    """All that may be conda's environments."""
    home = Path.home()
    roots = [home / name for name in _CONDA_FOLDERS]
    roots += [Path(value) for name in ("CONDA_PREFIX", "MAMBA_ROOT_PREFIX") if (value := os.environ.get(name))]
    roots += [Path(value).parent.parent for value in filter(None, [os.environ.get("CONDA_EXE")])]
    with contextlib.suppress(OSError):
        roots += map(Path, filter(None, decode((home / ".conda/environments.txt").read_bytes()).text.splitlines()))
    yield from roots
    for folder in (*(root / "envs" for root in roots), *conda_homes()):
        with contextlib.suppress(OSError):
            yield from sorted(folder.iterdir(), reverse=True)


def _each_in(folder: Path) -> Iterator[Path]:
    with contextlib.suppress(OSError):
        for install in sorted(folder.iterdir(), reverse=True):
            yield from (install / name for name in (_EXECUTABLE, "bin/python3"))
