"""The computer that a bundle is for, as a saved profile or as its user describes it."""

import json
import re
from pathlib import Path

import msgspec

from paddle_wizard.detect.profile import parse_profile
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.machine import PROFILE_FORMAT, Machine
from paddle_wizard.model.text import _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.system.files import write_atomically


def described_machine(system: str, card: str = "", driver: str = "") -> Machine:
    """A computer as its user knows it. `system` is windows, linux or macos, with -arm64 or -x86_64 if need be."""
    name, _dash, arch = system.partition("-")
    card = card.strip()
    capability = card if re.fullmatch(r"[0-9]{1,2}\.[0-9]", card) else None
    if card and not capability and load_catalog().nvidia.architecture_by_name(card) is None:
        raise BadInput(
            Cause.BAD_INPUT,
            _("The graphics card was not recognised."),
            _('"{card}" is not the name of one NVIDIA card that the wizard knows.', card=card),
            _("Give a name such as RTX 3060, or the card's compute capability, such as 8.6."),
        )
    if driver.strip() and not re.fullmatch(r"[0-9]{3}(\.[0-9]{1,3}){0,2}", driver.strip()):
        raise BadInput(
            Cause.BAD_INPUT,
            _("The driver's version was not understood."),
            _('"{text}" is not the version of an NVIDIA driver.', text=driver),
            _("Give the number that nvidia-smi shows at the top, such as 528.02."),
        )
    if bool(card) != bool(driver.strip()):
        raise BadInput(
            Cause.BAD_INPUT,
            _("The other computer is not described clearly."),
            _("A GPU build is chosen from both the card and its driver's version."),
            _("Give both, as nvidia-smi shows them on that computer, or neither for the CPU build."),
        )
    profile = {
        "format": PROFILE_FORMAT,
        "os": {"name": name},
        "cpu": {"arch": arch or ("arm64" if name == "macos" else "x86_64")},
        "driver": {"version": driver} if driver.strip() else None,
        "gpus": [{"name": None if capability else card, "compute_capability": capability}] if card else [],
    }
    return parse_profile(json.dumps(profile).encode())


def save_profile(machine: Machine, path: Path) -> None:
    write_atomically(path, json.dumps(msgspec.to_builtins(machine), indent=2).encode() + b"\n")
