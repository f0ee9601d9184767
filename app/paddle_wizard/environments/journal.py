"""The record of a change, and how it is taken back.

    .paddle-wizard/journal.json       a change, or an undo, that is under way
    .paddle-wizard/undo.json          the last change that was completed
    .paddle-wizard/<folder>/moved/N   what step N took out of the environment, forwards or backwards
    .paddle-wizard/<folder>/in-place  there once every file is in place, so that only the self-test is left

Renaming the one journal to the other is what commits a change, and renaming it back is what starts an undo.
"""

import contextlib
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import msgspec

from paddle_wizard.environments.file_moves import draft_beside, merge, move
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked, Failure
from paddle_wizard.model.packages import WORK_FOLDER
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.system.files import has_newer_format, is_folder, remove_tree, retry_while_locked
from paddle_wizard.system.ownership import Fingerprints

log = logging.getLogger(__name__)

JOURNAL_FORMAT = 1
UNDER_WAY, KEPT = f"{WORK_FOLDER}/journal.json", f"{WORK_FOLDER}/undo.json"
FOLDER_NAME = re.compile("[0-9a-f]{1,8}")

Direction = Literal["in", "out"]


class Journal(msgspec.Struct):
    format: int
    folder: str
    new_folders: int  # how many of the environment's folder and its parents were made for this change
    before: list[str]  # the names of the .dist-info folders
    steps: list[tuple[Direction, str]] = []  # paths are relative to the environment
    fingerprints: Fingerprints | None = None  # of all that comes in; the first release kept none
    rewritten: list[str] = []  # files that came in, but hold the user's edits
    # Filled in once every file is in place.
    after: list[str] = []
    files: list[str] = []  # all that came in
    finished_at: float = 0

    @property
    def creates_environment(self) -> bool:
        return ("in", "pyvenv.cfg") in self.steps and ("out", "pyvenv.cfg") not in self.steps

    def work(self, environment: Path) -> Path:
        return environment / WORK_FOLDER / self.folder

    def shelf(self, environment: Path, step: int) -> Path:
        return self.work(environment) / "moved" / str(step)

    def in_place_mark(self, environment: Path) -> Path:
        return self.work(environment) / "in-place"

    def steps_in_force(self, environment: Path, first: int = 0) -> Iterator[tuple[int, Direction, str]]:
        """Those that a rollback has yet to reverse, the last first."""
        for step, (direction, relative) in reversed(list(enumerate(self.steps))[first:]):
            if os.path.lexists(self.shelf(environment, step)) == (direction == "out"):
                yield step, direction, relative


def read_journal(environment: Path, name: str) -> Journal | None:
    path = environment / name
    if not os.path.lexists(path):
        return None
    with contextlib.suppress(msgspec.MsgspecError, UnicodeError):
        journal = msgspec.json.decode(path.read_bytes(), type=Journal)
        paths = [Path(relative) for _direction, relative in journal.steps]
        inside = all(path.parts and not path.anchor and ".." not in path.parts for path in paths)
        if journal.format == JOURNAL_FORMAT and FOLDER_NAME.fullmatch(journal.folder) and inside:
            return journal
    raise _unreadable(path)


def readable_journal(environment: Path, name: str) -> Journal | None:
    with contextlib.suppress(Blocked):
        return read_journal(environment, name)
    return None


def require_no_newer_journal(environment: Path) -> None:
    """A change would overwrite it."""
    for path in (environment / KEPT, environment / UNDER_WAY):
        if has_newer_format(path, JOURNAL_FORMAT):
            raise _unreadable(path)


def continued_by(environment: Path, journal: Journal) -> Journal | None:
    """The kept change, if `journal` adds to it. Their first steps are then the same."""
    kept = readable_journal(environment, KEPT)
    return kept if kept and kept.folder == journal.folder else None


def cancel_half_moves(environment: Path, journal: Journal) -> None:
    """Put the files of a move that was cut short back where they came from."""
    for step, (direction, relative) in enumerate(journal.steps):
        path, shelf = environment / relative, journal.shelf(environment, step)
        merge(draft_beside(shelf, step), path)
        if os.path.lexists(draft := draft_beside(path, step)):
            merge(draft, shelf if direction == "out" else journal.work(environment) / f"dropped-{step}")


def roll_back(environment: Path, journal: Journal) -> None:
    """Safe to repeat, and to run on a journal whose last steps were never made. Renames need no free space."""
    kept = continued_by(environment, journal)
    drop_scratch(environment, journal)
    patient = Monitor()  # It waits for a scanner too, but Cancel must not stop it halfway.
    for step, direction, relative in journal.steps_in_force(environment, len(kept.steps) if kept else 0):
        path, shelf = environment / relative, journal.shelf(environment, step)
        try:
            if direction == "out":
                if os.path.lexists(path):  # Bytecode, usually, that Python has written since.
                    remove_tree(shelf.with_suffix(".since"))
                    move(path, shelf.with_suffix(".since"), step, patient)
                move(shelf, path, step, patient)
            # Either way the shelf is filled, so that a repeat leaves alone what is then put back here.
            elif os.path.lexists(path):
                move(path, shelf, step, patient)
            else:
                shelf.touch()
        except (OSError, Failure) as error:
            raise _stuck(path, shelf, error) from error
    retry_while_locked((environment / UNDER_WAY).unlink)
    log.info("put %s back as it was", environment)


def scratch_of(environment: Path, journal: Journal) -> list[Path]:
    """All of a change's folder that undoing does not need."""
    return [entry for entry in journal.work(environment).glob("*") if entry.name != "moved"]


def drop_scratch(environment: Path, journal: Journal) -> None:
    journal.in_place_mark(environment).unlink(missing_ok=True)
    for entry in scratch_of(environment, journal):
        delete(entry)


def delete(entry: Path) -> None:
    """Only for what is in the wizard's own work folder."""
    if is_folder(entry):
        remove_tree(entry)
    else:
        entry.unlink()


def _unreadable(path: Path) -> Blocked:
    return Blocked(
        Cause.ROLLBACK_FAILED,
        _("An earlier change to this environment cannot be undone."),
        _("Its journal, {path}, is damaged or was written by a newer Paddle Wizard.", path=path),
        _("Update Paddle Wizard, or choose a new folder."),
    )


def _stuck(path: Path, shelf: Path, error: OSError | Failure) -> Failure:
    known = error.diagnosis if isinstance(error, Failure) else None
    return Failure(
        Cause.ROLLBACK_FAILED,
        _("The environment could not be put back as it was."),
        _("{path} could not be moved. Nothing is lost: the old files are in {work}.", path=path, work=shelf.parent),
        *(known.fixes[:1] if known else ()),
        _("Close programs that use the environment, and run the wizard on it again. It will finish the job."),
        evidence=known.evidence if known else (str(error),),
    )
