"""One model's folder: what state it is in, and putting another in its place. PaddleX only asks whether it exists."""

import contextlib
import itertools
import os
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from paddle_wizard.goals.default_models import Model
from paddle_wizard.goals.weights import is_cut_short
from paddle_wizard.model.errors import os_reason
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.files import files_under, is_link, remove_empty_folders, retry_while_locked
from paddle_wizard.system.ownership import Fingerprints, delete_own, fingerprints_of, foreign

# The hashes of what the wizard put into the folder.
RECORD = ".paddle-wizard.json"
_LFS_POINTER = b"version https://git-lfs"


class _Record(msgspec.Struct):
    format: Literal[1]
    files: dict[str, str]


class ModelState(NamedTuple):
    kind: Literal["sound", "missing", "damaged", "altered", "unreadable"]
    why: Message = Message("")


def state_of(model: Model, folder: Path) -> ModelState:
    """An altered one differs from what the wizard placed, and may as well be the user's own training as damage."""
    try:
        return _state_of(model, folder)
    except OSError as error:
        return ModelState("unreadable", Message("{reason}.", reason=os_reason(error)))


def _state_of(model: Model, folder: Path) -> ModelState:
    # PaddleOCR 2 fills an empty folder by itself.
    if not os.path.lexists(folder) or (model.paddleocr2_path and is_empty(folder)):
        return ModelState("missing")
    if flaw := flaw_in(model, folder):
        contents_of(folder)  # Replacing it begins with reading all of it.
        return ModelState("damaged", flaw)
    placed = _placed_in(folder)
    if changed := foreign(folder, (name for name, _hash in placed), placed):
        return ModelState("altered", _("{files} changed after the wizard put it there.", files=", ".join(changed)))
    return ModelState("sound")


def flaw_in(model: Model, folder: Path) -> Message | None:
    if is_empty(folder):
        return _("Its folder is empty.")
    for names in model.needed_files:
        if not any((folder / name).is_file() and (folder / name).stat().st_size for name in names):
            return _("{file} is missing or empty.", file=names[0])
    with (folder / "inference.pdiparams").open("rb") as weights:
        if weights.read(len(_LFS_POINTER)) == _LFS_POINTER:
            return _("It was cloned without Git LFS, so a pointer stands in place of its weights.")
    if is_cut_short(folder / "inference.pdiparams"):
        return _("{file} is cut short.", file="inference.pdiparams")
    return None


def is_empty(folder: Path) -> bool:
    return folder.is_dir() and not any(folder.iterdir())


def contents_of(folder: Path) -> Fingerprints:
    """Named from the parent, so that a link or a file in the folder's place counts too."""
    return fingerprints_of(folder.parent, files_under(folder.parent, folder.name))


def holds_users_files(folder: Path) -> bool:
    if not folder.is_dir() or is_link(folder):
        return os.path.lexists(folder)
    placed = _placed_in(folder)
    return bool(foreign(folder, (name for name in files_under(folder, "") if not (name == RECORD and placed)), placed))


def has_same_files(draft: Path, folder: Path) -> bool:
    coming = _placed_in(draft)
    return not foreign(folder, (name for name, _hash in coming), coming)


def write_record(draft: Path) -> None:
    files = dict(sorted(fingerprints_of(draft, files_under(draft, ""))))
    (draft / RECORD).write_bytes(msgspec.json.encode(_Record(1, files)))


def put_in_place(draft: Path, folder: Path) -> Path | None:
    """Whatever of the user's was there is kept under another name, which is returned."""
    kept = None
    if holds_users_files(folder):
        kept = set_aside(folder)
    elif folder.is_dir():
        delete_own(
            folder, files_under(folder, ""), _placed_in(folder) | fingerprints_of(folder, files_under(folder, RECORD))
        )
        remove_empty_folders(folder, 1)
        kept = set_aside(folder) if folder.exists() else None
    retry_while_locked(lambda: draft.rename(folder))
    return kept


def set_aside(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.replaced-{number}") for number in itertools.count(1))
    free = next(name for name in names if not os.path.lexists(name))
    return retry_while_locked(lambda: path.rename(free))


def _placed_in(folder: Path) -> Fingerprints:
    with contextlib.suppress(OSError, msgspec.DecodeError):
        return set(msgspec.json.decode((folder / RECORD).read_bytes(), type=_Record).files.items())
    return set()
