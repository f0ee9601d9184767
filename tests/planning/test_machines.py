"""The plan for machines that people really have, and what it tells them."""

import pytest
from msgspec.structs import replace

from paddle_wizard.cli.as_text import plan_lines
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.packages import WheelFacts
from tests.helpers.advice import as_printed
from tests.helpers.machines import GTX_1080, RTX_3060, RTX_5070, machine, plan, pythons

K80, GTX_960 = ("Tesla K80", "3.7"), ("GeForce GTX 960", "5.2")
P100, V100, H100, B200 = ("Tesla P100", "6.0"), ("Tesla V100", "7.0"), ("H100", "9.0"), ("B200", "10.0")
RTX_4090 = ("NVIDIA GeForce RTX 4090", "8.9")


def chosen(result):
    return result.selection and f"{result.selection.build.version} {result.selection.build.variant}"


def said(result):
    return as_printed(*(text for check in result.checks for text in (check.message, *check.fixes)))


def causes(result):
    return [check.cause for check in result.checks if check.level != "ok"]


DEFAULTS = {
    "RTX 30": (machine("windows", RTX_3060), "3.2.2 cu126"),
    "RTX 30 just below the CUDA 12 floor": (machine("windows", RTX_3060, driver="528.02", cuda="12.0"), "3.2.0 cu118"),
    "the same numbers on Linux": (machine("linux", RTX_3060, driver="528.02", cuda="12.0"), "3.2.2 cu126"),
    "WSL has Windows' driver": (machine("linux", RTX_3060, driver="528.02", cuda="12.0", wsl=True), "3.2.2 cu118"),
    "minor versions are compatible": (machine("linux", RTX_3060, driver="470.82", cuda="11.4"), "3.2.2 cu118"),
    "only the driver's level": (machine("linux", RTX_3060, driver=None, cuda="11.4"), "3.2.2 cu118"),
    "RTX 40": (machine("linux", RTX_4090), "3.2.2 cu126"),
    "Pascal on Windows under CUDA 13": (machine("windows", GTX_1080), "3.2.0 cu118"),
    "Pascal on Linux under CUDA 13": (machine("linux", GTX_1080), "3.2.2 cu118"),
    "RTX 50 on Windows": (machine("windows", RTX_5070), "3.2.2 cu129"),
    "RTX 50 on Linux": (machine("linux", RTX_5070), "3.2.2 cu129"),
    "H100": (machine("linux", H100, driver="535.104.05", cuda="12.2"), "3.2.2 cu129"),
    "B200": (machine("linux", B200), "3.2.2 cu129"),
    "two cards that one build serves": (machine("windows", GTX_1080, RTX_3060), "3.2.0 cu118"),
    "known by name only": (machine("windows", ("NVIDIA GeForce GTX 1660 SUPER", None)), "3.2.2 cu126"),
    "no LZCNT": (machine("windows", RTX_3060, features=["avx"]), "3.2.2 cu126"),
    "only Python 3.8": (machine("windows", RTX_3060, pythons=pythons("3.8.10", "3.14.0")), "3.0.0 cu126"),
    "no GPU": (machine("windows"), "3.2.2 cpu"),
    "Apple silicon": (machine("macos", arch="arm64", features=[]), "3.2.2 cpu"),
    "Intel Mac": (machine("macos"), "3.0.0 cpu"),
}


@pytest.mark.parametrize(("computer", "expected"), DEFAULTS.values(), ids=DEFAULTS)
def test_the_default_needs_no_warning(computer, expected):
    result = plan(computer)
    assert (chosen(result), causes(result)) == (expected, [])


@pytest.mark.parametrize(("system", "card", "expected"), [("linux", P100, "3.2.2"), ("windows", V100, "3.2.0")])
def test_a_card_that_reports_cast_doubt_on_is_planned_as_inferred(system, card, expected):
    result = plan(machine(system, card))
    assert (chosen(result), result.selection.evidence) == (f"{expected} cu118", "inferred")


