"""undo, environments and cache, as a user runs them."""

import shutil

import pytest

from paddle_wizard.environments.records import is_whole
from paddle_wizard.model.packages import InstalledPackage
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.workflow.first_steps import add_jupyter_kernel
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import (
    add_packages,
    finish,
    install,
    install_options,
    make_venv,
    packages_in,
    site_packages,
    snapshot,
    start,
    wizard,
)


def undo(env):
    return wizard("undo", "--env", env, "--yes", "--json")


def listed():
    rows = wizard("environments", "--json").json["environments"]
    return {row["env"].rpartition("/")[2]: (row["paddle"], row["made_by_wizard"], row["can_undo"]) for row in rows}


@pytest.fixture
def own_venv(tmp_path, index):
    index.publish(paddle_wheel("3.0.0"), make_wheel("mine", "1.0"))
    return make_venv(tmp_path / "own", index, "paddlepaddle==3.0.0", "setuptools")


def test_undo_needs_no_network_no_cache_and_goes_back_one_change(own_venv, index, home):
    before = snapshot(own_venv)
    assert install(own_venv, index, "--paddle", "3.2.2").code == install(own_venv, index, "--paddle", "3.2.2").code == 0
    assert listed() == {"own": ("paddlepaddle 3.2.2", False, True)}
    index.close()
    shutil.rmtree(home)

    assert wizard("undo", "--env", own_venv, typed="\n").code == 130
    result = undo(own_venv / "bin/python")
    assert (result.code, result.json["status"]) == (0, "ok")
    assert result.json["changes"] == [{"name": "paddlepaddle", "action": "change", "old": "3.2.2", "new": "3.0.0"}]
    assert snapshot(own_venv) == before
    assert undo(own_venv).summary == (3, "blocked", "nothing-to-undo")


@pytest.mark.slow
def test_undo_keeps_what_the_user_did_since_or_refuses(own_venv, index):
    install(own_venv, index, "--paddle", "3.2.2")
    add_packages(own_venv, index, "mine")
    patch = site_packages(own_venv) / "paddle/my_patch.py"
    patch.write_text("mine")
    before = snapshot(own_venv)
    result = undo(own_venv)
    assert result.summary == (3, "blocked", "changed-since")
    assert str(patch) in result.json["diagnoses"][0]["why"]
    assert snapshot(own_venv) == before

    patch.unlink()
    assert undo(own_venv).code == 0
    assert {"paddlepaddle": "3.0.0", "mine": "1.0"}.items() <= packages_in(own_venv).items()

    install(own_venv, index, "--paddle", "3.2.2")
    add_packages(own_venv, index, "paddlepaddle==3.0.0")
    assert undo(own_venv).summary == (3, "blocked", "changed-since")


def test_undoing_a_new_environment_removes_it_and_the_folders_made_for_it(tmp_path, index):
    install(tmp_path / "a/b", index)
    assert undo(tmp_path / "a/b").code == 0
    assert (snapshot(tmp_path), listed()) == ({}, {})


@pytest.mark.slow
def test_an_install_that_was_killed_is_listed_and_can_be_undone(tmp_path, index):
    process = start("install", *install_options(tmp_path / "a/b", index), "--yes")
    assert any("Testing Paddle" in line for line in process.stderr)
    process.kill()
    finish(process)

    assert [row["interrupted"] for row in wizard("environments", "--json").json["environments"]] == [True]
    assert undo(tmp_path / "a/b").code == 0
    assert listed() == {}
    assert not list(tmp_path.rglob("*.py"))


