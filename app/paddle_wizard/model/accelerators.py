"""Hardware that the wizard names, and does not install for."""

import functools
import re

from paddle_wizard.model.machine import Accelerator, Machine
from paddle_wizard.model.resources import Data, load_data


class AcceleratorKind(Data, frozen=True):
    title: str
    guide: str
    package: str | None = None
    from_source: bool = False  # NVIDIA's own, for which people compile Paddle
    pci: str | None = None
    files: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    names: str | None = None
    platform: str | None = None

    def is_called(self, name: str | None) -> bool:
        return bool(self.names and re.search(self.names, name or "", re.IGNORECASE))


@functools.cache
def load_accelerators() -> dict[str, AcceleratorKind]:
    return load_data("accelerators", dict[str, AcceleratorKind])


def accelerators_of(machine: Machine) -> list[tuple[str, AcceleratorKind]]:
    """By name, the one that is most use to Paddle first. A profile may show one only by a GPU's name or its system."""
    found = []
    for key, kind in load_accelerators().items():
        seen = [accelerator for accelerator in machine.accelerators or () if accelerator.kind == key]
        seen += [Accelerator(key, gpu.name) for gpu in machine.gpus or () if kind.is_called(gpu.name)]
        if seen or kind.platform == machine.platform:
            name = next(filter(None, (accelerator.name for accelerator in seen)), kind.title)
            is_plain = kind.title.split()[0].lower() in name.lower() and not kind.from_source
            found.append((name if is_plain or name == kind.title else f"{kind.title} ({name})", kind))
    return found
