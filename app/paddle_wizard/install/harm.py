"""The last completed change to an environment: what it did, and whether it can still be taken back."""

import os
from collections.abc import Iterable
from pathlib import Path

from packaging.utils import canonicalize_name

from paddle_wizard.install.journal import KEPT, Journal, read_journal
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import Change
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.files import files_under

_METADATA = (".dist-info", ".egg-info")


def installed_now(environment: Path) -> list[str]:
    """The names of the metadata folders, found without running the environment's Python."""
    folders = [*environment.glob("lib*/python*/site-packages"), environment / "Lib/site-packages"]
    return sorted({entry.name for folder in folders for entry in folder.glob("*-info") if entry.suffix in _METADATA})


def files_brought_in(environment: Path, journal: Journal) -> list[str]:
    """Everything but bytecode that is now at the places which the change filled."""
    filled = {relative for direction, relative in journal.steps if direction == "in"}
    tops = [path for path in filled if not any(parent.as_posix() in filled for parent in Path(path).parents)]
    return sorted(name for top in tops for name in files_under(environment, top) if not name.endswith(".pyc"))


def reversal(journal: Journal) -> list[Change]:
    """What undoing does to the packages."""
    then, now = _versions(journal.before), _versions(journal.after)
    return [Change(name, now.get(name), then.get(name)) for name in sorted(_touched(journal) & {*then, *now})]


def require_undoable(environment: Path) -> Journal:
    """Undoing is renames, so it must not cross anything that was done since."""
    journal = read_journal(environment, KEPT)
    if journal is None:
        raise Blocked(
            "nothing-to-undo",
            _("There is nothing to undo in {path}.", path=environment),
            _("The wizard keeps only its last change there, and has made none or has undone it already."),
            _("To see which environments have a change that can be undone, run: paddle-wizard environments"),
        )
    since = set(_versions(set(journal.after) ^ set(installed_now(environment))))
    if names := sorted(since & _touched(journal)):
        raise _changed_since(_("These packages were changed afterwards: {names}.", names=", ".join(names)))
    taken_out = [(step, relative) for step, (direction, relative) in enumerate(journal.steps) if direction == "out"]
    if not all(os.path.lexists(journal.shelf(environment, step)) for step, _relative in taken_out):
        raise _changed_since(_("Files that it replaced have been deleted from {path}.", path=journal.work(environment)))
    in_the_way = {name for _step, relative in taken_out for name in files_under(environment, relative)}
    strangers = {*files_brought_in(environment, journal), *in_the_way} - set(journal.files)
    if strangers := {name for name in strangers if not name.endswith(".pyc")}:
        raise _changed_since(
            _(
                "Undoing it would delete files that were added afterwards, such as {path} ({count} in all).",
                path=environment / min(strangers),
                count=len(strangers),
            ),
            _("Move those files away, or uninstall the packages that they belong to, and undo again."),
        )
    return journal


def _changed_since(why: Message, *fixes: Message) -> Blocked:
    instead = _("To get an earlier Paddle back, install that release with --paddle.")
    return Blocked("changed-since", _("The last change can no longer be undone safely."), why, *fixes, instead)


def _touched(journal: Journal) -> set[str]:
    parts = (part for _direction, relative in journal.steps for part in relative.split("/"))
    moved = (part for part in parts if part.endswith(_METADATA))
    return set(_versions([*moved, *(set(journal.before) ^ set(journal.after))]))


def _versions(folders: Iterable[str]) -> dict[str, str]:
    fields = (folder.rpartition(".")[0].split("-") for folder in folders)
    return {canonicalize_name(name): rest[0] if rest else "?" for name, *rest in fields}
