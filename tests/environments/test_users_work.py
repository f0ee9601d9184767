"""The wizard deletes or replaces only what it put there, unchanged, or what a review named."""

import hashlib
import json
import subprocess
import sys

import pytest

from paddle_wizard.system.settings import remember
from tests.helpers.cudnn_archives import linux_files, pack
from tests.helpers.wheels import empty_nvidia_wheels, make_wheel, paddle_wheel
from tests.helpers.wizard import (
    ROOT,
    WIZARD,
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

NEWER = json.dumps({"format": 2, "sha256": {"hex": "00"}})


@pytest.fixture
def index(index):
    index.publish(paddle_wheel("3.2.0"), paddle_wheel("3.1.0"), make_wheel("mine", "1.0"))
    index.publish(make_wheel("dep", "1.0"), make_wheel("dep", "2.0"), make_wheel("later", "1.0", ["dep>=2"]))
    return index


@pytest.fixture
def own(tmp_path, index):
    return make_venv(tmp_path / "own", index, "paddlepaddle==3.2.0", "setuptools", "dep==1.0")


def kill_in_selftest(env, index):
    process = start("install", *install_options(env, index), "--paddle", "3.2.2", "--yes")
    assert any("Testing Paddle" in line for line in process.stderr)
    process.kill()
    finish(process)


def undo(env):
    return wizard("undo", "--env", env, "--yes", "--json")


def files_of(folder):
    return {name: value for name, value in snapshot(folder).items() if "__pycache__" not in name}


@pytest.mark.slow
def test_work_after_a_kill_survives_every_command(tmp_path, index):
    env = tmp_path / "env"
    kill_in_selftest(env, index)
    add_packages(env, index, "mine")
    mine = [site_packages(env) / "mylib.py", env / "bin/run.sh"]
    for path in mine:
        path.write_text("mine")
    before = files_of(env)

    assert wizard("environments", "--json").json["environments"][0]["env"] == str(env)
    assert undo(env).summary == (3, "blocked", "changed-since")
    assert {name for name in before.items() ^ files_of(env).items() if not name[0].endswith("lock")} == set()
    result = wizard("doctor", "--env", env, "--no-mirrors", "--json")
    assert result.summary == (0, "ok", "cpu-verified")
    assert "It has been finished" in result.json["notices"][0]
    assert "mine" in packages_in(env) and all(path.exists() for path in mine)


@pytest.mark.slow
def test_the_users_own_paddle_after_a_kill_is_the_one_that_stays(own, index):
    kill_in_selftest(own, index)
    add_packages(own, index, "paddlepaddle==3.1.0")
    assert wizard("test", "--env", own, "--json").json["selftest"]["paddle"] == "3.1.0"
    assert packages_in(own)["paddlepaddle"] == "3.1.0"


@pytest.mark.slow
def test_cancel_keeps_an_install_that_the_user_has_worked_in(tmp_path, index):
    env = tmp_path / "env"
    process = start("install", *install_options(env, index), "--yes", "--json", env={"STANDIN_PADDLE": "hang"})
    assert any("Testing Paddle" in line for line in process.stderr)
    (env / "bin/run.sh").write_text("mine")
    process.terminate()
    result = finish(process)

    assert result.summary == (1, "failed", "changed-since")
    assert str(env / "bin/run.sh") in result.json["diagnoses"][0]["why"]
    assert wizard("test", "--env", env).code == 0


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["edit", "edit of the same size and date", "later package", "later toolkit", "link"])
def test_undo_names_what_it_would_harm_and_stops(tmp_path, index, harm):
    env = make_venv(tmp_path / "env", index, "dep==1.0")
    assert install(env, index, "--with", "dep==2.0").code == 0
    named = file = site_packages(env) / "dep/__init__.py"
    if harm.startswith("later"):
        index.publish(make_wheel("paddleocr", "3.0.0"))
        add_packages(env, index, named := "later" if harm == "later package" else "paddleocr")
    elif harm == "link":
        file.parent.rename(tmp_path / "checkout")
        (named := file.parent).symlink_to(tmp_path / "checkout")
    else:
        subprocess.run(["cp", "-p", file, tmp_path / "date"], check=True)
        file.write_text("mine" if harm == "edit" else file.read_text().replace("2.0", "2.1"))
        subprocess.run(["touch", "-r", tmp_path / "date", file], check=True)
    before = snapshot(tmp_path)
    result = undo(env)

    assert result.summary == (3, "blocked", "changed-since")
    assert str(named) in result.json["diagnoses"][0]["why"]
    assert snapshot(tmp_path) == before


