"""The .pth file by which the wizard mends known faults of a release."""

from collections.abc import Sequence

from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.packages import InstalledPackage
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource

STARTUP_FILE = "paddle_wizard_startup.pth"


def add_startup_file(change: Transaction, paddle: InstalledPackage, lines: Sequence[str]) -> None:
    draft = change.work / STARTUP_FILE
    draft.write_bytes("\n".join(["# Added by Paddle Wizard to mend a known fault.", *lines, ""]).encode())
    modules = [path for path in resource("preload").glob("*.py") if f"import {path.stem}" in lines]
    files = [Placed(source, paddle.metadata.parent / source.name) for source in (*modules, draft)]
    place(change, files, [], paddle.metadata, Monitor())


def has_startup_line(paddle: InstalledPackage, line: str) -> bool:
    file = paddle.metadata.parent / STARTUP_FILE
    return file.is_file() and line.encode() in file.read_bytes()
