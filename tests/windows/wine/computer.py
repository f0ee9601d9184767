"""A new Windows PC, played by Wine: no Python, no Visual C++ runtime, and a Chinese user name with a space."""

import contextlib
import os
import subprocess
import threading
import time
from pathlib import Path, PureWindowsPath

from tests.helpers.wizard import Result, require_no_outside_hosts

USER = "张 三"
PROFILE = PureWindowsPath("C:/users", USER)
PATIENCE = 600
# Wine has copies of its own, and would even prefer them to those that a program brings.
VISUAL_CPP = ("vcruntime140", "vcruntime140_1", "msvcp140", "msvcp140_1", "msvcp140_2", "vcomp140")


def wait_for(condition, seconds=120, pause=0.25):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return answer


def on_z(path):
    """A Linux path as Wine sees it."""
    return PureWindowsPath(f"Z:{path}")


class Running:
    def __init__(self, process):
        self._process, self._output = process, ([], [])
        pipes = zip((process.stdout, process.stderr), self._output, strict=True)
        # What the program started may hold its pipes open long after it has ended.
        self._readers = [threading.Thread(target=lines.extend, args=(pipe,), daemon=True) for pipe, lines in pipes]
        for reader in self._readers:
            reader.start()

    def has_ended(self):
        return self._process.poll() is not None

    def result(self):
        try:
            code = self._process.wait(PATIENCE)
        finally:
            self._process.kill()
        for reader in self._readers:
            reader.join(3)
        result = Result(code, *(b"".join(lines).decode("cp936", "replace") for lines in self._output))
        print(result.stdout[-6000:], result.stderr[-3000:])
        return result


class Computer:
    def __init__(self, prefix):
        self.prefix, self._online = prefix, False
        dropped = ("LC_ALL", "PADDLE_WIZARD_HOME", "QT_QPA_PLATFORM", "PYTHONPATH", "VIRTUAL_ENV", "TMPDIR")
        dropped += ("PADDLE_PDX_CACHE_HOME", "PADDLE_OCR_BASE_DIR")
        self._variables = {name: value for name, value in os.environ.items() if name not in dropped}
        self._variables |= {"WINEPREFIX": str(prefix), "USER": USER, "LANG": "zh_CN.UTF-8"}
        self._variables["WINEDLLOVERRIDES"] += f";{','.join(VISUAL_CPP)}=n"

    def boot(self, *, online):
        """Offline, Wine and every program run in a network namespace that has no network."""
        self.shut_down()
        self._online = online
        self._quietly("/usr/bin/wineserver", "-p").check_returncode()
        self._quietly("/usr/bin/wine", "wineboot").check_returncode()
        for name in VISUAL_CPP:
            self.file(f"C:/windows/system32/{name}.dll").unlink(missing_ok=True)

    def shut_down(self):
        for option in ("-k", "-w"):
            self._quietly("/usr/bin/wineserver", option)

    def file(self, path):
        """Where a Windows path lies on Linux."""
        path = PureWindowsPath(path)
        return Path(self.prefix, "dosdevices", path.drive.lower(), *path.parts[1:])

    def start(self, program, *arguments, **variables):
        variables = {**self._variables, **variables}
        command = self._command("/usr/bin/wine", *map(str, (program, *arguments)))
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Running(subprocess.Popen(command, env=variables, cwd=self.prefix / "drive_c", **pipes))

    def run(self, program, *arguments, **options):
        return self.start(program, *arguments, **options).result()

    def wizard(self, program, *arguments, **options):
        require_no_outside_hosts([str(argument) for argument in arguments])
        return self.run(program, *arguments, "--json", **options)

    def python(self, environment, code):
        """As from a terminal that knows nothing of the environment. The last line that it prints."""
        result = self.run(PureWindowsPath(environment, "Scripts/python.exe"), "-c", code)
        assert result.code == 0
        return result.stdout.splitlines()[-1]

    def window(self, program):
        """The X id of a window that the program shows, or None."""
        found = _xdotool("search", "--onlyvisible", "--classname", f"^{program}$").split()
        return found[-1] if found else None

    def press(self, window, key):
        _xdotool("windowfocus", window, "sleep", "0.2", "key", key)

    def press_until(self, condition, program, key):
        def try_once():
            if not condition() and (window := self.window(program)):
                self.press(window, key)
            return condition()

        wait_for(try_once, PATIENCE, pause=1.5)

    def _command(self, *command):
        return [*([] if self._online else ["unshare", "--net"]), os.environ["IN_CHROOT"], *command]

    def _quietly(self, *command):
        # With no pipes, which Wine's services would inherit and never close.
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        return subprocess.run(self._command(*command), env=self._variables, timeout=300, **streams)


def _xdotool(*arguments):
    with contextlib.suppress(subprocess.TimeoutExpired):
        return subprocess.run(["xdotool", *arguments], capture_output=True, text=True, timeout=20).stdout
    return ""
