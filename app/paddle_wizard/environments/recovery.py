"""Ends a change that did not run to its end, and takes back one that did. Neither ever costs the user any work."""

import contextlib
import logging
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

import msgspec

from paddle_wizard.environments import environment_list, legacy
from paddle_wizard.environments.file_moves import merge
from paddle_wizard.environments.journal import (
    FOLDER_NAME,
    KEPT,
    UNDER_WAY,
    Journal,
    cancel_half_moves,
    continued_by,
    delete,
    read_journal,
    readable_journal,
    roll_back,
    scratch_of,
)
from paddle_wizard.environments.lock import hold_lock
from paddle_wizard.environments.records import installed_now
from paddle_wizard.environments.undo_checks import brought_in, changed_since, harm_of_rollback, require_undoable
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import WORK_FOLDER
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, joined
from paddle_wizard.system.files import remove_empty_folders, retry_while_locked, write_atomically
from paddle_wizard.system.ownership import is_bytecode, names_in, require_no_links

log = logging.getLogger(__name__)

_DRAFT_NAME = re.compile(r"[0-9a-f]{12}\.tmp")


def recover(environment: Path, monitor: Monitor) -> None:
    """End the change or undo that a killed wizard left, if there is one, and say what became of it."""
    under_way = read_journal(environment, UNDER_WAY)
    if not (under_way or _leftovers(environment) or _was_left_open(environment / WORK_FOLDER)):
        return
    with exclusive(environment):
        end_interrupted(environment, monitor)
    remove_empty_folders(environment, under_way.new_folders if under_way else 0)


def end_interrupted(environment: Path, monitor: Monitor) -> None:
    if journal := read_journal(environment, UNDER_WAY):
        monitor.notices.append(_end(environment, journal))


def _end(environment: Path, journal: Journal) -> Message:
    if legacy.is_in_place(environment, journal):
        journal.fingerprints = brought_in(environment, journal)
        mark_in_place(environment, journal)
    if journal.in_place_mark(environment).exists():
        commit(environment, journal)
        return _("An earlier change here was interrupted after every file was in place. It has been finished.")
    if kept_work := roll_back_or_keep(environment):
        return joined([_("An earlier change here was interrupted."), kept_work])
    return _("An earlier install here was interrupted. It has been undone.")


def roll_back_or_keep(environment: Path) -> Message | None:
    """Reverse the change that is under way. Where the user has worked in it, it stays, and the answer says so."""
    journal = read_journal(environment, UNDER_WAY)
    if journal is None:
        return None
    cancel_half_moves(environment, journal)
    harm = harm_of_rollback(environment, journal)
    if harm is None:
        roll_back(environment, journal)
        return None
    log.warning("not rolling back %s: %s", environment, harm)
    sentences = [_("It was not taken back, since you have worked in the environment meanwhile."), harm]
    if journal.in_place_mark(environment).exists():
        commit(environment, journal)
        return joined([*sentences, _("Every file of the change is in place.")])
    environment_list.note(environment, journal)
    if folder := keep_replaced_files(environment, journal):
        sentences.append(_("The files that the change had replaced are in {path}.", path=folder))
    if continued_by(environment, journal):
        retry_while_locked((environment / KEPT).unlink)
    retry_while_locked((environment / UNDER_WAY).unlink)
    return joined([*sentences, _("To complete the environment, install into it again.")])


def keep_replaced_files(environment: Path, journal: Journal) -> Path | None:
    """Take what a change replaced off its shelves, to a folder that the wizard never deletes."""
    folder = environment / WORK_FOLDER / f"replaced-{journal.folder}"
    # The first to have been taken from a place is the original.
    for step, (direction, relative) in enumerate(journal.steps):
        if direction == "out" and os.path.lexists(shelf := journal.shelf(environment, step)):
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            merge(shelf, folder / relative)
    return folder if folder.exists() else None


def rescue_originals(folder: Path, monitor: Monitor) -> Path | None:
    """Where the last change can no longer be undone, what it replaced would go with the next. This keeps it."""
    recover(folder, monitor)
    if (kept := readable_journal(folder, KEPT)) is None:
        return None
    try:
        require_undoable(folder)
    except Blocked:
        with exclusive(folder):
            rescued = keep_replaced_files(folder, kept)
            (folder / KEPT).unlink()
            return rescued
    return None


def mark_in_place(environment: Path, journal: Journal) -> None:
    """From here on, a kill leaves a change to be finished."""
    journal.after, journal.finished_at = installed_now(environment), time.time()
    journal.files = [name for name in names_in(journal.fingerprints or set()) if not is_bytecode(name)]
    write_atomically(environment / UNDER_WAY, msgspec.json.encode(journal))
    journal.in_place_mark(environment).touch()


def commit(environment: Path, journal: Journal) -> None:
    environment_list.note(environment, journal)
    retry_while_locked(lambda: (environment / UNDER_WAY).replace(environment / KEPT))


def what_undo_takes_back(environment: Path) -> Journal:
    """An interrupted change is the last one, so undo goes no further back than that."""
    journal = read_journal(environment, UNDER_WAY)
    if journal is None:
        return require_undoable(environment)
    if harm := harm_of_rollback(environment, journal):
        raise changed_since(harm, _("Move those files away or uninstall those packages, and undo again."))
    return journal


def undo(environment: Path) -> None:
    with exclusive(environment):
        journal = what_undo_takes_back(environment)
        journal.in_place_mark(environment).unlink(missing_ok=True)
        if not os.path.lexists(environment / UNDER_WAY):
            retry_while_locked(lambda: (environment / KEPT).replace(environment / UNDER_WAY))
        cancel_half_moves(environment, journal)
        roll_back(environment, journal)
    remove_empty_folders(environment, journal.new_folders)


@contextlib.contextmanager
def exclusive(environment: Path) -> Iterator[None]:
    """Hold the work folder, and tidy it afterwards. This also stops a wizard with another PADDLE_WIZARD_HOME."""
    require_no_links(environment, [UNDER_WAY])
    work = environment / WORK_FOLDER
    work.mkdir(parents=True, exist_ok=True)
    busy = False
    try:
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(hold_lock(work / "lock", environment))
            except Blocked:
                busy = True
                raise
            stack.callback(tidy, environment)
            yield
    finally:
        # Windows cannot delete the lock file while it is held.
        if not busy:
            with contextlib.suppress(OSError):
                (work / "lock").unlink(missing_ok=True)
                work.rmdir()


def tidy(environment: Path) -> None:
    with contextlib.suppress(OSError):
        for entry in _leftovers(environment):
            delete(entry)


def _leftovers(environment: Path) -> list[Path]:
    """What the wizard put into the work folder, and the kept change does not need."""
    work, kept = environment / WORK_FOLDER, readable_journal(environment, KEPT)
    # While a change is under way its folder holds the user's files. An unreadable journal's cannot be told apart.
    if os.path.lexists(environment / UNDER_WAY) or (os.path.lexists(environment / KEPT) and kept is None):
        return []
    found = [e for e in work.glob("*") if FOLDER_NAME.fullmatch(e.name) or _DRAFT_NAME.fullmatch(e.name)]
    if kept is None:
        return found
    shelves = {kept.shelf(environment, step) for step in range(len(kept.steps))}
    unused = [shelf for shelf in kept.work(environment).glob("moved/*") if shelf not in shelves]
    return [*(entry for entry in found if entry != kept.work(environment)), *scratch_of(environment, kept), *unused]


def _was_left_open(work: Path) -> bool:
    return os.path.isdir(work) and ((work / "lock").exists() or not any(work.iterdir()))  # noqa: PTH112
