"""The card that was tested first, as the driver describes it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.machine import Gpu
from paddle_wizard.model.outcome import StageFailure

_COULD_NOT_START = re.compile(r"_(NOT_INITIALIZED|INITIALIZATION_FAILED|INTERNAL_ERROR|EXECUTION_FAILED)")


def tested_card(gpus: Sequence[Gpu], index: int | None, name: str | None) -> Gpu | None:
    """Left to itself, CUDA numbers the cards in an order of its own, so then the name must tell."""
    if index is not None:
        gpus = gpus[index : index + 1]
    return next((gpu for gpu in gpus if not gpu.hidden and gpu.name == name), gpus[0] if len(gpus) == 1 else None)


def blame_full_card(failure: StageFailure, card: Gpu | None) -> StageFailure:
    """Where other programs have left no room, NVIDIA's libraries fail with errors that do not mention memory."""
    if not (card and card.is_full) or failure.gpu or failure.cause or not _COULD_NOT_START.search(failure.error):
        return failure
    free = f"{card.name}: {(card.free_bytes or 0) >> 20} of {(card.memory_bytes or 0) >> 20} MiB free"
    return replace(failure, cause=Cause.OUT_OF_MEMORY, error=f"{failure.error}\n{free}")
