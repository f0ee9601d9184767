"""Moves a file or folder in what looks like one step, also where the system cannot rename it.

That is so between drives, and for a folder in a lower layer of a Docker image. There the files go one by one into
a draft beside the target, which is then renamed. Whoever finds a draft knows that the move was cut short.
"""

import errno
import os
import shutil
from pathlib import Path

from paddle_wizard.model.progress import Monitor
from paddle_wizard.system.disk import file_in_use
from paddle_wizard.system.files import is_folder, is_locked, retry_while_locked


def move(source: Path, target: Path, step: int, monitor: Monitor) -> None:
    if not target.parent.is_dir():
        target.parent.mkdir(parents=True)
    if not _rename(source, target, monitor):
        merge(source, draft_beside(target, step))
        draft_beside(target, step).rename(target)


def draft_beside(target: Path, step: int) -> Path:
    return target.with_name(f".paddle-wizard-moving-{step}")


def merge(source: Path, target: Path) -> None:
    """Move file by file. A file that is at the target already stays. It is safe to repeat."""
    copying = target.with_name(".paddle-wizard-copying")
    if not os.path.lexists(source):
        return
    if source.name == copying.name:
        source.unlink()
    elif is_folder(source) and (is_folder(target) or not os.path.lexists(target)):
        if not target.exists():
            target.mkdir(parents=True)
            shutil.copymode(source, target)
        for child in sorted(source.iterdir()):
            merge(child, target / child.name)
        source.rmdir()
    elif os.path.lexists(target):
        shutil.rmtree(source) if is_folder(source) else source.unlink()
    elif not _rename(source, target):
        copying.unlink(missing_ok=True)
        shutil.copy2(source, copying, follow_symlinks=False)
        copying.rename(target)
        source.unlink()


def _rename(source: Path, target: Path, monitor: Monitor | None = None) -> bool:
    try:
        retry_while_locked(lambda: source.rename(target), monitor)
    except OSError as error:
        if error.errno == errno.EXDEV:
            return False
        if is_locked(error):
            raise file_in_use(source, error) from error
        raise
    return True
