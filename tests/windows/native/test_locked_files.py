"""Windows cannot rename what is open or loaded. These are the real refusals that other tests only imitate."""

import subprocess
import sys
import threading

import pytest

from paddle_wizard.environments.transaction import transaction
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.system import files
from paddle_wizard.system.ownership import fingerprints_of
from tests.helpers.wizard import snapshot


def replace_both(folder):
    with transaction(folder, Monitor(), fingerprints_of(folder, "ab")) as change:
        change.staged.mkdir()
        for name in "ab":
            (change.staged / name).write_text("new")
        change.move_in(change.staged)


@pytest.fixture
def folder(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("old")
    return tmp_path


def test_a_file_that_a_scanner_holds_for_a_moment(folder):
    threading.Timer(0.5, (folder / "b").open().close).start()
    replace_both(folder)
    assert (folder / "b").read_text() == "new"


def test_a_file_that_stays_open_changes_nothing(folder, monkeypatch):
    monkeypatch.setattr(files, "LOCK_PAUSES", (0.01,))
    before = snapshot(folder)
    holding = [sys._base_executable, "-c", "f = open('b'); print(flush=True); input()"]
    with subprocess.Popen(holding, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(Failure, match="permission-denied"):
            replace_both(folder)
        holder.communicate(b"\n")
    assert snapshot(folder) == before


def test_read_only_files_are_removed_with_their_folder(folder):
    (folder / "a").chmod(0o444)
    files.remove_tree(folder)
    assert not folder.exists()
