"""What must hold for every plan, on generated machines and choices."""

import re
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paddle_wizard.model.advice import as_fix
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.choices import parse_choices
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import planning_context
from tests.helpers.machines import GTX_1080, MODERN_CPU, RTX_3060, RTX_5070, machine, plan, pythons
from tests.planning import oracle

CAPABILITIES = ["8.6", "6.1", "12.0", "7.5", "8.9", "6.0", "7.0", "9.0", "10.0", "8.0", "5.2", "3.7", "3.0", "13.0"]
# On each side of every floor, as (Linux, Windows, CUDA level).
DRIVERS = [
    ("580.65.06", "581.29", "13.0"),
    ("575.51.03", "576.02", "12.9"),
    ("570.26", "570.65", "12.8"),
    ("565.57.01", "566.36", "12.7"),
    ("525.60.13", "528.33", "12.0"),
    ("525.60.11", "528.02", "12.0"),
    ("470.82.01", "472.12", "11.4"),
    ("450.80.02", "452.39", "11.0"),
    ("450.51.05", "451.48", "11.0"),
    ("440.33", "441.22", "10.2"),
    ("418.39", "418.96", "10.1"),
    (None, None, None),
]
SYSTEMS = [("linux", "x86_64"), ("windows", "x86_64")] * 6 + [
    ("linux", "arm64"),
    ("macos", "arm64"),
    ("macos", "x86_64"),
    ("windows", "arm64"),
]
PYTHONS = [f"3.{minor}" for minor in (12, 10, 8, 13, 11, 9, 7, 14)]
RELEASES = ["2", "2.3.2", "2.4", "2.4.1", "2.5.0", "2.5", "2.6", "3", "3.0", "3.1", "3.2.0", "3.2", "3.3", "3.4"]
VARIANTS = ["cpu", "cu101", "cu102", "cu111", "cu112", "cu117", "cu118", "cu120", "cu126", "cu129", "cu130"]
EXTRAS = ["paddleocr", "paddleocr<3", "paddleocr>=3", "paddlex", "paddleseg", "paddlenlp", "paddledet", "pandas"]


def seldom(values):
    return st.sampled_from([None] * 2 * len(values) + values)


@st.composite
def machines(draw):
    system, arch = draw(st.sampled_from(SYSTEMS))
    count = 0 if system == "macos" else draw(st.sampled_from([1, 1, 1, 1, 2, 3, 0]))
    wsl = system == "linux" and draw(st.sampled_from([False, False, True]))
    on_linux, on_windows, level = draw(st.sampled_from(DRIVERS))
    return machine(
        system,
        *[(f"card {index}", draw(st.sampled_from(CAPABILITIES))) for index in range(count)],
        driver=on_windows if wsl or system == "windows" else on_linux,
        cuda=draw(st.sampled_from([level, level, None])),
        arch=arch,
        wsl=wsl,
        features=draw(st.sampled_from([MODERN_CPU] * 4 + [["avx"], ["lzcnt"], []])) if arch == "x86_64" else [],
        glibc=draw(st.sampled_from(["2.35", "2.31", "2.28", "2.39", "2.27", "2.17", "2.12"])),
        pythons=draw(st.none() | st.lists(st.sampled_from(PYTHONS), max_size=3).map(lambda found: pythons(*found))),
    )


@st.composite
def situations(draw):
    computer, variant = draw(machines()), draw(seldom(VARIANTS))
    device = "auto" if variant else draw(st.sampled_from(["auto", "auto", "auto", "gpu", "gpu", "cpu"]))
    may_pick = computer.gpus and "cpu" not in (device, variant)
    return computer, {
        "device": device,
        "variant": variant,
        "paddle": draw(seldom(RELEASES)),
        "python": draw(seldom(PYTHONS)),
        "gpu": draw(seldom(list(range(len(computer.gpus))))) if may_pick else None,
        "extras": [extra for extra in [draw(seldom(EXTRAS))] if extra],
    }


@settings(max_examples=400)
@given(situations())
@example((machine("windows", GTX_1080), {"paddle": "2.6", "variant": "cu120"}))
@example((machine("windows", RTX_5070), {"paddle": "3.1", "variant": "cu129"}))
@example((machine("windows", features=["avx"]), {"paddle": "2.4"}))
@example((machine("linux"), {"paddle": "2.3.2"}))
@example((machine("linux", RTX_3060, driver="528.02", cuda="12.0", wsl=True), {}))
def test_no_plan_picks_a_build_that_cannot_run(context):
    computer, choices = context
    result = plan(computer, **choices)
    levels = {check.level for check in result.checks}
    if result.selection is None:
        assert levels == {"blocker"}
        assert all(check.cause for check in result.checks)
        return
    build = result.selection.build
    assert oracle.faults(computer, result.selection) == []
    assert "blocker" not in levels
    assert result.reasons
    assert not build.variant.startswith("cu10") or choices.get("variant") == build.variant


def cases_met(examples, check):
    """Try `check` on generated situations, and count the cases that it says it judged.

    Most situations are beside the point of a property, so without the count it could pass on none.
    """
    met = Counter()

    @settings(max_examples=examples)
    @given(situations())
    def run(context):
        met.update(check(*context))

    run()
    return met


