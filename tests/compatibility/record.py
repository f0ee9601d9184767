"""Records what the installed wizard promises and stores. Run it once for each release, with that release installed:

python -m tests.compatibility.record tests/compatibility/COMMIT NUMPY_WHEEL
"""

import json
import os
import shutil
import signal
import sys
import tarfile
import tempfile
from pathlib import Path

from paddle_wizard.system.settings import remember
from tests.compatibility import surface
from tests.helpers.server import Server
from tests.helpers.wheels import Wheel, make_wheel, paddle_wheel
from tests.helpers.wizard import finish, install, install_options, make_venv, start, wizard

# The stored files name this folder, and the tests put their own in its place.
PLACE = Path("/tmp/paddle-wizard-release")
HALF_FETCHED = make_wheel("half", "1.0", files={"half.txt": "half " * 2000})
WITHOUT_HASH = make_wheel("paddlepaddle-gpu", "3.3.1", files={"paddle/version.py": "cuda_version = '12.6'\n"})


def small_wheels():
    """So small that the self-test fails, which changes nothing of what is stored."""
    code = "import os, time\ntime.sleep(int(os.environ.get('SLEEP', 0)))\n"
    paddles = [
        make_wheel("paddlepaddle", v, files={"paddle/__init__.py": f"{code}# {v}\n"}) for v in ("3.2.0", "3.2.2")
    ]
    return [*paddles, *(make_wheel(name, "1.0") for name in ("numpy", "setuptools", "pip", "helper"))]


def store(index):
    index.publish(*small_wheels(), HALF_FETCHED)
    for name in ("changed", "killed"):
        make_venv(PLACE / name, index, "paddlepaddle==3.2.0")
    for name in ("made", "changed"):
        install(PLACE / name, index, "--paddle", "3.2.2", "--with", "helper")
    for name in ("killed", "killed-new"):
        options = [*install_options(PLACE / name, index), "--paddle", "3.2.2", "--yes"]
        process = start("install", *options, env={"SLEEP": 5})
        assert any("Testing Paddle" in line for line in process.stderr)
        process.kill()
        finish(process)

    sources = ["--no-mirrors", "--index-url", index.url, "--python", sys.executable, "--yes"]
    assert wizard("bundle", "--output", PLACE / "bundle", *sources).code == 0
    index.publish_bare(WITHOUT_HASH, "/cu126")
    gpu = ["--os", "linux", "--card", "8.6", "--driver", "581.29", "--paddle-index", index.url]
    assert wizard("bundle", "--output", PLACE / "unwanted", *sources, *gpu).code == 0
    stalled = index.stall_download(HALF_FETCHED)
    process = start("bundle", "--output", PLACE / "unwanted", *sources, "--with", "half")
    assert stalled.wait(60) and any("Downloading" in line for line in process.stderr)
    while not any(path.stat().st_size for path in PLACE.glob("home/cache/unfinished/*.data")):
        pass
    process.send_signal(signal.SIGINT)
    finish(process)

    for name in ("unwanted", "home/logs", "home/locks"):
        shutil.rmtree(PLACE / name)
    (PLACE / "home/cache/pythons.json").unlink()
    (PLACE / "profile.json").write_text(wizard("detect", "--json").stdout)
    for name in ("report.zip", "report.md"):
        assert wizard("report", "--output", PLACE / name).code == 0
    remember(language="zh_CN", theme="dark", device="cpu", extras=("paddleocr>=3",), environment=str(PLACE / "made"))


def main(output, numpy_wheel):
    output.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["PADDLE_WIZARD_HOME"], index = f"{folder}/home", Server()
        index.publish(Wheel("numpy", numpy_wheel.name, numpy_wheel.read_bytes()), paddle_wheel())
        index.publish(make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0"))
        promised = {"options": surface.options(), "causes": surface.causes()}
        promised["replies"] = surface.replies(Path(folder), index)
    (output / "surface.json").write_text(json.dumps(promised, indent=1) + "\n")

    PLACE.mkdir()
    os.environ["PADDLE_WIZARD_HOME"] = str(PLACE / "home")
    store(Server())
    shutil.rmtree(PLACE / "home/logs")
    with tarfile.open(output / "stored.tar.gz", "w:gz") as archive:
        archive.add(PLACE, ".", filter=lambda entry: None if "__pycache__" in entry.name else entry)
    shutil.rmtree(PLACE)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
