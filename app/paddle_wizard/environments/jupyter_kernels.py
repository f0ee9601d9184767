"""Remembers the Jupyter kernel that the wizard registered, so that it goes when what it runs has gone."""

import contextlib
import json
from pathlib import Path

from paddle_wizard.environments.lock import key_of
from paddle_wizard.environments.records import installed_now
from paddle_wizard.system import folders
from paddle_wizard.system.files import (
    files_under,
    has_newer_format,
    remove_empty_folders,
    write_atomically,
)
from paddle_wizard.system.ownership import delete_own, fingerprints_of, written_by

KERNEL_FORMAT = 1
# What ipykernel writes.
_FILES = ("kernel.json", "logo-32x32.png", "logo-64x64.png", "logo-svg.svg")


def remember_kernel(environment: Path, kernel_folder: Path) -> None:
    files = sorted(fingerprints_of(kernel_folder, (name for name in files_under(kernel_folder, "") if name in _FILES)))
    record = {"format": KERNEL_FORMAT, "folder": str(kernel_folder), "fingerprints": files}
    if not has_newer_format(_file(environment), KERNEL_FORMAT):
        write_atomically(_file(environment), json.dumps(record).encode())


def drop_dead_kernel(environment: Path) -> None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(_file(environment).read_bytes())
        folder = Path(record["folder"])
        python = Path(json.loads((folder / "kernel.json").read_bytes())["argv"][0])
        alive = python.exists() and any(name.startswith("ipykernel-") for name in installed_now(environment))
        # The user may have pointed the kernel at another Python since.
        if record["format"] == KERNEL_FORMAT and python.is_relative_to(environment) and not alive:
            own = set(map(tuple, record.get("fingerprints", ())))
            delete_own(folder, _FILES, own or written_by(folder, _FILES, _file(environment).stat().st_mtime))
            remove_empty_folders(folder, 1)
            _file(environment).unlink()


def _file(environment: Path) -> Path:
    return folders.home() / "kernels" / f"{key_of(environment)}.json"
