"""The files that belong to installed packages, as their own lists give them."""

import contextlib
import csv
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.model.packages import InstalledPackage
from paddle_wizard.packages.record_file import Row, parse_record
from paddle_wizard.system.files import files_under, is_folder
from paddle_wizard.system.ownership import ANY_CONTENT, Fingerprints

METADATA_ENDINGS = (".dist-info", ".egg-info")
_ADDED_LATER = re.compile(r"\.(so(\.[0-9]+)*|dll|pth)$", re.IGNORECASE)


class Entry(NamedTuple):
    path: Path
    sha256: str | None
    size: int | None


def record_of(metadata: Path) -> list[Row]:
    return list(parse_record((metadata / "RECORD").read_text(encoding="utf-8", errors="surrogateescape")))


def entries_of(metadata: Path) -> list[Entry] | None:
    """What a .dist-info or .egg-info lists. None if it keeps no list."""
    with contextlib.suppress(OSError, csv.Error):
        return [
            Entry(Path(os.path.normpath(metadata.parent / name)), digest if algorithm == "sha256" else None, size)
            for name, algorithm, digest, size, _line in record_of(metadata)
        ]
    with contextlib.suppress(OSError):
        names = (metadata / "installed-files.txt").read_text(encoding="utf-8", errors="surrogateescape").splitlines()
        return [Entry(Path(os.path.normpath(metadata / name)), None, None) for name in names if name]
    return None


def listed_files(package: InstalledPackage) -> dict[Path, int | None] | None:
    """Each file with its size, if that is given. None if the package keeps no list."""
    entries = entries_of(package.metadata)
    return None if entries is None else {entry.path: entry.size for entry in entries}


def as_installed(root: Path, metadata: Path) -> Fingerprints:
    """A package's files as its installer left them, so that an edit shows. `metadata` lies under `root`."""
    prefix = os.path.join(root, "")  # noqa: PTH118
    has_hashes = (metadata / "RECORD").is_file() and not is_from_conda(metadata)
    listed = {
        (str(path).removeprefix(prefix).replace(os.sep, "/"), (sha256 or "") if has_hashes else ANY_CONTENT)
        for path, sha256, _size in entries_of(metadata) or ()
        if str(path).startswith(prefix)
    }
    return listed | {(name, ANY_CONTENT) for name in files_under(root, metadata.relative_to(root).as_posix())}


def is_from_conda(metadata: Path) -> bool:
    """Conda edits a package's files after RECORD is written."""
    with contextlib.suppress(OSError):
        return (metadata / "INSTALLER").read_bytes().strip() == b"conda"
    return False


def can_be_removed(package: InstalledPackage) -> bool:
    return any((package.metadata / name).is_file() for name in ("RECORD", "installed-files.txt"))


def is_whole(package: InstalledPackage) -> bool:
    """Whether all of its files in site-packages are there, at their right size."""
    files = listed_files(package) or {}

    def is_there(path: Path, size: int | None) -> bool:
        if size is None:
            # What the wizard adds to a package is listed without a size, and is put back without a download.
            return path.exists() or bool(_ADDED_LATER.search(path.name))
        return path.stat().st_size == size

    try:
        # A list that is damaged itself does not name the package's own metadata.
        return any(path.parent == package.metadata for path in files) and all(
            is_there(path, size)
            for path, size in files.items()
            if path.suffix != ".pyc" and path.is_relative_to(package.metadata.parent)
        )
    except (OSError, ValueError):
        return False


def paths_to_remove(
    environment: Path, leaving: Iterable[InstalledPackage], staying: Iterable[InstalledPackage]
) -> list[Path]:
    """The fewest files and folders that take the packages away, and nothing that belongs to anyone else."""
    leaving = list(leaving)
    if not leaving:
        return []
    root = environment.resolve()
    doomed = {path for package in leaving for path in listed_files(package) or ()}
    doomed -= {path for package in staying for path in listed_files(package) or ()}
    metadata = {package.metadata for package in leaving}
    touched = {parent for path in doomed | metadata for parent in path.parents}
    # Even when emptied, these are part of the environment.
    fixtures = {parent for folder in metadata for parent in folder.parents} | set(root.iterdir())

    def collect(folder: Path) -> tuple[list[Path], bool]:
        """What to remove inside `folder`, and whether that is all of it."""
        found: list[Path] = []
        whole = True
        for entry in sorted(folder.iterdir()):
            if entry in metadata or (entry in doomed and not is_folder(entry)):
                found.append(entry)
            elif entry.name == "__pycache__" and is_folder(entry):
                found += _bytecode(entry, doomed)
                whole = whole and all(".pyc" in file.name for file in entry.iterdir())
            elif entry in touched and is_folder(entry):
                inside, all_of_it = collect(entry)
                found += [entry] if all_of_it and entry not in fixtures else inside
                whole = whole and all_of_it and entry not in fixtures
            else:
                whole = False
        return found, whole

    return [environment / path.relative_to(root) for path in collect(root)[0]]


def _bytecode(cache: Path, doomed: set[Path]) -> Iterator[Path]:
    return (file for file in cache.glob("*.pyc") if cache.parent / f"{file.name.partition('.')[0]}.py" in doomed)


def metadata_folders(environment: Path) -> list[Path]:
    """Found without running the environment's Python."""
    folders = [*environment.glob("lib*/python*/site-packages"), environment / "Lib/site-packages"]
    found = (entry for folder in folders for entry in folder.glob("*-info") if entry.suffix in METADATA_ENDINGS)
    # The shortest path to each, since lib64 may be a link to lib.
    return list({entry.name: entry for entry in sorted(found, key=lambda entry: -len(str(entry)))}.values())


def installed_now(environment: Path) -> list[str]:
    return sorted(folder.name for folder in metadata_folders(environment))
