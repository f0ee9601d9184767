"""What each release promised still holds, and what it stored still opens. record.py made the folders beside this."""

import hashlib
import json
import os
import sys
import tarfile
from pathlib import Path

import pytest

from paddle_wizard.system.settings import Settings, load_settings
from tests.compatibility import surface
from tests.compatibility.record import HALF_FETCHED, PLACE, WITHOUT_HASH, small_wheels
from tests.helpers.wheels import make_wheel
from tests.helpers.wizard import install, packages_in, site_packages, snapshot, wizard

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/surface.json"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def promised(release, part):
    return json.loads((release / "surface.json").read_text())[part]


def key(text):
    return hashlib.sha256(str(text).encode()).hexdigest()[:32]


@pytest.fixture
def stored(release, tmp_path, monkeypatch):
    """The release's files, as if they had been written in this folder."""
    with tarfile.open(release / "stored.tar.gz") as archive:
        archive.extraction_filter = lambda entry, _path: entry
        archive.extractall(tmp_path)
    for record in list(tmp_path.glob("home/environments/*")):
        path, times = json.loads(record.read_text())["path"], record.stat()
        assert record.stem == key(path)
        moved = record.rename(record.with_stem(key(path.replace(str(PLACE), str(tmp_path)))))
        moved.write_text(moved.read_text().replace(str(PLACE), str(tmp_path)))
        os.utime(moved, ns=(times.st_atime_ns, times.st_mtime_ns))
    monkeypatch.setenv("PADDLE_WIZARD_HOME", str(tmp_path / "home"))
    return tmp_path


def versions(env):
    return sorted(path.stem for path in site_packages(env).glob("*.dist-info"))


def run(*arguments):
    return wizard(*arguments, "--json", "--lang", "en")


def test_commands_and_options(release):
    now = surface.options()
    for command, options in promised(release, "options").items():
        assert set(options) <= set(now[command])
        required = {option for option in now[command] if not option.startswith("[")}
        assert required <= set(options), "a new option must not be required"


def test_cause_ids(release):
    assert set(promised(release, "causes")) <= set(surface.causes())


@pytest.mark.slow
def test_exit_codes_and_json_keys(release, tmp_path, index):
    now = surface.replies(tmp_path, index)
    for name, then in promised(release, "replies").items():
        assert (now[name]["exit code"], now[name]["status"]) == (then["exit code"], then["status"]), name
        assert set(then["keys"]) - set(now[name]["keys"]) == set(), name


def test_the_profile_gives_the_plan_that_its_report_shows(stored):
    result = run("plan", "--machine", stored / "profile.json")
    assert (result.build, result.json["build"]["python"]) == (("3.2.2", "cpu"), "3.11")
    assert "Paddle 3.2.2 for the CPU, with Python 3.11" in (stored / "report.md").read_text()


@pytest.mark.parametrize("name", ["report.zip", "report.md"])
def test_a_report_is_known_for_one(stored, name):
    before = (stored / name).read_bytes()
    assert run("report", "--output", stored / name).code == 0
    assert (stored / name).read_bytes() != before


def test_settings(stored):
    assert load_settings() == Settings(1, "zh_CN", "dark", "cpu", ("paddleocr>=3",), str(PLACE / "made"))


def test_the_list_of_environments(stored):
    before = snapshot(stored / "killed"), snapshot(stored / "killed-new")
    rows = run("environments").json["environments"]
    assert {Path(row["env"]).name: (row["paddle"], row["made_by_wizard"], row["can_undo"]) for row in rows} == {
        "made": ("paddlepaddle 3.2.2", True, True),
        "changed": ("paddlepaddle 3.2.2", False, True),
        "killed": ("paddlepaddle 3.2.2", False, True),
        "killed-new": ("paddlepaddle 3.2.2", True, True),
    }
    assert (snapshot(stored / "killed"), snapshot(stored / "killed-new")) == before


@pytest.mark.parametrize("name", ["changed", "killed"])
def test_a_committed_and_an_open_journal_can_be_undone(stored, name):
    assert run("undo", "--env", stored / name, "--yes").code == 0
    assert versions(stored / name) == ["paddlepaddle-3.2.0"]
    assert (site_packages(stored / name) / "paddle/__init__.py").read_text().endswith("# 3.2.0\n")


