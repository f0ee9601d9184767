"""Checks, before any work, that folders can be written, have room, and may hold programs."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked, Failure, os_reason
from paddle_wizard.model.text import _, format_size
from paddle_wizard.system.folders import nearest_existing

_MORE_SPACE = (
    _("Free some space, or choose a folder on another drive."),
    _("To move the download cache to another drive, set PADDLE_WIZARD_HOME to a folder there."),
)


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(nearest_existing(path)).free


def require_space(needs: Iterable[tuple[Path, int]]) -> None:
    """Add up what each volume must hold, and refuse if one has too little."""
    volumes: dict[int, tuple[Path, int]] = {}
    for path, size in needs:
        volume = nearest_existing(path).stat().st_dev
        first_path, so_far = volumes.get(volume, (path, 0))
        volumes[volume] = (first_path, so_far + size)
    for path, needed in volumes.values():
        if needed > (free := free_bytes(path)):
            raise Blocked(
                Cause.DISK_FULL,
                _("There is not enough free disk space."),
                _(
                    "The drive that holds {path} has {free} free, and about {needed} is needed.",
                    path=path,
                    free=format_size(free),
                    needed=format_size(needed),
                ),
                *_MORE_SPACE,
            )


def require_writable(folder: Path) -> None:
    """Try a real write: permission bits say nothing of read-only drives, and little on Windows."""
    existing = nearest_existing(folder)
    # A folder, since the top of a Windows drive takes those but no files.
    trial = existing / f".paddle-wizard-trial-{os.getpid()}"
    try:
        trial.mkdir(exist_ok=True)
        trial.rmdir()
    except OSError as error:
        if error.errno == errno.ENOSPC:
            require_space([(folder, 1)])
        raise Blocked(
            Cause.PERMISSION_DENIED,
            _("The folder {path} cannot be written.", path=folder),
            _("Creating a file in {path} failed: {reason}.", path=existing, reason=os_reason(error)),
            _("Choose a folder that belongs to you, such as one in your home folder."),
        ) from error


def require_executable(folder: Path) -> None:
    existing = nearest_existing(folder).resolve()
    if sys.platform == "linux" and existing.exists() and os.statvfs(existing).f_flag & os.ST_NOEXEC:
        drive = next(place for place in (existing, *existing.parents) if place.is_mount())
        raise Blocked(
            Cause.NOEXEC_DRIVE,
            _("This drive does not allow programs to run."),
            _(
                "{path} is on the drive at {drive}, which is mounted noexec, so Paddle's libraries cannot be loaded.",
                path=folder,
                drive=drive,
            ),
            _("Install into a folder on another drive, or have this one mounted without noexec."),
        )


def disk_full(evidence: tuple[str, ...]) -> Failure:
    why = _("The drive filled up while the wizard was writing to it.")
    return Failure(Cause.DISK_FULL, _("There is not enough free disk space."), why, *_MORE_SPACE, evidence=evidence)


def permission_denied(evidence: tuple[str, ...]) -> Failure:
    return Failure(
        Cause.PERMISSION_DENIED,
        _("A file could not be read or changed."),
        _("Another program is using it, or it belongs to another user."),
        _("Close programs that use the environment, such as an IDE or Jupyter, and try again."),
        _("Choose a folder that belongs to you, such as one in your home folder."),
        evidence=evidence,
    )


def file_in_use(path: Path, error: OSError) -> Failure:
    """Why `path` could not be moved or deleted, with the program that holds it if that can be found."""
    from paddle_wizard.system.holders import holders_of  # psutil is slow to import.

    evidence = (f"{type(error).__name__}: {error}",)
    if not (holders := ", ".join(holders_of(path))):
        return permission_denied(evidence)
    return Failure(
        Cause.PERMISSION_DENIED,
        _("A file could not be read or changed."),
        _("{path} is in use by {programs}.", path=path, programs=holders),
        _("Close {programs}, and try again.", programs=holders),
        evidence=evidence,
    )
