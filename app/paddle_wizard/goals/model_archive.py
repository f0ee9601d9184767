"""Takes a model's files out of an archive or a folder, and refuses what is no model."""

import gzip
import shutil
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath, PureWindowsPath

from paddle_wizard.goals.default_models import Model
from paddle_wizard.goals.model_folder import flaw_in
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.net.download_errors import CorruptDownload, require_right_start

MODEL_FILES = ("inference.pdiparams", "inference.json", "inference.pdmodel", "inference.yml")
# The key of an archive, among a copy's files.
ARCHIVE = "archive"
MAX_MODEL_BYTES, MAX_MEMBERS = 2_000_000_000, 1000


def unpack_model(model: Model, files: Mapping[str, Path], draft: Path, monitor: Monitor) -> None:
    """`files` holds either the archive or the model's own files, by name. `draft` is a new folder."""
    draft.mkdir(parents=True)
    for name, path in files.items():
        monitor.check()
        with path.open("rb") as file:
            start = file.read(256)
        require_right_start(path.name, start)
        require_model_size(path.name, path.stat().st_size)
        if name == ARCHIVE:
            _extract(path, draft, monitor, compressed=start.startswith(b"\x1f\x8b"))
        else:
            shutil.copyfile(path, draft / name)
    if flaw := flaw_in(model, draft):
        raise CorruptDownload(files[ARCHIVE].name if ARCHIVE in files else model.name, flaw)


def require_model_size(name: str, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise CorruptDownload(name, _("It is over {limit}, too large for a model.", limit=format_size(MAX_MODEL_BYTES)))


def _extract(path: Path, draft: Path, monitor: Monitor, *, compressed: bool) -> None:
    try:
        with tarfile.open(path, "r:gz" if compressed else "r:") as archive:
            # Only these few are written, under names of our own, so no name in the archive decides where.
            deepest_first = sorted(_members(archive, path.name), key=lambda member: -member.name.count("/"))
            by_name = {PurePosixPath(member.name).name.lower(): member for member in deepest_first if member.isfile()}
            for name in by_name.keys() & MODEL_FILES:
                monitor.check()
                with archive.extractfile(by_name[name]) as source, (draft / name).open("wb") as target:  # type: ignore[union-attr]
                    shutil.copyfileobj(source, target, 1 << 20)
    except (tarfile.TarError, zlib.error, gzip.BadGzipFile, EOFError) as error:
        why = _("It is cut short, damaged, or not a tar archive at all.")
        raise CorruptDownload(path.name, why, evidence=(str(error).partition("\n")[0],)) from error


def _members(archive: tarfile.TarFile, filename: str) -> Iterator[tarfile.TarInfo]:
    total = 0
    for count, member in enumerate(archive, start=1):
        total += member.size
        require_model_size(filename, total)
        if why := _objection(member, count):
            raise CorruptDownload(filename, why, evidence=(member.name[:200],))
        yield member


def _objection(member: tarfile.TarInfo, count: int) -> Message | None:
    # Windows' rules cover both kinds of slash, and drive letters.
    path = PureWindowsPath(member.name)
    if path.anchor or ".." in path.parts:
        return _("It holds a file that would land outside the model's folder.")
    if not (member.isfile() or member.isdir()):
        return _("It holds a link or a device, which no model has.")
    return _("It holds over {limit} files, too many for a model.", limit=MAX_MEMBERS) if count > MAX_MEMBERS else None
