"""Work that is done while files still arrive changes nothing about the result."""

import os
import subprocess
import sys
import zipfile
from concurrent.futures import wait

import pytest

from paddle_wizard.install import head_start
from paddle_wizard.install.install_job import carry_out
from paddle_wizard.install.prepare import prepare
from paddle_wizard.install.request import Request
from paddle_wizard.model.errors import Failure
from paddle_wizard.model.packages import VerifiedFile, WheelFile
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.packages import cache as cache_module
from paddle_wizard.packages.cache import Cache
from tests.helpers.machines import machine
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import packages_in

SOURCES = {
    "paddle/__init__.py": "import os\nfrom . import a\nfrom paddle.deep.b import name\ndef later(): import paddle.lazy",
    "paddle/a.py": "try:\n    import paddle.broken\nexcept SyntaxError:\n    pass",
    "paddle/deep/__init__.py": "",
    "paddle/deep/b.py": "from ..c import name",
    "paddle/c.py": "name = 'compiled'",
    "paddle/broken.py": "print 'Python 2'",
    "paddle/lazy.py": "",
}


def test_python_uses_the_bytecode_until_the_source_changes(tmp_path):
    wheel = make_wheel("paddlepaddle", "3.2.2", files=SOURCES)
    path, site = tmp_path / wheel.filename, tmp_path / "site"
    path.write_bytes(wheel.content)
    with zipfile.ZipFile(path) as archive:
        archive.extractall(site)
    early = head_start.HeadStart(sys.executable, tmp_path, tmp_path)
    early.add(VerifiedFile(WheelFile("paddlepaddle", "3.2.2", wheel.filename, ()), path, "", "contents"))
    wait(early._compiling)
    early.add_bytecode(site)
    early.close()

    def name():
        command = [sys.executable, "-B", "-c", "import paddle; print(paddle.name, paddle.later.__code__.co_filename)"]
        return subprocess.check_output(command, cwd=site, text=True).split()

    assert sorted(file.name.partition(".")[0] for file in site.rglob("*.pyc")) == ["__init__"] * 2 + ["a", "b", "c"]
    source = site / "paddle/c.py"
    status = source.stat()
    source.write_text("name = 'reparsed'")
    os.utime(source, (status.st_atime, status.st_mtime))
    assert name() == ["compiled", str(site / "paddle/__init__.py")]
    os.utime(source, (status.st_atime, status.st_mtime + 5))
    assert name()[0] == "reparsed"


@pytest.mark.parametrize("sound", [True, False])
def test_a_wheel_is_unpacked_while_another_still_arrives(tmp_path, home, bare_index, this_python, monkeypatch, sound):
    monkeypatch.setattr(head_start, "WORTH_UNPACKING_BYTES", 100_000)
    paddle, late, seen = paddle_wheel(files={"paddle/bulk": bytes(200_000)}), make_wheel("late", "1.0"), []
    if not sound:
        paddle = paddle._replace(content=paddle.content.replace(bytes(1000), b"x" * 1000, 1))
    bare_index.publish(paddle, late)
    request = Request(tmp_path / "env", Choices(python=this_python, extras=("late",)), Sources((bare_index.url,)))
    cache = Cache(home / "cache")
    proposal = prepare(request, machine(), cache, Monitor())

    def hold_back(request):
        for _tenth in range(90):
            if seen or bare_index.closing.wait(0.1):
                break
            seen.extend(cache.root.glob("partial/*/trial/lib/*/site-packages/numpy"))
        seen.append((tmp_path / "env").exists())
        request.send_body(late.content)

    bare_index.on_download(late, hold_back)
    if sound:
        assert carry_out(proposal, cache, Monitor()).status == "ok"
        assert packages_in(tmp_path / "env").keys() == {"paddlepaddle", "numpy", "setuptools", "pip", "late"}
    else:
        with pytest.raises(Failure, match="corrupt-download"):
            carry_out(proposal, cache, Monitor())
    assert (seen[0].name, seen[-1]) == ("numpy", False)
    assert not list(cache.root.glob("partial/*"))


def test_the_scratch_folder_of_a_killed_wizard_is_cleared_but_not_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_module, "ABANDONED_AFTER_SECONDS", -1)
    (tmp_path / "partial/abandoned/uv").mkdir(parents=True)
    with Cache(tmp_path).scratch() as first, Cache(tmp_path).scratch() as second:
        assert set(tmp_path.glob("partial/*")) == {first, second}
