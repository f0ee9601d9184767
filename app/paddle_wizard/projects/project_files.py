"""Finds a project's files, and reads them into one `Project`."""

import os
import re
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement

from paddle_wizard.model.plan import Choices
from paddle_wizard.model.text import _
from paddle_wizard.projects.draft import Draft, unreadable
from paddle_wizard.projects.requirements_file import read_requirements
from paddle_wizard.projects.structured_files import read_environment_file, read_pyproject

# In a folder, the first of these that names a package counts.
_USUAL_NAMES = (r"requirements\.txt", r"pyproject\.toml", r"environment\.ya?ml", r"requirements?.*\.(txt|in)")


def with_project_read(choices: Choices) -> Choices:
    """A package that is named beside the project takes the place of the project's line for it."""
    if not choices.projects:
        return choices
    named = {Requirement(line).name for line in choices.extras if Requirement(line).specifier}
    draft = Draft(left_out={*choices.without}, replaced=named)
    for path in choices.projects:
        if os.path.isdir(path):  # noqa: PTH112
            _read_folder(path, draft)
        else:
            _read_file(path, draft)
    if not draft.entries:
        raise unreadable(choices.projects[0], _("It names no package."))
    return replace(choices, project=draft.project())


def _read_file(path: Path, draft: Draft) -> None:
    suffix = path.suffix.lower()
    if suffix == ".toml":
        read_pyproject(path, draft)
    elif suffix in (".yml", ".yaml"):
        read_environment_file(path, draft)
    elif suffix in (".py", ".cfg", ".lock", ".md", ".ipynb"):
        raise unreadable(path, _("The wizard does not read requirements from this kind of file."))
    else:
        read_requirements(path, draft)


def _read_folder(folder: Path, draft: Draft) -> None:
    entries = _entries(folder)
    # A downloaded zip unpacks to a folder in a folder, and a web project often keeps its Python in backend/.
    below = [path for entry in entries if not entry.name.startswith(".") for path in _entries(entry)]
    for paths in (entries, below):
        for pattern in _USUAL_NAMES:
            found = [p for p in paths if re.fullmatch(pattern, p.name, re.IGNORECASE) and p.parent.name != "docs"]
            if len(found) > 1:
                names = ", ".join(path.relative_to(folder).as_posix() for path in found)
                raise unreadable(folder, _("It has several lists of requirements: {names}.", names=names))
            before = draft.entries
            for path in found:
                _read_file(path, draft)
            if draft.entries > before:
                return
    raise unreadable(folder, _("It holds no requirements.txt, pyproject.toml or environment.yml that names a package."))


def _entries(folder: Path) -> list[Path]:
    return sorted(folder.glob("*"))
