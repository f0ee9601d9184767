import contextlib
import hashlib
import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.model.progress import Monitor
from paddle_wizard.net.download_errors import CorruptDownload
from paddle_wizard.packages.wheel_check import verify_contents
from tests.helpers.wheels import make_wheel

RECORD = "a-1.dist-info/RECORD"
names = st.text("ab 中_", min_size=1, max_size=5).map("a/{}.py".format)
members = st.dictionaries(names, st.binary(max_size=30), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def verify(tmp_path_factory):
    path = tmp_path_factory.mktemp("wheel") / "a.whl"

    def check(content):
        path.write_bytes(content)
        verify_contents(path, path.name, Monitor())

    return check


def unpacked(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@given(members, st.sampled_from(["changed", "removed", "added"]))
def test_a_wheel_passes_only_while_it_matches_its_record(verify, files, harm):
    verify(make_wheel("a", "1", files=files).content)
    name = "a/stowaway.py" if harm == "added" else min(files)
    swapped = {name: None if harm == "removed" else files.get(name, b"") + b"!"}
    with pytest.raises(CorruptDownload) as raised:
        verify(make_wheel("a", "1", files=files, swapped=swapped).content)
    assert name in str(raised.value)


def test_no_damaged_byte_gets_through_or_escapes_as_another_error(verify):
    content = make_wheel("a", "1").content
    for place in range(len(content)):
        for bits in (0x0C, 0x81):  # the first turns "stored" into bzip2
            damaged = content[:place] + bytes([content[place] ^ bits]) + content[place + 1 :]
            with contextlib.suppress(CorruptDownload):
                verify(damaged)
                assert unpacked(damaged) == unpacked(content), place  # only a date or the like was hit


def test_a_record_as_windows_tools_write_it(verify):
    record = unpacked(make_wheel("a", "1").content)[RECORD]
    verify(make_wheel("a", "1", swapped={RECORD: record.replace(b"\n", b"\r\n").replace(b"a/", b"a\\")}).content)


@pytest.mark.parametrize(
    "swapped",
    [{RECORD: None}, {RECORD: b""}, {RECORD: b"\xff"}, {f"{RECORD}.py": b"unlisted"}],
    ids=["no record", "empty record", "record is no text", "named like the record"],
)
def test_a_wheel_that_its_record_does_not_cover_is_refused(verify, swapped):
    with pytest.raises(CorruptDownload):
        verify(make_wheel("a", "1", swapped=swapped).content)


def test_a_record_with_hashes_in_hex_is_checked_too(verify):
    files = unpacked(make_wheel("a", "1").content)
    rows = [f"{name},sha256={hashlib.sha256(data).hexdigest()},{len(data)}\n" for name, data in files.items()]
    record = "".join(rows).encode()
    verify(make_wheel("a", "1", swapped={RECORD: record}).content)
    with pytest.raises(CorruptDownload):
        verify(make_wheel("a", "1", swapped={RECORD: record, "a-1.dist-info/METADATA": b"changed"}).content)
