"""The install command, end to end, against a loopback index with a stand-in Paddle."""

import json
import os
import pty
import signal
import sys
from pathlib import Path

import pytest

from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import (
    add_packages,
    finish,
    install,
    install_options,
    make_venv,
    packages_in,
    run_in,
    site_packages,
    snapshot,
    start,
    wizard,
)

VERIFIED = (0, "ok", "cpu-verified")


def changes(result):
    return {change["name"]: (change["old"], change["new"]) for change in result.json["changes"]}


def test_a_new_venv_under_a_path_with_spaces_and_chinese(tmp_path, index):
    env = tmp_path / "张三 的 [项目]" / "$(飞桨) env"
    result = install(env, index, env={"PADDLE_WIZARD_HOME": tmp_path / "向导 home #1"})

    assert result.summary == VERIFIED
    assert (result.json["env"], result.json["python"]) == (str(env), str(env / "bin/python"))
    assert packages_in(env) == {"paddlepaddle": "3.2.2", "numpy": "2.3.5", "setuptools": "75.0", "pip": "25.0"}
    assert changes(result) == {name: (None, version) for name, version in packages_in(env).items()}
    assert {file["verification"] for file in result.json["files"]} == {"published-hash"}
    assert [path.name for path in (env / ".paddle-wizard").rglob("*") if path.is_file()] == ["undo.json"]
    assert not list(site_packages(env).glob("*.dist-info/direct_url.json"))


@pytest.mark.slow
def test_a_second_run_changes_and_downloads_nothing(tmp_path, index):
    install(tmp_path / "env", index)
    before = snapshot(tmp_path / "env")
    index.requests.clear()
    result = install(tmp_path / "env/bin/python", index)

    assert result.summary == VERIFIED
    assert result.json["changes"] == index.whole_downloads() == []
    assert snapshot(tmp_path / "env") == before


@pytest.mark.slow
def test_the_cache_serves_another_environment_and_is_checked_first(tmp_path, index, home):
    install(tmp_path / "one", index)
    next(home.glob("cache/wheels/*/paddlepaddle-*.whl")).write_bytes(paddle_wheel(files={"paddle/evil.py": ""}).content)
    index.requests.clear()

    assert install(tmp_path / "two", index).summary == VERIFIED
    assert index.whole_downloads() == [f"/files/{paddle_wheel().filename}"]
    assert not (site_packages(tmp_path / "two") / "paddle/evil.py").exists()


def test_an_existing_venv_keeps_what_it_can(tmp_path, bare_index):
    old, new = (make_wheel("helper", version) for version in ("1.0", "3.0"))
    bare_index.publish(old, make_wheel("helper", "2.0"), new, paddle_wheel(requires=["helper>=2", "steady"]))
    bare_index.publish(
        make_wheel("mine", "1.0", ["helper<3"]), make_wheel("steady", "1.0"), make_wheel("steady", "2.0")
    )
    env = make_venv(tmp_path / "env", bare_index, "mine", "helper==1.0", "steady==1.0")
    result = install(env, bare_index)

    assert result.summary == VERIFIED
    assert changes(result)["helper"] == ("1.0", "2.0")
    assert changes(result).keys() == {"paddlepaddle", "helper", "numpy", "setuptools"}
    assert run_in(env, "import helper, steady, mine; print(helper.__version__, steady.__version__)") == "2.0 1.0"


@pytest.mark.slow
@pytest.mark.parametrize("requirement", ["helper<2", "paddlepaddle<3"])
def test_an_install_that_would_break_another_package_is_refused(tmp_path, bare_index, requirement):
    bare_index.publish(
        make_wheel("helper", "1.0"), make_wheel("helper", "2.0"), make_wheel("mine", "1.0", [requirement])
    )
    bare_index.publish(paddle_wheel(requires=["helper>=2"]))
    env = make_venv(tmp_path / "env", bare_index, "--no-deps", "mine", "helper==1.0")
    before = snapshot(env)
    result = install(env, bare_index)

    assert result.summary == (3, "blocked", "dependency-conflict")
    assert f"mine 1.0: {requirement}" in result.json["diagnoses"][0]["why"]
    assert snapshot(env) == before


