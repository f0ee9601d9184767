"""Tells a program that is slow from one that is stuck."""

import contextlib

# Less than this much processor time between two looks is only a waiting program's pulse.
_WORKING_SECONDS = 0.05


class Activity:
    def __init__(self) -> None:
        self._used: tuple[float, int] | None = None

    def has_worked(self, pid: int) -> bool:
        """Whether the program or its children have computed, or waited for the disk, since the last call."""
        import psutil  # Slow to load, and most programs end before anyone asks.

        seconds, reads = 0.0, 0
        with contextlib.suppress(psutil.Error):
            # On Windows a venv's python.exe is only a launcher.
            for member in (parent := psutil.Process(pid), *parent.children(recursive=True)):
                seconds += sum(member.cpu_times()[:2])
                # A library is read through page faults, which only Linux counts among the bytes read.
                reads += getattr(member.memory_info(), "num_page_faults", 0)
                reads += member.io_counters().read_bytes if hasattr(member, "io_counters") else 0
        before, self._used = self._used, (seconds, reads)
        return before is not None and (seconds - before[0] > _WORKING_SECONDS or reads > before[1])