@pytest.mark.parametrize("name", ["made", "killed-new"])
@pytest.mark.parametrize("command", [("undo", "--env"), ("environments", "--remove")])
def test_an_environment_that_it_made_can_be_taken_away(stored, name, command):
    assert run(*command, stored / name, "--yes").code == 0
    assert not (stored / name).exists()


@pytest.mark.parametrize("edited", ["bin/activate", "lib/python3.11/site-packages/helper/__init__.py"])
def test_its_journal_and_its_list_tell_an_edit_from_its_own_file(stored, edited):
    (stored / "made" / edited).write_text("mine")
    assert run("undo", "--env", stored / "made", "--yes").summary == (3, "blocked", "changed-since")
    assert run("environments", "--remove", stored / "made", "--yes").code == 0
    assert [path for path in (stored / "made").rglob("*") if path.is_file()] == [stored / "made" / edited]


@pytest.mark.parametrize("name", ["killed", "killed-new"])
def test_an_open_journal_with_every_file_in_place_is_finished(stored, name):
    (site_packages(stored / name) / "mine.py").write_text("mine")
    run("test", "--env", stored / name)
    assert "paddlepaddle-3.2.2" in versions(stored / name)
    assert (site_packages(stored / name) / "mine.py").exists()
    assert [path.name for path in (stored / name).glob(".paddle-wizard/*.json")] == ["undo.json"]


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the bundle is for Python 3.11")
def test_a_bundle_installs_and_can_be_brought_up_to_date(stored, serve):
    install(stored / "new", None, "--bundle", stored / "bundle")
    assert packages_in(stored / "new") == {"paddlepaddle": "3.2.2", "numpy": "1.0", "setuptools": "1.0", "pip": "1.0"}

    index = serve()
    index.publish(*small_wheels())
    options = ["--no-mirrors", "--index-url", index.url, "--python", sys.executable, "--device", "cpu", "--yes"]
    assert run("bundle", "--output", stored / "bundle", *options, "--paddle", "3.2.0").code == 0
    assert [path.name for path in stored.glob("bundle/wheels/paddle*")] == ["paddlepaddle-3.2.0-py3-none-any.whl"]
    assert "3.2.0" in (stored / "bundle/HOW-TO-INSTALL.txt").read_text()


def test_cached_and_half_fetched_files_are_not_fetched_again(stored, serve):
    files = {file["name"]: file["finished"] for file in run("cache").json["files"]}
    assert (files["helper-1.0-py3-none-any.whl"], files[HALF_FETCHED.filename]) == (True, False)
    index = serve()
    index.publish(*small_wheels(), HALF_FETCHED)
    install(stored / "new", index, "--device", "cpu", "--with", "half", "--with", "helper")

    assert {"half", "helper"} <= packages_in(stored / "new").keys()
    assert index.whole_downloads() == []
    size = len(HALF_FETCHED.content)
    assert f"bytes={size // 2}-{size - 1}" in [headers.get("Range") for _path, headers in index.requests]


def test_a_remembered_hash_still_guards_its_file(stored, serve):
    index = serve()
    index.publish(*small_wheels())
    index.publish_bare(
        make_wheel(WITHOUT_HASH.name, "3.3.1", files={"paddle/version.py": "cuda_version = '12.6' "}), "/cu126"
    )
    (memo,) = stored.glob("home/cache/remembered/*")
    source = json.loads(memo.read_text())["file"]
    assert memo.stem == key(source)
    memo.rename(memo.with_stem(key(f"{index.url}/cu126/ {WITHOUT_HASH.filename}")))
    assert run("cache", "--clean").json["files"] == []

    options = ["--no-mirrors", "--index-url", index.url, "--paddle-index", index.url, "--python", sys.executable]
    result = run(
        "bundle", "--output", stored / "b", *options, "--os", "linux", "--card", "8.6", "--driver", "581", "--yes"
    )
    assert "the same source gave before" in result.json["diagnoses"][0]["why"]
