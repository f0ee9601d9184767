"""Real venvs, broken with real uv, around a stand-in Paddle. tests/doctor/test_real_doctor.py has the real one."""

import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from paddle_wizard.cli.commands import troubleshooting
from paddle_wizard.doctor import package_checks, system_checks
from paddle_wizard.doctor.examination import examine
from paddle_wizard.model.progress import Monitor
from tests.helpers import machines
from tests.helpers.cudnn_archives import linux_files, pack
from tests.helpers.wheels import empty_nvidia_wheels, make_wheel, paddle_wheel
from tests.helpers.wizard import add_packages, make_venv, packages_in, site_packages, snapshot


@pytest.fixture
def computer(monkeypatch):
    def equip(*gpus, **options):
        monkeypatch.setattr(troubleshooting, "find_machine", lambda *_: machines.machine("linux", *gpus, **options))

    equip()
    return equip


@pytest.fixture
def paddle_index(serve):
    return serve()


@pytest.fixture
def doctor(command, computer, index, paddle_index, tmp_path):
    def run(*options, **settings):
        sources = ["--no-mirrors", "--index-url", index.url, "--paddle-index", paddle_index.url]
        return command("doctor", "--env", tmp_path / "env", "--json", *sources, *options, **settings)

    return run


@pytest.fixture
def venv(tmp_path, index):
    return lambda *packages: make_venv(tmp_path / "env", index, "setuptools", *packages)


@pytest.fixture
def gpu_env(venv, index, computer):
    cudnn = make_wheel("nvidia-cudnn-cu11", "8.9.6", files=linux_files("nvidia/cudnn/lib", "8.9.6", links=False))
    others = [wheel for wheel in empty_nvidia_wheels() if wheel.name != cudnn.name]
    index.publish(cudnn, *others, paddle_wheel("2.6.2", "11.8", [61, 86]))
    computer(machines.RTX_3060, features=("avx", "avx2", "lzcnt", "avx512f"))
    return venv("paddlepaddle-gpu")


def found(result, severity=None):
    return [d["cause"] for d in result.json["diagnoses"] if severity in (None, d["severity"])]


def assert_named_and_repaired(doctor, cause):
    result = doctor("--fix", "--yes")
    assert cause in result.json["repaired"]
    assert (result.code, found(result, "error")) == (0, [])
    return result


def test_a_healthy_environment_is_left_alone_even_with_fix(venv, doctor):
    env = venv("paddlepaddle")
    before = snapshot(env)
    result = doctor("--fix", "--yes")
    assert (result.summary, snapshot(env)) == ((0, "ok", "cpu-verified"), before)


@pytest.mark.slow
def test_the_arm64_crashes_are_named_once_and_mended(venv, doctor, computer, monkeypatch):
    # This computer's Python has to pass for one of ARM64.
    monkeypatch.setattr("paddle_wizard.planning.python_choice.unusable_because", lambda *_arguments: None)
    env = venv("paddlepaddle")
    computer(arch="arm64", features=[])
    assert found(doctor()) == ["arm64-inference-crash"]
    assert found(assert_named_and_repaired(doctor, "arm64-inference-crash")) == []
    loaded = [env / "bin/python", "-c", "import sys; sys.modules['paddle_wizard_arm64']"]
    assert subprocess.run(loaded, check=False).returncode == 0


@pytest.mark.slow
def test_nothing_changes_without_fix_or_without_a_yes(venv, doctor):
    env = venv("paddlepaddle")
    (site_packages(env) / "paddle/only_in_cpu.py").unlink()
    before = snapshot(env)
    looked, declined, unasked = doctor(), doctor("--fix", typed=b"n\n"), doctor("--fix")

    assert (looked.summary, looked.json["repairable"]) == ((1, "failed", "damaged-install"), ["damaged-install"])
    assert looked.json["diagnoses"][0]["evidence"] == ["missing: paddle/only_in_cpu.py"]
    assert (declined.code, unasked.code, snapshot(env)) == (130, 2, before)
    assert "paddlepaddle 3.2.2" in declined.stderr


