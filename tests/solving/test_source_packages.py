"""Packages with no wheel. uv really builds them."""

import pytest
from msgspec.structs import replace

from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.package_facts import TrustedSource, load_package_facts
from paddle_wizard.solving import source_builds, source_packages
from tests.helpers.wheels import NATIVE_TAG, make_source, make_wheel


@pytest.fixture
def runs(tmp_path):
    """Code for a source's build, and a count of its runs."""
    file = tmp_path / "runs"
    file.touch()
    return f"open({str(file)!r}, 'a').write('x')", lambda: len(file.read_text())


def refusal(review, *arguments, **choices):
    with pytest.raises(Blocked) as caught:
        review(*arguments, **choices)
    return caught.value.diagnosis


def test_no_code_runs_without_consent_and_with_it_only_once(review, index, runs):
    code, count = runs
    index.publish(make_source("plain", "1.0", ["needed"], code), make_wheel("needed", "1.0"))
    assert (refusal(review, extras=["plain"]).fixes[0].action.choices, count()) == ({"allow_source": True}, 0)

    assert review(extras=["plain"], allow_source=True)[0].items() >= {"plain": "1.0", "needed": "1.0"}.items()
    once = count()
    assert (review("plain", allow_source=True)[0]["plain"], count()) == ("1.0", once)
    assert once > 0


def test_only_the_very_file_that_is_trusted_needs_no_question(review, index, runs, monkeypatch):
    code, count = runs
    source = make_source("jieba", "0.42.1", first=code)
    index.publish(source)
    assert (refusal(review, "jieba").cause, count()) == ("build-tools-missing", 0)

    facts = replace(load_package_facts(), trusted=(TrustedSource("jieba", "0.42.1", source.sha256),))
    monkeypatch.setattr(source_packages, "load_package_facts", lambda: facts)
    assert review("jieba")[0]["jieba"] == "0.42.1"


def test_a_slide_to_an_old_wheel_is_named_and_consent_avoids_it(review, index):
    index.publish(make_wheel("direct", "0.1"), make_source("direct", "2.0"), make_source("inner", "1.0"))
    index.publish(make_wheel("outer", "0.1"), make_wheel("outer", "2.0", ["inner"]))
    versions, notices = review("direct\nouter")
    assert (versions["direct"], versions["outer"]) == ("0.1", "0.1")
    assert all(f"{name} stays at the older version 0.1" in notices for name in ("direct", "outer"))

    versions, notices = review("direct\nouter", allow_source=True)
    assert (versions["direct"], versions["outer"], "stays at" in notices) == ("2.0", "2.0", False)


def test_a_missing_compiler_is_named_beside_a_python_that_has_a_wheel(review, index):
    code = "raise SystemExit(\"error: command 'gcc' failed: No such file or directory\")"
    index.publish(make_source("fast", "1.0", first=code), make_wheel("fast", "1.0", tag="cp310-cp310-linux_x86_64"))
    for allowed in (False, True):
        found = refusal(review, "fast", allow_source=allowed)
        assert (found.cause, "compiler" in str(found.why)) == ("build-tools-missing", True)
        assert found.fixes[0].action.choices == {"python": "3.10"}


def test_a_build_that_never_ends_is_stopped(review, index, monkeypatch):
    monkeypatch.setattr(source_builds, "BUILD_SECONDS", 1)
    index.publish(make_source("slow", "1.0", first="import time; time.sleep(250)"))
    found = refusal(review, extras=["slow"], allow_source=True)
    assert (found.cause, "was stopped" in str(found.why)) == ("build-failed", True)


def test_an_empty_package_meets_a_requirement_only_where_it_has_no_wheel(review, index):
    index.publish(
        make_wheel("top", "1.0", ["tool-helpers"]), make_wheel("tool-helpers", "0.1.2", tag="cp39-cp39-linux_x86_64")
    )
    assert "an empty package takes its place" in review("top")[1]
    index.publish(make_wheel("tool-helpers", "0.1.2", tag=NATIVE_TAG))
    assert "empty package" not in review("top")[1]
