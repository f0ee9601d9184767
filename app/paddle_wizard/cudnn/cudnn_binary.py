"""Reads facts out of cuDNN's libraries without loading them."""

import mmap
import re
import struct
from collections.abc import Mapping
from pathlib import Path

from paddle_wizard.packages.fatbin import count_images

_ELF_MACHINES = {62: "linux-x86_64", 183: "linux-arm64"}
_PE_MACHINES = {0x8664: "windows-x86_64", 0x014C: "windows-x86"}
_FILE_VERSION = "FileVersion".encode("utf-16-le")


def platform_of(library: Path) -> str | None:
    """None if the file is no library, or ends before its own header says."""
    size = library.stat().st_size
    with library.open("rb") as file:
        head = file.read(4096)
    try:
        if head.startswith(b"\x7fELF"):
            machine, table, entry_size, count = struct.unpack_from("<18xH20xQ10xHH", head)
            return _ELF_MACHINES.get(machine, "linux-other") if table + entry_size * count <= size else None
        (start,) = struct.unpack_from("<I", head, 60)
        signature, machine, count, optional = struct.unpack_from("<4sHH12xH", head, start)
        ends = [sum(struct.unpack_from("<II", head, start + 24 + optional + 40 * n + 16)) for n in range(count)]
        whole = signature == b"PE\0\0" and max(ends, default=0) <= size
        return _PE_MACHINES.get(machine, "windows-other") if whole else None
    except struct.error:
        return None


def dll_version(library: Path) -> str | None:
    """From the version resource. Before cuDNN 8.3 that holds the numbering of NVIDIA's drivers instead."""
    found = _after(library, _FILE_VERSION, 64, last=True).decode("utf-16-le", "replace")
    match = re.match(r"\0*([0-9]+\.[0-9]+\.[0-9]+)", found)
    return match[1] if match else None


def cuda_major(major: int, parts: Mapping[str, Path]) -> int | None:
    """The CUDA generation that a cuDNN was built for. Its file names are the same in all of them."""
    telling = parts.get({7: "cudnn", 8: "cudnn_ops_infer"}.get(major, "cudnn_adv"))
    if telling is None:
        return None
    for marker in (b"cublas.so.", b"cublasLt.so.", b"cublas64_", b"cublasLt64_"):
        if match := re.match(rb"[0-9]{2}", _after(telling, marker, 2)):
            return int(match[0])
    if major > 8:
        return None
    # Up to 8.2 cuBLAS is linked in, and the newest GPU that there is code for tells the age.
    with telling.open("rb") as file:
        newest = max(count_images(file), default=0)
    return None if not newest else 11 if newest >= 80 else 10 if newest >= 75 else 9


def searches_beside_itself(library: Path) -> bool:
    """Whether a Linux library has its own folder on its search path."""
    return bool(_after(library, b"$ORIGIN", 1))


def _after(library: Path, marker: bytes, count: int, *, last: bool = False) -> bytes:
    if not library.stat().st_size:
        return b""
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        found = content.rfind(marker) if last else content.find(marker)
        return content[found + len(marker) : found + len(marker) + count] if found >= 0 else b""
