import runpy
import struct
from pathlib import Path

import pefile

from tests.helpers.cudnn_archives import dll

PACKAGE = Path(__file__).parents[2] / "installer/windows/package.py"


def test_every_binary_without_a_signature_is_signed(tmp_path):
    signed = bytearray(dll())
    entry = pefile.PE(data=dll()).OPTIONAL_HEADER.DATA_DIRECTORY[4]
    struct.pack_into("<II", signed, entry.get_file_offset(), len(signed), 8)
    (tmp_path / "_internal").mkdir()
    files = {"wizard.exe": dll(), "_internal/a.PYD": dll(), "_internal/qt.dll": signed + bytes(8), "notes.txt": b""}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    assert {file.name for file in runpy.run_path(str(PACKAGE))["unsigned_in"](tmp_path)} == {"wizard.exe", "a.PYD"}
