"""Reads facts out of cuDNN's libraries without loading them."""

import contextlib
import mmap
import re
from collections.abc import Mapping
from pathlib import Path

from paddle_wizard.packages.fatbin import count_images
from paddle_wizard.system.dll_facts import dll_facts

_ELF_MACHINES = {"EM_X86_64": "linux-x86_64", "EM_AARCH64": "linux-arm64"}
_PE_MACHINES = {0x8664: "windows-x86_64", 0x014C: "windows-x86"}
# On a damaged file pyelftools raises errors of many kinds besides its own.
_if_readable = contextlib.suppress(Exception)


def platform_of(library: Path) -> str | None:
    """None if the file is no library, or ends before its own header says."""
    from elftools.elf.elffile import ELFFile  # Slow to load.

    with library.open("rb") as file, _if_readable:
        elf = ELFFile(file)
        whole = elf["e_shoff"] + elf["e_shentsize"] * elf["e_shnum"] <= library.stat().st_size
        return _ELF_MACHINES.get(elf["e_machine"], "linux-other") if whole else None
    dll = dll_facts(library)
    return _PE_MACHINES.get(dll.machine, "windows-other") if dll and dll.is_whole else None


def dll_version(library: Path) -> str | None:
    """From the version resource. Before cuDNN 8.3 that holds the numbering of NVIDIA's drivers instead."""
    dll = dll_facts(library)
    match = re.match(r"[0-9]+\.[0-9]+\.[0-9]+", dll.version_text) if dll else None
    return match[0] if match else None


def cuda_major(major: int, parts: Mapping[str, Path]) -> int | None:
    """The CUDA generation that a cuDNN was built for. Its file names are the same in all of them."""
    telling = parts.get({7: "cudnn", 8: "cudnn_ops_infer"}.get(major, "cudnn_adv"))
    if telling is None:
        return None
    if cublas := _cublas_major(telling):
        return cublas
    if major > 8:
        return None
    # Up to 8.2 cuBLAS is linked in, and the newest GPU that there is code for tells the age.
    with telling.open("rb") as file:
        newest = max(count_images(file), default=0)
    return None if not newest else 11 if newest >= 80 else 10 if newest >= 75 else 9


def searches_beside_itself(library: Path) -> bool:
    """Whether a Linux library has its own folder on its search path."""
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    with library.open("rb") as file, _if_readable:
        tags = (
            tag
            for part in ELFFile(file).iter_segments()
            if isinstance(part, DynamicSegment)
            for tag in part.iter_tags()
        )
        return any("$ORIGIN" in getattr(tag, "runpath", getattr(tag, "rpath", "")) for tag in tags)
    return False


def _cublas_major(library: Path) -> int | None:
    """cuDNN 9 opens cuBLAS by name as it runs, so the name is among its strings but not among its imports."""
    if not library.stat().st_size:
        return None
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        match = re.search(rb"cublas(?:Lt)?(?:\.so\.|64_)([0-9]{2})", content)
        return int(match[1]) if match else None
