import io
from collections import Counter
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.packages import fatbin
from tests.helpers.wheels import fat_binary

PTX = 1
architectures = st.lists(st.sampled_from([35, 61, 70, 86, 90, 120]), max_size=5)
chunk_sizes = st.sampled_from([1, 7, 64, 1000])


def count(data, chunk):
    read = []
    with mock.patch.object(fatbin, "CHUNK_BYTES", chunk):
        images = fatbin.count_images(io.BytesIO(data), read.append)
    assert sum(read) == len(data)
    return images


@given(st.lists(st.tuples(st.binary(max_size=20), architectures, architectures), max_size=4), chunk_sizes)
def test_machine_code_is_counted_wherever_the_chunks_end_and_ptx_is_not(parts, chunk):
    data = b"".join(gap + fat_binary(code) + fat_binary(ptx, kind=PTX) for gap, code, ptx in parts)
    assert count(data, chunk) == Counter(architecture for _, code, _ in parts for architecture in code)


@given(architectures, st.integers(0, 500), chunk_sizes)
def test_a_file_that_is_cut_short_invents_nothing(code, length, chunk):
    assert count(fat_binary(code)[:length], chunk) <= Counter(code)


@given(st.binary(min_size=8, max_size=80), chunk_sizes)
def test_a_signature_that_is_a_coincidence_hides_nothing(noise, chunk):
    assert count(fat_binary([])[:8] + noise + bytes(32) + fat_binary([86]), chunk) == {86: 1}


def test_stray_images_are_not_targets():
    as_in_paddle_2_6_2 = Counter({35: 1, 50: 1, 52: 1, 60: 1, 61: 665, 70: 666, 75: 666, 80: 666, 86: 665, 90: 1})
    assert fatbin.real_targets(as_in_paddle_2_6_2) == (61, 70, 75, 80, 86)
    assert fatbin.real_targets(Counter()) == ()
