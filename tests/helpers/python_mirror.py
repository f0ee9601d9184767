"""Fixtures for a Python that must be downloaded."""

import hashlib
import json
import sys
import sysconfig
import tarfile
from pathlib import Path
from typing import NamedTuple

import pytest

from paddle_wizard.model.python_builds import LIST_VARIABLE

# A patch release that no computer has, so that asking for it takes a download.
MINOR, PATCH = sys.version_info.minor, 99
_UNNEEDED = {"test", "site-packages", "__pycache__", "idlelib", "tkinter", "ensurepip", "lib2to3", "pydoc_data"}


class Offer(NamedTuple):
    version: str
    server: object
    paths: dict


@pytest.fixture(scope="session")
def python_archive(tmp_path_factory):
    """The real interpreter that runs the tests, packed as python-build-standalone packs its own."""

    def wanted(member):
        return None if _UNNEEDED & set(Path(member.name).parts) or member.name.endswith(".a") else member

    path, series = tmp_path_factory.mktemp("python") / "python.tar.gz", f"python3.{MINOR}"
    with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(Path(sys.executable).resolve(), f"python/bin/{series}")
        archive.add(sysconfig.get_path("stdlib"), f"python/lib/{series}", filter=wanted)
        link = tarfile.TarInfo("python/bin/python3")
        link.type, link.linkname = tarfile.SYMTYPE, series
        archive.addfile(link)
    return path.read_bytes()


@pytest.fixture
def python_mirror(tmp_path, serve, python_archive, monkeypatch):
    """A loopback mirror, and a list in uv's format that pins what it serves."""

    def offer(content=python_archive):
        server, entries, paths = serve(), {}, {}
        for system, libc, triple in (("linux", "gnu", "unknown-linux-gnu"), ("windows", "none", "pc-windows-msvc")):
            name = f"cpython-3.{MINOR}.{PATCH}+20260101-x86_64-{triple}-install_only_stripped.tar.gz"
            paths[system] = f"/20260101/{name}"
            server.routes[paths[system]] = content
            entries[name] = {"name": "cpython", "os": system, "libc": libc, "arch": {"family": "x86_64"}}
            entries[name] |= {"major": 3, "minor": MINOR, "patch": PATCH, "sha256": hashlib.sha256(content).hexdigest()}
            entries[name]["url"] = f"https://example.invalid/download{paths[system].replace('+', '%2B')}"
        (tmp_path / "pythons.json").write_text(json.dumps(entries))
        monkeypatch.setenv(LIST_VARIABLE, str(tmp_path / "pythons.json"))
        return Offer(f"3.{MINOR}.{PATCH}", server, paths)

    return offer
