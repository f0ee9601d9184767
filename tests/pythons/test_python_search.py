import platform
import sys
from pathlib import Path

import pytest

from paddle_wizard.model.progress import Monitor
from paddle_wizard.pythons.python_search import detect_pythons


@pytest.fixture(autouse=True)
def empty_computer(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("PYENV_ROOT", "XDG_DATA_HOME", "UV_PYTHON_INSTALL_DIR", "CONDA_PREFIX", "MAMBA_ROOT_PREFIX"):
        monkeypatch.delenv(name, raising=False)


def old_python(version):
    """Plays a Python that is too old for the probe, and so is asked only for its version."""
    return f'#!/bin/sh\necho ran >> "$0.log"\n[ "$1" = -V ] && echo "Python {version}" >&2\n'


def others():
    found = detect_pythons(Monitor())
    return {python.version: python.found_by for python in found if python.version != platform.python_version()}


def test_pythons_are_found_where_their_managers_keep_them(tmp_path, write):
    write("bin/python3", old_python("3.0.1"))
    write(".pyenv/versions/3.1.5/bin/python", old_python("3.1.5"))
    write(".local/share/uv/python/cpython-3.2.6-linux/bin/python3", old_python("3.2.6"))
    write("miniconda3/envs/ocr/bin/python", old_python("3.3.7"))
    write("数据 盘/env/bin/python", old_python("3.4.10"))
    write(".conda/environments.txt", f"{tmp_path}/数据 盘/env\r\n{tmp_path}/gone\r\n")
    assert others() == {"3.0.1": "PATH", "3.1.5": "pyenv", "3.2.6": "uv", "3.3.7": "conda", "3.4.10": "conda"}


def test_the_store_s_stub_and_shims_are_never_started(tmp_path, write, monkeypatch):
    stubs = [write(f"{folder}/python", old_python("2.7.18")) for folder in ("WindowsApps", "shims")]
    monkeypatch.setenv("PATH", ":".join(str(stub.parent) for stub in stubs))
    assert others() == {}
    assert not list(tmp_path.rglob("*.log"))


def test_one_python_under_many_names_counts_once_and_broken_ones_not_at_all(tmp_path, write):
    write("bin/python", "#!/bin/sh\nexit 1\n")
    write("bin/python3.8", "not a program")
    (tmp_path / "bin/python3.9").symlink_to("gone")
    (tmp_path / "bin/python3.7").symlink_to("python3.7")
    (tmp_path / "bin/python3").symlink_to(sys.executable)
    (python,) = detect_pythons(Monitor())
    assert (python.version, python.bits, python.found_by) == (platform.python_version(), 64, "PATH")
    assert Path(python.path) == Path(sys._base_executable).resolve()


def test_a_python_is_asked_again_only_when_it_has_changed(tmp_path, write):
    write("bin/python", old_python("2.7.5"))
    assert others() == {"2.7.5": "PATH"}
    (tmp_path / "bin/python.log").unlink()
    assert others() == {"2.7.5": "PATH"}
    assert not (tmp_path / "bin/python.log").exists()
    write("bin/python", old_python("2.7.18"))
    assert others() == {"2.7.18": "PATH"}


@pytest.mark.parametrize("content", [b"", b"[1]", b"\0" * 100, b'{"\xff": 1}'])
def test_a_damaged_memory_of_pythons_is_ignored(home, content):
    assert detect_pythons(Monitor())
    next(home.rglob("pythons.json")).write_bytes(content)
    assert detect_pythons(Monitor())
