"""The kernel that runs through the driver alone."""

import platform
import subprocess
import zipfile

import pytest

from paddle_wizard.model.plan import Card
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.selftest.driver_check import try_driver
from paddle_wizard.selftest.driver_kernel import run_kernel
from tests.helpers.wheels import paddle_wheel
from tests.helpers.wizard import install, wizard


@pytest.mark.slow
@pytest.mark.parametrize(
    ("package", "version", "targets"),
    [("nvidia-cuda-nvcc-cu11", "11.8.89", (35, 50, 61, 75, 86, 90)), ("nvidia-cuda-nvcc-cu12", "12.9.86", (50, 120))],
)
def test_the_ptx_assembles_for_old_and_new_cards(tmp_path, fetch_real, package, version, targets):
    with zipfile.ZipFile(fetch_real(package, version)) as wheel:
        (ptxas := tmp_path / "ptxas").write_bytes(wheel.read("nvidia/cuda_nvcc/bin/ptxas"))
    ptxas.chmod(0o755)
    for target in targets:
        subprocess.run([ptxas, f"-arch=sm_{target}", resource("add_vectors.ptx"), "-o", tmp_path / "out"], check=True)
        assert b"add_vectors" in (tmp_path / "out").read_bytes()


@pytest.mark.parametrize(
    ("mood", "cause", "words"),
    [
        ("zeros", "driver-fault", "1000 of 1000 sums are wrong"),
        ("crash", "driver-fault", "exit code -6"),
        ("35", "driver-too-old", "cuInit: CUDA error(35)"),
        ("100", "no-gpu-visible", "(100)"),
        ("803", "driver-mismatch", "(803)"),
        ("804", "driver-mismatch", "(804)"),
        ("999", "driver-fault", "(999)"),
    ],
)
def test_a_bad_driver_is_named(standin_driver, mood, cause, words):
    failure = run_kernel(Monitor(), {"LD_LIBRARY_PATH": str(standin_driver), "STANDIN_DRIVER": mood})
    assert failure.cause == cause
    assert words in failure.error


def test_a_sound_driver_passes(standin_driver):
    assert run_kernel(Monitor(), {"LD_LIBRARY_PATH": str(standin_driver)}) is None


@pytest.fixture
def gpu_install(tmp_path, bare_index, standin_driver, standin_drivers):
    bare_index.publish(paddle_wheel("3.2.2", "12.6", [86]))

    def run(*options, **variables):
        libraries = f"{standin_driver}:{standin_drivers['nvml']}"
        return install(tmp_path / "env", bare_index, *options, env={"LD_LIBRARY_PATH": libraries, **variables})

    return run


def kernel_check(result):
    return next(check["level"] for check in result.json["checks"] if check["id"] == "kernel")


def test_a_broken_driver_stops_the_install_before_any_request(gpu_install, bare_index):
    assert gpu_install(STANDIN_DRIVER="803").summary == (3, "blocked", "driver-mismatch")
    assert bare_index.requests == []
    assert kernel_check(gpu_install("--force", STANDIN_DRIVER="803")) == "warning"


@pytest.mark.slow
def test_an_unexpected_failure_neither_blocks_nor_fails_the_verdict(gpu_install):
    result = gpu_install(STANDIN_DRIVER="crash")

    assert (result.summary, kernel_check(result)) == ((0, "ok", "gpu-verified"), "warning")
    assert ("driver-fault", "warning") in [(d["cause"], d["severity"]) for d in result.json["diagnoses"]]


def test_half_precision_is_tested_where_the_card_has_it(tmp_path, gpu_install):
    result = gpu_install(STANDIN_PADDLE="bad-half")
    failed = [stage["id"] for stage in result.json["selftest"]["stages"] if stage["status"] == "failed"]
    on_maxwell = wizard("test", "--env", tmp_path / "env", "--json", env={"STANDIN_PADDLE": "maxwell-bad-half"})

    assert (result.summary, failed[0]) == ((1, "failed", "wrong-results"), "half")
    assert on_maxwell.summary == (0, "ok", "gpu-verified")


