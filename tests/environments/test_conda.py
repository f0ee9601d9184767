"""Environments that are laid out as conda's are."""

import json

import pytest

from tests.helpers.conda import make_conda_like
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import add_packages, install, site_packages, snapshot, wizard

pytestmark = pytest.mark.slow
CLASH = (
    "import sys\nif 'paddle' in sys.modules: raise ImportError(\"libstdc++.so.6: version `CXXABI_1.3.15' not found\")"
)


@pytest.fixture
def env(tmp_path):
    return make_conda_like(tmp_path / "conda/envs/ml")


def add_as_conda(env, name, version, files):
    paths = [site_packages(env) / file for file in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
    record = {"name": name, "version": version, "files": [path.relative_to(env).as_posix() for path in paths]}
    (env / f"conda-meta/{name}-{version}-0.json").write_text(json.dumps(record))


def test_a_clash_with_condas_cv2_is_never_healthy_and_the_way_out_is_a_new_folder(env, index, tmp_path):
    add_as_conda(env, "py-opencv", "5.0.0", {"cv2/__init__.py": CLASH})
    by_name = {"MAMBA_ROOT_PREFIX": tmp_path / "conda"}
    installed = install("ml", index, env=by_name, cwd=tmp_path)
    examined = wizard("doctor", "--env", "ml", "--no-mirrors", "--json", env=by_name, cwd=tmp_path)

    for result in (installed, examined):
        assert (result.summary, result.json["env"]) == ((1, "failed", "conda-conflict"), str(env))
        (found,) = result.json["diagnoses"]
        assert "import paddle last" in found["fixes"][1]
        assert not {"ml", str(env)} & set(found["actions"][0]["command"])
    assert not (tmp_path / "ml").exists()


def test_the_review_marks_condas_packages_and_lists_one_that_is_overwritten(env, index):
    index.publish(make_wheel("numpy", "2.4.6"), make_wheel("opencv-python", "4.11", files={"cv2/__init__.py": ""}))
    add_packages(env, index, "numpy==2.4.6")
    (site_packages(env) / "numpy-2.4.6.dist-info/INSTALLER").write_text("conda")
    add_as_conda(env, "py-opencv", "5.0.0", {"cv2/__init__.py": "old = True"})
    result = install(env, index, "--with", "opencv-python")

    first_review = result.stderr.partition("Steps:")[0]
    assert all(words in first_review for words in ("numpy 2.4.6 (conda) -> 2.3.5", "overwrite py-opencv 5.0.0 (conda)"))
    marked = {
        change["name"]: change.get("overwritten", False) for change in result.json["changes"] if change.get("conda")
    }
    assert (result.code, marked) == (0, {"numpy": False, "py-opencv": True})


def test_a_package_that_only_conda_can_change_gets_condas_command(env, index):
    index.publish(paddle_wheel("2.6.1"), make_wheel("numpy", "1.26.4"))
    add_as_conda(
        env, "setuptools", "84.0.0", {"setuptools-84.0.0.egg-info/PKG-INFO": "Name: setuptools\nVersion: 84.0.0"}
    )
    result = install(env, index, "--paddle", "2.6.1")
    assert result.summary == (3, "blocked", "dependency-conflict")
    assert f"conda install -p {env} 'setuptools<80'" in result.json["diagnoses"][0]["fixes"][1]


def test_an_externally_managed_environment_is_left_alone(env, index):
    (site_packages(env).parent / "EXTERNALLY-MANAGED").write_text("[externally-managed]\n")
    before = snapshot(site_packages(env))
    assert install(env, index).summary == (3, "blocked", "externally-managed")
    assert snapshot(site_packages(env)) == before