def test_an_unrelated_paddle_makes_way_and_that_can_be_undone(venv, index, doctor, command):
    index.publish(make_wheel("paddle", "1.0.2"))
    env = venv("paddle")
    before = snapshot(site_packages(env))
    assert_named_and_repaired(doctor, "wrong-paddle-package")
    assert "paddle" not in packages_in(env)
    assert (command("undo", "--env", env, "--yes").code, snapshot(site_packages(env))) == (0, before)


def test_a_changed_byte_is_found_in_a_dependency_too(venv, doctor):
    file = site_packages(venv("paddlepaddle")) / "numpy/version.py"
    whole = file.read_bytes()
    file.write_bytes(whole.replace(b"Module", b"module", 1))
    result = assert_named_and_repaired(doctor, "damaged-install")
    assert ([change["name"] for change in result.json["changes"]], file.read_bytes()) == (["numpy"], whole)


@pytest.mark.slow
def test_a_file_that_two_packages_share_is_not_damage(venv, index, doctor):
    index.publish(*(make_wheel(f"nvidia-{name}", "1", files={"nvidia/shared.py": name}) for name in "ab"))
    venv("paddlepaddle", "nvidia-a", "nvidia-b")
    assert found(doctor()) == []


@pytest.mark.slow
@pytest.mark.parametrize(("gpus", "kept"), [((), "paddlepaddle"), ((machines.RTX_3060,), "paddlepaddle-gpu")])
def test_of_both_packages_the_one_for_this_computer_stays(gpu_env, index, doctor, computer, gpus, kept):
    add_packages(gpu_env, index, "paddlepaddle")
    before = packages_in(gpu_env)
    computer(*gpus)
    assert_named_and_repaired(doctor, "both-packages-installed")
    assert {name: v for name, v in packages_in(gpu_env).items() if "paddle" in name} == {kept: before[kept]}


@pytest.mark.slow
def test_an_environment_without_paddle_gets_it(venv, doctor):
    venv()
    assert assert_named_and_repaired(doctor, "paddle-not-installed").build == ("3.2.2", "cpu")


@pytest.mark.slow
def test_a_protobuf_that_paddle_forbids_is_put_back(venv, index, doctor):
    index.publish(paddle_wheel("3.1.0", requires=["protobuf<=3.20.2"]))
    index.publish(make_wheel("protobuf", "3.20.2"), make_wheel("protobuf", "5.0"))
    env = venv("paddlepaddle==3.1.0")
    add_packages(env, index, "protobuf==5.0")
    result = assert_named_and_repaired(doctor, "protobuf-incompatible")
    assert result.json["changes"] == [{"name": "protobuf", "action": "change", "old": "5.0", "new": "3.20.2"}]


@pytest.mark.slow
def test_a_toolkit_gets_the_paddle_that_it_needs(venv, index, doctor):
    index.publish(paddle_wheel("2.6.2"), make_wheel("paddleocr", "3.3.0"))
    env = venv("paddlepaddle==2.6.2", "paddleocr")
    assert assert_named_and_repaired(doctor, "toolkit-version-mismatch").build == ("3.2.2", "cpu")
    assert packages_in(env)["paddleocr"] == "3.3.0"


@pytest.mark.slow
def test_a_release_with_a_known_fault_goes_only_when_nothing_else_is_wrong(venv, index, doctor):
    index.publish(paddle_wheel("3.3.1"))
    (site_packages(venv("paddlepaddle==3.3.1")) / "paddle/only_in_cpu.py").unlink()
    first = doctor("--fix", "--yes")
    assert (first.code, first.build, found(first, "warning")) == (0, ("3.3.1", "cpu"), ["onednn-pir-bug"])
    assert assert_named_and_repaired(doctor, "onednn-pir-bug").build == ("3.2.2", "cpu")


def test_a_repair_never_trades_paddle_3_for_2_unasked(gpu_env, serve, doctor):
    elsewhere = serve()
    elsewhere.publish(paddle_wheel("3.2.2", "11.8", [86]))
    add_packages(gpu_env, elsewhere, "paddlepaddle-gpu==3.2.2")
    (site_packages(gpu_env) / "paddle/only_in_gpu.py").unlink()
    result = doctor("--fix", "--yes")

    assert (result.code, packages_in(gpu_env)["paddlepaddle-gpu"]) == (3, "3.2.2")
    assert "does not switch to Paddle 2" in result.json["diagnoses"][0]["title"]


