"""A project's pins and its date, with real uv against a loopback index."""

import contextlib

import pytest

from paddle_wizard.bundles.bundle_job import BundleJob, BundleRequest
from paddle_wizard.explain.failures import outcome_of
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.planning.choices import parse_choices
from tests.helpers.machines import machine
from tests.helpers.wheels import make_source, make_wheel, paddle_wheel

OLD_PYTHON = "cp39-cp39-linux_x86_64"


def releases(name, *versions, **options):
    return [make_wheel(name, version, **options) for version in versions]


def test_only_the_pins_that_cannot_work_give_way_and_each_says_why(review, index):
    index.publish(*releases("base", "1.0.0", "1.2.0", "2.0.0"), *releases("top", "1.0", "2.0", requires=["base>=1.1"]))
    index.publish(*releases("gone", "1.0", "1.3", "2.0"), *releases("kept", "1.0", "2.0"))
    index.publish(
        make_wheel("fast", "1.0", tag=OLD_PYTHON), make_source("fast", "1.0"), *releases("fast", "1.1", "3.0")
    )
    index.publish(make_wheel("winonly", "1.0", tag="py3-none-win_amd64"), make_wheel("numpy", "2.5.0"))
    versions, notices = review("base==1.0.0\ntop==1.0\ngone==1.2\nkept==1.0\nfast==1.0\nwinonly==1.0\nnumpy==2.5.0")

    assert versions.items() >= {"base": "1.2.0", "top": "1.0", "gone": "1.3", "kept": "1.0", "fast": "1.1"}.items()
    for words in (
        "base==1.0.0 (r.txt:1) gives way to version 1.2.0. It cannot be installed together with top==1.0.",
        "gone==1.2 (r.txt:3) gives way to version 1.3. The package index does not have that version.",
        "fast==1.0 (r.txt:5) gives way to version 1.1. It has no wheel for Python",
        "winonly==1.0 (r.txt:6) is left out",
        "numpy==2.5.0 (r.txt:7) gives way to version 2.3.5. This Paddle or its toolkit needs numpy<2.4.",
    ):
        assert words in notices
    assert notices.count("gives way") == 4


def test_a_constraint_limits_without_asking(review, index, write):
    index.publish(*releases("base", "1.0", "2.0"), make_wheel("top", "1.0", ["base"]), make_wheel("other", "1.0"))
    write("c.txt", "base<2\nother==1.0")
    versions, _notices = review("-c c.txt\ntop")
    assert (versions["base"], "other" in versions) == ("1.0", False)


def test_all_obstacles_come_in_one_run_each_with_its_line_and_an_action(review, index):
    index.publish(make_source("plain", "1.0"), make_source("inner", "1.0"), make_wheel("outer", "1.0", ["inner"]))
    index.publish(make_wheel("orphan", "1.0", ["vanished"]), make_wheel("old", "1.0", tag=OLD_PYTHON))
    with pytest.raises(Blocked) as caught:
        review("absent\nplain\nouter\nwhat is this\norphan\nold\nalso-absent")

    found = {str(d.title).partition("r.txt:")[2][0]: d for d in outcome_of(caught.value).diagnoses}
    assert sorted(found) == list("1234567")
    assert all(any(getattr(fix, "action", None) for fix in d.fixes) for d in found.values())
    assert ("inner 1.0" in str(found["3"].why), "vanished" in str(found["5"].why)) == (True, True)


def test_the_python_is_one_for_which_the_pins_have_wheels(tmp_path, index, write, this_python):
    """For a bundle, since only that needs no such Python here."""
    for tag in ("cp312-cp312", "cp311-cp311", "cp310-cp310"):
        index.publish(paddle_wheel(tag=f"{tag}-win_amd64"), make_wheel("numpy", "2.0", tag=f"{tag}-win_amd64"))
    index.publish(make_wheel("fast", "1.0", tag="cp310-cp310-win_amd64"), make_wheel("fast", "2.0"))
    index.publish(
        make_wheel("inner", "1.0", tag="cp311-cp311-win_amd64"),
        make_source("inner", "1.0"),
        make_wheel("outer", "1.0", ["inner"]),
    )

    def python_for(text):
        choices, sources = (
            parse_choices(projects=[write("r.txt", text)]),
            Sources((index.url,), python_hosts=(index.url,)),
        )
        with contextlib.closing(BundleJob()) as job:
            return job.propose(
                BundleRequest(tmp_path / "out", machine("windows"), choices, sources), Monitor()
            ).plan.selection.python.series

    assert [python_for(text) for text in ("fast", "fast==1.0", "outer")] == ["3.12", "3.10", "3.11"]


