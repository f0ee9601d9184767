"""The use cases for what the wizard keeps: undo, the environments that it made, and the cache."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from paddle_wizard.environments import environment_list, recovery
from paddle_wizard.environments.inspection import environment_folder
from paddle_wizard.environments.journal import KEPT, UNDER_WAY, Journal, readable_journal, require_no_newer_journal
from paddle_wizard.environments.jupyter_kernels import drop_dead_kernel
from paddle_wizard.environments.lock import lock_environment
from paddle_wizard.environments.records import installed_now
from paddle_wizard.environments.undo_checks import reversal
from paddle_wizard.model.advice import Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import Change
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.packages.cache import Cache, CachedFile
from paddle_wizard.system import folders
from paddle_wizard.system.files import files_under, remove_empty_folders, size_of


class Undoable(Struct, frozen=True):
    path: Path
    changes: tuple[Change, ...]  # what undoing will do
    made_at: float
    removes_environment: bool

    @property
    def description(self) -> Message:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(self.made_at))
        if self.removes_environment:
            return _("The environment {path} was created on {when}. Undoing removes it.", path=self.path, when=when)
        return _("{path} goes back to how it was before the change of {when}.", path=self.path, when=when)


class EnvironmentInfo(Struct, frozen=True):
    path: Path
    paddle: str | None  # such as "paddlepaddle 3.2.2"
    size: int  # of all that is in its folder
    made_by_wizard: bool
    can_undo: bool
    interrupted: bool  # a change is under way, or was cut short

    @property
    def description(self) -> Message:
        values = {"paddle": self.paddle or _("No Paddle"), "size": format_size(self.size)}
        if self.interrupted:
            return _("{paddle}, {size}. A change was interrupted. Check the environment, or undo the change.", **values)
        if self.made_by_wizard:
            return _("{paddle}, {size}. The wizard made this environment.", **values)
        return _("{paddle}, {size}. It is your own, and the wizard changed it.", **values)


def list_environments(monitor: Monitor) -> list[EnvironmentInfo]:
    """Those that the wizard made, and others that hold a change which can be undone. It changes none of them."""
    listed = []
    for path in environment_list.known():
        monitor.check()
        made, interrupted = environment_list.is_made_by_wizard(path), os.path.lexists(path / UNDER_WAY)
        can_undo = readable_journal(path, UNDER_WAY if interrupted else KEPT) is not None
        if made or can_undo:
            paddles = [name.rpartition(".")[0] for name in installed_now(path) if name.startswith("paddlepaddle")]
            paddle = paddles[0].replace("-", " ").replace("_", "-") if paddles else None
            listed.append(EnvironmentInfo(path, paddle, size_of(path), made, can_undo, interrupted))
    return listed


def what_undo_does(path: Path) -> Undoable:
    path = environment_folder(path)
    return _undoable(path, recovery.what_undo_takes_back(path))


def undo(path: Path, monitor: Monitor, confirm: Callable[[Undoable], None] = lambda undoable: None) -> Undoable:
    path = environment_folder(path)
    with lock_environment(path):
        undoable = what_undo_does(path)
        confirm(undoable)
        monitor.step(_("Putting the environment back"))
        recovery.undo(path)
        drop_dead_kernel(path)
    return undoable


def remove_environment(path: Path, monitor: Monitor, confirm: Callable[[], None] = lambda: None) -> Message:
    """Delete the files that the wizard put there and that are unchanged, and say what became of the rest."""
    path = environment_folder(path)
    with lock_environment(path):
        if not environment_list.is_made_by_wizard(path):
            raise Blocked(
                Cause.NOT_AN_ENVIRONMENT,
                _("The wizard will not remove {path}.", path=path),
                _("It removes only environments that it made itself."),
                Fix(_("See which those are."), Task.LIST),
            )
        require_no_newer_journal(path)
        confirm()
        monitor.step(_("Removing the environment"))
        # Half an environment is of no use to anyone, so Cancel is not heard from here on.
        with recovery.exclusive(path):
            recovery.end_interrupted(path, monitor)
            if journal := readable_journal(path, KEPT):
                environment_list.note(path, journal)
            (path / KEPT).unlink(missing_ok=True)
            new_folders = environment_list.delete_own_files(path)
        drop_dead_kernel(path)
        remove_empty_folders(path, new_folders)
    if left := sum(1 for _name in files_under(path.resolve(), "")):
        return _(
            "The environment is removed. Files that the wizard did not create are still in {path} ({count}).",
            path=path,
            count=left,
        )
    return _("The environment {path} is removed.", path=path)


def cached_files() -> list[CachedFile]:
    return [file for storage in folders.all_storage() for file in Cache(storage / "cache").contents()]


def clean_cache(monitor: Monitor) -> int:
    """Returns the bytes that were freed."""
    before = sum(file.size for file in cached_files())
    for storage in (storage for storage in folders.all_storage() if (storage / "cache").is_dir()):
        Cache(storage / "cache").clean(monitor)
    return before - sum(file.size for file in cached_files())


def _undoable(path: Path, journal: Journal) -> Undoable:
    changes = tuple(reversal(journal)) if journal.finished_at else ()
    return Undoable(path, changes, journal.finished_at or time.time(), journal.creates_environment)
