"""The Pythons that the wizard keeps. Environments depend on them, so they are no part of the cache."""

import json
import os
import sys
import tarfile
import zlib
from pathlib import Path

import filelock
from msgspec.structs import replace

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import MANAGED, PythonBuild, to_uv_list
from paddle_wizard.model.text import Message, _
from paddle_wizard.pythons.python_query import ask_python
from paddle_wizard.system import disk, folders
from paddle_wizard.system.files import new_folder, remove_tree, retry_while_locked
from paddle_wizard.system.uv import run_uv

_PROGRAMS = ("python.exe", "bin/python3", "bin/python")
_UNPACKED_TIMES = 5


def install_python(archive: Path, build: PythonBuild, monitor: Monitor, environment: Path | None = None) -> Interpreter:
    """Unpack the build's archive, whose hash the caller has checked.

    It appears whole or not at all, and detection finds it from then on. `environment` is the one that it is for.
    """
    parent = folders.pythons(environment)
    place, drafts = parent / build.folder_name, parent / ".unpacking"
    parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(parent / ".lock"):
        if python := _python_in(place, monitor):
            return python
        monitor.step(_("Unpacking Python"), archive.name)
        remove_tree(drafts)
        disk.require_space([(place, _UNPACKED_TIMES * archive.stat().st_size)])
        try:
            draft = new_folder(drafts)
            if sys.platform == "win32":
                top = _unpack(archive, draft, monitor)
            else:
                top = _install_with_uv(archive, build, draft, place, monitor)
            if _python_in(top, monitor) is None:
                raise _unusable(archive, _("The Python in it does not start on this computer."))
            if os.path.lexists(place):  # It was damaged, but may hold packages of the user's.
                retry_while_locked(lambda: place.rename(new_folder(parent / ".damaged") / place.name))
            retry_while_locked(lambda: top.rename(place))
        finally:
            remove_tree(drafts)
    if python := _python_in(place, monitor):
        return python
    raise _unusable(archive, _("The Python in it does not start on this computer."))


def _python_in(folder: Path, monitor: Monitor) -> Interpreter | None:
    program = next((folder / name for name in _PROGRAMS if (folder / name).is_file()), None)
    answer = ask_python(program.resolve(), monitor) if program else None
    if answer is None or answer.interpreter.missing_modules:
        return None
    return replace(answer.interpreter, found_by=MANAGED)


def _install_with_uv(archive: Path, build: PythonBuild, draft: Path, place: Path, monitor: Monitor) -> Path:
    """The archive names the compiler and folders of the computer that built it. uv mends that, so pip can compile."""
    listed = to_uv_list(build, archive.absolute().as_uri())
    (key,) = listed
    (draft / "list.json").write_text(json.dumps(listed), encoding="ascii")
    options = ["--offline", "--no-bin", "--python-downloads-json-url", "list.json", "--install-dir", str(draft)]
    variables = {"UV_PYTHON_DOWNLOADS": "manual", "UV_HTTP_RETRIES": "0"}
    finished = run_uv(["python", "install", *options, key], monitor, scratch=draft, settings=variables)
    if finished.code != 0:
        reason = finished.stderr.strip().rpartition("\n")[2].strip()
        raise _unusable(archive, _("It cannot be unpacked: {reason}.", reason=reason))
    drafted = (draft / key).relative_to(place.parent).as_posix()
    for settings in (draft / key).glob("lib/python3*/_sysconfigdata_*.py"):
        settings.write_bytes(settings.read_bytes().replace(drafted.encode(), place.name.encode()))
    return draft / key


def _unpack(archive: Path, draft: Path, monitor: Monitor) -> Path:
    """A Python for Windows needs no mending."""

    def checked(member: tarfile.TarInfo, target: str) -> tarfile.TarInfo:
        monitor.check()
        return tarfile.data_filter(member, target)

    if not hasattr(tarfile, "data_filter"):
        raise _unusable(archive, _("Unpacking it safely needs the wizard itself to run on Python 3.11.4 or newer."))
    folder = draft / "python"
    try:
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter=checked)
    except (tarfile.TarError, zlib.error, EOFError) as error:
        raise _unusable(archive, _("It cannot be unpacked: {reason}.", reason=error)) from error
    entries = list(folder.glob("*"))
    return entries[0] if len(entries) == 1 else folder


def _unusable(archive: Path, why: Message) -> Failure:
    title = _("The Python from {name} could not be set up.", name=archive.name)
    fix = _("Install a 64-bit Python from python.org or with conda, and run the wizard again.")
    return Failure(Cause.NO_WHEEL_FOR_PYTHON, title, why, fix)
