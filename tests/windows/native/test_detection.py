"""The Windows branches of detection, against the real registry and real files."""

import contextlib
import shutil
import sys
import winreg
from pathlib import Path

from paddle_wizard.detect import cuda_libraries, pci
from paddle_wizard.detect.accelerators import detect_accelerators
from paddle_wizard.detect.detection import detect_machine
from paddle_wizard.detect.host import detect_os
from paddle_wizard.model.progress import Monitor
from paddle_wizard.pythons import python_search
from paddle_wizard.system import windows_registry
from paddle_wizard.system.carried import visual_cpp_file


@contextlib.contextmanager
def registry_key(path, **values):
    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, path) as key:
        for name, value in values.items():
            kind = {list: winreg.REG_MULTI_SZ, int: winreg.REG_DWORD, str: winreg.REG_SZ}[type(value)]
            winreg.SetValueEx(key, name, 0, kind, value)
    try:
        yield
    finally:
        while "PaddleWizardTest" in path:
            with contextlib.suppress(OSError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, path)
            path = path.rpartition("\\")[0]


def test_no_probe_fails():
    machine = detect_machine(Monitor())
    assert (machine.platform, machine.cpu.found_by, machine.probe_failures) == ("windows-x86_64", "CPUID", ())


def test_a_python_is_found_through_the_registry_and_the_stores_stub_is_never_run(tmp_path, monkeypatch):
    (tmp_path / "WindowsApps").mkdir()
    (tmp_path / "WindowsApps/python.exe").touch()
    monkeypatch.setenv("PATH", str(tmp_path / "WindowsApps"))

    with registry_key(r"Software\Python\PaddleWizardTest\3\InstallPath", ExecutablePath=sys._base_executable):
        found = {Path(python.path): python.found_by for python in python_search.detect_pythons(Monitor())}

    assert found[Path(sys._base_executable).resolve()] == "registry"
    assert not list(python_search._on_path())


def test_a_card_is_found_without_its_driver_answering(monkeypatch):
    top = r"Software\PaddleWizardTest"
    read = windows_registry._read
    monkeypatch.setattr(windows_registry, "_read", lambda hive, path: read("HKCU", rf"{top}\{path}"))
    card = rf"{top}\SYSTEM\CurrentControlSet\Enum\PCI\VEN_10DE&DEV_2504&SUBSYS_0\4&1"
    sound = rf"{top}\SYSTEM\CurrentControlSet\Enum\PCI\VEN_10DE&DEV_228E&SUBSYS_0\4&2"
    driver = rf"{top}\SYSTEM\CurrentControlSet\Control\Class\display\0001"
    name = "@oem7.inf,%nvidia_dev.2504%;NVIDIA GeForce RTX 3060"
    with (
        registry_key(card, HardwareID=["PCI\\VEN_10DE&CC_030000"], DeviceDesc=name, Driver=r"display\0001"),
        registry_key(sound, HardwareID=["PCI\\VEN_10DE&CC_040300"]),
        registry_key(driver, ProviderName="NVIDIA", DriverVersion="32.0.15.6094"),
    ):
        monkeypatch.setattr(pci, "_plugged_in", lambda device: False)
        switched_off = pci.scan_bus()
        assert (switched_off.gpus, switched_off.version) == ((), "560.94")
        monkeypatch.setattr(pci, "_plugged_in", lambda device: True)
        reading = pci.scan_bus()

    assert (reading.version, [gpu.name for gpu in reading.gpus]) == ("560.94", ["NVIDIA GeForce RTX 3060"])


def test_smart_app_control_and_a_radeon_are_read_from_the_registry(monkeypatch):
    top = r"Software\PaddleWizardTest"
    read = windows_registry._read
    monkeypatch.setattr(windows_registry, "_read", lambda hive, path: read("HKCU", rf"{top}\{path}"))
    monkeypatch.setattr(pci, "_plugged_in", lambda device: True)
    card = rf"{top}\SYSTEM\CurrentControlSet\Enum\PCI\VEN_1002&DEV_744C&SUBSYS_0\4&1"
    with (
        registry_key(card, HardwareID=["PCI\\VEN_1002&CC_030000"], DeviceDesc="@oem1.inf,%a%;AMD Radeon RX 7900 XTX"),
        registry_key(rf"{top}\SYSTEM\CurrentControlSet\Control\CI\Policy", VerifiedAndReputablePolicyState=1),
    ):
        assert detect_os().smart_app_control
        assert [found.name for found in detect_accelerators()] == ["AMD Radeon RX 7900 XTX"]
    assert detect_os().smart_app_control is False


def test_the_toolkit_and_cudnn_on_path_are_the_ones_that_load(tmp_path, monkeypatch):
    for version in ("11.8", "12.6"):
        folder = tmp_path / f"NVIDIA GPU Computing Toolkit/CUDA/v{version}/bin"
        folder.mkdir(parents=True)
        for name in ("cudart64_110.dll", "cublas64_11.dll"):
            (folder / name).touch()
        # Any DLL with a version resource will do.
        shutil.copy(visual_cpp_file("vcomp140.dll"), folder / "cudnn64_8.dll")
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    monkeypatch.setenv("PATH", f'"{folder}"')

    def here(copies):
        return [(copy.version[:4], copy.loads) for copy in copies if Path(copy.path).is_relative_to(tmp_path)]

    assert here(cuda_libraries.detect_toolkits()) == [("11.8", False), ("12.6", True)]
    assert [(version[:3], loads) for version, loads in here(cuda_libraries.detect_cudnn())] == [
        ("14.", True),
        ("14.", False),
    ]
