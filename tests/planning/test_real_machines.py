"""Computers that are sound, or easily put right, and that look like something else."""

import json

import pytest
from msgspec.structs import replace

from paddle_wizard.detect.gpus import combine
from paddle_wizard.detect.reading import Reading, SeenGpu
from paddle_wizard.model.machine import Accelerator, Driver
from paddle_wizard.model.outcome import StageFailure
from paddle_wizard.selftest import stage_diagnosis
from tests.helpers.machines import RTX_3060, machine, plan, profile
from tests.helpers.wizard import wizard


def seen(system, readings, **of_the_system):
    found, computer = combine(readings, {}), machine(system)
    return replace(computer, os=replace(computer.os, **of_the_system), driver=found.driver, gpus=found.gpus)


def advice(check):
    return " ".join(f"{fix} {getattr(fix, 'command', '')}" for fix in check.fixes)


@pytest.mark.parametrize(
    "readings",
    [
        {"NVML": Reading(problem="not-loaded", error="NVML error 9"), "driver API": Reading(gpus=())},
        {"NVML": Reading(absent=True), "PCI bus": Reading("560.94", gpus=())},
    ],
)
def test_a_laptops_card_may_be_switched_off(readings):
    laptop = replace(seen("windows", readings), accelerators=(Accelerator("amd"),))
    result = plan(laptop)

    assert (result.checks[0].level, result.selection.build.variant) == ("warning", "cpu")
    assert "Eco" in advice(result.checks[0])
    assert "has no NVIDIA GPU" not in " ".join(map(str, result.reasons))
    assert ["Eco" in advice(check) for check in plan(laptop, device="gpu").checks] == [True]


@pytest.mark.parametrize("cards", [(SeenGpu("NVIDIA GeForce RTX 4090"),), (SeenGpu("NVIDIA GPU (PCI ID FFFF)"),), ()])
@pytest.mark.parametrize("device", ["auto", "gpu"])
def test_a_container_without_the_gpu_is_not_told_to_get_a_driver(cards, device):
    readings = {"NVML": Reading(absent=True), "PCI bus": Reading("580.95.05", gpus=cards)}
    first = plan(seen("linux", readings, container=True), device=device).checks[0]

    assert "--gpus all" in advice(first)
    assert "at least" not in advice(first)


@pytest.mark.parametrize("container", [False, None])
def test_a_driver_that_is_new_enough_is_not_called_too_old(container):
    readings = {"PCI bus": Reading("580.95.05", gpus=(SeenGpu("NVIDIA GeForce RTX 4090"),))}
    first = plan(seen("linux", readings, container=container)).checks[0]

    assert "580.95.05 is installed and new enough" in str(first.message)
    assert ("--gpus all" in advice(first)) == (container is None)


def test_a_server_whose_driver_is_slow_hears_of_persistence_mode():
    server = replace(machine("linux", RTX_3060), driver=Driver(problem="not-responding"))
    assert "nvidia-smi -pm 1" in advice(plan(server).checks[0])


def test_smart_app_control_is_a_warning_of_the_plan(tmp_path):
    written = profile("windows")
    written["os"]["smart_app_control"] = True
    (tmp_path / "profile.json").write_text(json.dumps(written))
    checks = wizard("plan", "--machine", tmp_path / "profile.json", "--json").json["checks"]

    assert [check["id"] for check in checks if check["level"] == "warning"] == ["security"]


@pytest.mark.parametrize(
    ("is_on", "words", "cause"),
    [
        (True, "Eine Richtlinie hat diese Datei gesperrt.", "blocked-by-security"),
        (True, "The specified module could not be found.", "dll-load-failed"),
        (False, "Eine Richtlinie hat diese Datei gesperrt.", "dll-load-failed"),
    ],
)
def test_its_refusal_is_recognised_in_any_language(monkeypatch, is_on, words, cause):
    monkeypatch.setattr(stage_diagnosis, "smart_app_control", lambda: is_on)
    failure = StageFailure("import", "error", None, f"ImportError: DLL load failed while importing libpaddle: {words}")
    assert stage_diagnosis.diagnose_stage(failure).cause == cause


def test_the_stores_python_comes_last_for_a_gpu_build():
    store = {"path": r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12\python.exe", "version": "3.12"}
    computer = machine("windows", RTX_3060, pythons=[store, {"path": r"C:\Python39\python.exe", "version": "3.9"}])
    assert [plan(computer, device=device).selection.python.series for device in ("gpu", "cpu")] == ["3.9", "3.12"]
