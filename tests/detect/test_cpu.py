import json
import subprocess
import sys
from pathlib import Path

import pytest

from paddle_wizard.detect import cpu
from tests.helpers.programs import program


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "features"),
    [
        ("Nehalem", []),
        ("SandyBridge", ["avx"]),
        ("Haswell", ["avx", "avx2", "lzcnt"]),
        ("Haswell,-xsave", ["lzcnt"]),  # as in a virtual machine that does not pass AVX on
    ],
)
def test_older_processors_under_emulation(model, features):
    code = "import json; from paddle_wizard.detect.cpu import *; print(json.dumps(detect_cpu().features))"
    command = [program("qemu-x86_64"), "-cpu", model, sys.executable, "-c", code]
    assert json.loads(subprocess.run(command, check=True, capture_output=True).stdout) == features


def test_the_processor_and_the_kernel_agree(monkeypatch):
    def refuse():
        raise OSError("executable memory was refused")

    asked = cpu.detect_cpu()
    assert asked.name in " ".join(Path("/proc/cpuinfo").read_text().split())
    monkeypatch.setattr(cpu, "_processor", refuse)
    read = cpu.detect_cpu()
    assert (asked.found_by, read.found_by) == ("CPUID", "/proc/cpuinfo")
    assert asked.features == read.features


@pytest.mark.parametrize(("saved_registers", "has_it"), [(0xE7, True), (0x07, False)])
def test_avx512_counts_only_if_the_system_saves_its_registers(saved_registers, has_it):
    leaves = {0: (13, 0, 0, 0), 1: (0, 0, 3 << 27, 0), 7: (0, 1 << 16, 0, 0), 0xFFFFFFFF: (saved_registers, 0, 0, 0)}
    assert ("avx512f" in cpu.features_from(lambda leaf: leaves.get(leaf, (0, 0, 0, 0)))) is has_it