@pytest.mark.slow
def test_a_release_that_no_source_has_is_replaced_with_a_notice(venv, serve, doctor, tmp_path, numpy_wheel):
    elsewhere = serve()
    elsewhere.publish(paddle_wheel("3.1.0"), numpy_wheel)
    add_packages(venv(), elsewhere, "paddlepaddle")
    (site_packages(tmp_path / "env") / "paddle/only_in_cpu.py").unlink()
    result = assert_named_and_repaired(doctor, "damaged-install")
    assert "So the repair installs Paddle 3.2.2" in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gpu", "driver", "cause", "variant"),
    [
        (machines.RTX_5070, {}, "gpu-arch-unsupported", "cu129"),
        (machines.RTX_3060, {"driver": "470.82", "cuda": "11.4"}, "driver-too-old", "cu118"),
    ],
)
def test_a_build_that_does_not_fit_keeps_its_release(
    venv, index, paddle_index, doctor, computer, gpu, driver, cause, variant
):
    index.publish(paddle_wheel("3.2.2", "12.6", [75, 86]))
    fitting = paddle_wheel("3.2.2", f"{variant[2:4]}.{variant[4]}", [86, 120])
    paddle_index.publish_bare(fitting, f"/{variant}")
    venv("paddlepaddle-gpu")
    computer(gpu, **driver)
    result = doctor("--fix", "--yes")
    assert (result.code, result.json["repaired"], result.build) == (0, [cause], ("3.2.2", variant))


@pytest.mark.slow
def test_a_card_that_no_build_serves_is_never_traded_for_the_cpu_unasked(gpu_env, doctor, computer):
    computer(("NVIDIA GeForce GTX 970", "5.2"))
    result = doctor("--fix", "--yes")
    assert result.summary == (1, "failed", "gpu-arch-unsupported")
    assert "--device cpu" in result.json["diagnoses"][0]["fixes"][-1]
    assert packages_in(gpu_env)["paddlepaddle-gpu"] == "2.6.2"


def test_missing_cudnn_is_placed_while_the_missing_driver_is_spelt_out(gpu_env, doctor, computer):
    computer(machines.RTX_3060, driver=None, cuda=None)
    result = doctor("--fix", "--yes")
    assert result.summary == (1, "failed", "driver-library-missing")
    assert "nvidia.com" in result.json["diagnoses"][0]["fixes"][0]
    assert "cudnn-missing" in result.json["repaired"]
    # The index's other NVIDIA wheels are empty, so that repair cannot succeed, and is not offered again.
    assert ("cuda-library-missing" in found(result), result.json["repairable"]) == (True, [])
    assert (site_packages(gpu_env) / "paddle/libs/libcudnn.so").is_file()


@pytest.mark.slow
def test_missing_cudnn_is_named_even_when_paddle_does_not_load(gpu_env, doctor, index, paddle_index):
    (site_packages(gpu_env) / "paddle/__init__.py").write_text("raise ImportError")
    result = doctor()
    assert found(result, "error") == ["damaged-install", "cudnn-missing"]
    assert result.json["diagnoses"][0]["fixes"] == [
        f"Let the wizard repair it. paddle-wizard doctor --env {gpu_env} --fix "
        f"--index-url {index.url} --paddle-index {paddle_index.url} --no-mirrors"
    ]


@pytest.mark.slow
def test_a_cudnn_that_hides_the_environments_own_is_named(gpu_env, doctor, tmp_path, monkeypatch):
    doctor("--fix", "--yes")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(pack(tmp_path / "other", linux_files("lib", "8.2.1")) / "lib"))
    result = doctor()
    assert "cudnn-shadowed" in found(result)
    assert "cudnn-shadowed" not in result.json["repairable"]


