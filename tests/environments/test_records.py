import csv
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.environments.records import is_whole, listed_files, paths_to_remove
from paddle_wizard.model.packages import InstalledPackage

SITE = "lib/site-packages"


def install(environment, name, files):
    metadata = environment / SITE / f"{name}-1.dist-info"
    metadata.mkdir(parents=True)
    for file in files:
        put(metadata.parent / file)
    with (metadata / "RECORD").open("w", encoding="utf-8", newline="") as record:
        csv.writer(record).writerows([*((file, "", 4) for file in files), (f"{metadata.name}/RECORD", "", "")])
    return InstalledPackage(name, "1", (), (), metadata, False)


def put(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("text")
    return path


def remove(paths):
    for path in paths:
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


folders = st.sampled_from(["", "paddle/", "paddle/libs/", "nvidia/cudnn/", "../../bin/"])
paths = st.sets(
    st.builds("{}{}".format, folders, st.sampled_from(["a.py", "b.so", 'c, "d".txt', "中 文.py"])), max_size=6
)


@given(paths, paths, paths)
def test_removal_takes_all_that_is_the_package_s_alone_and_nothing_else(leaving, staying, unowned):
    with tempfile.TemporaryDirectory() as folder:
        environment = Path(folder).resolve()
        site, python = environment / SITE, put(environment / "bin/python")
        first, second = install(environment, "first", leaving), install(environment, "second", staying)
        kept = {put(site / file).resolve() for file in staying | (unowned - leaving)}
        remove(paths_to_remove(environment, [first], [second]))
        assert files_in(environment) == {*kept, python, second.metadata / "RECORD"}
        # An empty folder named paddle would still be imported, as a namespace.
        assert all(files_in(path) for path in site.rglob("*") if path.is_dir())


def test_a_whole_package_goes_as_one_folder_with_its_bytecode(tmp_path):
    package = install(tmp_path, "paddle", ["paddle/a.py", "six.py"])
    site = tmp_path / SITE
    put(site / "paddle/__pycache__/a.cpython-312.pyc")
    put(site / "__pycache__/other.cpython-312.pyc")
    compiled = put(site / "__pycache__/six.cpython-312.pyc")
    assert set(paths_to_remove(tmp_path, [package], [])) == {
        site / "paddle",
        site / "six.py",
        compiled,
        package.metadata,
    }


def test_nothing_outside_the_environment_is_removed(tmp_path):
    environment = tmp_path / "env"
    (environment / SITE).mkdir(parents=True)
    (tmp_path / "data").mkdir()
    (environment / SITE / "linked").symlink_to(tmp_path / "data")
    package = install(environment, "a", ["../../../notes.txt", str(tmp_path / "absolute.txt"), "linked/photo.png"])
    assert paths_to_remove(environment, [package], []) == [package.metadata]


@pytest.mark.parametrize(
    "harm",
    [
        lambda file, record: file.unlink(),
        lambda file, record: file.write_text(""),
        lambda file, record: record.unlink(),
    ],
    ids=["file gone", "file cut short", "no record"],
)
def test_a_damaged_package_is_not_whole(tmp_path, harm):
    package = install(tmp_path, "a", ["a/lib.so"])
    assert is_whole(package)
    harm(tmp_path / SITE / "a/lib.so", package.metadata / "RECORD")
    assert not is_whole(package)


@given(st.binary(max_size=60) | st.text('a/.,"\r\n\x001²', max_size=30).map(str.encode))
def test_any_record_can_be_read_and_takes_no_stranger_with_it(record):
    with tempfile.TemporaryDirectory() as folder:
        environment = Path(folder).resolve()
        package, stranger = install(environment, "a", []), put(environment / SITE / "stranger.py")
        (package.metadata / "RECORD").write_bytes(record)
        assert all(path.is_absolute() for path in listed_files(package) or ())
        assert is_whole(package) in (True, False)
        remove(paths_to_remove(environment, [package], []))
        assert files_in(environment) == {stranger}