@pytest.mark.slow
def test_undo_and_removal_spare_an_edited_activation_script_and_a_later_package(tmp_path, index):
    env = tmp_path / "env"
    install(env, index, "--with", "dep==1.0")
    with (env / "bin/activate").open("a") as script:
        script.write("export MINE=1\n")
    assert undo(env).summary == (3, "blocked", "changed-since")

    add_packages(env, index, "--reinstall", "dep==1.0", "--no-deps")
    (site_packages(env) / "dep-1.0.dist-info/INSTALLER").write_text("pip")
    assert wizard("environments", "--remove", env, "--yes").code == 0
    assert {path.name for path in env.glob("*/**/*") if path.is_file() and "dist-info" not in str(path)} == {
        "activate",
        "__init__.py",
    }


@pytest.mark.slow
def test_removal_through_a_link_says_that_nothing_is_left(tmp_path, index):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert install(tmp_path / "link", index).code == 0
    assert "still in" not in wizard("environments", "--remove", tmp_path / "link", "--yes").stdout
    assert snapshot(tmp_path / "real") == {}


@pytest.mark.slow
@pytest.mark.parametrize("inside", [False, True], ids=["outside", "inside the environment"])
def test_nothing_is_written_through_a_link(tmp_path, index, inside):
    env = make_venv(tmp_path / "env")
    checkout = pack((env if inside else tmp_path) / "checkout", {"__init__.py": b"mine"})
    (site_packages(env) / "paddle").symlink_to(checkout)
    before = snapshot(tmp_path)
    result = install(env, index)

    assert result.summary == (3, "blocked", "files-in-the-way")
    assert str(checkout) in result.json["diagnoses"][0]["why"]
    assert snapshot(tmp_path) == before


def test_the_review_names_edits_and_files_in_the_way(own, index):
    edited, stray = site_packages(own) / "dep/__init__.py", site_packages(own) / "mine/__init__.py"
    stray.parent.mkdir()
    for path in (edited, stray):
        path.write_text("precious")
    before, options = snapshot(own), [*install_options(own, index), "--with", "dep==2.0", "--with", "mine"]

    # That a package holds a file is known only after its download, so that takes a second review.
    first, second = wizard("install", *options, typed="n\n"), wizard("install", *options, typed="y\nn\n")
    assert (first.code, second.code, snapshot(own)) == (130, 130, before)
    assert str(edited) in first.stdout and str(stray) in second.stdout
    assert wizard("install", *options, typed="y\ny\n").code == 0
    assert undo(own).code == 0
    assert snapshot(own) == before


@pytest.mark.slow
@pytest.mark.parametrize("second", ["8.9.7", "8.8.1"], ids=["the same", "another"])
@pytest.mark.parametrize("between", [None, "libcudnn.so.8.9.7"], ids=["untouched", "edited"])
def test_copying_into_a_toolkit_twice_keeps_its_own_cudnn(tmp_path, bare_index, second, between):
    bare_index.publish(paddle_wheel("2.6.2", "11.8", [86]), *empty_nvidia_wheels())
    env = make_venv(tmp_path / "env", bare_index, "paddlepaddle-gpu")
    toolkit = pack(tmp_path / "cuda", {"version.txt": b"CUDA Version 11.8.0", **linux_files("lib64", "8.6.0")})
    before = snapshot(toolkit)
    options = ["--env", env, "--no-mirrors", "--to-toolkit", toolkit, "--yes", "--from"]
    first = wizard("cudnn", *options, pack(tmp_path / "first", linux_files()))
    assert "libcudnn.so.8.6.0" in first.stdout or "21 files in" in first.stdout
    if between:
        (toolkit / "lib64" / between).write_text("mine")
    again = wizard("cudnn", *options, pack(tmp_path / "second", linux_files(version=second)))

    assert undo(toolkit).code == 0
    if between:
        assert (toolkit / "lib64" / between).read_text() == "mine"
        assert len(list(toolkit.glob(".paddle-wizard/replaced-*/lib64/*.8.6.0"))) == 7
        assert ".paddle-wizard/replaced-" in again.stdout + again.stderr
    else:
        assert snapshot(toolkit) == before


