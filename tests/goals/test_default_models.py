"""Which models a release loads, learnt from its real wheels."""

import zipfile

import pytest

from paddle_wizard.goals.default_models import Release, needs_of

pytestmark = pytest.mark.slow

HELPERS = {"PP-LCNet_x1_0_doc_ori", "UVDoc"}
LINES = "PP-LCNet_x1_0_textline_ori"


@pytest.fixture
def needs(fetch_real):
    def of(**versions):
        releases = {name: Release(v, zipfile.Path(fetch_real(name, v))) for name, v in versions.items()}
        return {each.goal.id: each for each in needs_of(releases)}

    return of


@pytest.mark.parametrize(
    ("paddleocr", "paddlex", "family", "lines"),
    [
        ("3.7.0", "3.7.2", "PP-OCRv6_medium", LINES),
        ("3.3.3", "3.3.13", "PP-OCRv5_server", LINES),
        ("3.1.1", "3.7.2", "PP-OCRv5_server", LINES),
        ("3.0.0", "3.0.0", "PP-OCRv5_mobile", "PP-LCNet_x0_25_textline_ori"),
    ],
)
def test_paddleocr_3(needs, paddleocr, paddlex, family, lines):
    found = needs(paddleocr=paddleocr, paddlex=paddlex)["ocr"]
    assert {model.name for model in found.models} == {*HELPERS, lines, f"{family}_det", f"{family}_rec"}
    assert found.online_only is None


def test_documents_need_twelve_and_none_that_are_switched_off(needs):
    names = {model.name for model in needs(paddleocr="3.7.0", paddlex="3.7.2")["documents"].models}
    assert len(names - {"PP-DocBlockLayout"}) == 12
    assert not names & {"PP-Chart2Table", "PP-OCRv4_server_seal_det"}


@pytest.mark.parametrize(
    ("version", "family", "variable"), [("2.10.0", "v4", "PADDLE_OCR_BASE_DIR"), ("2.6.1.3", "v3", None)]
)
def test_paddleocr_2(needs, version, family, variable):
    found = needs(paddleocr=version)["ocr"]
    assert [model.folder for model in found.models] == [
        f"whl/det/ch/ch_PP-OCR{family}_det_infer",
        f"whl/rec/ch/ch_PP-OCR{family}_rec_infer",
        "whl/cls/ch_ppocr_mobile_v2.0_cls_infer",
    ]
    assert (found.cache_name, found.cache_variable) == (".paddleocr", variable)


def test_a_release_that_cannot_run_offline_is_known(needs):
    assert needs(paddleocr="3.2.0", paddlex="3.2.1")["ocr"].online_only == "paddlex 3.2.1"
