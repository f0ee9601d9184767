"""Finds cards without their driver: in sysfs on Linux, in the registry on Windows."""

import contextlib
import ctypes
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.detect.reading import Reading, SeenGpu
from paddle_wizard.system import windows_registry

_ENUMERATED = r"SYSTEM\CurrentControlSet\Enum"
_DRIVERS = r"SYSTEM\CurrentControlSet\Control\Class"


class Device(NamedTuple):
    """Its numbers are in hexadecimal and lower case."""

    vendor: str
    model: str
    kind: str  # the PCI class: 03 is any display controller, and a laptop's second GPU is 0302, not 0300
    name: str | None = None
    address: str = ""
    driver_version: str | None = None  # if the driver is NVIDIA's
    is_present: bool = True


def devices(root: Path = Path("/")) -> list[Device]:
    return list(_display_devices_in_registry() if sys.platform == "win32" else _devices_in_sysfs(root))


def scan_bus() -> Reading:
    return _scan_registry() if sys.platform == "win32" else scan_sysfs(Path("/"))


def scan_sysfs(root: Path) -> Reading:
    gpus = []
    for card in filter(_is_nvidia_card, _devices_in_sysfs(root)):
        model = re.search(r"Model:\s*(\w.*)", _read(root / "proc/driver/nvidia/gpus" / card.address / "information"))
        gpus.append(SeenGpu(_label(model[1] if model else _listed_name(root, card.model), card.model)))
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


def _is_nvidia_card(device: Device) -> bool:
    return device.vendor == "10de" and device.kind.startswith("03")


def _devices_in_sysfs(root: Path) -> Iterator[Device]:
    for folder in sorted(root.glob("sys/bus/pci/devices/*")):
        vendor, model, kind = (_read(folder / name).removeprefix("0x") for name in ("vendor", "device", "class"))
        yield Device(vendor, model, kind, address=folder.name)


def _scan_registry() -> Reading:
    """A card that is only remembered still gives its driver's version, since a laptop may have switched it off."""
    cards = sorted(filter(_is_nvidia_card, _display_devices_in_registry()), key=lambda card: not card.is_present)
    names = ((card.name if "nvidia" in str(card.name).lower() else None, card) for card in cards if card.is_present)
    gpus = tuple(SeenGpu(_label(name, card.model)) for name, card in names)
    return Reading(next(filter(None, (card.driver_version for card in cards[: len(gpus) or None])), None), gpus=gpus)


def _display_devices_in_registry() -> Iterator[Device]:
    for model in windows_registry.subkeys("HKLM", rf"{_ENUMERATED}\PCI"):
        if not (match := re.match(r"ven_(\w{4})&dev_(\w{4})", model.lower())):
            continue
        for instance in windows_registry.subkeys("HKLM", rf"{_ENUMERATED}\PCI\{model}"):
            device = rf"PCI\{model}\{instance}"
            values = windows_registry.values("HKLM", rf"{_ENUMERATED}\{device}")
            if "CC_03" in f"{values.get('hardwareid')} {values.get('compatibleids')}":
                name = str(values.get("devicedesc", "")).rpartition(";")[2]
                driver = windows_registry.values("HKLM", rf"{_DRIVERS}\{values.get('driver')}")
                is_nvidias = "nvidia" in str(driver.get("providername")).lower()
                version = nvidia_version(str(driver.get("driverversion"))) if is_nvidias else None
                yield Device(match[1], match[2], "03", name or None, device, version, _plugged_in(device))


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
