"""Where a toolkit looks for its models, and how an environment is pointed elsewhere when Paddle cannot open that."""

import contextlib
import os
import re
import sys
from pathlib import Path

from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.goals.default_models import Needs
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.progress import Monitor
from paddle_wizard.system import folders, windows_folders

POINTER_FILE = "paddle_wizard_models.pth"
_COMMENT = "# Added by Paddle Wizard. Paddle cannot open models under a non-English path, so they are kept in: "
# It leaves alone any account whose own folder will do.
_POINTER = (
    "import os; os.environ.get({variable!r}, os.path.expanduser('~')).isascii()"
    " or os.environ.update({variable}={folder!r})"
)


def own_cache(needs: Needs) -> Path:
    """Where the toolkit looks when left alone."""
    chosen = needs.cache_variable and os.environ.get(needs.cache_variable)
    return folders.absolute(chosen) if chosen else Path.home() / needs.cache_name


def paddle_can_open(folder: Path) -> bool:
    return sys.platform != "win32" or str(folder).isascii()


def present_cache(needs: Needs, environment: Environment) -> Path:
    """Where a plain python of this environment looks today."""
    own, toolkit = own_cache(needs), environment.by_name.get(needs.goal.package)
    if toolkit and needs.cache_variable and not paddle_can_open(own):
        with contextlib.suppress(OSError, ValueError):
            text = (toolkit.metadata.parent / POINTER_FILE).read_text(encoding="ascii")
            if needs.cache_variable in text and (named := re.match(f"{re.escape(_COMMENT)}(.+)", text)):
                return Path(named[1])
    return own


def planned_cache(needs: Needs, environment: Environment) -> Path:
    """Where it will look once the wizard has done."""
    present = present_cache(needs, environment)
    if paddle_can_open(present) or not needs.cache_variable:
        return present
    plain = windows_folders.environment_parent() / "paddle-models"
    return plain if paddle_can_open(plain) else present


def point_to_cache(change: Transaction, needs: Needs, cache: Path, environment: Environment) -> None:
    """The file belongs to no package, so that it outlives an upgrade with pip."""
    if cache == own_cache(needs):
        return
    draft = change.work / POINTER_FILE
    line = _POINTER.format(variable=needs.cache_variable, folder=str(cache))
    draft.write_bytes(f"{_COMMENT}{cache}\n{line}\n".encode("ascii"))
    site_packages = environment.by_name[needs.goal.package].metadata.parent
    place(change, [Placed(draft, site_packages / POINTER_FILE)], [], None, Monitor())