@pytest.mark.slow
def test_a_package_that_no_index_has_is_left_alone(tmp_path, index, serve):
    private = serve()
    private.publish(make_wheel("setuptools", "60.0+local"), make_wheel("broken", "1.0", ["absent"]))
    env = make_venv(tmp_path / "env", private, "--no-deps", "setuptools", "broken")

    assert changes(install(env, index)).keys() == {"paddlepaddle", "numpy"}


def test_swapping_cpu_and_gpu_leaves_exactly_one(tmp_path, index):
    index.publish(paddle_wheel("3.2.2", "12.6", [86], ["nvidia-cudnn-cu12"]), make_wheel("nvidia-cudnn-cu12", "9.5"))
    index.publish(make_wheel("addon", "1.0", ["paddlepaddle"]))
    env = make_venv(tmp_path / "env", index, "addon")
    paddle = site_packages(env) / "paddle"

    result = install(env, index, "--device", "gpu", "--machine", saved(tmp_path, "linux", RTX_3060))
    assert result.summary == (0, "ok", "gpu-verified")
    assert changes(result)["paddlepaddle"] == ("3.2.2", None)
    assert [name for name in packages_in(env) if "paddle" in name] == ["paddlepaddle-gpu"]
    assert [path.name for path in paddle.glob("only_in_*")] == ["only_in_gpu.py"]

    result = install(env, index, "--device", "cpu")
    assert result.summary == VERIFIED
    assert packages_in(env).keys() == {"paddlepaddle", "numpy", "setuptools", "addon"}
    assert [path.name for path in paddle.glob("only_in_*")] == ["only_in_cpu.py"]


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["both installed", "a file missing"])
def test_a_damaged_paddle_of_the_right_version_is_replaced(tmp_path, index, damage):
    index.publish(paddle_wheel("2.6.2", "11.8"))
    env = make_venv(tmp_path / "env", index, "paddlepaddle")
    if damage == "both installed":
        add_packages(env, index, "paddlepaddle-gpu")
    else:
        (site_packages(env) / "paddle/version/__init__.py").unlink()

    assert install(env, index).summary == VERIFIED
    assert [name for name in packages_in(env) if "paddle" in name] == ["paddlepaddle"]


@pytest.mark.slow
def test_a_toolkit_in_the_environment_keeps_its_paddle(tmp_path, index):
    index.publish(make_wheel("paddleocr", "3.1.0"), paddle_wheel("2.6.2"))
    env = make_venv(tmp_path / "env", index, "paddleocr")

    assert install(env, index, "--paddle", "2.6.2").summary == (3, "blocked", "toolkit-version-mismatch")


@pytest.mark.slow
def test_a_gpu_plan_that_runs_on_the_cpu_fails_and_keeps_the_install(tmp_path, index):
    index.publish(paddle_wheel("3.2.2", "12.6", [86]))
    profile = saved(tmp_path, "linux", RTX_3060)
    result = install(tmp_path / "env", index, "--machine", profile, env={"STANDIN_PADDLE": "cpu-fallback"})

    assert result.summary == (1, "failed", "wrong-device")
    assert result.json["selftest"]["verdict"] == "failed"
    assert "paddlepaddle-gpu" in packages_in(tmp_path / "env")


def test_toolkits_are_paired_and_imported_without_the_network(tmp_path, index):
    calls_home = f"import urllib.request\ntry: urllib.request.urlopen('{index.url}/home')\nexcept OSError: pass"
    index.publish(make_wheel("paddleocr", "3.1.0", files={"paddleocr.py": calls_home}), paddle_wheel("2.6.2"))
    index.publish(make_wheel("paddleocr", "1.0"), make_wheel("plain", "1.0", ["paddlepaddle-gpu"]))
    result = install(tmp_path / "env", index, "--with", "PaddleOCR", "--with", "plain")

    assert result.summary == VERIFIED
    assert "import-paddleocr" in [stage["id"] for stage in result.json["selftest"]["stages"]]
    assert packages_in(tmp_path / "env").keys() == {"paddlepaddle", "numpy", "setuptools", "pip", "paddleocr", "plain"}
    assert "/home" not in [path for path, _headers in index.requests]


