"""Identifying the cuDNN that a user supplies."""

import contextlib
import tarfile
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement, accept_cudnn
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.libraries import parse_library_name
from paddle_wizard.model.progress import Monitor
from tests.helpers.cudnn_archives import Link, dll, linux_files, pack, shared_library, windows_files
from tests.helpers.wheels import fat_binary

LINUX, WINDOWS = CudnnRequirement("11.8", "8.6.0", "linux-x86_64"), CudnnRequirement("11.8", "8.6.0", "windows-x86_64")
HEADER = b"#define CUDNN_MAJOR 8\r\n#define CUDNN_MINOR 9\r\n#define CUDNN_PATCHLEVEL 7\r\n"


@pytest.fixture
def accept(tmp_path):
    (tmp_path / "scratch").mkdir()
    return lambda source, need=LINUX: accept_cudnn(source, need, tmp_path / "scratch", Monitor())


@pytest.fixture
def refusal(accept):
    def refuse(source, need=LINUX):
        with pytest.raises(BadInput) as caught:
            accept(source, need)
        diagnosis = caught.value.diagnosis
        assert need.archive in str(diagnosis.fixes[0])
        return diagnosis.cause, str(diagnosis.why)

    return refuse


@pytest.mark.parametrize("name", ["a.tar.xz", "a.tgz", "a.tar", "a.zip", "下载 (1)"])
@pytest.mark.parametrize("folder", ["cuda/lib64", "./deep/er/cudnn-archive/lib"])
def test_every_packing_and_depth(tmp_path, accept, name, folder):
    cudnn = accept(pack(tmp_path / name, {**linux_files(folder), "cuda/lib64/libcudnn_static.a": b"!<arch>"}))

    assert (cudnn.version, cudnn.cuda, cudnn.platform, len(cudnn.files)) == ("8.9.7", "11", "linux-x86_64", 7)
    assert {file.read_bytes() for file in cudnn.files} == {shared_library()}


def test_a_wheel_gives_its_version_in_a_header(tmp_path, accept):
    files = {**linux_files("nvidia/cudnn/lib", links=False), "nvidia/cudnn/include/cudnn_version.h": HEADER}
    assert accept(pack(tmp_path / "renamed.whl", files)).version == "8.9.7"


def test_one_library_stands_for_its_folder(tmp_path, accept):
    assert len(accept(pack(tmp_path / "cudnn", linux_files("lib")) / "lib/libcudnn.so.8").files) == 7


def test_the_windows_installer_has_a_folder_for_each_cuda(tmp_path, accept):
    files = windows_files("v9.5/bin/11.8", "9.5.1.17", 11) | windows_files("v9.5/bin/12.6/x64", "9.5.1.17", 12)
    cudnn = accept(pack(tmp_path / "CUDNN", files), CudnnRequirement("12.6", "9.5.1", "windows-x86_64"))

    assert (cudnn.version, cudnn.cuda) == ("9.5.1", "12")
    assert {file.parent.parent.name for file in cudnn.files} == {"12.6"}


def test_a_zip_made_on_windows_in_capitals(tmp_path, accept):
    files = {name.upper().replace("/", "\\"): content for name, content in windows_files().items()}
    assert len(accept(pack(tmp_path / "cudnn.zip", files), WINDOWS).files) == 7


@pytest.mark.parametrize(("newest", "cuda"), [(70, 9), (75, 10), (80, 11)])
def test_an_old_cudnn_is_dated_by_its_gpu_code(tmp_path, accept, refusal, newest, cuda):
    content = shared_library(7605, "static") + fat_binary([35, newest])
    source, need = (
        pack(tmp_path / "a.tgz", {"cuda/lib64/libcudnn.so.7.6.5": content}),
        CudnnRequirement("10.2", "7.6.5", LINUX.platform),
    )
    if cuda == 10:
        assert accept(source, need).version == "7.6.5"
    else:
        assert refusal(source, need) == ("wrong-cuda-variant", f"It is for CUDA {cuda}.")


