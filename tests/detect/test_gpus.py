"""The ladder, with stand-in driver libraries under the real nvidia-ml-py and a stand-in nvidia-smi."""

import os

import pytest

from paddle_wizard.detect import gpus, pci
from paddle_wizard.detect.gpus import combine, detect_gpus, visible_indexes
from paddle_wizard.detect.nvidia_smi import parse_banner, parse_table
from paddle_wizard.detect.reading import Reading, SeenGpu
from paddle_wizard.model.machine import Driver, Gpu
from paddle_wizard.model.progress import Monitor
from tests.helpers.wizard import wizard

BANNER_470 = "| NVIDIA-SMI 470.82.01    Driver Version: 470.82.01    CUDA Version: 11.4     |"


@pytest.fixture
def computer(standin_drivers, monkeypatch, tmp_path, write):
    """Give the computer some parts of a driver, and a card on its bus."""
    monkeypatch.setattr(gpus, "scan_bus", lambda: pci.scan_sysfs(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    def equip(*, nvml=None, cuda=None, smi=None, on_bus=None):
        moods = {name: mood for name, mood in (("nvml", nvml), ("cuda", cuda)) if mood is not None}
        monkeypatch.setenv("LD_LIBRARY_PATH", os.pathsep.join(str(standin_drivers[name]) for name in moods))
        for name, mood in moods.items():
            monkeypatch.setenv(f"STANDIN_{name.upper()}", str(mood))
        if smi:
            write("bin/nvidia-smi", f"#!/bin/sh\n{smi}\n")
        for name, value in {"vendor": "0x10de", "class": "0x030200", "device": on_bus}.items() if on_bus else ():
            write(f"sys/bus/pci/devices/0000:01:00.0/{name}", f"{value}\n")
        return detect_gpus(Monitor())

    return equip


def test_an_rtx_3060_is_shown_and_gets_a_gpu_plan(standin_drivers):
    env = {"LD_LIBRARY_PATH": standin_drivers["nvml"]}
    shown = wizard("detect", env=env).stdout
    assert "NVIDIA GeForce RTX 3060, 12 GB, compute capability 8.6" in shown
    assert '"CUDA Version 12.6" is the newest CUDA that it can run, not an installed toolkit' in shown
    assert wizard("plan", "--json", env=env).build == ("3.2.2", "cu126")


def test_nvml_is_asked_first(computer):
    found = computer(nvml=0, cuda=0)
    assert found.driver == Driver("560.35.03", "12.6", None, "NVML")
    assert found.gpus == (Gpu("NVIDIA GeForce RTX 3060", "8.6", 12 << 30, False, "NVML", 12 << 30),)


def test_no_driver_and_no_card_is_an_answer(computer):
    found = computer()
    assert (found.driver, found.gpus, found.failures) == (None, (), ())


@pytest.mark.parametrize("mood", ["crash", 999])
def test_the_driver_api_answers_when_nvml_fails(computer, mood):
    found = computer(nvml=mood, cuda=0)
    assert found.driver == Driver(None, "11.4", None, "driver API")
    assert [(gpu.name, gpu.compute_capability) for gpu in found.gpus] == [("Tesla T4", "7.5")]
    assert [failure.probe for failure in found.failures] == ["NVML"]


def test_a_driver_that_hangs_is_given_up_on(computer, monkeypatch):
    monkeypatch.setattr(gpus, "ANSWER_SECONDS", 0.3)
    found = computer(nvml="hang", smi="exec /bin/sleep 60", on_bus="0x2503")
    assert (found.driver.problem, found.gpus[0].found_by) == ("not-responding", "PCI bus")
    assert {"NVML", "nvidia-smi"} <= {failure.probe for failure in found.failures}


def test_a_driver_gets_time_to_wake_each_card_on_the_bus(computer, monkeypatch, write):
    monkeypatch.setattr(gpus, "ANSWER_SECONDS", 1.5)
    for slot in range(8):
        for name, value in {"vendor": "0x10de", "class": "0x030200", "device": "0x20b0"}.items():
            write(f"sys/bus/pci/devices/0000:0{slot}:00.0/{name}", value)
    assert computer(nvml="slow").driver == Driver("560.35.03", "12.6", None, "NVML")


@pytest.mark.parametrize(
    ("parts", "problem"),
    [
        ({"nvml": 18, "cuda": 803}, "mismatch"),
        ({"cuda": 804}, "mismatch"),
        ({"smi": "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18"}, "mismatch"),
        ({"nvml": 9, "cuda": 100}, "not-loaded"),
        ({"smi": 'echo "NVIDIA-SMI has failed because it couldn\'t communicate"; exit 9'}, "not-loaded"),
    ],
)
def test_a_broken_driver_is_named_and_the_card_still_found(computer, parts, problem):
    found = computer(**parts, on_bus="0x2503")
    assert (found.driver.problem, [gpu.name for gpu in found.gpus]) == (problem, ["NVIDIA GPU (PCI ID 2503)"])


def test_a_broken_driver_may_hide_a_card(computer):
    assert computer(nvml=18).gpus is None


def test_a_driver_that_ignores_the_card_does_not_count_as_working():
    readings = {"NVML": Reading("570.26", "12.8", ()), "PCI bus": Reading("570.26", gpus=(SeenGpu("RTX 5090"),))}
    assert combine(readings, {}).driver.problem == "not-loaded"


def test_an_old_nvidia_smi_is_asked_again_without_compute_cap(computer):
    found = computer(
        smi=f"""case "$1" in
          "") echo '{BANNER_470}';;
          *compute_cap*) echo 'Field "compute_cap" is not a valid field to query.'; exit 2;;
          *) echo 'Tesla K80, 470.82.01, 11441 MiB';;
        esac"""
    )
    assert found.driver == Driver("470.82.01", "11.4", None, "nvidia-smi")
    assert found.gpus == (Gpu("Tesla K80", None, 11441 << 20, False, "nvidia-smi"),)


@pytest.mark.parametrize(
    ("banner", "expected"),
    [
        ("| NVIDIA-SMI 390.157                Driver Version: 390.157                   |", ("390.157", None)),
        ("| NVIDIA-SMI 440.33.01    Driver Version: 440.33.01    CUDA Version: N/A      |", ("440.33.01", None)),
        (BANNER_470, ("470.82.01", "11.4")),
        # In WSL the program's own number is not the driver's.
        ("| NVIDIA-SMI 560.35.02      Driver Version: 560.94      CUDA Version: 12.6 |", ("560.94", "12.6")),
        ("| NVIDIA-SMI 610.47      KMD Version: 610.47      CUDA UMD Version: 13.3   |", ("610.47", "13.3")),
    ],
)
def test_banners(banner, expected):
    assert parse_banner(banner) == expected


def test_a_table_with_warnings_and_gaps():
    text = "WARNING: infoROM is corrupted at gpu 0000:01:00.0\r\nNVIDIA GB10, 580.95.05, [N/A], 12.1\r\n"
    assert parse_table(text) == [("580.95.05", SeenGpu("NVIDIA GB10", "12.1"))]


def test_sysfs_shows_display_controllers_only_and_names_them(tmp_path, write):
    devices = {
        "00:02.0": ("0x8086", "0x030000", "0x9a49"),
        "01:00.0": ("0x10de", "0x030200", "0x25a2"),
        "01:00.1": ("0x10de", "0x040300", "0x2291"),
        "02:00.0": ("0x10de", "0x030000", "0x1b80"),
    }
    for address, values in devices.items():
        for name, value in zip(("vendor", "class", "device"), values, strict=True):
            write(f"sys/bus/pci/devices/0000:{address}/{name}", f"{value}\n")
    write("usr/share/misc/pci.ids", "10de  NVIDIA\n# a note\n\t25a2  GA107M [GeForce RTX 3050 Mobile]\n10df  Emulex\n")
    write("proc/driver/nvidia/gpus/0000:02:00.0/information", "Model: \t\t NVIDIA GeForce GTX 1080\nIRQ: 16\n")
    write("proc/driver/nvidia/version", "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  560.35.03  Release\n")
    names = ("NVIDIA GeForce RTX 3050 Mobile", "NVIDIA GeForce GTX 1080")
    assert pci.scan_sysfs(tmp_path) == Reading("560.35.03", gpus=tuple(map(SeenGpu, names)))


def test_in_wsl_an_empty_bus_does_not_mean_no_card(computer, write):
    write("dev/dxg")
    assert computer().gpus is None


@pytest.mark.parametrize(
    ("listed", "version"),
    [("32.0.15.6094", "560.94"), ("27.21.14.5239", "452.39"), ("32.0.16.160", "601.60"), ("None", None)],
)
def test_windows_driver_numbers(listed, version):
    assert pci.nvidia_version(listed) == version


def test_a_hidden_card_is_still_found(computer, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert [(gpu.name, gpu.hidden) for gpu in computer(cuda=0).gpus] == [("Tesla T4", True)]


@pytest.mark.parametrize(
    ("setting", "order", "visible"),
    [
        ("", None, set()),
        ("0", None, {1}),
        ("1", None, {0}),
        ("0", "PCI_BUS_ID", {0}),
        ("2, 1", "PCI_BUS_ID", {1, 2}),
        ("0,-1,1", "PCI_BUS_ID", {0}),
        ("3", None, set()),
        ("GPU-cc", None, {2}),
        ("MIG-1", None, {0, 1, 2}),
    ],
)
def test_cuda_visible_devices_is_read_as_cuda_reads_it(setting, order, visible):
    cards = [SeenGpu(None, "6.1", uuid="GPU-aa1"), SeenGpu(None, "12.0", uuid="GPU-bb1"), SeenGpu(uuid="GPU-cc1")]
    assert visible_indexes(cards, {"CUDA_VISIBLE_DEVICES": setting, "CUDA_DEVICE_ORDER": order}) == visible