@pytest.mark.slow
@pytest.mark.parametrize(("cuda", "causes"), [("'12.8'", ["torch-conflict"]), ("None", [])])
def test_gpu_pytorch_is_named_and_never_removed(venv, index, doctor, cuda, causes):
    index.publish(make_wheel("torch", "2.8.0", files={"torch/version.py": f"cuda: Optional[str] = {cuda}\n"}))
    env = venv("paddlepaddle", "torch")
    assert found(doctor("--fix", "--yes")) == causes
    assert "torch" in packages_in(env)


@pytest.mark.slow
def test_a_failed_repair_keeps_the_findings_and_the_environment(venv, command, computer):
    env = venv("paddlepaddle")
    subprocess.run([find_uv_bin(), "pip", "uninstall", "-q", "-p", env, "setuptools"], check=True)
    before, gone = snapshot(env), env.parent / "no-index"
    gone.mkdir()
    result = command("doctor", "--env", env, "--fix", "--yes", "--json", "--no-mirrors", "--index-url", gone.as_uri())
    assert (result.code, found(result)[-1], snapshot(env)) == (3, "setuptools-missing", before)


@pytest.mark.slow
def test_a_venv_whose_python_is_gone_gets_the_command_for_a_new_one(venv, doctor):
    env = venv("paddlepaddle")
    for link in (env / "bin").glob("python*"):
        link.unlink()
        link.symlink_to("/uninstalled/bin/python3")
    (env / "pyvenv.cfg").write_text("home = /uninstalled/bin\nversion = 3.10.4\n")
    result = doctor("--fix", "--yes")
    assert result.summary == (1, "failed", "broken-environment")
    new, old = result.json["diagnoses"][0]["fixes"]
    assert "--paddle 3.2.2" in new
    assert "Python 3.10 again at /uninstalled/bin" in old


def test_a_folder_that_is_no_environment_is_bad_input(doctor):
    assert doctor().summary == (2, "failed", "not-an-environment")


def test_a_missing_runtime_is_an_error_only_when_paddle_does_not_load(venv, tmp_path, write, monkeypatch):
    env, computer = venv("paddlepaddle"), machines.machine("windows", vc_runtime={"missing": ["vcomp140.dll"]})
    (mild,) = examine(env, computer, Monitor()).findings
    (site_packages(env) / "sitecustomize.py").write_text("import sys; sys.modules['paddle'] = None")
    grave = examine(env, computer, Monitor()).findings[0]
    assert [(f.diagnosis.cause, f.is_error) for f in (mild, grave)] == [("dll-load-failed", b) for b in (False, True)]
    assert grave.diagnosis.evidence == ("vcomp140.dll",)
    assert not grave.repairable, "this system has no copy of the file to give"

    monkeypatch.setattr(sys, "_MEIPASS", str(tmp_path / "frozen"), raising=False)
    write("frozen/vcomp140.dll")
    offered = examine(env, computer, Monitor()).findings[0]
    assert offered.repairable
    assert "administrator" not in str(offered.diagnosis.why)


@pytest.mark.parametrize(
    ("system", "variables", "count"),
    [
        ("windows", {"USERPROFILE": r"C:\Users\张三"}, 1),
        ("windows", {"USERPROFILE": r"C:\Users\张三", "PADDLE_PDX_CACHE_HOME": r"D:\models"}, 0),
        ("windows", {"USERPROFILE": r"C:\Users\ann", "PADDLE_PDX_CACHE_HOME": r"D:\模型"}, 1),
        ("linux", {"HOME": "/home/张三"}, 0),
    ],
)
def test_a_model_cache_with_other_letters_matters_on_windows(system, variables, count):
    findings = system_checks.check_model_cache(machines.machine(system), variables)
    assert [finding.diagnosis.cause for finding in findings] == ["non-ascii-path"] * count


@pytest.mark.slow
def test_a_check_that_breaks_does_not_stop_the_others(venv, doctor, monkeypatch):
    shutil.rmtree(next(site_packages(venv("paddlepaddle")).glob("setuptools-*")))
    monkeypatch.setattr(package_checks, "find_damage", lambda *_: 1 / 0)
    assert found(doctor()) == ["setuptools-missing", "internal-error"]
