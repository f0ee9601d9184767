"""The verdict holds for the shell that the wizard was started from."""

import io
import sys
import zipfile

import pytest

from tests.helpers.conda import make_conda_like
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import add_packages, install, make_venv, site_packages, snapshot, wizard

SHADOWED = (1, "failed", "local-file-shadowing")
BROKEN = "raise ImportError('not the real one')\n"
LEAVES_A_TRACE = "open(__file__ + '.ran', 'w').close()\n"


@pytest.fixture
def env(tmp_path, index):
    """Like the real one, this Paddle imports from the namespace package google."""
    index.publish(make_wheel("protobuf", "5.0", files={"google/protobuf/__init__.py": ""}))
    index.publish(paddle_wheel("3.2.1", files={"paddle/version/__init__.py": VERSION}))
    return make_venv(tmp_path / "env", index, "setuptools", "protobuf", "paddlepaddle==3.2.1")


VERSION = "import google.protobuf\nfull_version = '3.2.1'\ncuda_version = 'False'\n"


@pytest.fixture
def user_site(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "local"))
    monkeypatch.delenv("PYTHONNOUSERSITE", raising=False)
    return tmp_path / f"local/lib/python3.{sys.version_info.minor}/site-packages"


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def unpack(folder, *wheels):
    for wheel in wheels:
        zipfile.ZipFile(io.BytesIO(wheel.content)).extractall(folder)


def remark(result):
    (diagnosis,) = (d for d in result.json["diagnoses"] if d["cause"] == "local-file-shadowing")
    return diagnosis


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("numpy/__init__.py", "numpy"),
        ("paddle.py", "paddle.py"),
        ("google/__init__.py", "google"),
        ("google/protobuf/__init__.py", "google/protobuf"),
    ],
)
def test_what_pythonpath_hides_fails_the_test(env, tmp_path, file, named):
    folder = folder_with(tmp_path / "lib", {file: BROKEN})
    before = snapshot(folder)
    result = wizard("test", "--env", env, "--json", env={"PYTHONPATH": "lib"}, cwd=tmp_path)
    assert (result.summary, result.json["selftest"]["verdict"]) == (SHADOWED, "failed")
    assert str(folder / named) in remark(result)["why"]
    assert "PYTHONPATH" in remark(result)["why"]
    assert snapshot(folder) == before


@pytest.mark.slow
@pytest.mark.parametrize("file", ["paddle.py", "numbers.py"])
def test_a_script_in_the_working_folder_is_named_and_never_run(env, tmp_path, file):
    folder = folder_with(tmp_path / "work", {file: LEAVES_A_TRACE})
    before = snapshot(folder)
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json", cwd=folder)
    assert (result.summary, result.json["repairable"]) == (SHADOWED, [])
    assert str(folder / file) in remark(result)["why"]
    assert snapshot(folder) == before


@pytest.mark.slow
def test_the_wizard_itself_is_not_shadowed(env, tmp_path):
    work = folder_with(tmp_path / "work", {"random.py": LEAVES_A_TRACE})
    lib = folder_with(tmp_path / "lib", {"msgspec.py": BROKEN, "ctypes.py": BROKEN})
    before = snapshot(work), snapshot(lib)
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json", env={"PYTHONPATH": lib}, cwd=work)
    assert (result.summary, (snapshot(work), snapshot(lib))) == (SHADOWED, before)


def test_the_report_does_not_call_a_shadowed_paddle_verified(env, tmp_path):
    folder = folder_with(tmp_path / "lib", {"numpy/__init__.py": BROKEN})
    wizard("report", "--env", env, "--output", tmp_path / "report.md", env={"PYTHONPATH": folder})
    report = (tmp_path / "report.md").read_text()
    assert "local-file-shadowing" in report
    assert "cpu-verified" not in report


@pytest.mark.slow
def test_harmless_neighbours_raise_no_alarm(env, tmp_path):
    files = {"paddle/notes.txt": "", "numpy/data.csv": "", "google/mine.py": "", "train.py": BROKEN, "time.py": BROKEN}
    folder = folder_with(tmp_path / "work", files)
    variables = {"PYTHONPATH": f"{folder}:{site_packages(env)}::/nowhere"}
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json", env=variables, cwd=folder)
    assert (result.summary, result.json["diagnoses"]) == ((0, "ok", "cpu-verified"), [])


@pytest.mark.slow
def test_another_copy_of_a_dependency_that_works_is_a_warning(env, tmp_path):
    folder = folder_with(tmp_path / "lib", {"google/protobuf/__init__.py": ""})
    result = wizard("test", "--env", env, "--json", env={"PYTHONPATH": folder})
    assert (result.summary, remark(result)["severity"]) == ((0, "ok", "cpu-verified"), "warning")


@pytest.mark.slow
def test_a_pythonpath_that_breaks_paddle_without_hiding_a_module_is_named(env, tmp_path):
    folder = folder_with(tmp_path / "lib", {"sitecustomize.py": "import sys; sys.modules['numpy'] = None"})
    result = wizard("test", "--env", env, "--json", env={"PYTHONPATH": folder})
    assert result.summary == SHADOWED
    assert str(folder) in remark(result)["why"]


@pytest.mark.slow
def test_a_pythonhome_that_suits_only_the_wizard_is_named(tmp_path, index):
    env = make_conda_like(tmp_path / "env")
    add_packages(env, index, "paddlepaddle")
    result = wizard("test", "--env", env, "--json", env={"PYTHONHOME": sys.base_prefix})
    assert result.summary == SHADOWED
    assert "PYTHONHOME" in remark(result)["why"]


@pytest.mark.slow
def test_a_sound_install_says_that_this_shell_hides_it(tmp_path, index):
    folder = folder_with(tmp_path / "lib", {"numpy/__init__.py": BROKEN})
    before = snapshot(folder)
    result = install(tmp_path / "env", index, "--device", "cpu", env={"PYTHONPATH": folder})
    assert (result.summary, snapshot(folder)) == ((0, "ok", "cpu-verified"), before)
    assert str(folder / "numpy") in remark(result)["why"]


@pytest.mark.slow
def test_every_command_names_a_paddle_in_the_user_site(tmp_path, index, user_site):
    env = make_conda_like(tmp_path / "env")
    unpack(user_site, paddle_wheel("3.1.0"))
    installed = install(env, index, "--device", "cpu")
    for result in (installed, *(wizard(*c, "--env", env, "--json") for c in (["test"], ["doctor", "--no-mirrors"]))):
        assert result.summary == SHADOWED
        assert str(user_site / "paddle") in remark(result)["why"]
        assert "PYTHONNOUSERSITE" in " ".join(remark(result)["fixes"])


@pytest.mark.slow
def test_no_repair_is_offered_for_a_broken_numpy_in_the_user_site(tmp_path, index, user_site):
    env = make_conda_like(tmp_path / "env")
    add_packages(env, index, "setuptools", "paddlepaddle")
    unpack(user_site, make_wheel("numpy", "2.4.0", files={"numpy/__init__.py": BROKEN}))
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json")
    assert (result.summary, result.json["repairable"]) == (SHADOWED, [])


@pytest.mark.slow
def test_a_paddle_that_is_only_in_the_user_site_gets_one_verdict(tmp_path, index, user_site):
    env = make_venv(tmp_path / "env", index, "setuptools", "numpy", options=["--system-site-packages"])
    unpack(user_site, paddle_wheel())
    assert wizard("doctor", "--env", env, "--no-mirrors", "--json").summary == (0, "ok", "cpu-verified")
