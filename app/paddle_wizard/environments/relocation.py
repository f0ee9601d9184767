"""Points the scripts of a moved or copied venv at its present place. All else in them stays as it is."""

import json
import os
import re
import sys
import zipfile
from collections.abc import Container, Sequence
from pathlib import Path

from paddle_wizard.environments.moved import commands_of, former_places, shebang_of
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.progress import Monitor
from paddle_wizard.packages.uv_errors import explain_uv
from paddle_wizard.system.files import new_folder
from paddle_wizard.system.folders import python_in
from paddle_wizard.system.uv import run_uv

# The lines that venv, virtualenv and uv write the path into. Any other line that holds it is the user's.
_SETS_THE_PATH = re.compile(r"(?im)^(?:command = |.*(?:virtual_env\b|\[ ! -d )).*$")
_LONGEST_SHEBANG = 127


def stale_files(environment: Path) -> list[Path]:
    """The files that `relocate` would replace."""
    places = former_places(environment)
    return sorted([*_rewritten(environment, places), *_stale_launchers(environment, places)]) if places else []


def relocate(change: Transaction, monitor: Monitor) -> None:
    environment = change.environment
    places = former_places(environment)
    contents = _rewritten(environment, places)
    if launchers := _stale_launchers(environment, places):
        made = make_launchers(environment, [file.stem for file in launchers], new_folder(change.work), monitor)
        contents |= {file: (made / file.name).read_bytes() for file in launchers}
    change.rewrite(contents)


def make_launchers(environment: Path, names: Sequence[str], work: Path, monitor: Monitor) -> Path:
    """The folder that holds them. uv makes them from a wheel that declares the commands and has nothing else."""
    commands = commands_of(environment)
    entries = {name: commands[_declared_name(name, commands)] for name in names}
    declared = "".join(
        f"[{group}]\n" + "".join(f"{name} = {e.value}\n" for name, e in entries.items() if e.group == group)
        for group in ("console_scripts", "gui_scripts")
    )
    members = {
        "METADATA": "Metadata-Version: 2.1\nName: launchers\nVersion: 0\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": declared,
    }
    members["RECORD"] = "".join(f"launchers-0.dist-info/{name},,\n" for name in (*members, "RECORD"))
    wheel, prefix, python = "launchers-0-py3-none-any.whl", work / "prefix", python_in(environment)
    with zipfile.ZipFile(work / wheel, "w") as archive:
        for name, text in members.items():
            archive.writestr(f"launchers-0.dist-info/{name}", text)
    arguments: list[str | Path] = ["pip", "install", "--offline", "--python", python, "--prefix", prefix, wheel]
    finished = run_uv(arguments, monitor, scratch=work)
    if finished.code != 0:
        raise explain_uv(finished.stderr)
    return prefix / python.parent.name


def _stale_launchers(environment: Path, places: Sequence[Path]) -> list[Path]:
    """On Windows a command is a program with the path of its Python inside."""
    commands, folders = commands_of(environment), [os.fsencode(place / "Scripts").lower() for place in places]
    launchers = (file for file in environment.glob("Scripts/*.exe") if _declared_name(file.stem, commands) in commands)
    return [file for file in launchers if any(folder in file.read_bytes().lower() for folder in folders)]


def _declared_name(name: str, commands: Container[str]) -> str:
    """Installers add commands such as pip3.12, which no package declares."""
    return name if name in commands else re.sub(r"^pip[\d.]+$", "pip", name)


def _rewritten(environment: Path, places: Sequence[Path]) -> dict[Path, bytes]:
    contents = {}
    for file in (environment / "pyvenv.cfg", *python_in(environment).parent.iterdir()):
        if (shebang := shebang_of(file)) and shebang.python.parents[1] in places:
            python = environment / "bin" / shebang.python.name
            contents[file] = os.fsencode(_shebang(python, shebang.options)) + file.read_bytes()[shebang.length :]
        elif file.stem.lower() in ("activate", "pyvenv") and file.is_file() and not file.is_symlink():
            # Whatever is not text in the system's encoding comes back unchanged.
            old = new = file.read_bytes().decode(sys.getfilesystemencoding(), "surrogateescape")
            for place in places:
                new = _with_path(new, str(place), str(environment), file.suffix)
            if new != old:
                contents[file] = new.encode(sys.getfilesystemencoding(), "surrogateescape")
    return contents


def _shebang(python: Path, options: str) -> str:
    plain = f"#!{python}{options}\n"
    if " " not in str(python) and len(os.fsencode(plain)) <= _LONGEST_SHEBANG:
        return plain
    return f"#!/bin/sh\n'''exec' {_single_quoted(str(python))}{options} \"$0\" \"$@\"\n' '''\n"


def _with_path(text: str, old: str, new: str, suffix: str) -> str:
    if suffix in (".bat", ".cfg"):
        pattern, word = rf'(?<=[="\s]){re.escape(old)}(?="|\r?$)', new
    else:
        forms = (_single_quoted(old), "'" + old.replace("'", "'\\''") + "'", f'"{old}"', old)
        pattern = rf"(?<=[=\s(#])(?:{'|'.join(map(re.escape, forms))})(?=[\s);#]|$)"
        # Nushell has no way to put an apostrophe between apostrophes.
        word = json.dumps(new, ensure_ascii=False) if suffix == ".nu" and "'" in new else _single_quoted(new)
    return _SETS_THE_PATH.sub(lambda line: re.sub(pattern, lambda _path: word, line[0]), text)


def _single_quoted(text: str) -> str:
    return "'" + text.replace("'", "'\"'\"'") + "'"
