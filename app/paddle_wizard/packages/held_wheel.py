"""A whole wheel that failed a check which its publisher may be to blame for. Only the user can let it pass."""

from paddle_wizard.model.advice import Action, Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.text import _


class HeldWheel(Failure):
    """Not a `CorruptDownload`, since fetching it again would bring the same bytes."""

    def __init__(self, filename: str, sha256: str, earlier: str | None, detail: str = "") -> None:
        """`earlier` is the hash of the file that the source gave under this name before."""
        if earlier:
            why = _("It differs from the file of this name that the same source gave before.")
        else:
            why = _("It arrived twice with the same bytes, but does not match the wheel's own list of files.")
        accept = _("The download is kept. If you trust its source, accept it as it is.")
        super().__init__(
            Cause.CORRUPT_DOWNLOAD,
            _("The file {name} is not what it should be, so it was not installed.", name=filename),
            why,
            Fix(accept, Action(Task.INSTALL, accept_file=sha256)),
            Fix(_("Or choose another release."), option="--paddle VERSION"),
            Fix(_("To download it afresh, clean the cache."), option="cache --clean"),
            evidence=tuple(filter(None, (detail, earlier and f"before {earlier}", f"SHA-256 {sha256}"))),
        )
