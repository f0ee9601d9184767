"""The self-test on real CPU builds, sound and sabotaged."""

import shutil
import subprocess

import pytest

from paddle_wizard.model.stages import stages_in
from tests.helpers.wizard import add_packages, install, make_venv, packages_in, run_in, site_packages, wizard

pytestmark = pytest.mark.real


def statuses(result):
    return {stage["id"]: stage["status"] for stage in result.json["selftest"]["stages"]}


def findings(result):
    return [(diagnosis["cause"], diagnosis["severity"]) for diagnosis in result.json["diagnoses"]]


@pytest.fixture(scope="module")
def installed(tmp_path_factory, real_home):
    """Paddle 3.2.2, put by the wizard into a venv that already had a package."""
    env = make_venv(tmp_path_factory.mktemp("real") / "飞桨 env", None, "six==1.16.0")
    result = install(env, None, env={"PADDLE_WIZARD_HOME": real_home})
    run_in(env, "import sys; sys.dont_write_bytecode = False; import paddle")
    yield env, result
    shutil.rmtree(env)


@pytest.fixture
def sabotaged(installed):
    """Runs the self-test with some code that takes effect just after Paddle is imported."""
    env = installed[0]
    entry = site_packages(env) / "paddle/__init__.py"
    original = entry.read_bytes()

    def run(code, *options):
        entry.unlink()  # It may be a hard link into a cache.
        entry.write_bytes(original + f"\nimport paddle, os, time\n{code}\n".encode())
        return wizard("test", "--env", env, "--json", *options)

    yield run
    entry.write_bytes(original)


def test_real_paddle_goes_into_an_existing_venv(installed):
    env, result = installed
    assert (result.summary, result.build, findings(result)) == ((0, "ok", "cpu-verified"), ("3.2.2", "cpu"), [])
    assert statuses(result) == dict.fromkeys(["import", "device", *stages_in("numeric"), "onednn"], "passed")
    assert packages_in(env)["six"] == "1.16.0"
    assert run_in(env, "import paddle; print(float(paddle.ones([2, 3]).sum()))") == "6.0"


def test_wrong_numbers_fail_in_the_stage_that_has_them(sabotaged):
    result = sabotaged(
        "F = paddle.nn.functional\n"
        "paddle.matmul = lambda a, b, real=paddle.matmul: real(a, b) * 1.01\n"
        "paddle.randn = paddle.zeros\n"
        # Right forward, and no gradient for the kernel but zeros.
        "F.conv2d = lambda x, w, *a, real=F.conv2d, **k: "
        "real(x, w.detach() + 0 * w if paddle.in_dynamic_mode() else w, *a, **k)\n"
        "paddle.fft.rfft = lambda x, real=paddle.fft.rfft: real(x).conj()\n"
        "paddle.linalg.svd = lambda x: (x, paddle.ones([6]), paddle.eye(6))\n"
        "F.avg_pool2d, F.softmax, F.relu = F.max_pool2d, F.sigmoid, F.relu6\n"
        "paddle.Tensor.astype = lambda x, dtype: x.round() if dtype == 'float16' else x.cast(dtype)\n"
        "F.ctc_loss = lambda *a, real=F.ctc_loss, **k: real(*a, **k) * float('nan')\n"
        "paddle.optimizer.SGD.step = lambda self: None"
    )
    failed = {stage for stage, status in statuses(result).items() if status == "failed"}

    assert result.summary == (1, "failed", "wrong-results")
    assert set(stages_in("numeric")) - failed == {"elementwise", "conv1d", "batch-norm", "lstm", "scalar", "save-load"}


def test_a_lapack_that_does_not_load_spoils_only_linear_algebra(installed):
    lapack = site_packages(installed[0]) / "paddle/libs/liblapack.so.3"
    moved = lapack.rename(lapack.with_name("moved"))
    lapack.write_bytes(b"")
    try:
        result = wizard("test", "--env", installed[0], "--json", env={"LD_LIBRARY_PATH": lapack.parent})
    finally:
        moved.replace(lapack)

    assert (result.summary, findings(result)) == ((0, "ok", "cpu-verified"), [("native-library-missing", "warning")])
    assert [stage for stage, status in statuses(result).items() if status != "passed"] == ["linalg"]


def test_a_crash_names_its_stage_and_the_rest_still_run(sabotaged):
    result = sabotaged("import ctypes; paddle.nn.functional.conv1d = lambda *a: ctypes.string_at(8)")

    assert result.summary == (1, "failed", "selftest-crashed")
    assert "1-D convolution" in result.json["diagnoses"][0]["why"]
    assert {stage: status for stage, status in statuses(result).items() if status != "passed"} == {"conv1d": "failed"}


def test_a_hang_names_its_stage(sabotaged, installed):
    # Long enough for the import, however slow this computer is.
    seconds = 3 + 2 * installed[1].json["selftest"]["stages"][0]["seconds"]
    result = sabotaged("paddle.matmul = lambda *a: time.sleep(600)", "--timeout", seconds)

    assert result.summary == (1, "failed", "selftest-timeout")
    assert [statuses(result)[stage] for stage in ("elementwise", "matmul", "random")] == ["passed", "failed", "skipped"]


def test_the_temporary_folder_may_have_any_name(sabotaged, tmp_path):
    (tmp_path / "临时").mkdir()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(tmp_path / "临时"))
        code = "paddle.save = lambda *a, real=paddle.save: os.getcwd().encode('ascii') and real(*a)"
        assert sabotaged(code).summary == (0, "ok", "cpu-verified")


def test_3_3_1_shows_the_onednn_fault_as_a_warning(tmp_path, real_home):
    result = install(tmp_path / "env", None, "--paddle", "3.3.1", env={"PADDLE_WIZARD_HOME": real_home})

    assert (result.summary, findings(result)) == ((0, "ok", "cpu-verified"), [("onednn-pir-bug", "warning")])
    assert statuses(result) == {
        **dict.fromkeys(["import", "device", *stages_in("numeric")], "passed"),
        "onednn": "failed",
    }


def test_2_6_2_as_pip_leaves_it_is_sound_but_for_known_faults(tmp_path, fetch_real):
    env = make_venv(tmp_path / "env")
    add_packages(env, None, fetch_real("paddlepaddle", "2.6.2"), "setuptools", "numpy>=2.4")
    result = wizard("test", "--env", env, "--json")

    assert result.summary == (0, "ok", "cpu-verified")
    assert ("numpy-incompatible", "warning") in findings(result)
    assert {stage for stage, status in statuses(result).items() if status != "passed"} == {"scalar"}


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_a_conda_environment(tmp_path, real_home):
    env = tmp_path / "conda"
    packages = ["python=3.11", "pip", "six"]
    subprocess.run(["micromamba", "create", "-qy", "-p", env, "-c", "conda-forge", *packages], check=True)
    result = install(env, None, env={"PADDLE_WIZARD_HOME": real_home})

    assert result.summary == (0, "ok", "cpu-verified")
    assert result.json["activate"] == {"conda": f"conda activate {env}"}
    assert run_in(env, "import six, paddle; print(paddle.__version__)") == "3.2.2"
