"""Slow is not broken."""

import sys

import pytest

from paddle_wizard.model.progress import Monitor
from paddle_wizard.system.probe_runner import run_probe

ANSWER = "import sys; open(sys.argv[2], 'w').write('{}\\n')"
BUSY = "import time\nend = time.monotonic() + %s\nwhile time.monotonic() < end: pass\n"


@pytest.mark.parametrize(
    ("code", "answers"),
    [(BUSY % 1.6, True), ("import time; time.sleep(600)\n", False), (BUSY % 600, False)],
    ids=["working", "waiting", "spinning"],
)
def test_a_probe_gets_longer_while_it_works_but_not_for_ever(code, answers):
    records, finished = run_probe("gpu", Monitor(), seconds=1, python=[sys.executable, "-c", code + ANSWER])
    assert (records, finished.code) == (([{}], 0) if answers else ([], None))
