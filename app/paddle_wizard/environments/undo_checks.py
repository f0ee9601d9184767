"""What taking a change back would do to the packages, and what of the user's later work it would destroy."""

import contextlib
import importlib.metadata
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paddle_wizard.environments import legacy
from paddle_wizard.environments.journal import KEPT, UNDER_WAY, Journal, continued_by, read_journal
from paddle_wizard.environments.records import METADATA_ENDINGS, installed_now, metadata_folders
from paddle_wizard.model.advice import Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import Change
from paddle_wizard.model.plan import CPU_PACKAGE, GPU_PACKAGE
from paddle_wizard.model.text import Message, _, joined
from paddle_wizard.planning.catalog import is_within, load_catalog
from paddle_wizard.system.files import files_under
from paddle_wizard.system.ownership import Fingerprints, foreign, links_on_the_way, listed, names_in


def reversal(journal: Journal) -> list[Change]:
    """What undoing does to the packages."""
    then, now = _versions(journal.before), _versions(journal.after)
    return [Change(name, now.get(name), then.get(name)) for name in sorted(_touched(journal) & {*then, *now})]


def brought_in(environment: Path, journal: Journal) -> Fingerprints:
    if journal.fingerprints is not None:
        return journal.fingerprints
    files = (path for name in (UNDER_WAY, KEPT) if (path := environment / name).exists())
    return legacy.journal_fingerprints(environment, journal, next(files).stat().st_mtime)


def harm_of_rollback(environment: Path, journal: Journal) -> Message | None:
    """For a change, or an undo, that is under way."""
    kept = continued_by(environment, journal)
    return _harm(environment, journal, kept.after if kept else journal.before, len(kept.steps) if kept else 0)


def require_undoable(environment: Path) -> Journal:
    """Undoing is renames, so it must not cross anything that was done since."""
    journal = read_journal(environment, KEPT)
    if journal is None:
        raise Blocked(
            Cause.NOTHING_TO_UNDO,
            _("There is nothing to undo in {path}.", path=environment),
            _("The wizard keeps only its last change there, and has made none or has undone it already."),
            Fix(_("See which environments have a change that can be undone."), Task.LIST),
        )
    since = set(_versions(set(journal.after) ^ set(installed_now(environment))))
    if names := sorted(since & _touched(journal)):
        raise changed_since(_("These packages were changed afterwards: {names}.", names=", ".join(names)))
    taken_out = [step for step, (direction, _relative) in enumerate(journal.steps) if direction == "out"]
    if not all(os.path.lexists(journal.shelf(environment, step)) for step in taken_out):
        raise changed_since(_("Files that it replaced have been deleted from {path}.", path=journal.work(environment)))
    if harm := _harm(environment, journal, journal.before, 0):
        raise changed_since(harm, _("Move those files away or uninstall those packages, and undo again."))
    return journal


def changed_since(why: Message, *fixes: Message) -> Blocked:
    instead = Fix(_("To get an earlier Paddle back, install that release."), option="--paddle VERSION")
    return Blocked(Cause.CHANGED_SINCE, _("The last change can no longer be undone safely."), why, *fixes, instead)


def _harm(environment: Path, journal: Journal, back_to: Iterable[str], first_step: int) -> Message | None:
    known = brought_in(environment, journal)
    places = [relative for _step, _direction, relative in journal.steps_in_force(environment, first_step)]
    if (environment / "lib64").is_symlink():
        # The first release wrote through this link of a venv's own.
        places = [relative.replace("lib64/", "lib/", 1) for relative in places]
    there = (name for relative in set(places) for name in files_under(environment, relative))
    files = [*links_on_the_way(environment, places), *foreign(environment, there, known)]

    then, touched = _versions(back_to), _touched(journal)
    expected = {*journal.before, *(part for name in names_in(known) for part in name.split("/"))}
    later = [folder for folder in metadata_folders(environment) if folder.name not in expected]
    now = _versions(installed_now(environment))
    then = {name: version for name, version in now.items() if name not in touched} | {
        name: version for name, version in then.items() if name in touched
    }
    broken = sorted(
        name
        for folder in later
        for name in _versions([folder.name])
        if name in touched or set(_unmet(folder, then)) - set(_unmet(folder, now))
    )
    sentences = []
    if broken:
        sentences.append(_("Packages that were installed afterwards would break: {names}.", names=", ".join(broken)))
    if files:
        shown = listed(environment, files)
        sentences.append(_("Files that were added or edited afterwards would be lost: {files}.", files=shown))
    return joined(sentences) if sentences else None


def _unmet(metadata: Path, versions: dict[str, str]) -> Iterator[str]:
    """What a package needs that `versions` would not give it."""
    paddles = {name: versions[name] for name in (CPU_PACKAGE, GPU_PACKAGE) if name in versions}
    # Either Paddle serves a package that asks for the other.
    versions = versions | dict.fromkeys(
        (CPU_PACKAGE, GPU_PACKAGE) if paddles else (), min(paddles.values(), default="")
    )
    series = metadata.parent.parent.name.removeprefix("python")
    python = {"python_version": series, "python_full_version": series} if series[:1].isdecimal() else {}
    for line in _requirements(metadata):
        with contextlib.suppress(ValueError):
            requirement = Requirement(line)
            if requirement.marker is None or requirement.marker.evaluate(python):
                version = versions.get(canonicalize_name(requirement.name))
                if version is None or not requirement.specifier.contains(version, prereleases=True):
                    yield line


def _requirements(metadata: Path) -> Iterator[str]:
    with contextlib.suppress(OSError, ValueError):
        yield from importlib.metadata.PathDistribution(metadata).requires or ()
        # Toolkits do not declare the Paddle that they need.
        ((name, version),) = _versions([metadata.name]).items()
        rows = (row for row in load_catalog().toolkits if row.package == name and is_within(version, row.versions))
        yield from (CPU_PACKAGE + row.needs_paddle for row in rows)


def _touched(journal: Journal) -> set[str]:
    parts = (part for _direction, relative in journal.steps for part in relative.split("/"))
    moved = (part for part in parts if part.endswith(METADATA_ENDINGS))
    return set(_versions([*moved, *(set(journal.before) ^ set(journal.after) if journal.finished_at else ())]))


def _versions(folders: Iterable[str]) -> dict[str, str]:
    fields = (folder.rpartition(".")[0].split("-") for folder in folders)
    return {canonicalize_name(name): rest[0] if rest else "?" for name, *rest in fields}
