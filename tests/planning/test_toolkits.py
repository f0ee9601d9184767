import pytest

from paddle_wizard.model.plan import Installed
from tests.helpers.machines import RTX_3060, RTX_5070, machine, plan


@pytest.mark.parametrize(
    ("extra", "paddle", "module"),
    [
        ("paddleocr", "3.2.2", "paddleocr"),
        ("PaddleOCR[doc-parser]>=3.1", "3.2.2", "paddleocr"),
        ("paddleocr<3", "2.6.2", "paddleocr"),
        ("paddleocr==2.7.3", "2.6.2", "paddleocr"),
        ("paddleocr==2.6.1.3", "2.6.2", "paddleocr"),
        ("paddlex", "3.2.2", "paddlex"),
        ("paddlex==2.1.0", "2.4.2", "paddlex"),
        ("paddleseg", "3.2.2", "paddleseg"),
        ("paddlenlp", "2.6.2", "paddlenlp"),
        ("paddlenlp==3.0.0b4", "3.2.2", "paddlenlp"),
        ("PaddleDetection", "3.0.0", "ppdet"),
        ("paddlespeech", "3.0.0", "paddlespeech"),
        ("paddlespeech==1.4.1", "2.4.2", "paddlespeech"),
    ],
)
def test_a_toolkit_gets_its_paddle_and_is_imported(extra, paddle, module):
    selection = plan(machine("windows"), extras=[extra]).selection
    assert (selection.build.version, selection.imports) == (paddle, (module,))


def test_an_older_paddle_gets_the_older_paddleocr():
    selection = plan(machine("linux", RTX_3060), paddle="2.6.2", extras=["paddleocr"]).selection
    assert "numpy<2" in selection.requirements
    assert any(line.startswith("paddleocr") and "<3" in line for line in selection.requirements)


@pytest.mark.parametrize("extra", ["paddleocr>=3", "paddlex"])
def test_a_toolkit_for_paddle_3_is_blocked_on_paddle_2(extra):
    result = plan(machine("linux"), paddle="2.6.2", extras=[extra])
    assert (result.selection, result.checks[0].cause) == (None, "toolkit-version-mismatch")


def test_a_card_that_paddle_2_cannot_serve_keeps_its_gpu_and_gets_a_warning():
    result = plan(machine("windows", RTX_5070), extras=["paddleocr<3"])
    assert result.selection.build.variant == "cu129"
    assert [check.cause for check in result.checks if check.level == "warning"] == ["toolkit-version-mismatch"]


@pytest.mark.parametrize("extras", [["paddleocr", "paddleseg"], ["paddleocr<3", "paddleocr>=3"]])
def test_toolkits_that_cannot_share_an_environment_are_blocked(extras):
    result = plan(machine("linux"), extras=extras)
    assert (result.selection, result.checks[0].cause) == (None, "dependency-conflict")


def test_two_wishes_for_one_toolkit_are_taken_together():
    selection = plan(machine("linux"), extras=["paddleocr", "paddleocr==2.7.0.3"]).selection
    assert (selection.build.version, selection.python.series) == ("2.6.2", "3.10")


def test_a_toolkit_already_in_the_environment_steers_the_release():
    selection = plan(machine("linux"), installed=Installed(toolkits=("paddleocr==2.9.1", "numpy==1.26.4"))).selection
    assert selection.build.version == "2.6.2"
    assert not any("paddleocr" in line for line in selection.requirements)


def test_any_other_requirement_is_passed_on():
    selection = plan(machine("linux"), extras=["Pandas >= 2"]).selection
    assert (selection.requirements[-1], selection.imports) == ("pandas>=2", ())


def test_paddleocr_2_gets_no_warning_where_it_was_seen_to_read():
    assert plan(machine("linux"), paddle="3.2.2", extras=["paddleocr<3"]).warnings == []


@pytest.mark.parametrize("features", [("avx", "avx2"), None, ("avx", "avx2", "avx512f")])
def test_the_avx_512_fault_is_mended_and_warns_nobody(features):
    result = plan(machine("linux", RTX_3060, features=features), paddle="2.6.2")
    assert ("import paddle_wizard_no_avx512" in result.selection.startup) == ("avx512f" not in (features or ()))
    assert "illegal-instruction" not in [check.cause for check in result.warnings]
