"""What a user does first with a finished environment: open a terminal, run an example, add a Jupyter kernel."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from paddle_wizard.environments import unpacking
from paddle_wizard.environments.jupyter_kernels import remember_kernel
from paddle_wizard.environments.lock import lock_environment
from paddle_wizard.environments.package_changes import PADDLES
from paddle_wizard.environments.transaction import transaction
from paddle_wizard.model.errors import Blocked, Failure
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import additions, fetch
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.selftest.verification import existing_environment
from paddle_wizard.system import folders, process
from paddle_wizard.system.carried import console_program
from paddle_wizard.system.files import write_atomically

PYTHON_SECONDS = 300
_REGISTER_KERNEL = (
    "import sys; from ipykernel.kernelspec import install; "
    "print(install(user=True, kernel_name=sys.argv[1], display_name=sys.argv[2]))"
)
# Each with the option that makes it run a program.
_TERMINALS = {
    "gnome-terminal": "--",
    "ptyxis": "--",
    "konsole": "-e",
    "xfce4-terminal": "-x",
    "mate-terminal": "-x",
    "x-terminal-emulator": "-e",
    "xterm": "-e",
}


def open_terminal(environment: Environment) -> None:
    """The environment's path travels in variables, so no shell ever reads it as a command."""
    path = environment.path
    programs = [environment.python.parent]
    if sys.platform == "win32" and environment.kind == "conda":
        programs += [path / "Library/bin", path / "Scripts"]
    if getattr(sys, "frozen", False):  # the setup leaves PATH alone, and advice names the paddle-wizard command
        programs.append(console_program().parent)
    variables = {
        "CONDA_PREFIX" if environment.kind == "conda" else "VIRTUAL_ENV": str(path),
        "PATH": os.pathsep.join([*map(str, programs), *os.get_exec_path()]),
        "PADDLE_ENVIRONMENT": str(path),
    }
    if sys.platform == "win32":
        variables["PROMPT"] = "(paddle) $P$G"
    process.launch(_terminal_command(path), variables=variables, cwd=Path.home())


def _terminal_command(path: Path) -> list[str]:
    if sys.platform == "win32":
        return [os.environ.get("COMSPEC", "cmd.exe")]
    shell = ["bash", "--rcfile", str(resource("terminal.bashrc"))]
    if sys.platform == "darwin":
        # Terminal takes no variables from the program that opens it.
        script = folders.home() / "terminal.command"
        write_atomically(
            script, f"#!/bin/sh\nexec {shlex.join(['env', f'PADDLE_ENVIRONMENT={path}', *shell])}\n".encode()
        )
        script.chmod(0o755)
        return ["open", "-a", "Terminal", str(script)]
    for terminal, option in _TERMINALS.items():
        if shutil.which(terminal):
            return [terminal, option, *shell]
    raise Failure(
        "no-terminal",
        _("No terminal program was found."),
        _("The wizard knows these: {names}.", names=", ".join(_TERMINALS)),
        _("Open a terminal yourself, and paste the activation command into it."),
    )


def example_code(*, on_gpu: bool) -> str:
    return resource("example.py.txt").read_text(encoding="utf-8").replace("DEVICE", "gpu" if on_gpu else "cpu")


def run_example(environment: Environment, code: str, monitor: Monitor) -> str:
    return _python(environment, ["-c", code], _("The example did not run."), monitor)


def add_jupyter_kernel(path: Path, sources: Sources, monitor: Monitor) -> str:
    """Install ipykernel and register it for this user. Returns the name that Jupyter shows."""
    cache = Cache(folders.cache()).for_environment(path)
    with lock_environment(path), cache.in_use():
        environment = existing_environment(path, monitor)
        metadata = next(package.metadata for package in environment.packages if package.name in PADDLES)
        paddle = facts_of_files(metadata.parent, metadata / "METADATA")
        changes, wheels = additions(environment, paddle, ["ipykernel"], sources, cache, monitor)
        if changed := [change.name for change in changes if change.old]:
            raise Blocked(
                "dependency-conflict",
                _("The Jupyter kernel could not be added."),
                _("It would change these packages: {names}.", names=", ".join(changed)),
                _("To review that change first, run: paddle-wizard install --env FOLDER --with ipykernel"),
            )
        if files := fetch(wheels, sources, cache, monitor):
            with transaction(path, monitor, joins_the_last=True) as change:
                monitor.step(_("Installing"))
                unpacking.unpack(change, environment, files, monitor)
                unpacking.swap_in(change, environment, changes)
    # Jupyter allows only ASCII in a kernel's id, and two environments may have the same name.
    identity = f"{re.sub('[^a-z0-9]+', '-', path.name.lower())}-{hashlib.sha256(os.fsencode(path)).hexdigest()[:6]}"
    shown = f"Paddle ({path.name})"
    command = ["-c", _REGISTER_KERNEL, f"paddle-{identity}", shown]
    printed = _python(environment, command, _("The Jupyter kernel could not be added."), monitor)
    remember_kernel(path, Path(printed.splitlines()[-1]))
    return shown


def _python(environment: Environment, arguments: list[str], title: Message, monitor: Monitor) -> str:
    finished = process.run(
        [environment.python, "-B", *arguments],
        monitor,
        overdue=process.after(PYTHON_SECONDS),
        variables={"PYTHONIOENCODING": "utf-8"},
        cwd=environment.path,
    )
    if finished.code != 0:
        why, fix = _("Its words are in the details."), _('Check the environment with "Fix an existing install".')
        raise Failure("install-failed", title, why, fix, evidence=tuple(finished.stderr.splitlines()[-12:]))
    return finished.stdout
