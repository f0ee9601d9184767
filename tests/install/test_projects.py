"""A project from the command line, around the imitation of Paddle."""

import sys

import pytest

from tests.helpers.wheels import make_source, make_wheel, paddle_wheel
from tests.helpers.wizard import install, packages_in, wizard

pytestmark = pytest.mark.slow
CRASHES_AFTER_PADDLE = "import os, sys\nif 'paddle' in sys.modules: os.abort()"


def goals(result):
    return {goal["id"]: goal["status"] for goal in result.json["goals"]}


def test_yes_builds_nothing_and_the_action_does(tmp_path, index, write, serve):
    (own := serve()).publish(make_source("plain", "1.0"))
    project = write("project/requirements.txt", f"--extra-index-url {own.url}\nplain").parent
    refused = install(tmp_path / "env", index, "-r", project)
    assert (refused.summary, (tmp_path / "env").exists()) == ((3, "blocked", "build-tools-missing"), False)
    assert f"{own.url} (requirements.txt:1)" in refused.stderr.splitlines()[0]

    result = wizard(*refused.json["diagnoses"][0]["actions"][0]["command"][1:], "--json")
    assert (result.summary, goals(result)) == ((0, "ok", "cpu-verified"), {"project": "untested"})
    assert packages_in(tmp_path / "env")["plain"] == "1.0"
    assert not any("publishes no hash" in notice for notice in result.json["notices"])


def test_a_package_that_crashes_after_paddle_fails_the_project_now_and_later(tmp_path, index, write):
    files = {"other_name/__init__.py": CRASHES_AFTER_PADDLE, "tests/__init__.py": "stray " * 100}
    index.publish(make_wheel("touchy", "1.0", files=files), make_wheel("fine", "1.0"))
    installed = install(tmp_path / "env", index, "-r", write("r.txt", "fine\ntouchy"))

    for result in (installed, wizard("test", "--env", tmp_path / "env", "--json")):
        assert (result.summary, goals(result)) == ((1, "failed", "import-failed"), {"project": "failed"})
        assert result.json["diagnoses"][0]["title"] == "other_name cannot be imported after Paddle."
        assert result.json["selftest"]["verdict"] == "cpu-verified"


def test_a_release_that_is_gone_gives_way_to_the_nearest(tmp_path, index, write):
    index.publish(paddle_wheel("2.6.2"))
    result = install(tmp_path / "env", index, "-r", write("r.txt", "paddlepaddle-gpu==2.6.0.post117"))
    assert (result.summary, result.build) == ((0, "ok", "cpu-verified"), ("2.6.2", "cpu"))
    assert any("(r.txt:1) gives way to Paddle 2.6.2" in check["message"] for check in result.json["checks"])


def test_a_bundle_takes_a_project_with_what_was_built_for_it(tmp_path, index, write):
    index.publish(make_source("plain", "1.0"), make_wheel("moved", "1.1"))
    options = ["-r", write("r.txt", "plain\nmoved==1.0"), "--allow-source", "--python", sys.executable]
    made = wizard("bundle", "--output", tmp_path / "stick", *options, "--index-url", index.url, "--no-mirrors", "--yes")
    assert made.code == 0, made.stderr
    index.close()

    result = install(
        tmp_path / "env", None, "--bundle", tmp_path / "stick", env={"PADDLE_WIZARD_HOME": tmp_path / "new"}
    )
    assert (result.summary, goals(result)) == ((0, "ok", "cpu-verified"), {"project": "untested"})
    assert packages_in(tmp_path / "env").items() >= {"plain": "1.0", "moved": "1.1"}.items()
