"""Finds the files that print when Python starts. Run it with -S, so that none of them has been run yet.

Arguments: the result file, then the folders on Python's path.
"""

import contextlib
import glob
import importlib.util
import json
import os
import site
import sys
from typing import Iterator


@contextlib.contextmanager
def reported_if_it_prints(file: str) -> Iterator[None]:
    # Standard output is a file here, so its size also shows what native code and child processes print.
    before = os.fstat(1).st_size
    yield
    sys.stdout.flush()
    if os.fstat(1).st_size > before:
        with open(sys.argv[1], "a", encoding="ascii") as results:
            results.write(json.dumps({"file": file}) + "\n")


def main() -> None:
    sys.path[:] = sys.argv[2:]
    for folder in sys.argv[2:]:
        for file in sorted(glob.glob(os.path.join(glob.escape(folder), "*.pth"))):
            with reported_if_it_prints(file):
                site.addpackage(folder, os.path.basename(file), set())
    spec = importlib.util.find_spec("sitecustomize")
    if spec:
        with reported_if_it_prints(str(spec.origin)):
            importlib.import_module("sitecustomize")


if __name__ == "__main__":
    main()
