"""Finds the cuDNN files in whatever the user gives: a zip, a wheel, a tar or a folder, in any layout.

Only files with cuDNN's names are taken out, and only under those names, so an archive decides no path.
"""

import io
import lzma
import os
import posixpath
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import WizardError, os_reason
from paddle_wizard.model.libraries import parse_library_name
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.disk import require_space

MAX_BYTES = 20_000_000_000
MAX_ENTRIES = 10_000
ZLIB = "zlibwapi.dll"
_HEADERS = ("cudnn.h", "cudnn_version.h")

# Sees each library's name before any of it is unpacked, and raises to refuse it.
Screen = Callable[[str], None]


class UnusableCudnn(WizardError):
    def __init__(self, why: Message, cause: Cause = Cause.BAD_INPUT) -> None:
        super().__init__(why)
        self.why, self.cause = why, cause


def damaged() -> UnusableCudnn:
    return UnusableCudnn(_("It is cut short or damaged."), Cause.CORRUPT_DOWNLOAD)


def is_wanted(name: str) -> bool:
    library = parse_library_name(name)
    return name.lower() in (*_HEADERS, ZLIB) or (library is not None and library.library == "cudnn")


def gather(source: Path, scratch: Path, screen: Screen, monitor: Monitor) -> dict[str, Path]:
    """The wanted files on disk, by their path inside `source`."""
    try:
        if source.is_dir() or is_wanted(source.name):
            source.stat()
            return _in_folder(source if source.is_dir() else source.parent, monitor)
        file = source.open("rb", buffering=0)
    except OSError as error:
        raise UnusableCudnn(_("{path} could not be opened: {reason}.", path=source, reason=os_reason(error))) from error
    with file:
        transfer = Transfer(monitor, _("Reading the cuDNN archive"), source.stat().st_size)
        unpacker = _Unpacker(scratch, screen, monitor)
        try:
            is_zip = file.read(2) == b"PK"
            file.seek(0)
            (_from_zip if is_zip else _from_tar)(io.BufferedReader(_Counted(file, transfer), 1 << 20), unpacker)
        except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, ValueError) as error:
            raise damaged() from error
        except (NotImplementedError, RuntimeError) as error:
            raise UnusableCudnn(_("It has a password, or is packed in a way that the wizard cannot read.")) from error
        except OSError as error:
            # The decompressors raise this without a number. With one, it is about the disk.
            if error.errno in (None, 22):
                raise damaged() from error
            raise
        return unpacker.files


class _Unpacker:
    def __init__(self, scratch: Path, screen: Screen, monitor: Monitor) -> None:
        self._scratch, self._screen, self._monitor = scratch, screen, monitor
        self._entries = self._bytes = 0
        self.files: dict[str, Path] = {}

    def admit(self, name: str, size: int, link: str | None) -> bool:
        """Judge an entry by its header. True if it should be unpacked."""
        name = name.replace("\\", "/")
        self._entries, self._bytes = self._entries + 1, self._bytes + size
        _require_within_limits(self._entries, self._bytes)
        if _escapes(name) or (link is not None and (_escapes(link.replace("\\", "/"), posixpath.dirname(name)))):
            raise _leads_outside(name)
        if link is not None or not is_wanted(posixpath.basename(name)) or "__MACOSX/" in name:
            return False
        self._screen(posixpath.basename(name))
        return True

    def unpack(self, name: str, size: int, content: IO[bytes]) -> None:
        name = posixpath.normpath(name.replace("\\", "/"))
        require_space([(self._scratch, size)])
        target = self.files.setdefault(name, self._scratch / str(len(self.files)) / posixpath.basename(name))
        target.parent.mkdir(exist_ok=True)
        with content, target.open("wb") as file:
            while chunk := content.read(4 << 20):
                self._monitor.check()
                file.write(chunk)


