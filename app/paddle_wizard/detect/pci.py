"""Finds NVIDIA cards without their driver: in sysfs on Linux, in the registry on Windows."""

import contextlib
import ctypes
import re
import sys
from pathlib import Path

from paddle_wizard.detect.reading import Reading, SeenGpu
from paddle_wizard.system import windows_registry

_ENUMERATED = r"SYSTEM\CurrentControlSet\Enum"
_DRIVERS = r"SYSTEM\CurrentControlSet\Control\Class"


def scan_bus() -> Reading:
    return _scan_registry() if sys.platform == "win32" else scan_sysfs(Path("/"))


def scan_sysfs(root: Path) -> Reading:
    gpus = []
    for device in sorted(root.glob("sys/bus/pci/devices/*")):
        # Class 03 is any display controller: a laptop's second GPU is 0302, not 0300.
        if _read(device / "vendor") == "0x10de" and _read(device / "class").startswith("0x03"):
            device_id = _read(device / "device").removeprefix("0x")
            model = re.search(r"Model:\s*(\w.*)", _read(root / "proc/driver/nvidia/gpus" / device.name / "information"))
            gpus.append(SeenGpu(_label(model[1] if model else _listed_name(root, device_id), device_id)))
    if not gpus and (root / "dev/dxg").exists():
        return Reading()  # WSL's bus never shows the real cards, so finding none there proves nothing.
    version = re.search(r"NVRM version:.*?\s([0-9]{3}(?:\.[0-9]+){1,2})\s", _read(root / "proc/driver/nvidia/version"))
    return Reading(version[1] if version else None, gpus=tuple(gpus))


def nvidia_version(windows_version: str) -> str | None:
    """Windows lists driver 560.94 as 32.0.15.6094."""
    match = re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]*([0-9])\.([0-9]{1,4})", windows_version)
    if not match:
        return None
    digits = match[1] + match[2].zfill(4)
    return f"{digits[:3]}.{digits[3:]}"


def _scan_registry() -> Reading:
    gpus, version = [], None
    for model in windows_registry.subkeys("HKLM", rf"{_ENUMERATED}\PCI"):
        if not (match := re.match(r"VEN_10DE&DEV_(\w{4})", model.upper())):
            continue
        for instance in windows_registry.subkeys("HKLM", rf"{_ENUMERATED}\PCI\{model}"):
            device = rf"PCI\{model}\{instance}"
            values = windows_registry.values("HKLM", rf"{_ENUMERATED}\{device}")
            # The registry also remembers cards that were taken out, and the card's sound device.
            if "CC_03" not in f"{values.get('hardwareid')} {values.get('compatibleids')}" or not _plugged_in(device):
                continue
            name = str(values.get("devicedesc", "")).rpartition(";")[2]
            gpus.append(SeenGpu(_label(name if "nvidia" in name.lower() else None, match[1])))
            driver = windows_registry.values("HKLM", rf"{_DRIVERS}\{values.get('driver')}")
            if "nvidia" in str(driver.get("providername")).lower():
                version = nvidia_version(str(driver.get("driverversion")))
    return Reading(version, gpus=tuple(gpus))


def _plugged_in(device: str) -> bool:
    if sys.platform != "win32":
        return False
    return bool(ctypes.windll.cfgmgr32.CM_Locate_DevNodeW(ctypes.byref(ctypes.c_ulong()), device, 0) == 0)


def _label(name: str | None, device_id: str) -> str:
    # The planner can tell the generation from the ID.
    return name or f"NVIDIA GPU (PCI ID {device_id.upper()})"


def _listed_name(root: Path, device_id: str) -> str | None:
    for folder in ("hwdata", "misc"):
        nvidia = re.search(r"^10de .*\n((?:[\t#].*\n?)*)", _read(root / "usr/share" / folder / "pci.ids"), re.MULTILINE)
        if nvidia and (entry := re.search(rf"^\t{re.escape(device_id)} .*\[(.+)\]", nvidia[1], re.MULTILINE)):
            return f"NVIDIA {entry[1]}"
    return None


def _read(path: Path) -> str:
    with contextlib.suppress(OSError):
        return path.read_text(encoding="utf-8", errors="replace").strip()
    return ""
