"""Children start clean and end with everything that they started. These also run under Windows Python."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest

from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.progress import Monitor
from paddle_wizard.system import process

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

# The middle process leaves at once, so that no walk from parent to child can find the sleeper.
SLEEPER = (
    "import os, sys, time; open(sys.argv[1] + '.new', 'w').write(str(os.getpid()));"
    "os.rename(sys.argv[1] + '.new', sys.argv[1]); time.sleep(120)"
)
START = "import subprocess, sys, time; subprocess.Popen([sys.executable, '-c', *sys.argv[1:]])"


def python(code, *arguments):
    # Not the venv's launcher, which on Windows has a job of its own that would do the work for us.
    return [sys._base_executable, "-c", code, *arguments]


def with_orphan(pid_file):
    return python(f"{START}; time.sleep(120)", START, SLEEPER, pid_file)


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_gone(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_cancel_ends_even_an_orphaned_grandchild(tmp_path):
    monitor, pid_file = Monitor(), tmp_path / "pid"

    with pytest.raises(Cancelled):
        process.run(with_orphan(pid_file), monitor, overdue=lambda: pid_file.exists() and monitor.cancel())

    assert soon(lambda: is_gone(pid_file))


def test_running_out_of_time_does_the_same_and_gives_no_exit_code(tmp_path):
    pid_file = tmp_path / "pid"

    assert process.run(with_orphan(pid_file), Monitor(), overdue=pid_file.exists).code is None
    assert soon(lambda: is_gone(pid_file))


@windows_only
def test_children_end_when_the_wizard_is_killed(tmp_path):
    pid_file = tmp_path / "pid"
    code = (
        "import os, sys; from paddle_wizard.system import process; from paddle_wizard.model.progress import Monitor;"
        "process.run(sys.argv[1:], Monitor(), overdue=lambda: os.path.exists(sys.argv[-1]) and os._exit(9))"
    )

    assert subprocess.run([sys.executable, "-c", code, *with_orphan(pid_file)], timeout=60).returncode == 9
    assert soon(lambda: is_gone(pid_file))


@windows_only
def test_a_child_has_no_console_window():
    asking = python("import ctypes; print(ctypes.windll.kernel32.GetConsoleWindow())")
    assert process.run(asking, Monitor()).stdout == "0"


def test_a_frozen_wizard_passes_on_the_users_variables_and_none_of_its_own(tmp_path, monkeypatch):
    bundle, users = tmp_path / "_wizard", os.pathsep.join([str(tmp_path / "_wizard2"), os.environ["PATH"]])
    monkeypatch.setattr(sys, "_MEIPASS", str(bundle), raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join([str(bundle / "PySide6"), str(bundle), users]))
    monkeypatch.setenv("LD_LIBRARY_PATH_ORIG", "mine")
    for name in ("LD_LIBRARY_PATH", "QT_PLUGIN_PATH", "_PYI_ARCHIVE_FILE", "PYTHONHOME"):
        monkeypatch.setenv(name, str(bundle / "inside"))

    passed_on = process.child_environment({})

    assert (passed_on["PATH"], passed_on["LD_LIBRARY_PATH"]) == (users, "mine")
    assert not [name for name, value in passed_on.items() if "inside" in value and str(bundle) in value]


def test_a_variable_is_removed_in_the_letter_case_that_the_system_ignores(monkeypatch):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:9")
    asking = python("import os; print(os.environ.get('https_proxy'))")
    assert process.run(asking, Monitor(), variables={"https_proxy": None}).stdout == "None"


def test_a_child_writes_utf_8_whatever_the_user_has_set(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "gbk")
    line = "C:\\用户\\张三"

    finished = process.run(python(f"import sys; print({line!a}); print({line!a}, file=sys.stderr)"), Monitor())

    assert (finished.stdout, finished.stderr) == (line, line)


def test_native_output_in_a_code_page_spoils_no_other_line():
    output = "张三\r\n".encode() + "error 126: 找不到".encode("cp936") + b"\r\nend"

    first, second, third = process.run(python(f"import os; os.write(2, {output!r})"), Monitor()).stderr.splitlines()

    assert (first, second[:11], third) == ("张三", "error 126: ", "end")


def test_a_launched_program_runs_on_its_own(tmp_path):
    code = (
        "import json, os, time\nwhile not os.path.exists('go'): time.sleep(0.05)\n"
        "with open('new', 'w') as file: json.dump(os.environ['ASKED'], file)\nos.rename('new', 'answer')"
    )
    process.launch(python(code), variables={"ASKED": "是"}, cwd=tmp_path)
    (tmp_path / "go").touch()

    assert soon((tmp_path / "answer").exists)
    assert json.loads((tmp_path / "answer").read_text()) == "是"
    with pytest.raises(OSError):
        process.launch([tmp_path / "absent"])
