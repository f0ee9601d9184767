"""What a DLL says of itself, read without loading it."""

import contextlib
from pathlib import Path
from typing import NamedTuple


class DllFacts(NamedTuple):
    machine: int
    is_whole: bool
    version: str | None  # the four numbers that Windows goes by
    version_text: str  # as its maker wrote it


def dll_facts(path: Path) -> DllFacts | None:
    """None if the file cannot be read as a DLL."""
    import pefile  # Slow to load, and needed only for Windows.

    # On a damaged file pefile raises errors of many kinds, and it wraps those of the disk in a plain Exception.
    with contextlib.suppress(Exception), pefile.PE(str(path), fast_load=True) as dll:
        dll.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_RESOURCE"]])
        ends = [section.PointerToRawData + section.SizeOfRawData for section in dll.sections]
        is_whole = len(ends) == dll.FILE_HEADER.NumberOfSections and max(ends, default=0) <= path.stat().st_size
        version, text = None, b""
        for fixed in getattr(dll, "VS_FIXEDFILEINFO", ()):
            version = ".".join(map(str, divmod(fixed.FileVersionMS, 1 << 16) + divmod(fixed.FileVersionLS, 1 << 16)))
        for block in getattr(dll, "FileInfo", [()])[0]:
            for table in getattr(block, "StringTable", ()):
                text = table.entries.get(b"FileVersion", text)
        return DllFacts(dll.FILE_HEADER.Machine, is_whole, version, text.decode(errors="replace"))
    return None
