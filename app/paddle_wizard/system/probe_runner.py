"""Runs the scripts in probes/ and collects the JSON lines that they write."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import PACKAGE
from paddle_wizard.system import process
from paddle_wizard.system.activity import Activity
from paddle_wizard.system.carried import console_program

# A frozen wizard has no python.exe to offer, so it runs its own probes when given this flag.
FROZEN_PROBE_FLAG = "--run-probe"

# A GPU that hangs keeps a processor busy too, so work alone cannot be waited for without end.
BUSY_TIMES_LONGER = 5

Record = dict[str, Any]


def probe_path(name: str) -> Path:
    return PACKAGE / "probes" / f"{name}.py"


def run_probe(
    name: str,
    monitor: Monitor,
    *,
    seconds: float,
    python: Sequence[str | Path] | None = None,
    arguments: Sequence[str] = (),
    variables: process.Variables | None = None,
    on_record: Callable[[Record], None] = lambda record: None,
) -> tuple[list[Record], process.Finished]:
    """Run a probe under `python`, or under the wizard's own. It has `seconds` for each record, more if it works."""
    variables = dict(variables or {})
    if python is not None:
        command = [*python, probe_path(name)]
    elif getattr(sys, "frozen", False):
        command = [console_program(), FROZEN_PROBE_FLAG, name]
    else:
        command = [sys.executable, probe_path(name)]
        # In the wizard's own order, in which the user's PYTHONPATH can hide nothing.
        variables |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONDONTWRITEBYTECODE": "1"}

    records: list[Record] = []
    heard_at = looked_at = worked_at = time.monotonic()
    activity = Activity()

    def watch(pid: int) -> None:
        nonlocal looked_at, worked_at
        if time.monotonic() - max(looked_at, heard_at) > min(seconds / 4, 2):
            looked_at = time.monotonic()
            worked_at = looked_at if activity.has_worked(pid) else worked_at

    with tempfile.TemporaryDirectory(prefix="paddle-wizard-", ignore_cleanup_errors=True) as folder:
        results = Path(folder, "results.jsonl")
        results.touch()

        def collect() -> bool:
            nonlocal heard_at
            # What follows the last line end is still being written.
            for line in results.read_bytes().split(b"\n")[len(records) : -1]:
                records.append(json.loads(line))
                heard_at = time.monotonic()
                on_record(records[-1])
            return time.monotonic() > min(max(heard_at, worked_at) + seconds, heard_at + BUSY_TIMES_LONGER * seconds)

        finished = process.run(
            [*command, results, *arguments],
            monitor,
            overdue=collect,
            watch=watch,
            variables=variables,
            cwd=Path(folder),
        )
        collect()
    return records, finished
