"""The .pth file by which the wizard mends known faults of a release."""

from collections.abc import Sequence

from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.packages import InstalledPackage
from paddle_wizard.model.progress import Monitor

STARTUP_FILE = "paddle_wizard_startup.pth"


def add_startup_file(change: Transaction, paddle: InstalledPackage, lines: Sequence[str]) -> None:
    draft = change.work / STARTUP_FILE
    draft.write_bytes("\n".join(["# Added by Paddle Wizard to mend a known fault.", *lines, ""]).encode())
    place(change, [Placed(draft, paddle.metadata.parent / STARTUP_FILE)], [], paddle.metadata, Monitor())
