"""The entry point. It joins the command line and the window, which do not know each other."""

import os
import sys

# The user's files must not stand in for the wizard's modules: the working folder goes, and PYTHONPATH comes last.
if __name__ == "__main__" and __spec__ and not sys.flags.safe_path:
    del sys.path[0]
if os.environ.get("PYTHONPATH"):
    sys.path.sort(key=set(map(os.path.abspath, os.environ["PYTHONPATH"].split(os.pathsep))).__contains__)

import contextlib
import io
from typing import TYPE_CHECKING

from paddle_wizard.system.probe_runner import FROZEN_PROBE_FLAG, probe_path

if TYPE_CHECKING:
    from pathlib import Path

    from paddle_wizard.install.install_request import Request
    from paddle_wizard.model.outcome import Outcome


def _open_window(request: "Request", log_file: "Path | None") -> "Outcome":
    # Imported only now, so that the command line works where Qt cannot be loaded.
    from paddle_wizard.gui.application import run_wizard

    return run_wizard(request, log_file)


def _run_without_console(arguments: list[str]) -> int:
    """After a double-click nobody sees what is printed. If the window never got to say it, a message box does."""
    from paddle_wizard.cli.main import run
    from paddle_wizard.system.window_support import show_message

    window_spoke = False

    def open_window(request: "Request", log_file: "Path | None") -> "Outcome":
        nonlocal window_spoke
        outcome = _open_window(request, log_file)
        window_spoke = True
        return outcome

    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            return run(arguments, open_window)
    finally:
        if printed.getvalue() and not window_spoke:
            show_message(printed.getvalue())


def main() -> int:
    if getattr(sys, "frozen", False) and sys.argv[1:2] == [FROZEN_PROBE_FLAG]:
        import runpy

        sys.argv = sys.argv[2:]
        runpy.run_path(str(probe_path(sys.argv[0])), run_name="__main__")
        return 0
    if sys.stdout is None and sys.stderr is None:
        return _run_without_console(sys.argv[1:])
    from paddle_wizard.cli.console import drop_unread_output
    from paddle_wizard.cli.main import run

    try:
        return run(sys.argv[1:], _open_window)
    finally:
        drop_unread_output()


if __name__ == "__main__":
    sys.exit(main())
