"""Turns the frozen Windows program into the setup, the portable zip and their hashes, in dist/:  package.py FOLDER

If PADDLE_WIZARD_SIGN holds a command, it is run for each unsigned program and library, with the path added.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pefile

from paddle_wizard import __version__

HERE = Path(__file__).resolve().parent
DIST = HERE.parent.parent / "dist"
LARGEST_SETUP = 90_000_000
SIGN = os.environ.get("PADDLE_WIZARD_SIGN")


def require_fit_to_ship(folder: Path) -> None:
    if not any(folder.glob("*/paddle_wizard/_python/*.tar.gz")):
        sys.exit("The program carries no Python. Freeze it with PADDLE_WIZARD_CARRY set.")
    for library in folder.rglob("*.dll"):
        with library.open("rb") as file:
            if b"Wine builtin DLL" in file.read(128):
                sys.exit(f"{library} is part of Wine, and would not work on Windows.")


def unsigned_in(folder: Path) -> Iterator[Path]:
    """Smart App Control judges every library that a program loads, however well the program is signed."""
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() in (".exe", ".dll", ".pyd"):
            with pefile.PE(str(file), fast_load=True) as image:
                signature = image.OPTIONAL_HEADER.DATA_DIRECTORY[
                    pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_SECURITY"]
                ]
            if not signature.Size:
                yield file


def sign(program: Path) -> None:
    if SIGN:
        # Through the shell, as NSIS runs the same command for the uninstaller.
        subprocess.run(f'{SIGN} "{program}"', shell=True, check=True)  # noqa: S602


def make_setup(folder: Path, setup: Path) -> None:
    makensis = shutil.which("makensis") or sys.exit("makensis is missing. Install NSIS 3.08 or newer.")
    numbers = ".".join([*re.findall(r"\d+", __version__)[:3], "0"])
    defines = {"VERSION": __version__, "NUMBERS": numbers, "SOURCE": folder, "OUTPUT": setup, "SIGN": SIGN}
    options = [f"-D{name}={value}" for name, value in defines.items() if value]
    subprocess.run([makensis, "-V2", "-WX", "-INPUTCHARSET", "UTF8", *options, str(HERE / "setup.nsi")], check=True)
    if setup.stat().st_size > LARGEST_SETUP:
        sys.exit(f"{setup.name} has {setup.stat().st_size} bytes, and may have {LARGEST_SETUP}.")


def make_zip(folder: Path, portable: Path) -> None:
    with zipfile.ZipFile(portable, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.rglob("*")):
            archive.write(file, "PaddleWizard" / file.relative_to(folder))


def main(folder: Path) -> None:
    setup, portable = DIST / f"PaddleWizard-Setup-{__version__}.exe", DIST / f"PaddleWizard-{__version__}-portable.zip"
    DIST.mkdir(exist_ok=True)
    require_fit_to_ship(folder)
    for program in unsigned_in(folder) if SIGN else ():
        sign(program)
    make_setup(folder, setup)
    sign(setup)
    make_zip(folder, portable)
    sums = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in (setup, portable)]
    (DIST / "SHA256SUMS.txt").write_bytes("".join(sums).encode())
    for file in (setup, portable):
        print(f"{file}  {file.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