FALL_BACKS = {
    "Kepler": (machine("linux", K80, driver="470.82", cuda="11.4"), "gpu-arch-unsupported", "--variant cu102"),
    "Maxwell": (machine("windows", GTX_960), "gpu-arch-unsupported", "The other current builds"),
    "P100 on Windows": (machine("windows", P100), "gpu-arch-unsupported", "--paddle 2.4.2"),
    "H100 on Windows": (machine("windows", H100), "gpu-arch-unsupported", "--variant cu120"),
    "a card of the future": (machine("linux", ("RTX 7090", "14.0")), "gpu-arch-unsupported", "10.0, 12.0"),
    "no driver": (machine("windows", GTX_1080, driver=None, cuda=None), "driver-library-missing", "452.39"),
    "RTX 40, no driver": (machine("linux", RTX_4090, driver=None, cuda=None), "driver-library-missing", "least 520"),
    "old driver": (machine("linux", GTX_1080, driver="440.33", cuda="10.2"), "driver-too-old", "450.80.02"),
    "RTX 50, old driver": (machine("windows", RTX_5070, driver="566.36", cuda="12.7"), "driver-too-old", "570.65"),
    "WSL": (machine("linux", RTX_5070, driver="566.36", cuda="12.7", wsl=True), "driver-too-old", "In Windows"),
    "an unknown card": (machine("linux", ("NVIDIA Graphics Device", None)), "no-gpu-visible", "--device gpu"),
    "WSL, nothing known": (replace(machine("linux", wsl=True), gpus=None), "no-gpu-visible", "never inside WSL"),
    "a GPU on ARM": (machine("linux", ("GH200", "9.0"), arch="arm64"), "version-not-on-index", "linux-arm64"),
    "RTX 50, old glibc": (machine("linux", RTX_5070, glibc="2.27"), "glibc-too-old", "2.28"),
}


@pytest.mark.parametrize(("computer", "cause", "words"), FALL_BACKS.values(), ids=FALL_BACKS)
def test_a_fall_back_names_its_cause(computer, cause, words):
    result = plan(computer)
    assert (result.selection.build.variant, causes(result)[0]) == ("cpu", cause)
    assert words in said(result)


def test_a_card_that_no_build_serves_is_not_sent_for_a_driver():
    assert "driver" not in said(plan(machine("windows", ("GeForce GT 710", None), driver=None, cuda=None)))


BLOCKED = {
    "no LZCNT": (machine("windows", RTX_3060, features=["avx"]), {"paddle": "2.4.1.post117"}, "invalid-enum-backend"),
    "Paddle 2 on RTX 50": (machine("windows", RTX_5070), {"paddle": "2.6", "device": "gpu"}, "gpu-arch-unsupported"),
    "3.1 on RTX 50": (machine("windows", RTX_5070), {"paddle": "3.1", "variant": "cu129"}, "gpu-arch-unsupported"),
    "2.5 on Pascal": (machine("windows", GTX_1080), {"paddle": "2.5", "device": "gpu"}, "gpu-arch-unsupported"),
    "CUDA 13 on Pascal": (machine("linux", GTX_1080), {"variant": "cu130"}, "gpu-arch-unsupported"),
    "CUDA 13, 12.9 driver": (
        machine("linux", RTX_3060, driver="575.57", cuda="12.9"),
        {"variant": "13.0"},
        "driver-too-old",
    ),
    "GPU on a Mac": (machine("macos", arch="arm64"), {"device": "gpu"}, "version-not-on-index"),
    "no GPU": (machine("linux"), {"device": "gpu"}, "no-gpu-visible"),
    "2.3 on new glibc": (machine("linux"), {"paddle": "2.3.2"}, "native-library-missing"),
    "3 on old glibc": (machine("linux", glibc="2.27"), {"paddle": "3"}, "glibc-too-old"),
    "Python 3.14": (machine("windows"), {"python": "3.14"}, "no-wheel-for-python"),
    "before the catalog": (machine("windows"), {"paddle": "2.2"}, "version-not-on-index"),
}


@pytest.mark.parametrize(("computer", "choices", "cause"), BLOCKED.values(), ids=BLOCKED)
def test_a_choice_that_cannot_work_is_blocked_with_a_way_out(computer, choices, cause):
    result = plan(computer, **choices)
    assert (result.selection, causes(result)[0]) == (None, cause)
    assert "The nearest build that works here" in said(result)


