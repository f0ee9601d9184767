"""Compares installed files with the sizes and hashes in their packages' RECORD."""

import base64
import contextlib
import csv
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.model.libraries import parse_library_name
from paddle_wizard.model.packages import InstalledPackage
from paddle_wizard.model.plan import GPU_PACKAGE
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.text import _

_BLOCK_BYTES = 1 << 22


class Damage(NamedTuple):
    missing: list[str]
    changed: list[str]


class _Entry(NamedTuple):
    name: str
    sha256: str
    size: int


def find_damage(
    checked: Sequence[InstalledPackage], installed: Sequence[InstalledPackage], monitor: Monitor
) -> dict[str, Damage]:
    """By package. A file that several packages share, as OpenCV's do, may be any one of theirs."""
    entries = {package.metadata: list(_entries(package)) for package in installed}
    accepted: dict[tuple[Path, str], set[str]] = {}
    for metadata, listed in entries.items():
        for entry in listed:
            accepted.setdefault((metadata.parent, entry.name), set()).add(entry.sha256)

    total = sum(entry.size for package in checked for entry in entries[package.metadata])
    transfer = Transfer(monitor, _("Checking the installed files"), total)
    found: dict[str, Damage] = {}
    for package in checked:
        folder, damage = package.metadata.parent, Damage([], [])
        for entry in entries[package.metadata]:
            try:
                if _sha256(folder / entry.name, transfer, package.name) not in accepted[folder, entry.name]:
                    damage.changed.append(entry.name)
            except (OSError, ValueError):
                damage.missing.append(entry.name)
        if damage.missing or damage.changed:
            found[package.name] = damage
    return found


def _entries(package: InstalledPackage) -> Iterator[_Entry]:
    with contextlib.suppress(OSError):
        # Conda edits a package's files after RECORD is written.
        if (package.metadata / "INSTALLER").read_bytes().strip() == b"conda":
            return
    with contextlib.suppress(OSError, csv.Error):
        text = (package.metadata / "RECORD").read_text(encoding="utf-8", errors="surrogateescape")
        for name, digest, size in (row for row in csv.reader(text.splitlines()) if len(row) == 3):
            if digest.startswith("sha256=") and size.isdecimal() and _is_needed(name, package):
                yield _Entry(name, digest.removeprefix("sha256=").rstrip("="), int(size))


def _is_needed(name: str, package: InstalledPackage) -> bool:
    # The self-test judges the NVIDIA libraries that were placed in Paddle's folder.
    if package.name == GPU_PACKAGE and parse_library_name(name.rpartition("/")[2]):
        return False
    # Every NVIDIA wheel lists this empty file and none needs it. Uninstalling any one of them takes it away.
    if name == "nvidia/__init__.py":
        return False
    return not (name.startswith(("..", "/", package.metadata.name)) or name.endswith(".pyc"))


def _sha256(path: Path, transfer: Transfer, package: str) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
            transfer.advance(len(block), package)
    return base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")
