"""Placement and its proof, with a stand-in Paddle and a stand-in cuDNN. test_real_wheels.py has the real ones."""

import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from paddle_wizard.cudnn import cuda_toolkit, placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement
from paddle_wizard.environments.gpu_paddle import gpu_paddle
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import CudaCopy
from paddle_wizard.model.progress import Monitor
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.selftest.verification import existing_environment
from tests.helpers.cudnn_archives import linux_files, pack, shared_library
from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wheels import empty_nvidia_wheels, make_wheel, paddle_wheel
from tests.helpers.wizard import install, make_venv, packages_in, site_packages, snapshot, wizard


@pytest.fixture
def nvidia_index(bare_index):
    cudnn = make_wheel("nvidia-cudnn-cu11", "8.9.6", files=linux_files("nvidia/cudnn/lib", "8.9.6", links=False))
    others = [wheel for wheel in empty_nvidia_wheels() if wheel.name != cudnn.name]
    bare_index.publish(cudnn, *others, make_wheel(cudnn.name, "9.1"), paddle_wheel("2.6.2", "11.8", [86]))
    return bare_index


@pytest.fixture
def env(tmp_path, nvidia_index):
    return make_venv(tmp_path / "我的 env", nvidia_index, "paddlepaddle-gpu", "setuptools")


@pytest.fixture
def cudnn(env, nvidia_index):
    def run(*options, index=nvidia_index.url, **settings):
        return wizard("cudnn", "--env", env, "--no-mirrors", "--index-url", index, "--json", *options, **settings)

    return run


def loaded(result):
    return next((lib["version"], lib["path"]) for lib in result.json["libraries"] if lib["name"] == "cudnn")


def causes(result):
    return [diagnosis["cause"] for diagnosis in result.json["diagnoses"]]


def test_the_default_is_nvidias_wheel_and_an_uninstall_takes_the_links(env, cudnn):
    result = cudnn("--yes")

    assert (result.code, loaded(result)) == (0, ("8.9.6", f"{site_packages(env)}/nvidia/cudnn/lib/libcudnn.so.8"))
    assert any("licence" in notice for notice in result.json["notices"])
    assert "placed" not in cudnn("--yes").json
    subprocess.run([find_uv_bin(), "pip", "uninstall", "-q", "-p", env, "paddlepaddle-gpu"], check=True)
    assert not (site_packages(env) / "paddle").exists()


@pytest.mark.slow
def test_the_users_own_cudnn_is_shown_first_and_outlives_later_installs(tmp_path, env, cudnn, nvidia_index):
    source, before = pack(tmp_path / "cudnn.tar.xz", linux_files()), snapshot(env)
    declined = cudnn("--from", source, typed="n\n")
    assert (declined.code, snapshot(env)) == (130, before)
    assert f"libcudnn.so.8.9.7 -> {site_packages(env)}/paddle/libs/libcudnn.so.8.9.7" in declined.stderr

    own = ("8.9.7", f"{site_packages(env)}/paddle/libs/libcudnn.so.8.9.7")
    assert loaded(cudnn("--from", source, "--yes")) == own
    again = install(env, nvidia_index, "--paddle", "2.6.2", "--machine", saved(tmp_path, "linux", RTX_3060))
    assert (again.code, loaded(again)) == (0, own)
    assert "nvidia-cudnn-cu11" not in packages_in(env)


@pytest.mark.slow
def test_the_guided_route_works_offline(tmp_path, cudnn):
    result = cudnn("--from", pack(tmp_path / "cudnn", linux_files()), "--yes", index="http://127.0.0.1:9")

    assert (result.code, loaded(result)[0]) == (0, "8.9.7")
    assert [(d["cause"], d["severity"]) for d in result.json["diagnoses"]] == [("cuda-library-missing", "warning")]


