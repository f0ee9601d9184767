"""The stages of the self-test. Each is a function that raises if it fails, and may return facts."""

from typing import Any, Dict

Facts = Dict[str, Any]


class StageError(Exception):
    """A failure whose cause is already known."""

    def __init__(self, cause: str, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
