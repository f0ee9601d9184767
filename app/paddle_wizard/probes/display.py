"""Opens Qt's connection to the screen. Qt ends the whole process when it cannot."""

import os
import sys


def main() -> None:
    from PySide6.QtGui import QGuiApplication

    QGuiApplication([])
    with open(sys.argv[1], "a", encoding="ascii") as results:
        results.write('{"opened": true}\n')
    os._exit(0)


if __name__ == "__main__":
    main()
