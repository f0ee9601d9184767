"""What the wizard remembers about an environment, outside it: its last test, and where its files came from."""

import contextlib
import time
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from paddle_wizard.environments.lock import key_of
from paddle_wizard.environments.records import installed_now
from paddle_wizard.model.addresses import without_credentials
from paddle_wizard.model.outcome import SelfTest
from paddle_wizard.model.packages import Artifact, Environment, VerifiedFile
from paddle_wizard.system import folders
from paddle_wizard.system.files import has_newer_format, write_atomically

NOTES_FORMAT = 1


class Download(msgspec.Struct, frozen=True):
    filename: str
    url: str
    sha256: str
    source: str  # the index that listed it


class Notes(msgspec.Struct):
    format: int = NOTES_FORMAT
    verdict: str | None = None
    goals: dict[str, str] = {}  # the status of each
    tested_at: float | None = None
    tested: list[str] = []  # the .dist-info folders at that time
    downloads: dict[str, Download] = {}  # by package


def notes_on(environment: Path) -> Notes:
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        notes = msgspec.json.decode(_file(environment).read_bytes(), type=Notes)
        return notes if notes.format == NOTES_FORMAT else Notes()
    return Notes()


def last_test(environment: Path) -> Notes | None:
    """None if there was none, or packages have changed since."""
    notes = notes_on(environment)
    return notes if notes.verdict and notes.tested == installed_now(environment) else None


def note_test(environment: Environment, selftest: SelfTest) -> None:
    notes = notes_on(environment.path)
    notes.verdict, notes.goals = selftest.verdict, {result.goal.id: result.status for result in selftest.goals}
    notes.tested_at, notes.tested = time.time(), installed_now(environment.path)
    _write(environment.path, notes)


def note_install(environment: Environment, files: Iterable[VerifiedFile]) -> None:
    notes = notes_on(environment.path)
    if environment.kind == "new":
        notes.downloads = {}
    for file in files:
        notes.downloads.pop(file.artifact.name, None)
        if download := as_download(file.artifact, file.sha256):
            notes.downloads[file.artifact.name] = download
    _write(environment.path, notes)


def as_download(artifact: Artifact, sha256: str) -> Download | None:
    """Without a login. None for a file on this computer, and where the address itself is the secret."""
    url, source = (_without_login(address) for address in (next(iter(artifact.urls), ""), artifact.origin or ""))
    if not url.startswith("http") or "?" in url or without_credentials(source) != source:
        return None
    return Download(artifact.filename, url, sha256, source)


def forget(environment: Path) -> None:
    if not has_newer_format(_file(environment), NOTES_FORMAT):
        _file(environment).unlink(missing_ok=True)


def _without_login(address: str) -> str:
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], fragment="").geturl()


def _write(environment: Path, notes: Notes) -> None:
    # They are a convenience, and no reason to fail a test.
    with contextlib.suppress(OSError, UnicodeError):
        if not has_newer_format(_file(environment), NOTES_FORMAT):
            write_atomically(_file(environment), msgspec.json.encode(notes))


def _file(environment: Path) -> Path:
    return folders.home() / "notes" / f"{key_of(environment)}.json"
