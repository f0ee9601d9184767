"""Remembers the environments that the wizard made or changed, and which of their files it put there."""

import contextlib
import os
from pathlib import Path

import msgspec

from paddle_wizard.environments import legacy
from paddle_wizard.environments.journal import KEPT, UNDER_WAY, Journal, readable_journal
from paddle_wizard.environments.lock import key_of
from paddle_wizard.environments.moved import moved_from
from paddle_wizard.environments.records import as_installed, metadata_folders
from paddle_wizard.environments.undo_checks import brought_in
from paddle_wizard.model.packages import WORK_FOLDER
from paddle_wizard.system import folders
from paddle_wizard.system.files import files_under, has_newer_format, is_folder, write_atomically
from paddle_wizard.system.ownership import Fingerprints, delete_own, foreign, is_bytecode, names_in

RECORD_FORMAT = 1
# In pyvenv.cfg. It tells the wizard's venv from one that the user has made at the same place since.
MARK = b"made-by = paddle-wizard"
CONFIG = "pyvenv.cfg"


class EnvironmentRecord(msgspec.Struct):
    format: int
    path: str
    new_folders: int = 0
    files: list[str] = []  # empty unless the wizard made the environment
    fingerprints: Fingerprints | None = None  # of all that it has put there; the first release kept none


def note(environment: Path, journal: Journal | None = None) -> None:
    """The wizard is changing the environment. With `journal`, the files of that change are there to stay."""
    record = _record_of(environment) or EnvironmentRecord(RECORD_FORMAT, str(environment), fingerprints=set())
    if journal:
        added = _own_in(environment, journal)
        if journal.creates_environment:
            record = EnvironmentRecord(RECORD_FORMAT, str(environment), journal.new_folders, [CONFIG], set())
        record.fingerprints = (record.fingerprints or set()) | added
        record.files = sorted({*record.files, *names_in(added)}) if record.files else []
    if not has_newer_format(_file(environment), RECORD_FORMAT):
        with contextlib.suppress(UnicodeError):
            write_atomically(_file(environment), msgspec.json.encode(record))


def own_files(environment: Path) -> Fingerprints:
    record = _record_of(environment)
    journals = filter(None, (readable_journal(environment, name) for name in (KEPT, UNDER_WAY)))
    return ((record and record.fingerprints) or set()).union(*(_own_in(environment, j) for j in journals))


def is_made_by_wizard(environment: Path) -> bool:
    record, under_way = _read(_file_at_hand(environment)), readable_journal(environment, UNDER_WAY)
    made = (record and record.files) or (under_way and under_way.creates_environment)
    with contextlib.suppress(OSError):
        return bool(made) and MARK in (environment / CONFIG).read_bytes()
    return False


def known() -> list[Path]:
    """Some may be gone, or on a drive that is not plugged in."""
    records = map(_read, (folders.home() / "environments").glob("*.json"))
    return sorted(Path(record.path) for record in records if record)


def delete_own_files(environment: Path, agreed: Fingerprints | None = None) -> int:
    """Returns how many folders were made for it. pyvenv.cfg goes last, so that a removal can be run again."""
    record, own = _record_of(environment), own_files(environment)
    # A package that the user has installed since may hold files that are the same as the wizard's.
    own |= agreed or set()
    for folder in metadata_folders(environment):
        if foreign(environment, files_under(environment, folder.relative_to(environment).as_posix()), own):
            theirs = set(names_in(as_installed(environment, folder)))
            own = {pair for pair in own if pair[0] not in theirs}
    names = set(names_in(own))
    tops = {name.partition("/")[0] for name in names if "/" in name}
    if agreed is not None:
        tops |= {entry.name for entry in environment.iterdir() if is_folder(entry)}
    bytecode = (name for top in tops for name in files_under(environment, top) if is_bytecode(name))
    delete_own(environment, [*sorted(names - {CONFIG}), *bytecode], own)
    for top in (top for top in tops - {WORK_FOLDER} if is_folder(environment / top)):
        for emptied, _folders, _files in os.walk(environment / top, topdown=False):
            with contextlib.suppress(OSError):
                Path(emptied).rmdir()
    delete_own(environment, [CONFIG], own)
    if record:
        _file(environment).unlink(missing_ok=True)
    return record.new_folders if record else 0


def _own_in(environment: Path, journal: Journal) -> Fingerprints:
    return {pair for pair in brought_in(environment, journal) if pair[0] not in journal.rewritten}


def _file_at_hand(environment: Path) -> Path:
    """The record of a venv that was moved is still under its old path."""
    old = None if _file(environment).exists() else moved_from(environment)
    return _file(old or environment)


def _record_of(environment: Path) -> EnvironmentRecord | None:
    file = _file_at_hand(environment)
    record = _read(file)
    if record and record.fingerprints is None:
        record.fingerprints = legacy.listed_fingerprints(environment, record.files, file.stat().st_mtime)
    if record and file != _file(environment):
        record.path, record.new_folders = str(environment), min(record.new_folders, 1)
    return record


def _read(file: Path) -> EnvironmentRecord | None:
    with contextlib.suppress(OSError, msgspec.MsgspecError, UnicodeError):
        record = msgspec.json.decode(file.read_bytes(), type=EnvironmentRecord)
        return record if record.format == RECORD_FORMAT else None
    return None


def _file(environment: Path) -> Path:
    return folders.home() / "environments" / f"{key_of(environment)}.json"
