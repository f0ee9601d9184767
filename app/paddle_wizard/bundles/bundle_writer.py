"""Writes an offline bundle. The manifest comes last, so that half a bundle never passes for a whole one."""

import contextlib
import math
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from paddle_wizard.bundles.bundle_format import BUNDLE_FORMAT, MANIFEST, MODELS, BundledFile, Manifest, open_bundle
from paddle_wizard.bundles.how_to import COMMAND, WIZARD_FOLDER
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Blocked
from paddle_wizard.model.packages import VerifiedFile
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import _
from paddle_wizard.system import disk
from paddle_wizard.system.files import (
    files_under,
    has_newer_format,
    retry_while_locked,
    sha256_of,
    write_atomically,
)
from paddle_wizard.system.ownership import (
    Fingerprints,
    Unreviewed,
    delete_own,
    fingerprints_of,
    foreign,
    names_in,
    require_no_links,
    written_by,
)

# FAT32's limit.
MAX_FILE_BYTES = 2**32 - 1
# Written first, so it also marks a bundle that was interrupted.
INSTRUCTIONS = "HOW-TO-INSTALL.txt"
# What systems put on an empty stick, besides hidden entries.
_CLUTTER = ("system volume information", "$recycle.bin", "lost+found", "desktop.ini", "thumbs.db")


def require_room_for_bundle(folder: Path) -> None:
    """It must be new, empty, or a bundle already, which is then brought up to date."""
    why = None
    if has_newer_format(folder / MANIFEST, BUNDLE_FORMAT):
        why = _("It holds a bundle that a newer Paddle Wizard made.")
    elif os.path.lexists(folder) and not (_earlier(folder) or _is_interrupted_bundle(folder)):
        names = [entry.name.lower() for entry in folder.iterdir()] if folder.is_dir() else [folder.name]
        if not folder.is_dir() or any(not name.startswith(".") and name not in _CLUTTER for name in names):
            why = _("That is neither an empty folder nor an earlier bundle.")
    if why:
        title = _("The bundle will not be written to {path}.", path=folder)
        raise Blocked(Cause.BAD_INPUT, title, why, _("Choose a new folder, for example one inside it."))
    require_no_links(folder, [f"{part}/file" for part in ("wheels", "python", MODELS, WIZARD_FOLDER)])
    disk.require_writable(folder)


def _earlier(folder: Path) -> Manifest | None:
    with contextlib.suppress(BadInput):
        return open_bundle(folder).manifest
    return None


def earlier_models(folder: Path) -> Path | None:
    """Those of the bundle that is being made again, unless any has changed."""
    manifest = _earlier(folder)
    listed = {(file.path, file.sha256) for file in manifest.models} if manifest else set()
    return folder / MODELS if listed and not foreign(folder, files_under(folder, MODELS), listed) else None


