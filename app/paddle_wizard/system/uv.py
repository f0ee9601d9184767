"""Runs the uv that ships with the wizard."""

import functools
import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import PACKAGE
from paddle_wizard.system import process

_KEPT_SETTINGS = ("UV_HTTP_TIMEOUT", "UV_HTTP_RETRIES")


def run_uv(
    arguments: Sequence[str | Path],
    monitor: Monitor,
    *,
    scratch: Path,
    settings: process.Variables | None = None,
    watch: Callable[[int], None] = lambda pid: None,
    overdue: Callable[[], bool] = lambda: False,
    quiet: bool = True,
) -> process.Finished:
    """Run uv with its cache in `scratch`, and with none of the user's uv settings.

    Those could switch off TLS or hash checks, or add sources that the user did not ask for here.
    """
    variables: dict[str, str | None] = {
        name: None for name in os.environ if name.startswith("UV_") and name not in _KEPT_SETTINGS
    }
    variables |= {
        "UV_NO_CONFIG": "1",
        "UV_PYTHON_DOWNLOADS": "never",
        "UV_SYSTEM_CERTS": "true",
        "UV_CACHE_DIR": str(scratch / "uv"),
        "UV_NO_WRAP": "1",
        **dict.fromkeys(("TMP", "TEMP") if sys.platform == "win32" else (), str(scratch)),
        **(settings or {}),
    }
    command = [_uv_path(), *["--quiet"] * quiet, "--color=never", *arguments]
    return process.run(command, monitor, overdue=overdue, watch=watch, variables=variables, cwd=scratch)


@functools.cache
def default_index() -> str | None:
    """Which index is the default is left to uv, and only its help says so."""
    text = process.run([_uv_path(), "pip", "compile", "--help"], Monitor()).stdout
    found = re.search(r"--default-index <[^<]*<(https://[^>\s]+)>", text)
    return found[1] if found else None


def _uv_path() -> Path:
    if getattr(sys, "frozen", False):
        return PACKAGE / "_bin" / ("uv.exe" if sys.platform == "win32" else "uv")
    from uv import find_uv_bin

    return Path(find_uv_bin())
