import pytest

from tests.helpers.machines import GTX_1080, saved


@pytest.mark.parametrize(
    ("asked", "level"),
    [(["--goal", "documents"], "warning"), (["--with", "paddleocr[all]"], "warning"), (["--goal", "OCR"], "ok")],
)
def test_the_plan_states_the_floor_of_paddleocr_vl(asked, level, command, tmp_path):
    checks = command("plan", "--machine", saved(tmp_path, "linux", GTX_1080), *asked, "--json").json["checks"]
    (check,) = (check for check in checks if "PaddleOCR-VL" in check["message"])
    assert (check["level"], "7.0" in check["message"], "GTX 1080" in check["message"]) == (level, True, True)


def test_a_large_set_of_models_is_offered_and_not_assumed(command):
    checks = command("plan", "--with", "paddleocr[doc-parser]", "--json").json["checks"]
    (action,) = (action for check in checks if "only for that goal" in check["message"] for action in check["actions"])
    assert action["command"][action["command"].index("--goal") + 1] == "documents"


def test_an_unknown_goal_is_refused(command):
    assert command("plan", "--goal", "fly", "--json").code == 2
