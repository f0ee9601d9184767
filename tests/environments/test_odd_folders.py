"""Folders in which an install cannot work, or is unwise, are named before the work."""

import os
import shutil
import subprocess

import pytest

from tests.helpers.conda import make_conda_like
from tests.helpers.wizard import WIZARD, install, make_venv, site_packages, snapshot, wizard


@pytest.fixture
def on_noexec(tmp_path):
    """The wizard, in a mount namespace of its own where nothing under `tmp_path` may run."""
    mount = 'mount --bind "$0" "$0" && mount -o remount,bind,noexec "$0" && exec "$@"'
    prefix = ["unshare", "-m", "sh", "-c", mount, str(tmp_path)]
    if not shutil.which("unshare") or subprocess.run([*prefix, "true"], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    return [*prefix, *WIZARD]


@pytest.mark.slow
def test_a_noexec_drive_is_refused_before_the_install(tmp_path, index, on_noexec):
    result = install(tmp_path / "env", index, "--device", "cpu", program=on_noexec)
    assert (result.summary, (tmp_path / "env").exists()) == ((3, "blocked", "noexec-drive"), False)
    assert str(tmp_path) in result.json["diagnoses"][0]["why"]


@pytest.mark.slow
def test_no_repair_is_offered_on_a_noexec_drive(tmp_path, index, on_noexec):
    env = make_venv(tmp_path / "env", index, "setuptools", "paddlepaddle")
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json", program=on_noexec)
    assert (result.summary, result.json["repairable"]) == ((1, "failed", "noexec-drive"), [])
    assert wizard("test", "--env", env, "--json", program=on_noexec).summary[2] == "noexec-drive"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("culprit", "text"),
    [("a.pth", "import sys; print(1)"), ("a.pth", "import banner"), ("sitecustomize.py", "print(1)")],
)
def test_a_startup_file_that_prints_is_named(tmp_path, index, culprit, text):
    env = make_venv(tmp_path / "env")
    for name, content in {culprit: text, "banner.py": "print('hello')", "quiet.pth": "import os"}.items():
        (site_packages(env) / name).write_text(f"{content}\n")
    before = snapshot(env)
    result = install(env, index, "--device", "cpu")
    assert (result.summary, snapshot(env)) == ((3, "blocked", "startup-output"), before)
    assert culprit in result.json["diagnoses"][0]["why"]
    assert "quiet.pth" not in result.stdout


@pytest.mark.parametrize("name", ["a\nb", "a\rb/env", "a\tb", "a\x1bb"])
def test_a_control_character_in_the_name_is_refused(tmp_path, index, name):
    result = install(tmp_path / name, index, "--device", "cpu")
    assert (result.summary, list(tmp_path.iterdir())) == ((3, "blocked", "not-an-environment"), [])


@pytest.mark.slow
@pytest.mark.parametrize("locale", ["zh_CN.GBK", "C.UTF-8"])
def test_a_name_that_is_not_utf8_is_refused_at_the_start(tmp_path, index, locale):
    command = ["localedef", "-f", "GBK", "-i", "zh_CN", tmp_path / locale]
    if "GBK" in locale and (not shutil.which("localedef") or subprocess.run(command, capture_output=True).returncode):
        pytest.skip("needs the sources of the locale")
    env = tmp_path / os.fsdecode("飞桨".encode("gbk"))
    variables = {"LC_ALL": locale, "LOCPATH": tmp_path if "GBK" in locale else None}
    result = install(env, index, "--device", "cpu", "--lang", "en", env=variables, errors="replace")
    assert (result.summary, env.exists()) == ((3, "blocked", "non-ascii-path"), False)


@pytest.mark.slow
@pytest.mark.parametrize(("folders", "warned"), [(["condabin", "envs"], True), ([], False)])
def test_only_condas_base_gets_a_warning(tmp_path, index, folders, warned):
    env = make_conda_like(tmp_path / "conda")
    for name in folders:
        (env / name).mkdir()
    result = install(env, index, "--device", "cpu")
    warnings = [check["message"] for check in result.json["checks"] if check["level"] == "warning"]
    assert (result.code, any("base" in text and text in result.stderr for text in warnings)) == (0, warned)


@pytest.mark.parametrize("typed", ["～/env", "～／env", "“{home}/env”", "'{home}/env'", "‘~/env’", ' "{home}/env" '])
def test_a_folder_typed_with_quotes_or_full_width_marks(tmp_path, typed):
    result = wizard("undo", "--env", typed.format(home=tmp_path), "--json", env={"HOME": tmp_path})
    assert result.json["diagnoses"][0]["title"] == f"There is nothing to undo in {tmp_path / 'env'}."
