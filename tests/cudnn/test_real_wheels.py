"""The real paddlepaddle-gpu 2.6.2 with NVIDIA's real libraries, on a computer without a GPU."""

import ctypes.util
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest

from paddle_wizard.cudnn.placement import links_for_paddle3
from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wizard import install, packages_in, run_in, site_packages, wizard

pytestmark = pytest.mark.real
without_driver = pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="needs a computer with no driver")


@pytest.fixture(scope="module")
def installed(tmp_path_factory, real_home):
    folder = tmp_path_factory.mktemp("real-gpu")
    options = ["--paddle", "2.6.2", "--machine", saved(folder, "linux", RTX_3060)]
    yield folder / "env", install(folder / "env", None, *options, env={"PADDLE_WIZARD_HOME": real_home})
    shutil.rmtree(folder)


def in_empty_environment(env, code):
    command = [env / "bin/python", "-c", code]
    return subprocess.run(command, env={}, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()


@without_driver
def test_no_gpu_is_a_failure_although_run_check_passes(installed):
    env, result = installed
    assert result.summary == (1, "failed", "driver-library-missing")
    assert "installed successfully" in run_in(env, "import paddle; paddle.utils.run_check()")


def test_a_plain_python_gets_cudnn_8_and_the_list_agrees_with_paddles_own_loaders(installed):
    env, result = installed
    loaders = ["18GetCublas", "20GetCublasLt", "18GetCurand", "20GetCusolver", "20GetCusparse", "17GetCUFFT"]
    version, *maps = in_empty_environment(
        env,
        "import ctypes, paddle; print(paddle.get_cudnn_version())\n"
        "phi = ctypes.CDLL(paddle.__path__[0] + '/libs/libphi.so')\n"
        f"for name in {loaders}: getattr(phi, f'_ZN3phi7dynload{{name}}DsoHandleEv')()\n"
        "print(open('/proc/self/maps').read())",
    )
    libraries = {library["name"]: library for library in result.json["libraries"]}

    assert 8900 <= int(version) < 9000
    assert libraries.pop("cudart")["state"] == "linked-in"
    assert sum(name.startswith("cudnn") for name in libraries) == 7
    assert all(Path(library["path"]).is_relative_to(env) for library in libraries.values())
    mapped = {line.split()[-1] for line in maps if line}
    assert {library["path"] for name, library in libraries.items() if "cudnn_" not in name} <= mapped


def test_paddle_3s_own_loader_finds_the_real_cufft_and_cusolver_once_they_are_placed(installed, tmp_path, fetch_real):
    """The loader is that of the real CPU build, whose search is the GPU build's, under names without a number."""
    site = tmp_path / "site-packages"
    with zipfile.ZipFile(fetch_real("paddlepaddle", "3.2.2")) as wheel:
        wheel.extractall(site, [name for name in wheel.namelist() if name.startswith("paddle/libs/")])
    (site / "nvidia").symlink_to(site_packages(installed[0]) / "nvidia")
    code = (
        f"import ctypes, os; phi = ctypes.CDLL('{site}/paddle/libs/libphi.so', os.RTLD_LAZY)\n"
        "phi._ZN3phi7dynload17GetCUFFTDsoHandleEv(); phi._ZN3phi7dynload20GetCusolverDsoHandleEv()\n"
        "print(open('/proc/self/maps').read())"
    )

    def place(links):
        for link in links:
            link.target.symlink_to(link.source)
            (link.target.parent / (link.target.name.partition(".so")[0] + ".so")).symlink_to(link.target.name)

    with pytest.raises(subprocess.CalledProcessError):
        in_empty_environment(installed[0], code)
    place(links_for_paddle3(site))
    mapped = {Path(line.split()[-1]).name for line in in_empty_environment(installed[0], code) if line}
    shutil.rmtree(site)

    assert {"libcufft.so.10", "libcusolver.so.11"} <= mapped


@pytest.mark.parametrize(
    ("mood", "code", "cause"),
    [("old", 35, "driver-too-old"), ("100", 100, "no-gpu-visible"), ("803", 803, "driver-mismatch")],
)
def test_the_error_that_paddle_hides_is_explained(installed, standin_driver, mood, code, cause):
    variables = {"LD_LIBRARY_PATH": standin_driver, "STANDIN_DRIVER": mood}
    result = wizard("test", "--env", installed[0], "--json", env=variables)

    assert result.summary == (1, "failed", cause)
    assert any(f"OSError: (External) CUDA error({code})" in line for line in result.json["diagnoses"][0]["evidence"])


@pytest.fixture
def doctor(installed, real_home, standin_drivers):
    def run(*options, card="0"):
        variables = {"PADDLE_WIZARD_HOME": real_home, "LD_LIBRARY_PATH": standin_drivers["nvml"], "STANDIN_NVML": card}
        return wizard("doctor", "--env", installed[0], "--no-mirrors", "--json", *options, env=variables).json

    return run


def test_the_doctor_sees_that_the_wheel_has_no_code_for_a_new_card(doctor):
    assert doctor(card="blackwell")["diagnoses"][0]["cause"] == "gpu-arch-unsupported"


def test_the_doctor_puts_back_a_cudnn_that_was_uninstalled(installed, doctor):
    env = installed[0]
    subprocess.run([env / "bin/python", "-m", "pip", "uninstall", "-qy", "nvidia-cudnn-cu11"], check=True)
    assert in_empty_environment(env, "import paddle; print(paddle.get_cudnn_version())") == ["None"]

    assert doctor("--fix", "--yes")["repaired"] == ["cudnn-missing"]
    assert in_empty_environment(env, "import paddle; print(paddle.get_cudnn_version() // 100)") == ["89"]


def test_the_guided_route_from_an_archive_of_the_real_libraries(installed, tmp_path, real_home):
    env = installed[0]
    wheel_folder, archive = site_packages(env) / "nvidia/cudnn", tmp_path / "download.tar"
    with tarfile.open(archive, "w") as tar:
        tar.add(wheel_folder, "cudnn-archive")
    subprocess.run([env / "bin/python", "-m", "pip", "uninstall", "-qy", "nvidia-cudnn-cu11"], check=True)
    assert in_empty_environment(env, "import paddle; print(paddle.get_cudnn_version())") == ["None"]

    options = ["--env", env, "--from", archive, "--no-mirrors", "--yes", "--json"]
    result = wizard("cudnn", *options, env={"PADDLE_WIZARD_HOME": real_home})

    assert (result.code, result.json["diagnoses"]) == (0, [])
    assert "nvidia-cudnn-cu11" not in packages_in(env)
    assert in_empty_environment(env, "import paddle; print(paddle.get_cudnn_version() // 100)") == ["89"]


def test_the_cpu_build_replaces_it_and_leaves_exactly_one(installed, real_home):
    env = installed[0]
    result = install(env, None, "--paddle", "2.6.2", "--device", "cpu", env={"PADDLE_WIZARD_HOME": real_home})

    assert result.summary == (0, "ok", "cpu-verified")
    assert [name for name in packages_in(env) if name.startswith("paddle")] == ["paddlepaddle"]
    assert not list(site_packages(env).glob("paddle/libs/libcu*"))
    assert {stage["status"] for stage in result.json["selftest"]["stages"]} == {"passed"}