def test_the_contents_count_and_not_the_name(tmp_path, refusal):
    source = pack(tmp_path / "cudnn-linux-x86_64-8.9.7.29_cuda11-archive.tar.xz", linux_files(cuda=12))
    assert refusal(source) == ("wrong-cuda-variant", "It is for CUDA 12.")


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "folder"])
@pytest.mark.parametrize(
    ("files", "cause", "words"),
    [
        (windows_files, "wheel-wrong-platform", "for windows"),
        (lambda: linux_files(version="9.5.1"), "cudnn-version-mismatch", "cuDNN 9"),
        (lambda: {n: c for n, c in linux_files().items() if "cnn_train" not in n}, "cudnn-incomplete", "cnn_train"),
        (
            lambda: linux_files(links=False) | {"cudnn-archive/lib/libcudnn.so.8": shared_library()[:5000]},
            "corrupt-download",
            "cut short",
        ),
        (lambda: {"readme.txt": b"hello"}, "bad-input", "none of cuDNN's libraries"),
        (lambda: linux_files() | {"cudnn-archive/lib/libcudnn.so": Link("../../../x")}, "bad-input", "outside"),
        (lambda: linux_files() | {"cudnn-archive/lib/libcudnn.so": Link("/etc/hostname")}, "bad-input", "outside"),
    ],
)
def test_a_wrong_one_is_refused(tmp_path, refusal, name, files, cause, words):
    found, why = refusal(pack(tmp_path / name, files()))
    assert found == cause
    assert words in why


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
@pytest.mark.parametrize("entry", ["../up.txt", "/root.txt", "a/../../up.txt", "C:\\up.txt", "..\\up.txt"])
def test_an_entry_that_leads_outside(tmp_path, refusal, name, entry):
    assert "outside" in refusal(pack(tmp_path / name, {entry: b"", **linux_files()}))[1]
    assert not any((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name", ["a.zip", "a.tar", "a.tgz", "a.tar.xz"])
def test_a_truncated_archive(tmp_path, refusal, name):
    source = pack(tmp_path / name, linux_files())
    source.write_bytes(source.read_bytes()[: source.stat().st_size * 2 // 3])
    assert refusal(source)[0] == "corrupt-download"


def test_the_limits(tmp_path, refusal):
    assert "10,000" in refusal(pack(tmp_path / "many.zip", {str(n): b"" for n in range(10_001)}))[1]
    entry = tarfile.TarInfo("libcudnn.so.8")
    entry.size = 21 * 10**9
    (tmp_path / "huge.tar").write_bytes(entry.tobuf(tarfile.GNU_FORMAT) + bytes(2048))
    assert "20 GB" in refusal(tmp_path / "huge.tar")[1]


def test_what_is_no_archive(tmp_path, refusal):
    (tmp_path / "cudnn.zip").write_text("<html>Please log in</html>")
    assert "the download failed" in refusal(tmp_path / "cudnn.zip")[1]
    (tmp_path / "notes.zip").write_text("Some notes")
    assert "not a zip" in refusal(tmp_path / "notes.zip")[1]
    assert "could not be opened" in refusal(tmp_path / "absent.zip")[1]


def test_zlibwapi_is_needed_for_some_releases_and_must_be_64_bit(tmp_path, accept, refusal):
    source = pack(tmp_path / "cudnn.zip", windows_files(version="8.6.0.163"))
    (tmp_path / "zlibwapi.dll").write_bytes(dll(machine=0x014C))
    assert refusal(source, WINDOWS)[0] == "zlibwapi-missing"

    (tmp_path / "zlibwapi.dll").write_bytes(dll())
    assert accept(source, WINDOWS).zlib == tmp_path / "zlibwapi.dll"
    assert accept(pack(tmp_path / "new.zip", windows_files()), WINDOWS).zlib is None


@settings(max_examples=120)
@given(st.sampled_from(["a.zip", "a.tar", "a.tgz", "a.tar.xz"]), st.floats(0, 1), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_gives_a_refusal_or_whole_files(name, place, noise):
    with tempfile.TemporaryDirectory() as folder:
        source = pack(Path(folder, name), windows_files())
        content = source.read_bytes()
        start = int(place * len(content))
        source.write_bytes(content[:start] + noise + content[start + len(noise) :])
        with contextlib.suppress(BadInput):
            files = accept_cudnn(source, WINDOWS, Path(folder), Monitor()).files
            # A plain tar has no checksum of its contents.
            assert name == "a.tar" or {file.read_bytes() for file in files} == {dll()}


@given(st.text() | st.from_regex(r"(lib)?cu(dnn|blas)[a-z_.0-9/]{0,20}(\.so|\.dll)[.0-9]{0,9}", fullmatch=True))
def test_a_library_name_never_holds_a_path(text):
    assert parse_library_name(text) is None or not {"/", "\\"} & set(text)