def test_the_onednn_fault_is_no_reason_to_replace_a_gpu_build(tmp_path, bare_index, gpu_install):
    bare_index.publish(paddle_wheel("3.3.1", "12.6", [86]))
    result = gpu_install("--paddle", "3.3.1")
    note = next(diagnosis for diagnosis in result.json["diagnoses"] if diagnosis["cause"] == "onednn-pir-bug")

    assert (result.summary, note["severity"]) == ((0, "ok", "gpu-verified"), "info")
    assert "3.2.2" not in " ".join(note["fixes"])
    assert any("oneDNN" in check["message"] for check in result.json["checks"])


def test_a_full_card_is_named_before_the_download_and_after_a_failure(tmp_path, gpu_install):
    result = gpu_install(STANDIN_NVML="full", STANDIN_PADDLE="no-cublas")
    with_room = wizard("test", "--env", tmp_path / "env", "--json", env={"STANDIN_PADDLE": "no-cublas"})

    assert [check["id"] for check in result.json["checks"] if check["level"] == "warning"] == ["gpu-memory"]
    assert result.summary == (1, "failed", "out-of-memory")
    assert "200 of 12288 MiB free" in result.json["diagnoses"][0]["evidence"][-1]
    assert "wrong-cuda-variant" not in [diagnosis["cause"] for diagnosis in result.json["diagnoses"]]
    assert with_room.json["diagnoses"][0]["cause"] != "out-of-memory"


def test_wsls_warning_does_not_take_the_blame_for_another_failure(gpu_install):
    assert gpu_install(STANDIN_PADDLE="wsl").summary == (1, "failed", "selftest-failed")


def test_a_server_without_its_fabric_manager_stops_before_any_request(gpu_install, bare_index):
    result = gpu_install(STANDIN_DRIVER="802")

    assert (result.summary, bare_index.requests) == ((3, "blocked", "driver-fault"), [])
    assert "Fabric Manager" in result.json["diagnoses"][0]["fixes"][0]


def test_exclusive_mode_is_named_and_blocks_nothing(standin_driver, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(standin_driver))
    monkeypatch.setenv("STANDIN_DRIVER", "46")
    (check,) = try_driver(Card(0, "A100", 80, False, False), False, Monitor())

    assert check.level == "warning"
    assert "reserved for another program" in str(check.message)
    assert "Restart" not in " ".join(map(str, check.fixes))


def test_a_gpu_run_offers_a_record_with_nothing_private(tmp_path, gpu_install):
    record = gpu_install(STANDIN_PADDLE="bad-half").json["selftest"]["record"]
    lines = dict(line.split(": ") for line in record.splitlines())

    assert (lines["card"], lines["driver"]) == ("stand-in GPU, 8.6", "560.35.03, CUDA 12.6")
    assert (lines["build"], lines["architectures"]) == ("paddlepaddle-gpu 3.2.2, CUDA 12.6", "86")
    assert ("fft" in lines["passed"], "half" in lines["failed"], lines["verdict"][:6]) == (True, True, "failed")
    assert "/" not in record
    assert platform.node() not in record.split()
    assert "  architectures: 86\n" in wizard("test", "--env", tmp_path / "env").stdout
    assert wizard("test", "--env", tmp_path / "env", "--device", "cpu", "--json").json["selftest"]["record"] is None


def test_each_gpu_is_tested_and_the_first_decides(tmp_path, gpu_install):
    result = gpu_install(STANDIN_PADDLE="second-gpu-bad")
    stages = {(stage["gpu"], stage["id"]): stage["status"] for stage in result.json["selftest"]["stages"]}

    assert (result.summary, kernel_check(result)) == ((0, "ok", "gpu-verified"), "ok")
    assert (stages[0, "driver"], stages[0, "matmul"], stages[1, "matmul"]) == ("passed", "passed", "failed")
    assert any(d["cause"] == "wrong-results" and d["title"].startswith("GPU 1") for d in result.json["diagnoses"])
    assert result.json["selftest"]["speedup"] > 0

    chosen = wizard("test", "--env", tmp_path / "env", "--gpu", "1", "--json", env={"STANDIN_PADDLE": "two-gpus"})
    assert chosen.json["selftest"]["device"] == "stand-in 1"
    assert {stage["gpu"] for stage in chosen.json["selftest"]["stages"]} == {0}
