"""How soon the window shows, and how long its event loop stalls during a real install. Needs a display.

Usage: python -m tests.benchmarks.window_time
"""

import itertools
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from paddle_wizard.gui.theme import apply_theme
from tests.gui.driving import open_wizard, press_main, settle

# Both programs end at their first paint, so the time is that of the whole process up to then.
END_AT_FIRST_PAINT = "from PySide6.QtWidgets import QWizard; QWizard.paintEvent = lambda *arguments: os._exit(0)"
# Qt is imported no sooner than in a real start, because it slows every import after it.
WIZARD = f"""
import os, sys
import paddle_wizard.__main__ as entry

def open_window(*arguments, real=entry._open_window):
    {END_AT_FIRST_PAINT}
    real(*arguments)

entry._open_window, sys.argv[1:] = open_window, ["--no-mirrors"]
entry.main()
"""
BARE_QT = f"""
import os
{END_AT_FIRST_PAINT}
from PySide6.QtWidgets import QApplication
application, window = QApplication([]), type("Window", (QWizard,), {{}})()
window.show()
application.exec()
"""


def seconds_to_show(code):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
    return time.perf_counter() - start


def longest_stalls(folder):
    application = QApplication([])
    apply_theme("light")
    window = open_wizard(folder / "env")
    press_main(window)
    settle(window)
    ticks = []
    timer = QTimer(interval=5)
    timer.timeout.connect(lambda: ticks.append(time.perf_counter()))
    timer.start()
    QTimer.singleShot(50, window.next)
    window.install.ended.connect(lambda: QTimer.singleShot(300, application.exit))
    application.exec()
    assert window.state.outcome.status == "ok"
    return sorted((later - earlier for earlier, later in itertools.pairwise(ticks)), reverse=True)[:3]


if __name__ == "__main__":
    pairs = [(seconds_to_show(WIZARD), seconds_to_show(BARE_QT)) for _round in range(8)][1:]
    wizard, bare = (statistics.median(times) for times in zip(*pairs, strict=True))
    print(f"window shown: {wizard:.2f} s; an empty Qt window: {bare:.2f} s; ratio {wizard / bare:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        print(
            "longest stalls in an install:", ", ".join(f"{gap * 1000:.0f} ms" for gap in longest_stalls(Path(scratch)))
        )
