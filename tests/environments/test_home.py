"""Coming back to an environment: the list, the undo copy, removing all of it, and exporting."""

import subprocess
import tomllib

import pytest
from packaging.pylock import Pylock
from uv import find_uv_bin

from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import add_packages, install, make_venv, packages_in, run_in, wizard

pytestmark = pytest.mark.slow


def listed():
    (entry,) = wizard("environments", "--json").json["environments"]
    return entry


def test_upgrade_then_free_the_undo_copy_then_remove_all(tmp_path, index):
    env = tmp_path / "env"
    index.publish(paddle_wheel("3.3.1"), make_wheel("mine", "1.0"))
    install(env, index)
    assert install(env, index, "--paddle", "latest").build == ("3.3.1", "cpu")
    assert (listed()["verdict"], listed()["paddle"], listed()["undo_bytes"] > 0) == (
        "cpu-verified",
        "paddlepaddle 3.3.1",
        True,
    )

    assert wizard("environments", "--free-undo", env, "--yes").code == 0
    assert (listed()["can_undo"], listed()["undo_bytes"], (env / ".paddle-wizard").exists()) == (False, 0, False)

    add_packages(env, index, "mine")
    (env / "data").mkdir()
    (env / "data/notes.txt").write_text("mine")
    assert listed()["verdict"] is None
    asked = wizard("environments", "--remove", env, "--all", typed="n\n")
    assert (asked.code, "notes.txt" in asked.stdout, "paddle/" in asked.stdout) == (130, True, False)
    assert (wizard("environments", "--remove", env, "--all", "--yes").code, env.exists()) == (0, False)


def test_the_environments_of_conda_and_uv_are_offered(tmp_path):
    (tmp_path / "conda/envs/ml/conda-meta").mkdir(parents=True)
    make_venv(tmp_path / "project/.venv")
    result = wizard("environments", "--json", env={"MAMBA_ROOT_PREFIX": tmp_path / "conda"}, cwd=tmp_path / "project")
    assert {"env": str(tmp_path / "conda/envs/ml"), "known_by": "conda", "name": "ml"} in result.json["others"]
    assert {"env": str(tmp_path / "project/.venv"), "known_by": "uv", "name": None} in result.json["others"]


@pytest.mark.parametrize("name", ["requirements.txt", "pylock.toml"])
def test_an_export_has_the_variants_address_and_no_password(tmp_path, index, serve, name):
    paddles, env, output = serve(), tmp_path / "env", tmp_path / name
    path = paddles.publish_bare(paddle_wheel("3.2.2", "12.6", [86]), "/cu126")
    index.publish(make_wheel("mine", "1.0"))
    sources = [
        "--index-url",
        index.url.replace("//", "//me:s3cret@"),
        "--paddle-index",
        paddles.url.replace("//", "//me:s3cret@"),
    ]
    assert install(env, None, *sources, "--machine", saved(tmp_path, "linux", RTX_3060)).code == 0
    add_packages(env, index, "mine")
    result = wizard("export", "--env", env, "--output", output, *sources, "--no-mirrors", "--json")

    text = output.read_text(encoding="utf-8")
    assert (paddles.url + path in text, "s3cret" in text) == (True, False)
    assert all(words in " ".join(result.json["notices"]) for words in ("NVIDIA libraries", "has not passed a test"))
    if name.endswith(".toml"):
        Pylock.from_dict(tomllib.loads(text))
    again = make_venv(tmp_path / "again")
    offline = ["--default-index", index.url] if name.endswith(".txt") else []
    subprocess.run(
        [find_uv_bin(), "pip", "install", "-q", "--no-cache", "-p", again, *offline, "-r", output], check=True
    )
    assert packages_in(again) == packages_in(env)
    assert run_in(again, "import paddle; print(paddle.version.cuda_version)") == "12.6"


def test_an_export_never_replaces_a_file_of_the_users(tmp_path, write, command):
    mine = write("requirements.txt", "flask")
    result = command("export", "--env", tmp_path, "--output", mine, "--no-mirrors", "--json")
    assert (result.code, result.json["diagnoses"][0]["cause"], mine.read_text()) == (3, "files-in-the-way", "flask")
