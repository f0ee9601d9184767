"""How long an index may take over a reply, and how large one may be. docs/downloads.md states them."""

import os
import re
import time
from pathlib import Path

from paddle_wizard.net.download_errors import NetworkError

MAX_PAGE_BYTES = 64_000_000
SLOWEST_BYTES_PER_SECOND = 1000
# Multiples of `patience`.
GRACE_FACTOR, LONGEST_REPLY_FACTOR = 3, 10
UV_QUIET_FACTOR, UV_LONGEST_FACTOR = 4, 120
UV_MAX_MEMORY_BYTES = 600_000_000
# For a file whose size neither its index nor its server states.
MAX_UNSIZED_BYTES, MAX_UNSIZED_GPU_BYTES = 500_000_000, 4_000_000_000


def patience() -> float:
    """Seconds, of which every deadline is a multiple. uv's own variable stretches them all for a slow line."""
    given = os.environ.get("UV_HTTP_TIMEOUT", "")
    return int(given) if re.fullmatch("[1-9][0-9]{0,5}", given) else 30


def seconds_for(received: int) -> float:
    """How long a reply may have taken so far."""
    return min(patience() * GRACE_FACTOR + received / SLOWEST_BYTES_PER_SECOND, patience() * LONGEST_REPLY_FACTOR)


def largest_unsized(filename: str) -> int:
    return (
        MAX_UNSIZED_GPU_BYTES if re.search("gpu|nvidia|cuda|torch|tensorrt|FormulaNet", filename) else MAX_UNSIZED_BYTES
    )


class UvWatch:
    """uv limits only the silence between two bytes, and keeps a whole page in memory."""

    def __init__(self, index: str, scratch: Path) -> None:
        self._index, self._scratch = index, scratch
        self._started_at = self._looked_at = time.monotonic()
        self._written_by = time.time()

    def __call__(self, pid: int) -> None:
        import psutil  # Imported late, since most commands never run uv.

        try:
            memory = psutil.Process(pid).memory_info().rss
        except psutil.Error:  # It has just ended.
            return
        if memory > UV_MAX_MEMORY_BYTES:
            raise NetworkError(self._index, "too-large", f"uv took more than {UV_MAX_MEMORY_BYTES} bytes of memory")
        now = time.monotonic()
        if now - self._looked_at > patience() / 4:
            self._looked_at = now
            self._written_by = max(self._written_by, self._last_write())
            quiet = time.time() - self._written_by
            if quiet > patience() * UV_QUIET_FACTOR or now - self._started_at > patience() * UV_LONGEST_FACTOR:
                raise NetworkError(self._index, "too-slow", f"uv was stopped after {now - self._started_at:.0f} s")

    def _last_write(self) -> float:
        """uv caches each page that it has read, and each wheel while it arrives."""
        try:
            return max((path.lstat().st_mtime for path in self._scratch.rglob("*")), default=0)
        except OSError:  # uv has just moved a file.
            return time.time()
