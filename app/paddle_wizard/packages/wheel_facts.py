"""Reads what a Paddle wheel says about itself, from the zip or from its unpacked files."""

import contextlib
import email.parser
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from paddle_wizard.model.errors import Failure
from paddle_wizard.model.packages import WheelFacts
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import not_a_wheel
from paddle_wizard.packages import fatbin

MAX_TEXT_BYTES = 4_000_000
# Where Paddle's own kernels are. Other libraries in the wheel are built for other architectures.
_MAIN_LIBRARY = re.compile(r"(lib)?(phi(_gpu|_kernel_gpu)?|paddle|core_(no)?avx)\.(so|dll|pyd)")
_LIBRARY_FOLDERS = ("libs", "base", "fluid")
_COMPRESSIONS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)

Folder = Path | zipfile.Path


@contextlib.contextmanager
def open_wheel(file: Path | IO[bytes], filename: str) -> Iterator[zipfile.ZipFile]:
    """Any damage that shows while the block reads the wheel becomes a `CorruptDownload`."""
    try:
        with zipfile.ZipFile(file) as archive:
            # zipfile would report these as an OSError, which reads as trouble with the disk.
            if any(m.header_offset < 0 or m.compress_type not in _COMPRESSIONS for m in archive.infolist()):
                raise zipfile.BadZipFile("its list of files is damaged")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        # zipfile turns some failures of the file under it into its own.
        if isinstance(error.__context__, Failure):
            raise error.__context__ from None
        raise not_a_wheel(filename, str(error)) from error


def facts_of_wheel(archive: zipfile.ZipFile, monitor: Monitor | None = None) -> WheelFacts:
    """With a `monitor`, also search the libraries for architectures, which means reading nearly all of it."""
    names = [name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name)]
    if len(names) != 1:
        raise zipfile.BadZipFile("there is no single .dist-info/METADATA")
    facts = facts_of_files(zipfile.Path(archive), zipfile.Path(archive, names[0]), monitor)
    return replace(facts, unpacked_bytes=unpacked_size(archive))


def facts_of_files(site_packages: Folder, metadata: Folder, monitor: Monitor | None = None) -> WheelFacts:
    fields = email.parser.HeaderParser().parsestr(_text(metadata))
    paddle = site_packages / "paddle"
    cuda, cudnn, architectures = parse_version_file(
        _text(paddle / "version/__init__.py") or _text(paddle / "version.py")
    )
    if cuda and not architectures and monitor:
        architectures = _search_libraries(paddle, monitor)
    return WheelFacts(
        package=canonicalize_name(str(fields.get("Name", ""))),
        version=str(fields.get("Version", "")).strip(),
        cuda=cuda,
        cudnn=cudnn,
        architectures=architectures if cuda else (),
        requires=tuple(" ".join(str(line).split()) for line in fields.get_all("Requires-Dist", [])),
    )


def unpacked_size(archive: zipfile.ZipFile) -> int:
    return sum(member.file_size for member in archive.infolist())


def parse_version_file(text: str) -> tuple[str | None, str | None, tuple[int, ...] | None]:
    """CUDA, cuDNN and the architectures. The file is Python, and is read as text, never run."""

    def number(name: str) -> str | None:
        # CPU builds say 'False'.
        match = re.search(
            rf"""^{name}[ \t]*=[ \t]*['"]([0-9]{{1,3}}(?:\.[0-9]{{1,4}}){{0,3}})['"]""", text, re.MULTILINE
        )
        return match[1] if match else None

    listed = re.search(r"^compiled_cuda_archs[ \t]*=[ \t]*[\[(]([^\])]{0,1000})", text, re.MULTILINE)
    architectures = sorted({int(code) for code in re.findall("[0-9]{2,3}", listed[1])}) if listed else []
    return number("cuda_version"), number("cudnn_version"), tuple(architectures) or None


def _search_libraries(paddle: Folder, monitor: Monitor) -> tuple[int, ...] | None:
    folders = [paddle / name for name in _LIBRARY_FOLDERS if (paddle / name).is_dir()]
    libraries = [file for folder in folders for file in folder.iterdir() if _MAIN_LIBRARY.fullmatch(file.name)]
    transfer = Transfer(monitor, _("Reading which GPUs the build has code for"), sum(map(_size, libraries)))
    counts = []
    for library in libraries:
        with library.open("rb") as file:
            counts.append(fatbin.count_images(file, lambda count: transfer.advance(count, "")))
    return fatbin.real_targets(max(counts, key=Counter.total, default=Counter())) or None


def _size(file: Folder) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def _text(file: Folder) -> str:
    if not (file.exists() and file.is_file()):
        return ""
    with file.open("rb") as opened:
        return opened.read(MAX_TEXT_BYTES).decode("utf-8-sig", "replace")
