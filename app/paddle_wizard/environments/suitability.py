"""What would make an install fail halfway, or make it unwise, and can be seen before it starts."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import Check, CheckId
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.pythons.python_query import ANSWER_SECONDS, ask_python
from paddle_wizard.system.probe_runner import run_probe


def require_usable_name(path: Path) -> None:
    title = _("The wizard will not install into {path}.", path=repr(str(path)))
    if any(unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in str(path)):
        why = _("Its name has a line break or another control character, which the environment's scripts cannot hold.")
        raise Blocked(Cause.NOT_AN_ENVIRONMENT, title, why, _("Choose a folder with a plain name."))
    try:
        os.fsencode(path).decode()
        os.fsencode(os.path.realpath(path)).decode()
    except UnicodeError:
        raise Blocked(
            Cause.NON_ASCII_PATH,
            title,
            _("The package installer, uv, takes only paths in UTF-8, and this one is in another encoding."),
            _("Choose a folder whose whole path has only English letters and digits."),
            _("Or use a UTF-8 locale, such as LANG=zh_CN.UTF-8, and type the name again."),
        ) from None


def require_quiet_start(python: Path, monitor: Monitor) -> None:
    """uv learns about a Python from its standard output, and gives up if anything else is printed there."""
    answer = ask_python(python, monitor)
    if answer is None or not answer.printed:
        return
    folders = list(map(str, answer.sys_path))
    records, _finished = run_probe(
        "startup_output", monitor, seconds=ANSWER_SECONDS, python=[python, "-I", "-S", "-B"], arguments=folders
    )
    files = ", ".join(record["file"] for record in records) or python
    raise Blocked(
        Cause.STARTUP_OUTPUT,
        _("Python prints something each time that it starts."),
        _("The package installer, uv, cannot work with such a Python. The text comes from {files}.", files=files),
        _("Make that file print to standard error, or move it away during the install."),
        evidence=tuple(answer.printed.splitlines()[:5]),
    )


def check_conda_base(environment: Environment) -> Iterator[Check]:
    path = environment.path
    # Micromamba's base has no conda in it, only the other environments and the package cache.
    is_base = (path / "condabin").is_dir() or ((path / "envs").is_dir() and (path / "pkgs").is_dir())
    if environment.kind == "conda" and is_base:
        message = _("This is conda's base environment. Changing its packages can break conda itself.")
        yield Check(
            CheckId.ENVIRONMENT, "warning", message, fixes=(_("Choose a new folder, or another conda environment."),)
        )