def test_force_turns_the_blocker_into_a_warning():
    result = plan(machine("windows", GTX_1080), variant="cu126", force=True)
    assert (chosen(result), causes(result)) == ("3.2.2 cu126", ["gpu-arch-unsupported"])


def test_force_looks_for_a_variant_that_the_catalog_does_not_list():
    computer, choices = machine("windows", GTX_1080), {"paddle": "3.4.0", "variant": "cu118"}
    assert plan(computer, **choices).selection is None
    forced = plan(computer, force=True, **choices)
    assert (chosen(forced), forced.selection.evidence) == ("3.4.0 cu118", "inferred")


def test_old_glibc_gets_paddle_2():
    assert chosen(plan(machine("linux", RTX_3060, glibc="2.27"))) == "2.6.2 cu118"
    assert plan(machine("linux", P100, glibc="2.17")).selection.build.edition == "pascal"


def test_asking_for_2_3_2_does_not_give_the_cuda_10_file():
    assert plan(machine("windows", GTX_1080), paddle="2.3.2").selection.build.file_version == "2.3.2.post116"


def test_without_avx_only_the_old_special_build_runs():
    result = plan(machine("linux", features=[]))
    assert (chosen(result), result.selection.build.edition, result.selection.python.series) == (
        "2.4.2 cpu",
        "noavx",
        "3.8",
    )
    assert "AVX" in said(result)


def test_without_avx_and_python_3_8_the_processor_is_named_as_the_cause():
    result = plan(machine("linux", features=[], pythons=pythons("3.12.1")))
    assert causes(result) == ["illegal-instruction"]
    assert "--paddle 2.4.2 --variant cpu --python 3.8" in said(result)


def test_windows_on_arm_has_no_build():
    result = plan(machine("windows", arch="arm64"))
    assert result.selection is None
    assert "windows-arm64" in said(result)


def test_of_two_cards_that_no_build_serves_the_newer_wins_unless_the_user_picks():
    computer = machine("windows", GTX_1080, RTX_5070)
    result = plan(computer)
    assert (chosen(result), result.selection.card.index) == ("3.2.2 cu129", 1)
    assert "--gpu 0" in said(result)
    assert chosen(plan(computer, gpu=0)) == "3.2.0 cu118"
    with pytest.raises(BadInput, match="no GPU number 2"):
        plan(computer, gpu=2)


def test_a_second_card_is_offered_only_if_some_build_serves_it():
    text = said(plan(machine("linux", K80, RTX_3060)))
    assert "no code for your other GPU, the Tesla K80" in text
    assert "--gpu" not in text


def test_a_plan_that_rests_on_inference_says_so():
    assert "inferred" in said(plan(machine("linux", GTX_1080), variant="cu126"))
    assert "inferred" not in said(plan(machine("linux", RTX_3060), variant="cu126"))


@pytest.mark.parametrize(
    ("asked", "expected"), [("3.5", "3.5.0 cu129"), ("3.3.2", "3.3.2 cu129"), ("4", "4.0.0 cu129")]
)
def test_a_release_newer_than_the_catalog_is_planned_as_inferred(asked, expected):
    result = plan(machine("linux", RTX_5070), paddle=asked, python="3.14")
    assert (chosen(result), result.selection.evidence) == (expected, "inferred")


def test_the_wheel_of_a_future_release_decides():
    computer, choices = machine("linux", RTX_3060), {"paddle": "3.5", "variant": "cu132"}
    listed = plan(computer, **choices).selection.listed

    def after_reading(*architectures):
        return plan(
            computer, {listed: WheelFacts("paddlepaddle-gpu", "3.5.0", "13.2", "9.15", architectures)}, **choices
        )

    assert after_reading(80, 90).selection.evidence == "measured"
    assert causes(after_reading(100, 120)) == ["gpu-arch-unsupported"]


def test_the_text_gives_the_build_the_reason_and_what_was_passed_over():
    text = "\n".join(map(str, plan_lines(plan(machine("windows", GTX_1080)))))
    assert text.startswith("Paddle 3.2.0 for CUDA 11.8, with Python 3.12")
    assert "has code for the NVIDIA GeForce GTX 1080 (compute capability 6.1)" in text
    assert "3.2.2 cu126: Paddle 3.2.2 for CUDA 12.6 has no code for" in text