def test_explicit_choices_are_met_or_the_plan_is_blocked():
    def check(computer, choices):
        if selection := plan(computer, **choices).selection:
            assert f"{selection.build.version}.".startswith(f"{choices['paddle']}." if choices["paddle"] else "")
            assert choices["variant"] in (None, selection.build.variant)
            assert choices["python"] in (None, selection.python.series)
            assert choices["device"] in ("auto", "cpu" if selection.build.variant == "cpu" else "gpu")
            assert choices["gpu"] is None or selection.card.index == choices["gpu"]
            yield from (name for name, choice in choices.items() if choice not in (None, "auto"))

    def together_and_alone(computer, choices):
        # Several choices together nearly always block the plan.
        yield from check(computer, choices)
        for name in unset:
            if choices[name] != unset[name]:
                yield from check(computer, {**unset, name: choices[name]})

    unset = {"paddle": None, "variant": None, "python": None, "device": "auto", "gpu": None}
    met = cases_met(400, together_and_alone)
    assert min(met[name] for name in unset) >= 3, met


def test_a_fall_back_to_the_cpu_says_why():
    def check(computer, choices):
        result = plan(computer, **{**choices, "device": "auto", "variant": None, "gpu": None})
        if computer.gpus and result.selection and result.selection.build.variant == "cpu":
            first = result.checks[0]
            assert (first.id, first.level) == ("gpu", "warning")
            assert re.fullmatch(r"The GPU will not be used\. \w.{20,}", str(first.message))
            assert first.cause
            assert first.fixes or not first.cause.startswith("driver")
            yield "fall back"

    assert cases_met(160, check)["fall back"] >= 10


def test_the_build_that_a_plan_offers_instead_really_plans():
    def check(computer, choices):
        fixes = [as_fix(fix) for check in plan(computer, **choices).checks for fix in check.fixes]
        for offer in (fix for fix in fixes if fix.action and "variant" in fix.action.choices):
            options = offer.action.choices
            changed = parse_choices(**choices).changed(**options)
            selection = make_plan(planning_context(computer, changed, load_catalog())).selection
            assert selection, offer
            assert (selection.build.version, selection.build.variant) == (options["paddle"], options["variant"])
            assert oracle.faults(computer, selection) == []
            yield "offer"

    assert cases_met(160, check)["offer"] >= 10


def test_force_changes_only_plans_that_were_blocked():
    def check(computer, choices):
        ordinary, forced = plan(computer, **choices), plan(computer, force=True, **choices)
        if ordinary.selection:
            assert forced == ordinary
            yield "unchanged"
        elif forced.selection:
            assert any(check.level == "warning" for check in forced.checks)
            yield "forced"

    met = cases_met(120, check)
    assert min(met["unchanged"], met["forced"]) >= 5, met


def test_a_release_that_the_wizard_picks_ends_clean():
    def check(computer, choices):
        for device in ("auto", "cpu"):
            result = plan(computer, device=device, python=choices["python"], extras=choices["extras"])
            if result.selection is None:
                continue
            build, faults = result.selection.build, [check for check in result.checks if check.id == "fault"]
            if build.version.startswith(("3.3", "3.4")) and computer.platform in ("linux-x86_64", "windows-x86_64"):
                assert "onednn-pir-bug" in [fault.cause for fault in faults]
            for fault in (fault for fault in faults if fault.level == "warning"):
                assert "best-proven" not in " ".join(map(str, result.reasons))
                # Advice to take another release would undo the wizard's own choice.
                assert not any(re.search(r"Use Paddle \d", str(fix)) for fix in fault.fixes)
            yield "gpu" if build.is_gpu else "cpu"

    met = cases_met(200, check)
    assert min(met["gpu"], met["cpu"]) >= 10, met


@pytest.mark.parametrize("system", ["linux", "windows"])
@pytest.mark.parametrize("extras", [[], ["paddleocr"], ["paddlex"]])
def test_no_card_gets_a_release_with_the_onednn_fault_by_default(system, extras):
    for capability in CAPABILITIES:
        assert plan(machine(system, ("card", capability)), extras=extras).selection.build.version < "3.3"


def test_a_blocked_plan_names_a_true_obstacle_and_a_way_out():
    def check(computer, choices):
        for asked in (choices, {**choices, "paddle": None, "variant": None}):
            result = plan(computer, **asked)
            if result.selection is None:
                assert any(check.fixes for check in result.checks), result.checks
                # A toolkit's quarrel with a release is news only to someone who asked for that release.
                if result.checks[0].cause == "toolkit-version-mismatch":
                    assert asked["paddle"] or asked["variant"], result.checks
                yield "blocked"

    assert cases_met(200, check)["blocked"] >= 50


def test_an_old_linux_is_told_of_glibc_and_of_the_toolkit_that_runs_there():
    computer = machine("linux", ("Tesla V100", "7.0"), driver="470.82.01", cuda="11.4", glibc="2.17")
    (blocker,) = plan(computer, extras=["paddleocr>=3"]).checks
    assert blocker.cause == "glibc-too-old"
    offer = blocker.fixes[-1]
    assert "PaddleOCR 2" in str(offer)
    selection = plan(computer, **offer.action.choices).selection
    assert (selection.build.version, selection.build.is_gpu, selection.toolkits) == ("2.6.2", True, ("PaddleOCR 2",))
