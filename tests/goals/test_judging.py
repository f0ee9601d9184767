"""The parsers and comparisons behind a goal's verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from paddle_wizard.goals.default_models import Release, needs_of
from paddle_wizard.goals.reading import is_the_known_text, known_lines
from paddle_wizard.goals.weights import is_cut_short
from tests.helpers.standin_ocr import tensor

SHAPES = st.lists(st.lists(st.integers(1, 9), max_size=3), min_size=1, max_size=4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("judging")


@given(SHAPES, st.data())
def test_weights_are_cut_short_wherever_a_tensor_is(folder, shapes, data):
    tensors = [tensor(*shape) for shape in shapes]
    whole, ends = b"".join(tensors), {len(b"".join(tensors[: n + 1])) for n in range(len(tensors))}
    for length in (len(whole), data.draw(st.integers(0, len(whole)))):
        (folder / "weights").write_bytes(whole[:length])
        assert is_cut_short(folder / "weights") == (length not in ends)


@given(st.binary(max_size=80), st.booleans())
def test_any_bytes_get_an_answer_and_a_strange_layout_is_left_to_paddle(folder, content, starts_right):
    (folder / "weights").write_bytes((bytes(16) + b"\x0c\0\0\0" if starts_right else b"?") + content)
    assert is_cut_short(folder / "weights") <= starts_right


@given(
    st.sampled_from(
        ["", "5", "- a", "a: [", "SubModules: 3", "SubModules: {a: null}", "model_name: ../../x", "&a [*a]"]
    )
    | st.text(max_size=40)
)
def test_a_pipeline_file_that_makes_no_sense_names_no_models(folder, text):
    for name, content in (("paddlex/configs/pipelines/OCR.yaml", text), ("paddleocr/_pipelines/ocr.py", "")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    releases = dict.fromkeys(("paddleocr", "paddlex"), Release("3.5.0", folder))
    assert [needs.models for needs in needs_of(releases)] == [()]


@given(st.permutations(known_lines()), st.booleans())
def test_order_spaces_and_case_do_not_count(lines, split):
    lines = [word for line in lines for word in line.split()] if split else [line.upper() for line in lines]
    assert is_the_known_text(lines)


@given(st.sets(st.integers(0, len("".join("".join(known_lines()).split())) - 1), max_size=12))
def test_more_than_two_wrong_letters_are_a_misreading(places):
    letters = ["#" if place in places else c for place, c in enumerate("".join("".join(known_lines()).split()))]
    assert is_the_known_text(["".join(letters)]) == (len(places) < 3)


@pytest.mark.parametrize(
    "lines",
    [
        [],
        [line for line in known_lines() if line.isascii()],
        known_lines()[1:],
        [*known_lines(), "noise"],
        [line.replace("Thank", "#####") for line in known_lines()],
    ],
    ids=["nothing", "no Chinese", "a line less", "a line more", "a word that other lines could spell"],
)
def test_missing_or_invented_text_is_a_misreading(lines):
    assert not is_the_known_text(lines)
