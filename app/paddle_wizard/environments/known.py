"""The environments on this computer that the wizard, conda and uv know of."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.environments import environment_list
from paddle_wizard.environments.inspection import is_environment
from paddle_wizard.pythons.python_search import conda_folders, conda_homes
from paddle_wizard.system import folders


class Known(NamedTuple):
    path: Path
    known_by: str  # wizard, conda or uv
    name: str | None = None  # conda's


def known_environments(projects: tuple[Path, ...] = ()) -> list[Known]:
    """uv keeps no list: it takes the active venv, or the one beside a project."""
    found = [Known(path, "wizard") for path in environment_list.known()]
    found += [Known(path, "conda", _conda_name(path)) for path in conda_folders() if os.path.isdir(path / "conda-meta")]  # noqa: PTH112
    named = (value for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT") if (value := os.environ.get(name)))
    beside = (folder / ".venv" for path in (*projects, folders.absolute(".")) for folder in (path, path.parent))
    found += [Known(path, "uv") for path in (*map(folders.absolute, named), *beside)]
    unique: dict[str, Known] = {}
    for known in (known for known in found if is_environment(known.path)):
        first = unique.get(real := os.path.realpath(known.path), known)
        unique[real] = first._replace(name=first.name or known.name)
    return list(unique.values())


def by_conda_name(text: str, base: Path = Path()) -> Path | None:
    """For a bare name that is no folder in `base`. ./name always means a folder."""
    name = text.strip()
    if not re.fullmatch(r"\w[\w.+-]*", name) or os.path.lexists(base / name):
        return None
    return next(
        (
            known.path
            for known in known_environments()
            if known.name and os.path.normcase(known.name) == os.path.normcase(name)
        ),
        None,
    )


def _conda_name(path: Path) -> str | None:
    if (path / "condabin").is_dir():
        return "base"
    return path.name if path.parent.name == "envs" or path.parent in conda_homes() else None
