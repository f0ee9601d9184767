"""Adds files to an installed package. They go into its RECORD, so whoever uninstalls it removes them too."""

import csv
import filecmp
import io
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from paddle_wizard.environments.environment_list import own_files
from paddle_wizard.environments.records import record_of
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import _
from paddle_wizard.system.files import new_folder
from paddle_wizard.system.ownership import Fingerprints, fingerprints_of, foreign


def place(
    change: Transaction, files: Sequence[Placed], stale: Sequence[Path], owner: Path | None, monitor: Monitor
) -> None:
    """Take `stale` away and put `files` in place. `owner` is the .dist-info of the package that they join."""
    if _is_so_already(files, stale):
        return
    root = change.environment.resolve()
    staging = new_folder(change.work)

    def staged(path: Path) -> Path:
        draft = staging / path.relative_to(root)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft

    copies = [file for file in files if not file.as_link]
    copied = {file.target for file in copies}
    transfer = Transfer(monitor, _("Placing NVIDIA's libraries"), sum(file.source.stat().st_size for file in copies))
    for file in copies:
        copy_file(file.source, staged(file.target), transfer)
    for file in (file for file in files if file.as_link):
        _link(file, staged(file.target), staged(file.source) if file.source in copied else file.source)
    records = [owner / "RECORD"] if owner and (owner / "RECORD").is_file() else []
    for record in records:
        staged(record).write_bytes(_amended_record(record.parent, [file.target for file in files], stale))
    amended = fingerprints_of(root, (record.relative_to(root).as_posix() for record in records))
    change.move_in(staging, [change.environment / path.relative_to(root) for path in stale], amended)


def replaced_by(root: Path, files: Sequence[Placed], stale: Sequence[Path]) -> Fingerprints:
    """The files that placing would replace and that the wizard did not put there, for the review."""
    real = root.resolve()
    paths = (path for path in (*stale, *(file.target for file in files)) if os.path.lexists(path))
    names = [] if _is_so_already(files, stale) else [path.relative_to(real).as_posix() for path in paths]
    return fingerprints_of(real, foreign(real, names, own_files(root)))


def _is_so_already(files: Sequence[Placed], stale: Sequence[Path]) -> bool:
    """Placing the same again must not cost the user the undo of the first time."""

    def is_there(file: Placed) -> bool:
        if not (file.target.is_file() and file.source.is_file()):
            return False
        return file.source.samefile(file.target) if file.as_link else filecmp.cmp(file.source, file.target, False)

    return set(stale) <= {file.target for file in files} and all(map(is_there, files))


def copy_file(source: Path, target: Path, transfer: Transfer) -> None:
    with source.open("rb") as original, target.open("wb") as copy:
        while chunk := original.read(4 << 20):
            copy.write(chunk)
            transfer.advance(len(chunk), target.name)


def _link(file: Placed, draft: Path, source_now: Path) -> None:
    try:
        if sys.platform == "win32":
            draft.hardlink_to(source_now)  # Symbolic links are for administrators only.
        else:
            draft.symlink_to(os.path.relpath(file.source, file.target.parent))
    except OSError:
        shutil.copyfile(source_now, draft)  # FAT32 and exFAT have no links of either kind.


def _amended_record(metadata: Path, added: Sequence[Path], removed: Sequence[Path]) -> bytes:
    def name(path: Path) -> str:
        return path.relative_to(metadata.parent).as_posix()

    outdated = {name(path) for path in (*added, *removed)}
    text = io.StringIO()
    text.writelines(f"{row.line}\n" for row in record_of(metadata) if row.name not in outdated)
    csv.writer(text, lineterminator="\n").writerows([name(path), "", ""] for path in added)
    return text.getvalue().encode("utf-8", "surrogateescape")
