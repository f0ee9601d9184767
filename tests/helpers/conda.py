"""An environment that is laid out as conda's are, and so reads the user site before its own packages."""

import shutil
import sys
import sysconfig
from pathlib import Path


def make_conda_like(path):
    stdlib = Path(sysconfig.get_path("stdlib"))
    for folder in ("bin", "conda-meta", f"lib/{stdlib.name}/site-packages"):
        (path / folder).mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), path / "bin/python")
    for entry in stdlib.iterdir():
        if entry.name not in ("site-packages", "EXTERNALLY-MANAGED", "__pycache__"):
            (path / "lib" / stdlib.name / entry.name).symlink_to(entry)
    for library in stdlib.parent.glob("libpython*"):
        (path / "lib" / library.name).symlink_to(library)
    return path
