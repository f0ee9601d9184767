"""What a user is told when something goes wrong."""

import errno
from typing import ClassVar, Literal

from msgspec import Struct

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.text import Message, _

Status = Literal["ok", "failed", "blocked", "cancelled"]


class Diagnosis(Struct, frozen=True):
    cause: Cause
    title: Message
    why: Message
    fixes: tuple[Message, ...]
    evidence: tuple[str, ...] = ()
    severity: Literal["error", "warning", "info"] = "error"


class WizardError(Exception):
    """The root of all that the wizard raises."""


class Failure(WizardError):
    """A failure that the wizard can explain."""

    status: ClassVar[Status] = "failed"
    exit_code: ClassVar[int] = 1

    def __init__(
        self, cause: Cause, title: Message, why: Message, *fixes: Message, evidence: tuple[str, ...] = ()
    ) -> None:
        super().__init__(f"{cause}: {title} {why}")
        self.diagnosis = Diagnosis(cause, title, why, fixes, evidence)
        self.others: tuple[Diagnosis, ...] = ()  # that stand in the way too


class BadInput(Failure):
    """An option, or a file that the user gave, makes no sense."""

    exit_code = 2


class Blocked(Failure):
    """The request is understood but cannot be met. Nothing was changed."""

    status = "blocked"
    exit_code = 3


def blocked_by(first: Diagnosis, *others: Diagnosis) -> Blocked:
    error = Blocked(first.cause, first.title, first.why, *first.fixes, evidence=first.evidence)
    error.others = others
    return error


class Cancelled(WizardError):
    """The user asked to stop."""


def contradiction(first: str, second: str) -> BadInput:
    return BadInput(
        Cause.BAD_INPUT,
        _("Two options contradict each other."),
        _("{first} does not go with {second}.", first=first, second=second),
        _("Leave one of them out."),
    )


def os_reason(error: OSError) -> Message | str:
    """Python has the system's reasons only in English, so the common ones are translated here."""
    reasons: dict[int | None, Message] = {
        errno.ENOENT: _("No such file or directory"),
        errno.EACCES: _("Permission denied"),
        errno.EISDIR: _("Is a directory"),
        errno.ENOTDIR: _("Not a directory"),
        errno.EROFS: _("Read-only file system"),
        errno.ENOSPC: _("No space left on device"),
    }
    return reasons.get(error.errno) or error.strerror or str(error)
