"""A signal stops the wizard, and a closed pipe or terminal does not change its exit code."""

import os
import signal
import subprocess
import sys

import pytest

from tests.helpers.wizard import finish, install_options, start

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses named pipes, terminals and signals")

BUFFERED = {"PYTHONUNBUFFERED": None}


def exit_code(process):
    try:
        return process.wait(20)
    finally:
        process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("command", [["explain"], ["plan", "--machine"]])
def test_a_signal_ends_the_wait_for_a_named_pipe(tmp_path, command, name):
    os.mkfifo(tmp_path / "pipe")
    process = start(*command, tmp_path / "pipe", "--json")
    with (tmp_path / "pipe").open("wb"):  # Opens once the wizard has.
        process.send_signal(getattr(signal, name))
        assert exit_code(process) == 130
    assert finish(process).json["status"] == "cancelled"


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_ends_the_search_of_a_huge_log(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    process = start("explain", tmp_path / "pipe")
    (tmp_path / "pipe").write_bytes(b"epoch 1 step 20 loss 0.25\n" * 2_000_000)
    process.send_signal(getattr(signal, name))
    assert finish(process).code == 130


@pytest.mark.parametrize(("arguments", "code"), [(["cache"], 0), (["--help"], 0), (["explain", "/no/such/log"], 2)])
def test_a_closed_pipe_leaves_the_exit_code(arguments, code):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*arguments, stdout=writer, stderr=subprocess.STDOUT, env=BUFFERED)
    os.close(writer)
    assert exit_code(process) == code


def test_closing_the_terminal_cancels(tmp_path, serve):
    index, (keyboard, terminal) = serve(), os.openpty()

    def hang_up(_request):
        os.close(keyboard)
        process.send_signal(signal.SIGHUP)
        index.closing.wait(30)

    index.routes["/paddlepaddle/"] = hang_up
    options = install_options(tmp_path / "env", index)
    process = start("install", *options, "--device", "cpu", stdout=terminal, stderr=terminal, env=BUFFERED)
    os.close(terminal)
    assert exit_code(process) == 130
