"""Paddle 3's crashes on Linux for ARM64. tests/tools/arm64.py reproduces them, and tries the mend."""

import pytest

from paddle_wizard.model.resources import resource
from tests.helpers.machines import machine, plan

ARM = machine("linux", arch="arm64", features=[])
CAUSE, MEND = "arm64-inference-crash", "import paddle_wizard_arm64"


@pytest.mark.parametrize("choices", [{}, {"extras": ["paddleocr"]}, {"extras": ["paddlex"]}])
def test_the_default_is_mended_and_warns_without_naming_another_release(choices):
    result = plan(ARM, **choices)
    (warning,) = result.warnings
    assert (result.selection.build.version, result.selection.startup, warning.cause) == ("3.2.2", (MEND,), CAUSE)
    (way_out,) = map(str, warning.fixes)
    assert 'engine="onnxruntime"' in way_out
    assert resource(f"preload/{MEND.split()[1]}.py").is_file()


@pytest.mark.parametrize("release", ["3.0.0", "3.1.1", "3.3.1"])
def test_every_paddle_3_gets_the_mend(release):
    assert plan(ARM, paddle=release).selection.startup == (MEND,)


@pytest.mark.parametrize(
    ("computer", "release"),
    [(ARM, "2.6.2"), (machine("macos", arch="arm64", features=[]), "3.2.2"), (machine("linux"), "3.2.2")],
)
def test_other_builds_are_left_alone(computer, release):
    result = plan(computer, paddle=release)
    assert (result.warnings, result.selection.startup) == ([], ())