def test_remove_deletes_only_what_the_wizard_created(tmp_path, index, own_venv):
    env = tmp_path / "made"
    install(env, index, "--paddle", "3.0.0")
    install(env, index, "--paddle", "3.2.2", "--with", "mine")
    (tmp_path / "data").mkdir()
    mine = [env / "train.py", env / "bin/run.sh", site_packages(env) / "paddle/patch.py", tmp_path / "data/python"]
    for path in mine:
        path.write_text("mine")
    (env / "lib/data").symlink_to(tmp_path / "data")
    assert listed() == {"made": ("paddlepaddle 3.2.2", True, True)}

    assert wizard("environments", "--remove", env, "--json").code == 2
    assert wizard("environments", "--remove", own_venv, "--yes", "--json").summary[:2] == (3, "blocked")
    result = wizard("environments", "--remove", env, "--yes")
    assert (result.code, listed()) == (0, {})
    assert "did not create" in result.stdout
    assert {path for path in env.rglob("*") if path.is_file()} == set(mine[:3])
    assert mine[3].exists()


@pytest.mark.slow
def test_remove_leaves_no_trace_and_never_takes_a_later_venv_for_its_own(tmp_path, index):
    install(tmp_path / "a/b", index)
    assert wizard("environments", "--remove", tmp_path / "a/b", "--yes").code == 0
    assert snapshot(tmp_path) == {}

    install(tmp_path / "env", index)
    shutil.rmtree(tmp_path / "env")
    make_venv(tmp_path / "env")
    assert wizard("environments", "--remove", tmp_path / "env", "--yes").code == 3


def test_the_cache_can_be_listed_and_cleaned_without_harm(tmp_path, index):
    install(tmp_path / "env", index)
    files = {file["name"]: file["bytes"] for file in wizard("cache", "--json").json["files"]}
    assert (len(files), files[paddle_wheel().filename]) == (4, len(paddle_wheel().content))

    assert wizard("cache", "--clean", "--json").json["files"] == []
    assert wizard("test", "--env", tmp_path / "env").code == 0


@pytest.mark.parametrize(
    ("record", "whole"),
    [
        ("p/a.py,,2\np-1.dist-info/RECORD,,\np/libs/libcudnn.so.8,,\n", True),
        ("p/a.py,,3\np-1.dist-info/RECORD,,\n", False),
        ("p/gone.py,,\np-1.dist-info/RECORD,,\n", False),
        ("\0" * 40, False),
    ],
)
def test_whether_a_package_is_whole(tmp_path, record, whole):
    for name, text in (("p/a.py", "ab"), ("p-1.dist-info/RECORD", record)):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    assert is_whole(InstalledPackage("p", "1", (), (), tmp_path / "p-1.dist-info", False)) == whole


@pytest.fixture
def add_kernel(index, tmp_path):
    """Returns the folder that an imitation of ipykernel registers."""
    folder = tmp_path / "kernel"
    code = f"""import json, os, sys
def install(**settings):
    os.mkdir({str(folder)!r})
    with open({str(folder / "kernel.json")!r}, "w") as file:
        json.dump({{"argv": [sys.executable]}}, file)
    return {str(folder)!r}
"""
    index.publish(make_wheel("ipykernel", "6.0", files={"ipykernel/kernelspec.py": code.encode()}))

    def add(env):
        add_jupyter_kernel(env, Sources((index.url,)), Monitor())
        assert "ipykernel" in packages_in(env) and folder.is_dir()
        return folder

    return add


@pytest.mark.slow
def test_one_undo_takes_back_an_install_and_its_jupyter_kernel(own_venv, index, add_kernel):
    before = snapshot(own_venv)
    assert install(own_venv, index, "--paddle", "3.2.2").code == 0
    kernel = add_kernel(own_venv)

    assert {"ipykernel", "paddlepaddle"} <= {change["name"] for change in undo(own_venv).json["changes"]}
    assert snapshot(own_venv) == before
    assert not kernel.exists()


@pytest.mark.slow
@pytest.mark.parametrize("repointed", [False, True])
def test_a_jupyter_kernel_goes_with_its_environment(tmp_path, index, add_kernel, repointed):
    env = tmp_path / "env"
    assert install(env, index).code == 0
    kernel = add_kernel(env)
    if repointed:
        (kernel / "kernel.json").write_text('{"argv": ["/another/python"]}')

    assert wizard("environments", "--remove", env, "--yes").code == 0
    assert (env.exists(), kernel.exists()) == (False, repointed)
