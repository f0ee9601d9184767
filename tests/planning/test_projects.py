"""What a project's Paddle line, and "latest", make of the plan."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet

from paddle_wizard.model.plan import Installed
from paddle_wizard.planning.catalog import load_catalog
from tests.helpers.machines import RTX_3060, RTX_5070, machine, plan, pythons


def build_of(result):
    return result.selection.build.version, result.selection.build.variant


def warnings(result):
    return " ".join(str(check.message) for check in result.warnings)


@pytest.mark.parametrize(
    ("text", "card", "expected"),
    [
        ("paddlepaddle==2.6.2", RTX_3060, ("2.6.2", "cu118")),
        ("paddlepaddle-gpu==2.6.2.post120", None, ("2.6.2", "cpu")),
        ("paddlepaddle-gpu==3.0.0b1", None, ("3.0.0", "cpu")),
        ("paddlepaddle>=2.1", None, ("3.2.2", "cpu")),
        ("paddlepaddle<3", None, ("2.6.2", "cpu")),
        ("paddlepaddle==1.8.4", None, ("2.4.2", "cpu")),
        ("paddlepaddle==3.9.0", None, ("3.9.0", "cpu")),
        ("flask", None, ("3.2.2", "cpu")),
        ("paddleocr==2.7.3", None, ("2.6.2", "cpu")),
        ("paddleocr\npaddlenlp", None, ("2.6.2", "cpu")),
        ("paddlepaddle==2.6.2", RTX_5070, ("2.6.2", "cpu")),
        (
            "paddlepaddle==2.6.2; sys_platform == 'win32'\npaddlepaddle==3.1.1; sys_platform == 'linux'",
            None,
            ("3.1.1", "cpu"),
        ),
    ],
)
def test_the_line_chooses_the_release_and_the_machine_the_variant(write, text, card, expected):
    assert build_of(plan(machine("linux", *filter(None, [card])), projects=[write("r.txt", text)])) == expected


def test_a_departure_is_named_with_its_line_and_reason(write):
    result = plan(machine(), python="3.13", projects=[write("r.txt", "six\npaddlepaddle==2.6.2")])
    assert "paddlepaddle==2.6.2 (r.txt:2) gives way to Paddle 3.0.0" in warnings(result)
    assert "not 3.13" in warnings(result)


def test_the_python_that_the_project_asks_for_is_taken(write):
    computer = machine(pythons=pythons("3.12.1", "3.9.18"))
    assert (
        plan(
            computer, projects=[write("environment.yml", "dependencies: [python=3.9, pip: [six]]")]
        ).selection.python.series
        == "3.9"
    )


def test_an_installed_paddle_stays_only_if_the_project_allows_it(write):
    old = next(b for b in load_catalog().builds("linux-x86_64") if (b.version, b.variant) == ("3.0.0", "cpu"))
    found = [
        plan(machine(), installed=Installed(old), projects=[write("r.txt", line)])
        for line in ("paddlepaddle>=3", "paddlepaddle==2.6.2")
    ]
    assert [build_of(result)[0] for result in found] == ["3.0.0", "2.6.2"]


def test_latest_is_the_newest_that_does_not_break_a_toolkit():
    old = next(b for b in load_catalog().builds("linux-x86_64") if (b.version, b.variant) == ("3.0.0", "cu126"))
    computer = machine("linux", RTX_3060)
    assert build_of(plan(computer, installed=Installed(old), paddle="Latest"))[0] == "3.4.0"
    assert build_of(plan(computer, installed=Installed(old, ("paddleocr==3.7.0",)), paddle="latest"))[0] == "3.2.2"


def test_a_release_after_the_catalog_is_called_untested():
    assert "untested" in warnings(plan(machine(), paddle="3.9"))


def test_any_paddle_line_gives_a_plan_that_meets_it_or_says_so(tmp_path):
    versions = st.tuples(st.integers(1, 3), st.integers(0, 7), st.integers(0, 2)).map(lambda v: "{}.{}.{}".format(*v))

    @settings(max_examples=60)
    @given(st.sampled_from(["==", ">=", "<", "~=", "!="]), versions, st.sampled_from([(), (RTX_3060,), (RTX_5070,)]))
    def check(operator, version, cards):
        (tmp_path / "r.txt").write_text(f"paddlepaddle{operator}{version}")
        result = plan(machine("windows", *cards), projects=[tmp_path / "r.txt"])
        assert (build_of(result)[0] in SpecifierSet(operator + version)) != ("gives way" in warnings(result))

    check()
