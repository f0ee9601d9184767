"""How long the self-test's stages take beyond the import.  Usage: python tests/benchmarks/selftest_time.py ENV"""

import statistics
import sys
from pathlib import Path

from paddle_wizard.goals.goal_test import verify
from paddle_wizard.model.progress import Monitor

imports, rests = [], []
for _round in range(7):
    selftest = verify(Path(sys.argv[1]).absolute(), "auto", None, None, Monitor()).selftest
    assert selftest.verdict != "failed"
    imports.append(sum(stage.seconds for stage in selftest.stages if stage.id == "import"))
    rests.append(sum(stage.seconds for stage in selftest.stages if stage.id != "import"))
loading, rest = statistics.median(imports), statistics.median(rests)
print(f"Paddle {selftest.paddle}: import {loading:.2f} s, all other stages {rest:.2f} s, ratio {rest / loading:.2f}")