@pytest.mark.slow
def test_packages_in_an_image_layer_can_be_replaced_repaired_and_put_back(tmp_path, index):
    lower, env = tmp_path / "lower", tmp_path / "mount/env"
    for name in ("lower", "upper", "upper2", "work", "work2", "mount"):
        (tmp_path / name).mkdir()
    make_venv(env, index, "paddlepaddle==3.2.0", "setuptools").rename(lower / "env")

    def in_container(layers, upper):
        options = f"lowerdir={layers},upperdir={tmp_path}/upper{upper},workdir={tmp_path}/work{upper},userxattr"
        mount = 'mount -t overlay overlay -o "$0" "$1" && shift && exec "$@"'
        return ["unshare", "-rm", "sh", "-c", mount, options, tmp_path / "mount"]

    first, second = in_container(lower, ""), in_container(f"{tmp_path}/upper:{lower}", "2")
    if subprocess.run([*first, "true"], check=False).returncode:
        pytest.skip("this system allows no overlay mount")
    assert install(env, index, "--paddle", "3.2.2", program=[*first, *WIZARD]).summary == (0, "ok", "cpu-verified")
    # The next layer of the image finds the change itself in a lower one.
    assert wizard("undo", "--env", env, "--yes", program=[*second, *WIZARD]).code == 0
    subprocess.run([*second, "diff", "-r", "--no-dereference", env, lower / "env"], check=True)

    damaged = env / site_packages(lower / "env").relative_to(lower / "env") / "numpy/linalg/__init__.py"
    subprocess.run([*second, "rm", damaged], check=True)
    options = ["--env", env, "--no-mirrors", "--index-url", index.url, "--fix", "--yes", "--json"]
    assert wizard("doctor", *options, program=[*second, *WIZARD]).json["repaired"] == ["damaged-install"]


@pytest.mark.slow
def test_cleaning_waits_for_an_install(tmp_path, index):
    index.publish(make_wheel("big", "1.0", files={"big.bin": bytes(3_000_000)}))
    index.rate = 3_000_000
    process = start("install", *install_options(tmp_path / "env", index), "--with", "big", "--yes", "--json")
    assert any(line.startswith("Downloading") for line in process.stderr)
    cleaning = [start("cache", "--clean") for _ in range(2)]

    assert finish(process).summary == (0, "ok", "cpu-verified")
    assert [finish(each).code for each in cleaning] == [0, 0]
    assert wizard("cache", "--json").json["files"] == []


def test_cleaning_spares_what_the_user_keeps_in_the_cache_folder(home):
    mine = ["wheels/mine-1.0-py3-none-any.whl", "wheels/cu118/mine-1.0-py3-none-any.whl", "unfinished/thesis.data"]
    cache = pack(home / "cache", dict.fromkeys([*mine, "partial/results/a.txt"], b"mine"))
    subprocess.run(["touch", "-d", "2020-01-01", cache / "partial/results"], check=True)
    assert wizard("cache", "--clean", "--json").json["files"] == []
    assert len([path for path in cache.rglob("*") if path.is_file() and path.read_bytes() == b"mine"]) == 4


def bundle(folder, index, *more, **options):
    choices = ["--no-mirrors", "--index-url", index.url, "--python", sys.executable, "--device", "cpu", "--json"]
    return wizard("bundle", "--output", folder, *choices, *more, **options)


@pytest.mark.slow
@pytest.mark.parametrize("names", [["HOW-TO-INSTALL.txt"], ["HOW-TO-INSTALL.txt", "manifest.json"]])
def test_a_folder_that_only_looks_like_a_bundle_is_refused(tmp_path, index, names):
    before = snapshot(pack(tmp_path / "mine", dict.fromkeys(names, b'{"mine": 1}')))
    assert (bundle(tmp_path / "mine", index, "--yes").code, snapshot(tmp_path / "mine")) == (3, before)


