"""What a user does first with a finished environment: open a terminal, run an example, add a Jupyter kernel."""

import hashlib
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from paddle_wizard.changes.job import Job, Proposal
from paddle_wizard.changes.session import Access
from paddle_wizard.changes.steps import run_steps
from paddle_wizard.changes.update import Resolution, Update
from paddle_wizard.environments.jupyter_kernels import remember_kernel
from paddle_wizard.environments.package_changes import PADDLES
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked, Failure
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.remote_wheel import PaddleWheel
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.selftest.verification import existing_environment
from paddle_wizard.solving.question import Question
from paddle_wizard.system import folders, process
from paddle_wizard.system.carried import console_program
from paddle_wizard.system.files import write_atomically
from paddle_wizard.system.ownership import names_in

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
        Cause.NO_TERMINAL,
        _("No terminal program was found."),
        _("The wizard knows these: {names}.", names=", ".join(_TERMINALS)),
        _("Open a terminal yourself, and paste the activation command into it."),
    )


def example_code(*, on_gpu: bool) -> str:
    return resource("example.py.txt").read_text(encoding="utf-8").replace("DEVICE", "gpu" if on_gpu else "cpu")


def run_example(environment: Environment, code: str, monitor: Monitor) -> str:
    return _python(environment, ["-c", code], _("The example did not run."), monitor)


class _KernelProposal(Proposal[Request], frozen=True, kw_only=True):
    resolution: Resolution


class _KernelJob(Job[Request, _KernelProposal]):
    """One button adds ipykernel, with no review, so it may only add."""

    def propose(self, request: Request, monitor: Monitor) -> _KernelProposal:
        environment = existing_environment(request.environment, monitor)
        assert environment.interpreter is not None
        metadata = next(package.metadata for package in environment.packages if package.name in PADDLES)
        paddle = PaddleWheel(facts_of_files(metadata.parent, metadata / "METADATA"))
        session = self._connect(Access(request.sources), monitor)
        question = Question(environment.packages, environment.interpreter, paddle.facts, True, ("ipykernel",))
        resolution = self._resolve(session, environment, question, paddle)
        if changed := [*(change.name for change in resolution.changes if change.old), *names_in(resolution.replaces)]:
            raise Blocked(
                Cause.DEPENDENCY_CONFLICT,
                _("The Jupyter kernel could not be added."),
                _("It would change these packages: {names}.", names=", ".join(changed)),
                Fix(
                    _("Add ipykernel as an install, which shows its changes first."),
                    install_with(extras=("ipykernel",)),
                ),
            )
        return _KernelProposal(request=request, notices=(), resolution=resolution)

    def _carry_out(self, proposal: _KernelProposal, monitor: Monitor) -> Outcome:
        with Update(proposal.resolution, self.cache, monitor, joins_the_last=True) as update:
            if steps := update.package_steps():
                run_steps(steps, monitor)
        return Outcome("ok", 0, environment=update.environment)

    def _environment_of(self, request: Request) -> Path:
        return request.environment


def add_jupyter_kernel(path: Path, sources: Sources, monitor: Monitor) -> str:
    """Install ipykernel and register it for this user. Returns the name that Jupyter shows."""
    environment = _KernelJob().run(Request(path, Choices(), sources), monitor, lambda _proposal: None, None).environment
    assert environment is not None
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
        raise Failure(Cause.INSTALL_FAILED, title, why, fix, evidence=tuple(finished.stderr.splitlines()[-12:]))
    return finished.stdout
