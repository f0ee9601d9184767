"""Which tests a command line chooses, tried with this project's conftest.py on a small suite."""

import os
import re
import subprocess
import sys

import pytest

from tests.helpers.wizard import ROOT

SUITE = """
import pytest
from tests.helpers.programs import program

def test_light(request):
    assert float(request.config.getini("timeout")) > 0

@pytest.mark.slow
def test_slow(): pass

@pytest.mark.real
@pytest.mark.parametrize("number", range(4))
def test_real(request, number):
    assert request.node.get_closest_marker("timeout").args[0] > float(request.config.getini("timeout"))

def test_tool():
    program("no-such-program")
"""


@pytest.fixture
def run(tmp_path, write):
    write("pyproject.toml", (ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    write("tests/conftest.py", (ROOT / "tests/conftest.py").read_text(encoding="utf-8"))
    write("tests/__init__.py")
    (tmp_path / "tests/helpers").symlink_to(ROOT / "tests/helpers")
    write("tests/part/test_part.py", SUITE)

    def run_pytest(*arguments):
        command = [sys.executable, "-m", "pytest", "-v", "-p", "no:pytest-qt", *arguments]
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True).stdout

    return run_pytest


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "chosen"),
    [
        ([], {"light"}),
        (["--all"], {"light", "slow", "real"}),
        (["-m", "real"], {"real"}),
        (["-k", "slow or real"], {"slow"}),
        (["tests/part"], {"light", "slow"}),
        (["tests/part/test_part.py"], {"light", "slow", "real"}),
        (["tests/part/test_part.py::test_real"], {"real"}),
    ],
    ids=lambda value: " ".join(sorted(value)),
)
def test_what_the_arguments_choose(run, arguments, chosen):
    assert set(re.findall(r"::test_([a-z]+)\S* PASSED", run(*arguments))) == chosen


def test_the_light_set_skips_a_test_that_lacks_a_program(run):
    output = run("-n", "1", "--dist", "loadgroup")
    assert re.search(r"SKIPPED .* needs no-such-program", output)
    assert " 1 passed, 1 skipped" in output


@pytest.mark.slow
def test_all_fails_without_a_program_and_keeps_the_real_tests_in_one_process(run):
    output = run("--all", "-n", "2", "--dist", "loadgroup")
    assert re.search(r"FAILED \S+::test_tool", output)
    workers = re.findall(r"\[(gw\d)\].* PASSED \S+::test_real", output)
    assert (len(workers), len(set(workers))) == (4, 1)
