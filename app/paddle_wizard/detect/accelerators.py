"""Finds accelerators other than NVIDIA's cards. It runs none of their makers' programs."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from paddle_wizard.detect import pci
from paddle_wizard.model.accelerators import load_accelerators
from paddle_wizard.model.machine import Accelerator


def detect_accelerators(root: Path = Path("/")) -> Iterator[Accelerator]:
    devices = [device for device in pci.devices(root) if device.is_present and device.vendor != "10de"]
    for key, kind in load_accelerators().items():
        on_bus = [
            device
            for device in devices
            if kind.is_called(device.name)
            or (kind.pci and re.match(kind.pci, f"{device.vendor}:{device.model}:{device.kind}"))
        ]
        signs = [f"/{file}" for file in kind.files if (root / file).exists()]
        signs += filter(shutil.which, kind.tools)
        if on_bus:
            yield Accelerator(key, on_bus[0].name, "PCI bus")
        elif signs:
            yield Accelerator(key, None, signs[0])
