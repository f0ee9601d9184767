"""Unpacks and compiles each wheel as soon as it is verified, while others still arrive.

All of it happens outside the environment, and none of it is needed: what fails or is not
finished in time is simply done by the install itself.
"""

import contextlib
import json
import logging
import math
import struct
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from paddle_wizard.environments import unpacking
from paddle_wizard.environments.package_changes import PADDLES
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.packages import VerifiedFile
from paddle_wizard.model.progress import Monitor
from paddle_wizard.packages.wheel_facts import open_wheel, unpacked_size
from paddle_wizard.system import background, disk
from paddle_wizard.system.files import remove_tree
from paddle_wizard.system.folders import nearest_existing
from paddle_wizard.system.probe_runner import run_probe

log = logging.getLogger(__name__)

# Smaller wheels unpack faster than uv starts.
WORTH_UNPACKING_BYTES = 20_000_000


class HeadStart:
    def __init__(self, python: str, environment: Path, scratch: Path) -> None:
        self._python, self._scratch = python, scratch
        # uv can link files from there into the environment only within one volume.
        same_volume = scratch.stat().st_dev == nearest_existing(environment).stat().st_dev
        self.uv_folder = scratch if same_volume else None
        self._unpacker, self._compiler = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._monitor, self._compile_monitor = Monitor(), Monitor()
        self._unpacking: dict[VerifiedFile, Future[None]] = {}
        self._compiling: list[Future[Any]] = []

    def add(self, file: VerifiedFile) -> None:
        if file.wheel.name in PADDLES:
            arguments, python = [str(file.path), str(self._scratch / "bytecode")], [self._python, "-I", "-B"]
            job = self._compiler.submit(
                run_probe, "precompile", self._compile_monitor, seconds=math.inf, python=python, arguments=arguments
            )
            self._compiling.append(job)
        if self.uv_folder and file.path.stat().st_size >= WORTH_UNPACKING_BYTES:
            self._unpacking[file] = self._unpacker.submit(self._unpack, file)

    def begun(self) -> list[VerifiedFile]:
        """Begin no more, since the others are quicker done side by side."""
        return [file for file, future in self._unpacking.items() if not future.cancel()]

    def finish_unpacking(self, monitor: Monitor) -> None:
        background.in_background(self._unpacker.shutdown, monitor)

    def add_bytecode(self, site_packages: Path) -> None:
        """Stop compiling, and put what is ready beside its sources."""
        self._compile_monitor.cancel()
        wait(self._compiling)
        with contextlib.suppress(FileNotFoundError):
            for source, cached, body in _compiled(self._scratch / "bytecode"):
                status, path = (site_packages / source).stat(), site_packages / cached
                # The header of PEP 552, by which Python tells that a source has changed since.
                header = struct.pack("<4sIII", body[:4], 0, int(status.st_mtime) & 0xFFFFFFFF, status.st_size)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(header + body[4:])

    def tidy_up(self) -> None:
        """Deleting thousands of files can go on beside the self-test."""
        for name in ("uv", "trial"):
            self._compiler.submit(remove_tree, self._scratch / name)

    def close(self) -> None:
        for monitor, pool in ((self._monitor, self._unpacker), (self._compile_monitor, self._compiler)):
            monitor.cancel()
            pool.shutdown(cancel_futures=True)

    def _unpack(self, file: VerifiedFile) -> None:
        try:
            disk.require_space([(self._scratch, size_unpacked(file))])
            unpacking.install_into(self._scratch / "trial", self._python, [file], self._scratch, self._monitor)
        except Failure as error:
            log.info("%s could not be unpacked early: %s", file.wheel.filename, error)


def size_unpacked(file: VerifiedFile) -> int:
    with open_wheel(file.path, file.wheel.filename) as archive:
        return unpacked_size(archive)


def _compiled(path: Path) -> Iterator[tuple[str, str, bytes]]:
    with path.open("rb") as stream:
        while (line := stream.readline()).endswith(b"\n"):
            source, cached, length = json.loads(line)
            if len(body := stream.read(length)) == length:
                yield source, cached, body
