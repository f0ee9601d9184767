"""The wizard beside pip and uv, each from a cold cache to a tested environment, with real wheels on loopback.

    python -m tests.benchmarks.install_speed fast|per-connection|cut|memory [--rounds N]

`per-connection` limits each connection and not the link, as some hosts do.
CPU time is that of the route and all of its children. It shows how much of a wall time is other load.
"""

import argparse
import base64
import contextlib
import hashlib
import mmap
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path
from typing import NamedTuple

import platformdirs
from packaging.utils import parse_wheel_filename
from uv import find_uv_bin

from tests.helpers.server import Server
from tests.helpers.wheels import Wheel

PADDLE = "3.2.2"
CHECK = "import paddle; paddle.utils.run_check()"
WIZARD = [sys.executable, "-m", "paddle_wizard"]
PYTHON = Path(sys.executable).resolve()
# The wizard in a process that ends by printing its own peak, without that of uv or of the self-test.
MEASURED_WIZARD = [
    sys.executable,
    "-c",
    "import re, sys; from paddle_wizard.__main__ import main; code = main();"
    "print(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]); sys.exit(code)",
]


class Run(NamedTuple):
    worked: bool
    wall: float
    cpu: float
    sent: int
    output: str


def by_hand(folder, url):
    python = folder / "env/bin/python"
    yield [PYTHON, "-m", "venv", folder / "env"]
    yield [python, "-m", "pip", "install", "--index-url", url, f"paddlepaddle=={PADDLE}"]
    yield [python, "-c", CHECK]


def bare_uv(folder, url):
    yield [find_uv_bin(), "venv", "--python", PYTHON, folder / "env"]
    yield [find_uv_bin(), "pip", "install", "-p", folder / "env", "-i", url, f"paddlepaddle=={PADDLE}", "setuptools"]
    yield [folder / "env/bin/python", "-c", CHECK]


def wizard(folder, url, program=WIZARD, more=()):
    choices = ["--device", "cpu", "--paddle", PADDLE, "--python", PYTHON, *more]
    yield [*program, "install", "--env", folder / "env", *choices, "--index-url", url, "--no-mirrors", "--yes"]


ROUTES = {"by hand": by_hand, "bare uv": bare_uv, "wizard": wizard}


def cold(folder):
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("PIP_", "UV_", "PYTHON", "VIRTUAL_ENV"))}
    caches = {name: str(folder / name) for name in ("PIP_CACHE_DIR", "UV_CACHE_DIR", "PADDLE_WIZARD_HOME")}
    quiet = {"PIP_CONFIG_FILE": os.devnull, "PIP_DISABLE_PIP_VERSION_CHECK": "1", "UV_NO_CONFIG": "1"}
    return variables | caches | quiet | {"no_proxy": "127.0.0.1"}


def measure(route, server, kill_after_bytes=None):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        options = {"env": cold(folder), "cwd": folder, "stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        os.sync()
        server.bytes_sent, began, before = 0, time.monotonic(), os.times()
        for command in route(folder, server.url) if kill_after_bytes else ():
            with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as child:
                while server.bytes_sent < kill_after_bytes and child.poll() is None:
                    time.sleep(0.002)
                child.kill()
            if child.returncode:
                break
        for command in route(folder, server.url):
            if command[1] == "venv" and (folder / "env/pyvenv.cfg").exists():
                continue
            last = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False, **options)
            if last.returncode:
                break
        wall, after = time.monotonic() - began, os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Run(last.returncode == 0, wall, cpu, server.bytes_sent, last.stdout)


def compare(server, rounds):
    runs = {name: [] for name in ROUTES}
    for _round in range(rounds):
        for name, route in ROUTES.items():
            runs[name].append(measure(route, server))
            assert runs[name][-1].worked, f"{name} failed"
            print(f"({name}: wall {runs[name][-1].wall:.1f} s, cpu {runs[name][-1].cpu:.1f} s)", flush=True)
    for name, mine in runs.items():
        line = f"{name:8}"
        for kind in ("wall", "cpu"):
            seconds = [getattr(run, kind) for run in mine]
            ratios = [own / getattr(hand, kind) for own, hand in zip(seconds, runs["by hand"], strict=True)]
            line += f"   {kind} {statistics.median(seconds):6.1f} s, ratio {statistics.median(ratios):.2f}"
            line += f" ({min(ratios):.2f} to {max(ratios):.2f})"
        print(line)


def cut_and_kill(server, total):
    for name, route in ROUTES.items():
        run = measure(route, server, kill_after_bytes=total // 2)
        result = "finishes" if run.worked else "fails"
        times = f"wall {run.wall:.1f} s   cpu {run.cpu:.1f} s"
        print(f"{name:8}   {result:8}   {run.sent / total:.3f} times the bytes   {times}")


def ballast(path, size):
    """A wheel of one file that cannot be compressed."""
    block, digest, info = random.Random(0).randbytes(1_000_000), hashlib.sha256(), "ballast-1.0.dist-info"
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("ballast.bin", "w") as member:
            for _number in range(size // len(block)):
                member.write(block)
                digest.update(block)
        archive.writestr(f"{info}/METADATA", "Metadata-Version: 2.1\nName: ballast\nVersion: 1.0\n")
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        listed = base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")
        archive.writestr(f"{info}/RECORD", f"ballast.bin,sha256={listed},{size}\n")
    return served(path)


def memory(wheels):
    def with_ballast(folder, url):
        return wizard(folder, url, MEASURED_WIZARD, ["--with", "ballast"])

    peaks = []
    for size in (200_000_000, 2_000_000_000):
        with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
            server.keep_alive = True
            server.publish(*wheels, ballast(Path(folder, "ballast-1.0-py3-none-any.whl"), size))
            run = measure(with_ballast, server)
        assert run.worked
        peaks.append(int(run.output.split()[-1]) * 1024 / 1e6)
        print(f"a file of {size / 1e6:4.0f} MB   peak {peaks[-1]:.1f} MB   wall {run.wall:.1f} s   cpu {run.cpu:.1f} s")
    print(f"ratio {peaks[1] / peaks[0]:.2f}")


def served(path):
    with path.open("rb") as file:
        return Wheel(parse_wheel_filename(path.name)[0], path.name, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ))


def real_wheels(folder):
    """Paddle and all that it needs, from the default index, by way of the cache that the tests share."""
    home = platformdirs.user_cache_path("paddle-wizard-tests", ensure_exists=True)
    choices = ["--device", "cpu", "--paddle", PADDLE, "--python", PYTHON]
    command = [*WIZARD, "bundle", "--output", folder, *choices, "--no-mirrors", "--yes"]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, "PADDLE_WIZARD_HOME": str(home)})
    return [served(path) for path in Path(folder).glob("wheels/*")]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("fast", "per-connection", "cut", "memory"))
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Server()) as server:
        wheels = real_wheels(folder)
        total = sum(len(wheel.content) for wheel in wheels)
        print(f"{len(wheels)} wheels, {total / 1e6:.0f} MB; {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        server.publish(*wheels)
        server.keep_alive = True
        server.rate = 2_000_000 if options.case == "per-connection" else None
        if options.case == "memory":
            memory(wheels)
        elif options.case == "cut":
            server.cut_after = 2 << 20
            cut_and_kill(server, total)
        else:
            compare(server, options.rounds)


if __name__ == "__main__":
    main()
