"""Looks at the folder that Paddle should go into, and refuses any that is not safe to change."""

import importlib.metadata
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name

from paddle_wizard.model.advice import Fix, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import WORK_FOLDER, Environment, InstalledPackage
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.pythons.python_query import PythonFacts, ask_python
from paddle_wizard.system.disk import require_executable
from paddle_wizard.system.folders import nearest_existing, python_in

log = logging.getLogger(__name__)

# uv leaves its lock in a venv that the wizard has since removed.
_LEFT_BEHIND = (WORK_FOLDER, ".lock")
_CHOOSE_ANOTHER = Fix(
    _("Choose a new or empty folder, or the top folder of a venv or conda environment."), in_new_folder()
)


def environment_folder(path: Path) -> Path:
    """People often give the environment's Python, as an IDE shows it, instead of its folder."""
    if path.name.lower().startswith("python") and path.is_file():
        return next((folder for folder in path.parents[:2] if is_environment(folder)), path)
    return path


def inspect_environment(path: Path, monitor: Monitor, *, user_site: bool = False) -> Environment:
    """With `user_site`, the packages are all that the self-test sees. An install must not rely on that folder."""
    if not is_environment(path):
        _require_room_for_new(path)
        return Environment(path, "new", python_in(path))
    require_executable(path)
    conda = not (path / "pyvenv.cfg").is_file()
    python = python_in(path, conda=conda)
    answer = ask_python(python, monitor, user_site=user_site)
    if answer is None:
        raise Blocked(
            Cause.BROKEN_ENVIRONMENT,
            _("The environment in {path} does not work.", path=path),
            _("Its Python, {python}, does not start. It may have been moved or uninstalled.", python=python),
            Fix(_("Choose a new folder, and the wizard makes a fresh environment there."), in_new_folder()),
        )
    real = path.resolve()
    if not all(folder.resolve().is_relative_to(real) for folder in answer.site_packages):
        raise _system_python(path)
    packages = tuple(_packages(answer))
    return Environment(path, "conda" if conda else "venv", python, answer.interpreter, packages)


def is_environment(path: Path) -> bool:
    return os.path.isfile(path / "pyvenv.cfg") or os.path.isdir(path / "conda-meta")  # noqa: PTH112, PTH113


def _require_room_for_new(path: Path) -> None:
    existing = nearest_existing(path)
    if existing.exists() and not existing.is_dir():
        if existing.name.lower().startswith("python"):
            raise _system_python(path)
        why = _("{path} is a file, not a folder.", path=existing)
    elif existing == path and path.is_dir() and any(entry.name not in _LEFT_BEHIND for entry in path.iterdir()):
        if any(shutil.which(name, path=folder) for name in ("python", "python3") for folder in (path, path / "bin")):
            raise _system_python(path)
        why = _("It already holds other files, and it is not a Python environment.")
    elif existing.is_symlink() and not existing.exists():
        why = _("{path} is a link that leads nowhere.", path=existing)
    elif any(character in str(path)[2:] for character in ';<>:"|?*' if sys.platform == "win32" or character == ":"):
        # With the separator of PATH in its name, a venv cannot be activated.
        why = _("Its name has a character that an environment's path cannot hold, such as : or ;.")
    else:
        return
    raise Blocked(
        Cause.NOT_AN_ENVIRONMENT, _("The wizard will not install into {path}.", path=path), why, _CHOOSE_ANOTHER
    )


def _system_python(path: Path) -> Blocked:
    return Blocked(
        Cause.SYSTEM_PYTHON,
        _("The wizard will not install into {path}.", path=path),
        _("That is a Python installation itself, not an environment. Other programs may depend on it."),
        _CHOOSE_ANOTHER,
    )


def _packages(answer: PythonFacts) -> Iterator[InstalledPackage]:
    """In the order that imports would find them."""
    own = {folder.resolve() for folder in answer.site_packages}
    for folder in dict.fromkeys(path.resolve() for path in answer.sys_path):
        for metadata in sorted([*folder.glob("*.dist-info"), *folder.glob("*.egg-info")]):
            try:
                distribution = importlib.metadata.PathDistribution(metadata)
                fields = distribution.metadata
                name, version = fields.get_all("Name", [""])[0], fields.get_all("Version", [""])[0]
                requires, extras = distribution.requires or [], fields.get_all("Provides-Extra", [])
            except (OSError, ValueError, TypeError, AttributeError):
                name = ""
            if name and version:
                inherited = folder not in own
                yield InstalledPackage(
                    canonicalize_name(name), version, tuple(requires), tuple(extras), metadata, inherited
                )
            else:
                log.warning("skipping unreadable package metadata in %s", metadata)
