import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.model.progress import Monitor
from paddle_wizard.net.download_errors import CorruptDownload
from paddle_wizard.packages.wheel_facts import facts_of_wheel, open_wheel, parse_version_file
from tests.helpers.wheels import fat_binary, paddle_wheel

dotted = st.lists(st.integers(0, 99).map(str), min_size=2, max_size=3).map(".".join)


def facts(content, monitor=None):
    with open_wheel(io.BytesIO(content), "a.whl") as archive:
        return facts_of_wheel(archive, monitor)


@given(
    dotted,
    dotted,
    st.lists(st.integers(30, 130), max_size=6),
    st.sampled_from(["=", " = ", "     = ", "\t=\t"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([int, str]),
)
def test_the_version_file_is_read_however_it_is_laid_out(cuda, cudnn, codes, equals, line_end, kind):
    values = {"cuda_version": cuda, "cudnn_version": cudnn, "compiled_cuda_archs": list(map(kind, codes))}
    lines = ["# cuda_version = '9.0'", "    cuda_version = '9.1'", "xpu_cuda_version = '9.2'"]
    lines += [f"{name}{equals}{value!r}" for name, value in values.items()]
    assert parse_version_file(line_end.join(lines)) == (cuda, cudnn, tuple(sorted(set(codes))) or None)


@given(
    st.sampled_from(["cuda_version = '", "cudnn_version='", "compiled_cuda_archs = ["]), st.text("0123456789.,']x\n")
)
def test_any_version_file_gives_numbers_or_nothing(start, rest):
    cuda, cudnn, codes = parse_version_file(start + rest)
    assert all(field.isdigit() for version in (cuda, cudnn) if version for field in version.split("."))
    assert all(0 <= code < 1000 for code in codes or ())


def test_a_cpu_wheel_has_no_cuda():
    found = facts(paddle_wheel(requires=['setuptools; python_version >= "3.12"']).content)
    assert (found.package, found.version, found.cuda, found.architectures) == ("paddlepaddle", "3.2.2", None, ())
    assert found.requires == ("numpy", 'setuptools; python_version >= "3.12"')


@pytest.mark.parametrize("library", ["libs/libphi.so", "base/libpaddle.pyd", "fluid/core_avx.so"])
def test_architectures_come_from_the_main_library_when_the_version_file_lacks_them(library):
    files = {
        f"paddle/{library}": fat_binary([61, 86] * 5 + [35]),
        "paddle/libs/libwarpctc.so": fat_binary([35, 90] * 20),
    }
    content = paddle_wheel("2.6.2", "11.8", files=files).content
    assert facts(content).architectures is None
    assert facts(content, Monitor()).architectures == (61, 86)


SMALL = paddle_wheel("3.3.1", "12.6", [75, 86], files={"paddle/__init__.py": ""}).content


@given(st.integers(0, len(SMALL) - 1))
def test_a_wheel_that_is_cut_short_is_refused(length):
    with pytest.raises(CorruptDownload):
        facts(SMALL[:length])