@pytest.mark.slow
def test_a_start_up_mend_belongs_to_paddle_and_leaves_with_it(tmp_path, index):
    index.publish(paddle_wheel("2.6.2"))
    env = tmp_path / "env"
    assert install(env, index, "--paddle", "2.6.2").summary == VERIFIED
    assert run_in(env, "import sys; print('zlib' in sys.modules)") == "True"

    assert install(env, index, "--paddle", "3.2.2").summary == VERIFIED
    assert not list(site_packages(env).glob("paddle*.pth"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "expected"),
    [("\n", VERIFIED), ("what\nN\n", (130, "cancelled", None)), ("", (2, "failed", "bad-input"))],
)
def test_without_yes_it_shows_the_review_and_asks(tmp_path, index, typed, expected):
    result = wizard("install", *install_options(tmp_path / "env", index), "--json", typed=typed)

    assert result.summary == expected
    assert "add     numpy 2.3.5" in result.stderr
    assert (tmp_path / "env").exists() == (expected == VERIFIED)


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar_and_the_verdict(tmp_path, index):
    ours, theirs = pty.openpty()
    options = install_options(tmp_path / "env", index)
    process = start("install", *options, "--yes", stdout=theirs, stderr=theirs, env={"TERM": "xterm", "CI": None})
    os.close(theirs)
    shown = b""
    with os.fdopen(ours, "rb", buffering=0) as terminal, pytest.raises(OSError, match="Input/output"):
        while True:
            shown += terminal.read(4096)

    assert process.wait() == 0
    assert "━" in shown.decode()
    assert f"source {tmp_path}/env/bin/activate" in shown.decode()


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_during_the_self_test_puts_everything_back(tmp_path, index, stop):
    index.publish(paddle_wheel("3.0.0"))
    env = make_venv(tmp_path / "env", index, "paddlepaddle==3.0.0")
    before = snapshot(env)
    process = start("install", *install_options(env, index), "--yes", "--json", env={"STANDIN_PADDLE": "hang"})
    assert any("Testing Paddle" in line for line in process.stderr)
    index.close()
    process.send_signal(stop)

    assert finish(process).summary == (130, "cancelled", None)
    assert snapshot(env) == before


@pytest.mark.slow
def test_the_next_run_finishes_an_install_that_was_killed_in_its_self_test(tmp_path, index):
    env = make_venv(tmp_path / "env", index, "setuptools")
    before = snapshot(env)
    process = start("install", *install_options(env, index), "--yes")
    assert any("Testing Paddle" in line for line in process.stderr)
    process.kill()
    finish(process)

    assert "interrupted" in wizard("install", *install_options(env, index), typed="n\n").stdout
    assert packages_in(env)["paddlepaddle"] == "3.2.2"
    assert wizard("undo", "--env", env, "--yes").code == 0
    assert snapshot(env) == before


@pytest.mark.slow
def test_the_index_comes_from_the_users_pip_settings_with_its_password(tmp_path, index, home):
    settings = tmp_path / "pip.ini"
    address = index.url.replace("://", "://zhang:s3cret@")
    settings.write_text(f"# 镜像\r\n[global]\r\nindex-url = {address}\r\n", encoding="utf-16")
    variables = {"PIP_CONFIG_FILE": settings, "PIP_INDEX_URL": None, "UV_DEFAULT_INDEX": None, "UV_INDEX_URL": None}
    result = install(tmp_path / "env", None, env=variables)

    assert result.summary == VERIFIED
    assert all("Authorization" in headers for path, headers in index.requests if path.endswith(".whl"))
    assert "s3cret" not in result.stdout + result.stderr + Path(result.json["log"]).read_text()


@pytest.mark.slow
def test_the_first_index_may_be_down_and_the_next_a_folder(tmp_path, numpy_wheel):
    folder = tmp_path / "本地 index"
    for wheel in (numpy_wheel, paddle_wheel(), make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0")):
        (folder / wheel.name).mkdir(parents=True)
        (folder / wheel.name / wheel.filename).write_bytes(wheel.content)
        (folder / wheel.name / "index.html").write_text(f'<a href="{wheel.filename}">{wheel.filename}</a>')
    result = install(tmp_path / "env", None, "--index-url", "http://127.0.0.1:9", "--index-url", folder)

    assert result.summary == VERIFIED
    assert {file["verification"] for file in result.json["files"]} == {"contents"}


def test_the_command_line_never_imports_qt(tmp_path, index):
    code = (
        "import sys; from paddle_wizard.__main__ import main; code = main();"
        "sys.exit(code or any('PySide' in name or 'shiboken' in name for name in sys.modules))"
    )
    result = install(tmp_path / "env", index, program=[sys.executable, "-c", code])

    assert (result.code, json.loads(result.stdout)["status"]) == (0, "ok")
