"""The operating system and the free disk space."""

import contextlib
import os
import platform
import sys
from pathlib import Path

from paddle_wizard.detect.cpu import detect_arch
from paddle_wizard.model.machine import Disk, OperatingSystem
from paddle_wizard.system import disk, folders, windows_registry


def detect_os() -> OperatingSystem:
    if sys.platform == "win32":
        return OperatingSystem(
            "windows", "{}.{}.{}".format(*sys.getwindowsversion()[:3]), smart_app_control=smart_app_control()
        )
    if sys.platform == "darwin":
        return OperatingSystem("macos", platform.mac_ver()[0])
    glibc = None
    with contextlib.suppress(OSError, ValueError):
        glibc = (os.confstr("CS_GNU_LIBC_VERSION") or "").removeprefix("glibc ") or None
    release = platform.release()
    musl = glibc is None and any(Path("/lib").glob("ld-musl-*"))
    # The marks of Docker, Podman and Kubernetes.
    container = (
        any(map(os.path.exists, ("/.dockerenv", "/run/.containerenv"))) or "KUBERNETES_SERVICE_HOST" in os.environ
    )
    return OperatingSystem("linux", release, glibc, wsl="microsoft" in release.lower(), musl=musl, container=container)


def smart_app_control() -> bool:
    # 0 is off, and 2 only watches.
    policy = windows_registry.values("HKLM", r"SYSTEM\CurrentControlSet\Control\CI\Policy")
    return policy.get("verifiedandreputablepolicystate") == 1


def detect_disks() -> tuple[Disk, ...]:
    """The volumes that hold the home folder and the wizard's cache."""
    by_volume: dict[int, Path] = {}
    for path in (Path.home(), folders.home()):
        by_volume.setdefault(folders.nearest_existing(path).stat().st_dev, path)
    return tuple(Disk(str(path), disk.free_bytes(path)) for path in by_volume.values())


def this_platform() -> str:
    return f"{detect_os().name}-{detect_arch()}"