def _from_zip(file: IO[bytes], unpacker: _Unpacker) -> None:
    with zipfile.ZipFile(file) as archive:

        def link(entry: zipfile.ZipInfo) -> str | None:
            if not stat.S_ISLNK(entry.external_attr >> 16):
                return None
            with archive.open(entry) as content:
                return content.read(4096).decode(errors="replace")

        # All headers first, so that a refusal comes at once.
        for entry in [e for e in archive.infolist() if unpacker.admit(e.filename, e.file_size, link(e))]:
            unpacker.unpack(entry.filename, entry.file_size, archive.open(entry))


def _from_tar(file: IO[bytes], unpacker: _Unpacker) -> None:
    start = file.read(262)
    if not (start.startswith((b"\x1f\x8b", b"BZh", b"\xfd7zXZ")) or start.endswith(b"ustar")):
        if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            raise UnusableCudnn(
                _("It is a web page, so the download failed. NVIDIA's site may have asked you to sign in.")
            )
        raise UnusableCudnn(_("It is not a zip, a tar archive, a wheel or a folder."))
    # Unpacking NVIDIA's .tar.xz takes a minute, and its last bytes show at once whether it is whole.
    if start.startswith(b"\xfd7zXZ"):
        file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
        if not file.read().rstrip(b"\0").endswith(b"YZ"):
            raise damaged()
    file.seek(0)
    with tarfile.open(fileobj=file) as archive:
        for entry in archive:
            # A hard link names its target from the top of the archive.
            up = "../" * posixpath.normpath(entry.name).count("/") if not entry.linkname.startswith("/") else ""
            link = entry.linkname if entry.issym() else up + entry.linkname if entry.islnk() else None
            if unpacker.admit(entry.name, entry.size, link) and (content := archive.extractfile(entry)):
                unpacker.unpack(entry.name, entry.size, content)
        # The checksum comes after the last entry.
        assert archive.fileobj is not None
        archive.fileobj.read(1 << 24)


def _in_folder(folder: Path, monitor: Monitor) -> dict[str, Path]:
    root = folder.resolve()
    files: dict[str, Path] = {}
    entries = size = 0
    for parent, subfolders, names in os.walk(root):
        monitor.check()
        for name in filter(is_wanted, names):
            real = Path(os.path.realpath(Path(parent, name)))
            if not real.is_relative_to(root):
                raise _leads_outside(name)
            if real.is_file():
                size += real.stat().st_size if real.name == name else 0
                files[Path(parent, name).relative_to(root.parent).as_posix()] = Path(parent, name)
        entries += len(subfolders) + len(names)
        _require_within_limits(entries, size)
        # A system's library folder holds cuDNN itself, and far too much below it.
        if any(parse_library_name(name) for name in filter(is_wanted, names)):
            subfolders[:] = [name for name in subfolders if name == "include"]
    return files


def _escapes(path: str, start: str = "") -> bool:
    outside = posixpath.normpath(posixpath.join(start, path)).partition("/")[0] == ".."
    return outside or re.match("/|[A-Za-z]:", path) is not None


def _leads_outside(name: str) -> UnusableCudnn:
    return UnusableCudnn(
        _('Its entry "{name}" leads to a place outside it, which NVIDIA\'s never do.', name=name[:200])
    )


def _require_within_limits(entries: int, size: int) -> None:
    if entries > MAX_ENTRIES or size > MAX_BYTES:
        raise UnusableCudnn(_("It has more than 10,000 entries or more than 20 GB, and cuDNN has far less."))


class _Counted(io.RawIOBase):
    """Reports how far a file has been read, which also lets Cancel in while a large entry is skipped."""

    def __init__(self, file: io.FileIO, transfer: Transfer) -> None:
        self._file, self._transfer = file, transfer

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: "memoryview | bytearray") -> int:  # type: ignore[override]
        count = self._file.readinto(buffer) or 0
        self._transfer.advance(min(count, (self._transfer.total or 0) - self._transfer.done), "")
        return count
