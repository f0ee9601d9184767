"""Hardware for which the wizard has no build, from the bus to the words of the plan."""

import pytest
from msgspec.structs import replace

from paddle_wizard.detect.accelerators import detect_accelerators
from paddle_wizard.views.chain import chain
from paddle_wizard.views.machine_rows import describe
from tests.helpers.machines import RTX_3060, machine, plan


@pytest.fixture
def computer(tmp_path, write, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def equip(*parts, gpus=(), arch="x86_64"):
        for slot, part in enumerate(parts):
            if "/" in part:
                write(part)
                (tmp_path / part).chmod(0o755)
                continue
            for name, value in zip(("vendor", "device", "class"), part.split(":"), strict=True):
                write(f"sys/bus/pci/devices/0000:0{slot}:00.0/{name}", f"0x{value}\n")
        return replace(machine("linux", *gpus, arch=arch), accelerators=tuple(detect_accelerators(tmp_path)))

    return equip


def said(result):
    return " ".join(str(text) for check in result.checks for text in (check.message, *check.fixes))


@pytest.mark.parametrize(
    ("part", "name", "build"),
    [
        ("19e5:d802:120000", "Ascend", "paddle-custom-npu"),
        ("dev/davinci_manager", "Ascend", "paddle-custom-npu"),
        ("1d22:3684:078000", "Kunlun", "paddlepaddle-xpu"),
        ("bin/xpu_smi", "Kunlun", "paddlepaddle-xpu"),
        ("1d94:6210:0b4000", "Hygon", "paddlepaddle-dcu"),
        ("cabc:0370:120000", "Cambricon", "paddle-custom-mlu"),
        ("1e3e:0002:120000", "Iluvatar", "paddle-iluvatar-gpu"),
        ("dev/mxcd", "MetaX", "paddle-metax-gpu"),
        ("1e36:c035:120000", "Enflame", "paddle-custom-gcu"),
        ("1002:744c:030000", "AMD", "no build"),
        ("8086:56a0:030000", "Intel Arc", "no build"),
        ("etc/nv_tegra_release", "Jetson", "no current build"),
    ],
)
def test_it_is_named_with_its_build_and_guide_and_never_sent_for_nvidias_driver(computer, part, name, build):
    found = computer(part)
    on_its_own, on_request = plan(found), plan(found, device="gpu")

    assert (on_its_own.selection.build.variant, on_request.selection) == ("cpu", None)
    for text in map(said, (on_its_own, on_request)):
        assert all(words in text for words in (name, build, "https://"))
        assert "driver" not in text
    assert name in str(chain(found, on_its_own)[0].text)
    assert any(name in str(row.text) for row in describe(found))


def test_ordinary_parts_of_the_same_makers_are_no_accelerators(computer):
    # A server's management display and network card, a Hygon processor, AMD's sound, and Intel's plain graphics.
    parts = ("19e5:1711:030000", "19e5:a222:020000", "1d94:1450:060000", "1002:ab30:040300", "8086:9a49:030000")
    assert computer(*parts).accelerators == ()


@pytest.mark.parametrize(
    ("found", "name"),
    [
        (machine("linux", ("NVIDIA GB10", "12.1"), arch="arm64"), "DGX Spark"),
        (machine("linux", ("Orin (nvgpu)", "8.7"), arch="arm64"), "Jetson"),
        (machine("macos", arch="arm64"), "Apple GPU"),
        (machine("windows", ("AMD Radeon RX 6600", None), driver=None, cuda=None), "Radeon"),
    ],
)
def test_a_profile_may_show_it_by_name_or_system_alone(found, name):
    for text in map(said, (plan(found), plan(found, device="gpu"))):
        assert name in text
        assert "driver" not in text


@pytest.mark.parametrize("other", ["1002:1681:030000", "19e5:d802:120000"])
def test_an_nvidia_card_beside_it_is_used(computer, other):
    assert plan(computer(other, gpus=[RTX_3060])).selection.build.is_gpu