@pytest.mark.slow
def test_an_old_cudnn_that_does_not_look_beside_itself_finds_its_parts(tmp_path, cudnn):
    files = {name: shared_library(8201, linking=f"-soname,{name[2:]}") for name in linux_files(".", links=False)}
    result = cudnn("--from", pack(tmp_path / "old.tgz", files), "--yes")

    assert (result.code, loaded(result)[0]) == (0, "8.2.1")
    assert any(path.endswith("paddle_wizard_preload.pth") for path in result.json["placed"])


def test_a_wrong_archive_places_nothing(tmp_path, env, cudnn):
    before = snapshot(env)
    result = cudnn("--from", pack(tmp_path / "cudnn.zip", linux_files(cuda=12)), "--yes")

    assert (result.code, causes(result), snapshot(env)) == (2, ["wrong-cuda-variant"], before)


@pytest.mark.slow
@pytest.mark.parametrize("other_part", [None, 8500])
def test_a_half_copied_cudnn_is_named_and_mended(env, cudnn, other_part):
    libs = pack(site_packages(env) / "paddle/libs", linux_files("."))
    (libs / "libcudnn_cnn_train.so.8.9.7").unlink()
    if other_part:
        (libs / "libcudnn_cnn_train.so.8.9.7").write_bytes(shared_library(other_part))
    result = wizard("test", "--env", env, "--json")

    assert "cudnn-incomplete" in causes(result)
    assert any(library["name"] == "cudart" for library in result.json["libraries"]), "the next stage still runs"
    mended = cudnn("--yes")
    assert (mended.code, loaded(mended)[0]) == (0, "8.9.6")


@pytest.mark.slow
def test_a_copy_that_wins_on_the_library_path_is_named(tmp_path, cudnn):
    other = pack(tmp_path / "other", linux_files(".", "8.2.1"))
    result = cudnn("--yes", env={"LD_LIBRARY_PATH": other})

    assert (result.code, causes(result)[0]) == (1, "cudnn-shadowed")
    assert loaded(result) == ("8.2.1", f"{other}/libcudnn.so.8.2.1")


@pytest.mark.parametrize(("release", "shadowed"), [("8.9.6", False), ("8.9.5", True)])
def test_parts_from_outside_are_harmless_if_they_are_of_the_same_release(tmp_path, cudnn, release, shadowed):
    parts = {name: content for name, content in linux_files(".", release).items() if "cudnn_" in name}
    result = cudnn("--yes", env={"LD_LIBRARY_PATH": pack(tmp_path / "system", parts)})

    assert sum(f"{tmp_path}/system/" in (library["path"] or "") for library in result.json["libraries"]) == 6
    assert ("cudnn-shadowed" in causes(result), result.code) == (shadowed, int(shadowed))


@pytest.fixture
def toolkit(tmp_path):
    files = {"version.txt": b"CUDA Version 11.8.0", "lib64/libcublas.so.11.4.1": shared_library()}
    return pack(tmp_path / "cuda-11", files | linux_files("lib64", "8.2.1"))


@pytest.mark.slow
def test_the_toolkit_is_a_destination_only_when_asked_for(tmp_path, env, cudnn, toolkit):
    source, before, toolkit_before = pack(tmp_path / "cudnn.tgz", linux_files()), snapshot(env), snapshot(toolkit)
    options = ["--from", source, "--yes", "--to-toolkit"]
    result = cudnn(*options, toolkit, env={"LD_LIBRARY_PATH": toolkit / "lib64"})

    assert (result.code, loaded(result)) == (0, ("8.9.7", f"{toolkit}/lib64/libcudnn.so.8.9.7"))
    assert not list(toolkit.glob("lib64/*8.2.1"))
    assert snapshot(env) == before
    assert wizard("undo", "--env", toolkit, "--yes").code == 0
    assert snapshot(toolkit) == toolkit_before
    assert cudnn(*options, tmp_path).summary == (3, "blocked", "wrong-cuda-variant")