def test_a_tested_cap_follows_the_release_that_came_in(review, index):
    index.publish(
        make_wheel("numpy", "1.26.4"), make_wheel("imgaug", "0.4.0", ["numpy"]), make_wheel("top", "1.0", ["imgaug"])
    )
    versions, notices = review("top")
    assert (versions["numpy"], "imgaug 0.4.0 needs numpy<2" in notices) == ("1.26.4", True)
    assert review(extras=["top", "numpy>=2"])[0]["numpy"] == "2.3.5"


def test_the_packages_that_share_cv2_get_one_version(review, index):
    index.publish(*releases("opencv-python", "4.11.0.86", "5.0.0.1"), make_wheel("opencv-contrib-python", "4.11.0.86"))
    assert review("opencv-python\nopencv-contrib-python")[0]["opencv-python"] == "4.11.0.86"


@pytest.fixture
def history(index):
    def publish(dated=True):
        for day, wheels in {
            "2021-05-01": [
                make_wheel("web", "2.0", ["tool", "late"]),
                make_wheel("tool", "2.0"),
                make_wheel("free", "1.0"),
            ],
            "2022-05-01": [make_wheel("late", "1.0"), make_wheel("free", "2.0")],
            "2025-05-01": [
                make_wheel("web", "3.0"),
                make_wheel("tool", "3.0"),
                make_wheel("late", "2.0"),
                make_wheel("free", "3.0"),
            ],
        }.items():
            index.publish(*wheels, day=day if dated else None)

    return publish


def test_the_unpinned_rest_is_as_of_the_date_of_the_pins(review, history):
    history()
    versions, notices = review("web==2.0\nfree")
    assert [versions[name] for name in ("tool", "late", "free")] == ["2.0", "1.0", "1.0"]
    assert "as of 2021-05-01" in notices
    assert review("web==3.0\ntool")[0]["tool"] == "3.0"


def test_one_old_pin_beside_a_new_paddle_dates_only_what_it_needs(review, history, index):
    history()
    index.publish(paddle_wheel("3.2.1"), day="2025-11-01")
    versions, _notices = review("web==2.0\nfree", paddle="3.2.1")
    assert (versions["tool"], versions["free"]) == ("2.0", "3.0")


def test_an_index_without_dates_gives_todays_packages_and_says_so(review, history):
    history(dated=False)
    versions, notices = review("web==2.0")
    assert (versions["tool"], "does not say when" in notices) == ("3.0", True)


def test_a_wheel_is_found_behind_an_index_that_has_the_release_for_another_python(review, index, serve):
    (extra := serve()).publish(make_wheel("fast", "1.0", tag=OLD_PYTHON))
    index.publish(*releases("fast", "1.0", "2.0"))
    assert review("fast==1.0", sources=Sources((index.url,), extra_indexes=(extra.url,)))[0]["fast"] == "1.0"


def test_latest_announces_a_release_that_the_catalog_lacks(review, index):
    index.publish(paddle_wheel("3.3.1"), paddle_wheel("3.9.0"))
    versions, notices = review(paddle="latest")
    assert versions["paddlepaddle"] == "3.3.1"
    assert "Paddle 3.9.0 has been published. It is newer than this wizard, and untested." in notices


def test_a_copy_with_no_date_is_dated_by_its_hash_and_a_private_package_is_not(review, history, index, serve):
    history()
    (extra := serve()).publish(make_wheel("tool", "3.0"), make_wheel("late", "9.0"))
    versions, _notices = review("web==2.0", sources=Sources((index.url,), extra_indexes=(extra.url,)))
    assert (versions["tool"], versions["late"]) == ("2.0", "9.0")


def test_a_toolkit_that_another_package_brings_suits_the_paddle(review, index):
    index.publish(paddle_wheel("2.6.2"), make_wheel("numpy", "1.26.4"), make_wheel("top", "1.0", ["paddleocr"]))
    index.publish(*releases("paddleocr", "2.9.1", "3.7.0"))
    versions, _notices = review("paddlepaddle==2.6.2\ntop", sources=Sources((index.url,), no_models=True))
    assert (versions["paddleocr"], versions["numpy"]) == ("2.9.1", "1.26.4")