@pytest.mark.slow
def test_a_bundle_is_brought_up_to_date_around_the_users_changes(tmp_path, index):
    folder = tmp_path / "bundle"
    bundle(folder, index, "--with", "dep", "--with", "mine", "--yes")
    notes, (dropped,), (needed,) = folder / "HOW-TO-INSTALL.txt", folder.glob("*/dep-*"), folder.glob("*/pip-*")
    for path in (notes, dropped, needed):
        path.write_text("mine")
    declined = bundle(folder, index, typed="y\nn\n")
    assert (declined.code, needed.read_text()) == (130, "mine")
    assert str(needed) in declined.stderr

    assert bundle(folder, index, "--yes").code == 0
    assert (notes.read_text(), dropped.read_text(), needed.read_bytes()[:2]) == ("mine", "mine", b"PK")
    assert not list(folder.glob("*/mine-*"))


@pytest.mark.slow
def test_a_newer_bundle_is_never_overwritten(tmp_path, index):
    bundle(tmp_path / "b", index, "--yes")
    manifest = tmp_path / "b/manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    before = snapshot(tmp_path / "b")
    result = bundle(tmp_path / "b", index, "--yes")
    assert (result.code, snapshot(tmp_path / "b")) == (3, before)
    assert "newer" in result.json["diagnoses"][0]["why"]


def test_a_newer_journal_is_never_overwritten_nor_offered_for_undo(tmp_path, index):
    env = tmp_path / "env"
    install(env, index)
    (env / ".paddle-wizard/undo.json").write_text(NEWER)
    before = snapshot(env)

    assert [row["can_undo"] for row in wizard("environments", "--json").json["environments"]] == [False]
    assert install(env, index, "--with", "mine").summary == (3, "blocked", "rollback-failed")
    assert wizard("environments", "--remove", env, "--yes").code == 3
    assert wizard("test", "--env", env).code == 0
    assert snapshot(env) == before


@pytest.mark.slow
def test_newer_files_in_the_wizards_home_are_never_overwritten(tmp_path, bare_index, home):
    bare_index.publish_bare(paddle_wheel())
    bare_index.publish(mine := make_wheel("mine", "1.0"))
    install(tmp_path / "env", bare_index)
    (home / "cache/unfinished").mkdir(exist_ok=True)
    half = home / "cache/unfinished" / hashlib.sha256(mine.sha256.encode()).hexdigest()[:32]
    newer = [
        *home.glob("environments/*"),
        *home.glob("cache/remembered/*"),
        half.with_suffix(".log"),
        half.with_suffix(".data"),
    ]
    for path in newer:
        path.write_text(NEWER)
    wizard("cache", "--clean")

    assert install(tmp_path / "env", bare_index, "--with", "mine").code == install(tmp_path / "b", bare_index).code == 0
    assert [path.read_text() for path in newer] == [NEWER] * 4


def test_a_newer_report_is_never_overwritten(tmp_path):
    (tmp_path / "r.md").write_text(newer := "<!-- paddle-wizard report, format 2 -->")
    assert (wizard("report", "--output", tmp_path / "r.md").code, (tmp_path / "r.md").read_text()) == (2, newer)


def test_newer_settings_are_kept_however_often_they_come(home):
    contents = {f'{{"format": {number}}}' for number in (2, 3)}
    for content in contents:
        (home / "settings.json").write_text(content)
        remember(theme="dark")
    assert contents <= {path.read_text() for path in home.glob("settings*")}


@pytest.mark.slow
def test_a_check_says_that_it_reversed_a_half_made_environment(tmp_path, index):
    dying = [sys.executable, ROOT / "tests/helpers/dying.py", tmp_path / "env", "3"]
    assert install(tmp_path / "env", index, program=dying).code < 0
    result = wizard("doctor", "--env", tmp_path / "env", "--no-mirrors", "--json")
    assert (result.code, result.json["notices"]) == (
        2,
        ["An earlier install here was interrupted. It has been undone."],
    )


@pytest.mark.slow
@pytest.mark.parametrize("repaired", [False, True])
def test_a_moved_environment_can_still_be_removed(tmp_path, index, repaired):
    install(tmp_path / "old", index)
    env = (tmp_path / "old").rename(tmp_path / "new")
    with (env / "bin/activate").open("a") as script:
        script.write("export MINE=1\n")
    if repaired:
        assert wizard("doctor", "--env", env, "--no-mirrors", "--index-url", index.url, "--fix", "--yes").code == 0

    assert wizard("environments", "--remove", env, "--yes").code == 0
    assert sorted(snapshot(env)) == ["bin", "bin/activate"]