def test_missing_rights_give_a_command_to_copy(tmp_path, toolkit, monkeypatch):
    def refuse(path, *arguments, **options):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("pathlib.Path.mkdir", refuse)
    with pytest.raises(Blocked) as caught:
        cuda_toolkit.require_usable(
            toolkit, CudnnRequirement("11.8", "8.6.0", "linux-x86_64"), tmp_path / "a b", tmp_path / "c.zip"
        )
    command = f"sudo {sys.executable} -m paddle_wizard cudnn --env '{tmp_path}/a b' --from {tmp_path}/c.zip"
    assert command in caught.value.diagnosis.fixes[-1].command


@pytest.mark.slow
def test_a_toolkit_of_the_same_cuda_supplies_what_no_wheel_did(env, toolkit):
    paddle = gpu_paddle(existing_environment(env, Monitor()))
    placed, _stale = placement.files_from_wheels(paddle, [CudaCopy(str(toolkit), "11.8.0")])

    assert {"libcublas.so", "libcublas.so.11", "libcudnn.so"} <= {file.target.name for file in placed}
    assert all(not file.as_link for file in placed if file.source.is_relative_to(toolkit)), "they are copied"
    assert placement.files_from_wheels(paddle, [CudaCopy(str(toolkit), "12.1")]) == ([], [])


@pytest.mark.slow
def test_paddle_3_gets_a_damaged_cudnn_package_back(tmp_path, bare_index):
    package = make_wheel("nvidia-cudnn-cu12", "9.5.1", files={"nvidia/cudnn/lib/libcudnn.so.9": shared_library(90501)})
    bare_index.publish(package, paddle_wheel("3.3.1", "12.6", [86], ["nvidia-cudnn-cu12==9.5.1"]))
    env = make_venv(tmp_path / "three", bare_index, "paddlepaddle-gpu")
    shutil.rmtree(site_packages(env) / "nvidia")
    result = wizard("cudnn", "--env", env, "--no-mirrors", "--index-url", bare_index.url, "--yes", "--json")

    assert (result.code, loaded(result)[0]) == (0, "9.5.1")
    assert packages_in(env)["nvidia-cudnn-cu12"] == "9.5.1"


@pytest.mark.slow
@pytest.mark.parametrize("mend", [["cudnn"], ["doctor", "--fix"]])
def test_paddle_3_is_made_to_find_cufft_and_cusolver(tmp_path, bare_index, standin_drivers, mend):
    # The cuSPARSE is one for CUDA 11, which this build does not ask for.
    names = ["cufft/lib/libcufft.so.11", "cusolver/lib/libcusolver.so.11", "curand/lib/libcurand.so.10"]
    names += ["cusparse/lib/libcusparse.so.11"]
    libraries = make_wheel("nvidia-libraries", "1", files={f"nvidia/{name}": shared_library() for name in names})
    bare_index.publish(libraries, paddle_wheel("3.2.2", "12.6", [86], [libraries.name]))
    env = make_venv(tmp_path / "three", bare_index, "paddlepaddle-gpu", "setuptools")
    sources = ["--no-mirrors", "--index-url", bare_index.url, "--yes"]

    def found(result):
        return {library["name"] for library in result.json["libraries"] if library["state"] == "loaded"}

    assert found(wizard("test", "--env", env, "--json")) == {"curand"}
    mended = wizard(*mend, "--env", env, *sources, "--json", env={"LD_LIBRARY_PATH": standin_drivers["nvml"]})
    assert found(mended) == {"curand", "cufft", "cusolver"}


def test_the_cu130_start_up_line_registers_nvidias_folder(tmp_path, monkeypatch):
    line = next(fault.startup for fault in load_catalog().faults if fault.variants == ("cu130",))
    folder, registered = tmp_path / "Lib/site-packages/nvidia/cu13/bin/x86_64", []
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    monkeypatch.setattr("os.add_dll_directory", registered.append, raising=False)
    monkeypatch.setenv("PATH", "before")
    exec(line)
    folder.mkdir(parents=True)
    exec(line)

    assert registered == [str(folder)]
    assert os.environ["PATH"] == f"{folder}:before"
