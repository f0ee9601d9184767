"""`inspect` on the real GPU wheels from the default index."""

import mmap
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.helpers.wizard import wizard

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def windows_2_3_2(real_home):
    """There is no wheel of it for the Python that runs the tests, so pip is asked for another Python's."""
    path = real_home / "other-pythons/paddlepaddle_gpu-2.3.2-cp310-cp310-win_amd64.whl"
    if not path.exists():
        options = ["--no-deps", "--python-version=3.10", "--platform=win_amd64", "--no-cache-dir", "-d", path.parent]
        pip = [find_uv_bin(), "tool", "run", "--python", sys.executable, "pip"]
        subprocess.run([*pip, "download", "-q", *options, "paddlepaddle-gpu==2.3.2"], check=True)
    return path


def inspect(source):
    answer = wizard("inspect", source, "--json").json
    return answer["package"], answer["version"], answer["cuda"], answer["cudnn"], answer["architectures"]


def test_2_3_2_is_a_cuda_10_2_build_though_its_name_does_not_say_so(windows_2_3_2):
    assert inspect(windows_2_3_2) == ("paddlepaddle-gpu", "2.3.2", "10.2", "7.6.5", [35, 50, 52, 60, 61, 70, 75])


def test_by_address_only_a_small_part_is_fetched(windows_2_3_2, serve):
    server = serve()
    with windows_2_3_2.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        server.routes[f"/{windows_2_3_2.name}"] = content
        assert inspect(f"{server.url}/{windows_2_3_2.name}") == ("paddlepaddle-gpu", "2.3.2", "10.2", "7.6.5", None)
        assert server.bytes_sent < len(content) / 100


@pytest.mark.skipif(sys.version_info >= (3, 13), reason="Paddle 2.6.2 has no wheel for this Python")
def test_2_6_2_is_a_cuda_11_8_build_for_pascal_to_ampere(fetch_real):
    wheel = fetch_real("paddlepaddle-gpu", "2.6.2")
    assert inspect(wheel) == ("paddlepaddle-gpu", "2.6.2", "11.8", "8.6.0", [61, 70, 75, 80, 86])
