"""Commands for the user to paste into their own terminal. The wizard never runs them."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.text import Message, _
from paddle_wizard.system.carried import console_program
from paddle_wizard.system.folders import python_in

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


def wizard_command(arguments: Sequence[str | Path], *, elevated: bool = False) -> str:
    """This very wizard, with `arguments`. On Windows it is for cmd, where no word can ask for more rights."""
    program = [str(console_program())] if getattr(sys, "frozen", False) else [sys.executable, "-m", "paddle_wizard"]
    sudo = ["sudo"] if elevated and sys.platform != "win32" else []
    return " ".join(map(_quoted, [*sudo, *program, *arguments]))


def program_hint(texts: Iterable[object]) -> Message | None:
    """Advice names the paddle-wizard command, which neither a checkout nor the Windows setup puts on PATH."""
    if any(re.search(r"(?<![\w/\\])paddle-wizard [a-z]", str(text)) for text in texts) and not shutil.which(
        "paddle-wizard"
    ):
        return _('In place of "paddle-wizard", type: {program}', program=wizard_command([]))
    return None


class _WithFolder(Message):
    def __str__(self) -> str:
        return str(self.values["text"]).replace("--env FOLDER", f"--env {_quoted(self.values['folder'])}")


def with_folder(text: Message, folder: Path) -> Message:
    """Advice is written for any environment. Where it is known which, the command should be ready to paste."""
    return _WithFolder("", text=text, folder=folder)


def with_folder_in_fixes(diagnosis: Diagnosis, folder: Path) -> Diagnosis:
    return replace(diagnosis, fixes=tuple(with_folder(fix, folder) for fix in diagnosis.fixes))


def _quoted(word: object) -> str:
    if sys.platform != "win32":
        return shlex.quote(str(word))
    return str(word) if re.fullmatch(r"[\w:\\.-]+", str(word)) else f'"{word}"'