def _is_interrupted_bundle(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        is_ours = (folder / INSTRUCTIONS).read_bytes().endswith(f"{COMMAND}\r\n".encode())
        return is_ours and not os.path.lexists(folder / MANIFEST)
    return False


def _own_files(folder: Path) -> Fingerprints:
    """What the earlier bundle in the folder was made of."""
    manifest = _earlier(folder)
    if manifest is None:
        return fingerprints_of(folder, [INSTRUCTIONS] if _is_interrupted_bundle(folder) else [])
    if manifest.written is not None:
        return {pair for pair in manifest.written if not (Path(pair[0]).anchor or ".." in Path(pair[0]).parts)}
    # The first release listed only the whole downloads, and wrote its manifest last.
    whole = {(entry.paths[0], entry.sha256) for entry in manifest.files if entry.parts == 1}
    parts = [path for entry in manifest.files if entry.parts > 1 for path in entry.paths]
    written_at = max((path.stat().st_mtime for path in folder.glob(MANIFEST)), default=0)
    return whole | written_by(folder, [INSTRUCTIONS, *parts, *files_under(folder, WIZARD_FOLDER)], written_at)


def entry_for(file: VerifiedFile) -> BundledFile:
    size = file.path.stat().st_size
    return BundledFile(file.artifact.filename, size, file.sha256, file.verification, math.ceil(size / MAX_FILE_BYTES))


def room_needed(folder: Path, sizes: dict[str, int]) -> int:
    """Files that are there already are replaced one at a time."""
    there = {name for name in sizes if any((folder / part / name).exists() for part in ("wheels", "python"))}
    return sum(size for name, size in sizes.items() if name not in there) + max(
        map(sizes.__getitem__, there), default=0
    )


def write_bundle(
    folder: Path,
    manifest: Manifest,
    files: Sequence[VerifiedFile],
    models: Mapping[str, Path],
    instructions: bytes,
    wizard: Sequence[Path],
    agreed: Fingerprints,
    monitor: Monitor,
) -> None:
    """`models` is by path in the bundle. `wizard` is the files and folders of a program for the other computer."""
    require_room_for_bundle(folder)
    own = _own_files(folder)
    program = dict(_program_files(wizard)) if wizard and wizard[0].parent != folder / WIZARD_FOLDER else {}
    coming = {(name, sha256_of(source)) for name, source in program.items()}
    coming |= {(entry.paths[0], entry.sha256) for entry in manifest.files if entry.parts == 1}
    coming |= {(entry.path, entry.sha256) for entry in manifest.models}
    names = [*program, *models, *(path for entry in manifest.files for path in entry.paths)]
    require_no_links(folder, names)
    if in_the_way := foreign(folder, (name for name in names if os.path.lexists(folder / name)), own | coming | agreed):
        raise Unreviewed(folder, in_the_way)
    disk.require_space([(folder, room_needed(folder, {entry.name: entry.size for entry in manifest.files}))])

    # Instructions that the user has added to stay as they are.
    if not foreign(folder, files_under(folder, INSTRUCTIONS), own):
        write_atomically(folder / INSTRUCTIONS, instructions)
        coming |= fingerprints_of(folder, [INSTRUCTIONS])
    sizes = [entry.size for entry in manifest.files] + [entry.size for entry in manifest.models]
    transfer = Transfer(monitor, _("Writing the bundle"), sum(sizes))
    for name, source in models.items():
        _copy_part(source, 0, folder / name, transfer)
    for entry, file in zip(manifest.files, files, strict=True):
        for number, path in enumerate(entry.paths):
            _copy_part(file.path, number * MAX_FILE_BYTES, folder / path, transfer)
        coming |= fingerprints_of(folder, entry.paths if entry.parts > 1 else [])
    if program:
        monitor.step(_("Copying Paddle Wizard into the bundle"))
    else:
        coming |= {pair for pair in own if pair[0].startswith(f"{WIZARD_FOLDER}/")}
    for name, source in program.items():
        monitor.check()
        _copy_plainly(source, folder / name)
    manifest = replace(manifest, written=tuple(sorted(coming)))
    write_atomically(folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    delete_own(folder, sorted(set(names_in(own)) - set(names_in(coming))), own)


def _program_files(parts: Iterable[Path], folder: str = WIZARD_FOLDER) -> Iterator[tuple[str, Path]]:
    """Each by its path in the bundle. Links are followed, since a stick cannot hold them."""
    for part in parts:
        name = f"{folder}/{part.name}"
        yield from _program_files(part.iterdir(), name) if part.is_dir() else [(name, part)]


def _copy_part(source: Path, start: int, target: Path, transfer: Transfer) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name("copying.tmp")
    try:
        with source.open("rb") as original, draft.open("wb") as copy:
            original.seek(start)
            while chunk := original.read(min(4 << 20, MAX_FILE_BYTES - copy.tell())):
                copy.write(chunk)
                transfer.advance(len(chunk), source.name)
            # So that the stick can be pulled out when the wizard says that it has finished.
            copy.flush()
            os.fsync(copy.fileno())
        retry_while_locked(lambda: draft.replace(target))
    finally:
        draft.unlink(missing_ok=True)


def _copy_plainly(source: Path, target: Path) -> None:
    """A mode is kept only where the drive has modes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)
    with contextlib.suppress(OSError):
        shutil.copymode(source, target)
