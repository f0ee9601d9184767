"""Notices that a venv was moved or copied, from the path that its scripts still hold. It starts no process."""

import contextlib
import importlib.metadata
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.model.advice import REPAIR
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.text import _
from paddle_wizard.system.folders import python_in
from paddle_wizard.system.terminal import activated_folder, is_same_folder

_PYTHON = r"/bin/(?:python|pypy)[\d.]*t?"
# Installers write the second form for a path that is long or has a space.
_SHEBANG = re.compile(rf"#!(/.*{_PYTHON})((?: .*)?)\n")
_THROUGH_SH = re.compile(rf"""#!/bin/sh\n'''exec' (['"]?)(/.*{_PYTHON})\1(.*) "\$0" "\$@"\n' '''\n""")
_HEAD_BYTES = 8192


class Shebang(NamedTuple):
    python: Path
    options: str
    length: int  # in bytes, with its last line end


def moved_from(environment: Path) -> Path | None:
    """Where the venv was made, if that is not here. For a copy, that folder still exists."""
    return next(iter(former_places(environment)), None)


def diagnose_move(environment: Path) -> Iterator[Diagnosis]:
    if old := moved_from(environment):
        why = _("Its activation scripts or its commands, such as pip, still lead to {path}.", path=old)
        yield Diagnosis(Cause.MOVED_ENVIRONMENT, _("This venv was moved or copied."), why, (REPAIR,))


def former_places(environment: Path) -> list[Path]:
    """There can be several, since a package that was installed between two moves names the place between."""
    if not os.path.isfile(environment / "pyvenv.cfg"):  # noqa: PTH113
        return []
    scripts = python_in(environment).parent
    named = {file.name: shebang.python.parents[1] for file in scripts.glob("*") if (shebang := shebang_of(file))}
    elsewhere = {name: place for name, place in named.items() if not is_same_folder(place, environment)}
    # A script of the user's own may name any Python. Those that an installer made must name this one.
    made = commands_of(environment) if elsewhere else {}
    places = [activated_folder(environment), *(place for name, place in sorted(elsewhere.items()) if name in made)]
    return [place for place in dict.fromkeys(places) if place and not is_same_folder(place, environment)]


def shebang_of(file: Path) -> Shebang | None:
    """None unless the file is a script that names a Python by its full path."""
    if file.is_symlink() or not file.is_file():
        return None
    with contextlib.suppress(OSError, UnicodeError), file.open("rb") as opened:
        head = os.fsdecode(opened.read(_HEAD_BYTES))
        if match := _THROUGH_SH.match(head):
            python = match[2].replace("'\"'\"'", "'").replace("'\\''", "'")
            return Shebang(Path(python), match[3], len(os.fsencode(match[0])))
        if match := _SHEBANG.match(head):
            return Shebang(Path(match[1]), match[2], len(os.fsencode(match[0])))
    return None


def commands_of(environment: Path) -> dict[str, importlib.metadata.EntryPoint]:
    """The commands that the installed packages declare, by name."""
    folders = [*environment.glob("lib/*/site-packages"), environment / "Lib/site-packages"]
    commands: dict[str, importlib.metadata.EntryPoint] = {}
    for distribution in importlib.metadata.distributions(path=list(map(str, folders))):
        with contextlib.suppress(OSError, ValueError, TypeError):
            commands |= {e.name: e for e in distribution.entry_points if e.group in ("console_scripts", "gui_scripts")}
    return commands
