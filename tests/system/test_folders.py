import sys

from paddle_wizard.system import folders


def test_under_the_stores_python_the_home_is_where_its_files_really_go(tmp_path, monkeypatch):
    """A link stands in for the redirection, which Windows also shows in a file's real path."""
    (tmp_path / "LocalCache").mkdir()
    (tmp_path / "paddle-wizard").symlink_to("LocalCache")
    monkeypatch.delenv("PADDLE_WIZARD_HOME")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert folders.home() == tmp_path / "paddle-wizard"

    monkeypatch.setattr(sys, "base_prefix", r"C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.12")
    assert folders.home() == tmp_path / "LocalCache"
