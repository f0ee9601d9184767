"""The first release listed the files that it put in place, but kept no fingerprints and no mark of being done.

Those are worked out here: from each package's RECORD, and for other files from their being no newer than the list.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path

from paddle_wizard.environments.journal import Journal
from paddle_wizard.environments.records import as_installed, metadata_folders
from paddle_wizard.system.files import files_under
from paddle_wizard.system.ownership import Fingerprints, names_in, written_by

_MADE_BY_UV_VENV = re.compile(r"(bin|Scripts)/((de)?activate|pydoc|python)[\w.]*|.*/_virtualenv\.(py|pth)")


def listed_fingerprints(environment: Path, files: Collection[str], listed_at: float) -> Fingerprints:
    names = {name.replace("lib64/", "lib/", 1) if (environment / "lib64").is_symlink() else name for name in files}
    own = {part for name in names for part in name.split("/")}
    packaged = {pair for f in metadata_folders(environment) if f.name in own for pair in as_installed(environment, f)}
    hashed = {(name, content) for name, content in packaged if content}
    return hashed | written_by(environment, {*names, *names_in(packaged)} - set(names_in(hashed)), listed_at)


def journal_fingerprints(environment: Path, journal: Journal, written_at: float) -> Fingerprints:
    if journal.finished_at:
        return listed_fingerprints(environment, journal.files, max(journal.finished_at, written_at))
    filled = {relative for direction, relative in journal.steps if direction == "in"}
    there = {name for relative in filled for name in files_under(environment, relative)}
    named = {name for name in there if name in filled or _MADE_BY_UV_VENV.fullmatch(name)}
    # A package's folder may have moved in while its list is still waiting.
    staged = journal.work(environment) / "new"
    waiting = {pair for folder in metadata_folders(staged) for pair in as_installed(staged, folder)}
    return waiting | listed_fingerprints(environment, named | {n for n in filled if n.endswith("-info")}, written_at)


def is_in_place(environment: Path, journal: Journal) -> bool:
    """The staging folder is there until a rollback begins, and holds no file once all have moved in."""
    staged = journal.work(environment) / "new"
    has_packages = any(direction == "in" and path.endswith(".dist-info") for direction, path in journal.steps)
    emptied = os.path.lexists(staged) and not any(files_under(staged, ""))
    return journal.fingerprints is None and has_packages and emptied
