"""What a command is given, and what it hands back."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from paddle_wizard.cli import as_json, as_text
from paddle_wizard.cli.console import Console
from paddle_wizard.model.outcome import Outcome

if TYPE_CHECKING:
    from paddle_wizard.install.install_request import Request

OpenWindow = Callable[["Request", Path | None], Outcome]


class CommandContext(NamedTuple):
    console: Console
    log_file: Path | None
    open_window: OpenWindow


class Reply(NamedTuple):
    json: object
    lines: Iterable[object]
    exit_code: int = 0
    is_error: bool = False  # the lines belong on standard error


def outcome_reply(outcome: Outcome, context: CommandContext) -> Reply:
    return Reply(
        as_json.outcome_json(outcome, context.log_file),
        as_text.outcome_lines(outcome, context.log_file),
        outcome.exit_code,
        is_error=outcome.status != "ok" and outcome.selftest is None,
    )
