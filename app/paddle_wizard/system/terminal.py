"""Commands for the user to paste into their own terminal. The wizard never runs them."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from paddle_wizard.model.packages import Environment
from paddle_wizard.system.carried import console_program
from paddle_wizard.system.folders import python_in

PROGRAM = "paddle-wizard"
_SETS_VIRTUAL_ENV = re.compile(r"(?m)^\s*(?:export )?VIRTUAL_ENV=(?:\$\(cygpath (.*)\)|(.*))")


def activation_commands(environment: Environment, platform: str = sys.platform) -> dict[str, str]:
    """The command that activates the environment, by the name of the shell."""
    path = str(environment.path)
    # The script of a venv that was moved would activate the old place. PowerShell's finds its own.
    activated = activated_folder(environment.path)
    moved = activated is not None and not is_same_folder(activated, environment.path)
    if platform != "win32":
        if environment.kind == "conda":
            return {"conda": f"conda activate {shlex.quote(path)}"}
        if moved:
            return {"bash, zsh": f'export VIRTUAL_ENV={shlex.quote(path)} PATH={shlex.quote(f"{path}/bin")}:"$PATH"'}
        return {"bash, zsh": f"source {shlex.quote(f'{path}/bin/activate')}"}
    if environment.kind == "conda":
        return {"conda": f'conda activate "{path}"'}
    # PowerShell takes typographic quotes for plain ones, and doubling any of them escapes it.
    quoted = re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", path)
    return {
        # Windows forbids scripts by default; this allows them in the one terminal only.
        "PowerShell": f"Set-ExecutionPolicy -Scope Process Bypass -Force; & '{quoted}\\Scripts\\activate.ps1'",
        "cmd": f'set "PATH={path}\\Scripts;%PATH%"' if moved else f'"{path}\\Scripts\\activate.bat"',
    }


def activated_folder(environment: Path) -> Path | None:
    """The folder that a venv's script for bash names; Windows has that script too. None if it finds its own place."""
    with contextlib.suppress(OSError, UnicodeError):
        script = os.fsdecode(python_in(environment).with_name("activate").read_bytes())
        for for_cygwin, plain in _SETS_VIRTUAL_ENV.findall(script):
            value = (for_cygwin or plain).strip()
            with contextlib.suppress(ValueError):
                words = [value.strip("'\"")] if sys.platform == "win32" else shlex.split(value, comments=True)
                if words and Path(words[0]).is_absolute():
                    return Path(words[0])
    return None


def is_same_folder(first: Path, second: Path) -> bool:
    with contextlib.suppress(OSError):
        return first.samefile(second)
    return False


def wizard_command(arguments: Sequence[str | Path], program: Sequence[str] = ()) -> str:
    """Ready to paste. Neither a checkout nor the Windows setup puts the paddle-wizard command on PATH."""
    program = program or ([PROGRAM] if shutil.which(PROGRAM) else _this_program())
    return shell_command([*program, *arguments])


def shell_command(words: Sequence[str | Path]) -> str:
    return " ".join(map(_quoted, words))


def elevated_command(arguments: Sequence[str | Path]) -> str:
    """sudo has a PATH of its own. On Windows it is for cmd, where no word can ask for more rights."""
    return wizard_command(arguments, [*([] if sys.platform == "win32" else ["sudo"]), *_this_program()])


def _this_program() -> list[str]:
    return [str(console_program())] if getattr(sys, "frozen", False) else [sys.executable, "-m", "paddle_wizard"]


def _quoted(word: object) -> str:
    if sys.platform != "win32":
        return shlex.quote(str(word))
    return str(word) if re.fullmatch(r"[\w:\\.-]+", str(word)) else f'"{word}"'
