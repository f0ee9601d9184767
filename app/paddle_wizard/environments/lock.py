"""Keeps two wizards out of one environment. The system frees a lock when its holder dies."""

import contextlib
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

import filelock

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.text import _
from paddle_wizard.system import folders


def key_of(environment: Path) -> str:
    """A file name that is the same for every way of writing the path."""
    return hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(environment)))).hexdigest()[:32]


def lock_environment(environment: Path) -> contextlib.AbstractContextManager[None]:
    """Lock an environment that need not exist yet, without writing to it."""
    folder = folders.home() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return hold_lock(folder / f"{key_of(environment)}.lock", environment)


@contextlib.contextmanager
def hold_lock(path: Path, environment: Path) -> Iterator[None]:
    # One object for each path, so that a thread may take a lock that it already holds.
    lock = filelock.FileLock(path, is_singleton=True)
    try:
        lock.acquire(timeout=0.5)
    except filelock.Timeout:
        raise Blocked(
            Cause.ENVIRONMENT_BUSY,
            _("Another Paddle Wizard is working on this environment."),
            _("Two at once would damage {path}.", path=environment),
            _("Wait for the other one to finish or close it, then try again."),
        ) from None
    try:
        yield
    finally:
        lock.release()
