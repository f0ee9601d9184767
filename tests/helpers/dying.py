"""The wizard, killed just before one of its changes under a folder. Arguments: the folder, which change, its own."""

import os
import signal
import sys

from paddle_wizard.__main__ import main

folder, left = sys.argv.pop(1), int(sys.argv.pop(1))


def watch(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and str(arguments[0]).startswith(folder):
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        left -= 1


sys.addaudithook(watch)
sys.exit(main())
