"""The frozen Linux program, where the only Python to be seen is the one that the environment is made from."""

import contextlib
import os
import pty
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.helpers.programs import program
from tests.helpers.wizard import ROOT, finish, run_in, start, wizard

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def frozen(tmp_path_factory):
    program("objdump")  # for PyInstaller
    folder = tmp_path_factory.mktemp("frozen")
    places = ["--workpath", folder / "work", "--distpath", folder]
    subprocess.run([sys.executable, "-m", "PyInstaller", "--log-level=WARN", *places, ROOT / "build.spec"], check=True)
    yield [folder / "paddle-wizard/paddle-wizard"]
    shutil.rmtree(folder)


@pytest.fixture
def bare(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python3").symlink_to(Path(sys._base_executable).resolve())
    # Paddle itself runs these when it is imported.
    for tool in ("cat", "grep", "ldd", "awk", "which", "uname"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    unset = dict.fromkeys(("VIRTUAL_ENV", "PYENV_ROOT", "CONDA_PREFIX", "MAMBA_ROOT_PREFIX", "QT_QPA_PLATFORM"))
    return {"PATH": tmp_path / "bin", "HOME": tmp_path, **unset}


@pytest.fixture
def display():
    with subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp", "-noreset"], stdout=subprocess.PIPE
    ) as screen:
        yield {"DISPLAY": f":{int(screen.stdout.readline())}"}
        screen.terminate()


def test_its_window_installs_the_real_paddle(frozen, bare, display, tmp_path, real_home):
    options = ["--env", tmp_path / "env", "--no-mirrors", "--json"]
    window = start("gui", *options, program=frozen, env={**bare, **display, "PADDLE_WIZARD_HOME": real_home})
    enter = [program("xdotool"), "search", "--onlyvisible", "--name", "Paddle Wizard", "windowfocus", "key", "Return"]
    deadline = time.monotonic() + 600
    while window.poll() is None and time.monotonic() < deadline:
        subprocess.run(enter, env={**os.environ, **display}, capture_output=True)
        time.sleep(1)
    window.terminate()

    assert finish(window).summary == (0, "ok", "cpu-verified")
    assert run_in(tmp_path / "env", "import paddle; print(int(paddle.to_tensor([2, 3]).sum()))") == "5"


def test_it_asks_the_driver_and_draws_progress_in_a_terminal(frozen, bare, standin_drivers, tmp_path, index):
    with_driver = {**bare, "LD_LIBRARY_PATH": standin_drivers["nvml"]}
    assert "RTX 3060" in wizard("detect", program=frozen, env=with_driver).stdout

    screen, terminal = pty.openpty()
    options = ["--env", tmp_path / "env", "--no-mirrors", "--index-url", index.url, "--yes", "--json"]
    installing = start("install", *options, program=frozen, env={**bare, "TERM": "xterm"}, stderr=terminal)
    os.close(terminal)
    drawn = b""
    # Reading fails once the program has closed its end.
    with contextlib.suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
        while chunk := output.read(4096):
            drawn += chunk

    assert '"cpu-verified"' in installing.communicate()[0]
    assert b"\x1b[" in drawn
