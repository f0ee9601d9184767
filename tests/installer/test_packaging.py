"""The wizard does its job when it is installed away from the checkout."""

import shutil
import subprocess

import pytest
from uv import find_uv_bin

from tests.helpers.wizard import ROOT, add_packages, install, make_venv, packages_in, run_in

pytestmark = pytest.mark.real


def from_a_wheel(source):
    # This builds the sdist first and the wheel from that, so it tries both.
    subprocess.run([find_uv_bin(), "build", "-q", source], check=True)
    return next(source.glob("dist/*.whl"))


def from_a_git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-q", "--no-gpg-sign", "-m", "Snapshot"]):
        subprocess.run([*git, *arguments], check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("publish", [from_a_wheel, from_a_git_url])
def test_an_installed_wizard_installs_paddle(publish, tmp_path, index):
    source, tool, env = tmp_path / "source", tmp_path / "tool", tmp_path / "env"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".git", ".venv", ".*_cache", "build", "dist"))
    add_packages(make_venv(tool), None, publish(source))
    shutil.rmtree(source)

    result = install(env, index, program=[tool / "bin/paddle-wizard"], cwd=tmp_path)

    assert result.summary == (0, "ok", "cpu-verified")
    assert packages_in(env)["paddlepaddle"] == "3.2.2"
    assert run_in(tool, "import paddle_wizard; print(paddle_wizard.__file__)").startswith(str(tool))
