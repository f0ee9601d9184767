"""Paddle's index and its two file hosts when they misbehave. All three are on loopback."""

import random

import pytest

from paddle_wizard.net import file_download
from tests.helpers.machines import RTX_3060
from tests.helpers.small_sources import stock
from tests.helpers.wheels import empty_nvidia_wheels, paddle_wheel

BULK = {"paddle/libs/bulk.bin": random.Random(1).randbytes(1_500_000)}
GOOD = paddle_wheel("3.2.2", "12.6", [86], files=BULK)
ODD = paddle_wheel("3.2.2", "12.6", [86], files=BULK, swapped={"paddle/only_in_gpu.py": b"changed"})
PATH = f"/stable/cu126/paddlepaddle-gpu/{GOOD.filename}"


@pytest.fixture
def hosts(serve, built_in):
    """The index, whose pages are empty, then the CDN and the origin."""
    page, cdn, origin = serve(), serve(), serve()
    page.missing = b"<html><body></body></html>"
    built_in(paddle_index=page.url, paddle_file_hosts=(cdn.url, origin.url))
    return page, cdn, origin


@pytest.fixture
def run(make_bundle, serve):
    packages = stock(serve(), paddle_wheel("2.6.2", "11.8", [86]), *empty_nvidia_wheels())
    return lambda *more, **options: make_bundle("--index-url", packages.url, *more, card=RTX_3060, **options)[0]


def test_a_file_that_the_page_lacks_is_taken_from_a_file_host(hosts, run):
    _page, cdn, origin = hosts
    cdn.missing, origin.routes[PATH] = 403, GOOD.content
    assert run().build == ("3.2.2", "cu126")


def test_403_for_every_listed_file_is_a_network_error(hosts, run):
    page, cdn, origin = hosts
    for wheel in (GOOD, paddle_wheel("3.3.1", "12.6", [86])):
        origin.routes[page.publish_bare(wheel, "/cu126", origin)] = 403
    cdn.missing = 403
    result = run()

    assert result.summary == (1, "failed", "network-error")
    assert "403" in result.json["diagnoses"][0]["why"]


def test_paddle_2_takes_the_place_of_paddle_3_only_with_consent(hosts, run):
    hosts[1].missing = hosts[2].missing = 403
    refused = run()
    assert refused.summary == (3, "blocked", "version-not-on-index")
    assert "--paddle 2.6.2" in refused.json["diagnoses"][0]["fixes"][-1]

    assert run(yes=False, typed=b"\n").code == 130
    assert run(yes=False, typed=b"y\n").build == run("--paddle", "2.6.2").build == ("2.6.2", "cu118")


@pytest.mark.parametrize("ending", ["/cu126/", "/CU118", "/cpu/", "/cu126/paddlepaddle-gpu/"])
def test_the_index_may_be_spelt_as_in_paddles_own_commands(serve, run, ending):
    own = serve()
    own.publish_bare(GOOD, "/cu126")
    assert run("--paddle-index", own.url + ending).build == ("3.2.2", "cu126")


@pytest.fixture
def small_pieces(monkeypatch):
    for name in ("SMALLEST_PIECE", "LARGEST_PIECE", "NEVER_SPLIT_BYTES"):
        monkeypatch.setattr(file_download, name, 50_000)
    # So that slowness alone brings in no other host.
    monkeypatch.setattr("paddle_wizard.net.downloader.SLOW_BYTES_PER_SECOND", 0)


def test_the_cdn_competes_with_the_linked_host_from_the_start(hosts, run, small_pieces):
    page, cdn, origin = hosts
    page.publish_bare(GOOD, "/cu126", origin)
    cdn.routes[PATH], origin.rate = GOOD.content, 150_000

    assert run().build == ("3.2.2", "cu126")
    assert cdn.bytes_sent > 0


@pytest.mark.parametrize("content", [ODD.content, GOOD.content[::-1]], ids=["another size", "the same size"])
def test_a_cdn_with_another_file_does_not_spoil_the_linked_one(hosts, run, small_pieces, content):
    page, cdn, origin = hosts
    page.publish_bare(GOOD, "/cu126", origin)
    cdn.routes[PATH] = content
    assert run().build == ("3.2.2", "cu126")


@pytest.mark.parametrize("ranges", [True, False])
def test_a_wheel_that_fails_only_its_record_twice_is_kept_until_it_is_accepted(hosts, run, command, home, ranges):
    page, _cdn, origin = hosts
    page.publish_bare(ODD, "/cu126", origin)
    origin.ranges = ranges
    for _again in range(2):
        refused = run("--force", "--accept-file", GOOD.sha256)
        assert refused.summary == (1, "failed", "corrupt-download")
    assert not ranges or 2 <= origin.bytes_sent / len(ODD.content) < 2.5
    assert ODD.filename in command("cache").stdout

    origin.requests.clear()
    accept = refused.json["diagnoses"][0]["actions"][0]["command"]
    assert command(*accept[1:], "--json").build == run().build == ("3.2.2", "cu126")
    assert origin.requests == []
    assert not list(home.glob("cache/held/*"))


def test_a_wheel_that_is_accepted_beforehand_is_fetched_once(hosts, run):
    page, _cdn, origin = hosts
    page.publish_bare(ODD, "/cu126", origin)
    assert run("--accept-file", ODD.sha256[:12]).code == 2
    assert run("--accept-file", ODD.sha256.upper()).code == 0
    assert origin.bytes_sent < 1.5 * len(ODD.content)


def test_a_wrong_crc_is_never_offered_for_acceptance(hosts, run, home):
    page, _cdn, origin = hosts
    last = ODD.content  # The damage comes after the member that RECORD is wrong about.
    page.publish_bare(ODD._replace(content=last[:700_000] + b"damage" + last[700_006:]), "/cu126", origin)
    result = run()

    assert (result.summary, result.json["diagnoses"][0]["actions"]) == ((1, "failed", "corrupt-download"), [])
    assert not list(home.glob("cache/held/*"))


def test_a_wheel_that_was_uploaded_again_costs_one_download(hosts, run, command, home):
    page, _cdn, origin = hosts
    page.publish_bare(paddle_wheel("3.2.2", "12.6", [86]), "/cu126", origin)
    assert run().code == command("cache", "--clean").code == 0
    origin.routes[PATH], origin.bytes_sent = GOOD.content, 0

    assert "differs from the file of this name" in run().json["diagnoses"][0]["why"]
    assert run("--accept-file", GOOD.sha256).code == run().code == 0
    assert origin.bytes_sent < 1.5 * len(GOOD.content)


def test_cleaning_the_cache_removes_a_held_wheel(hosts, run, command, home):
    hosts[0].publish_bare(ODD, "/cu126", hosts[2])
    assert run().code == 1
    assert command("cache", "--clean").code == 0
    assert not list(home.rglob("*.whl"))


def test_the_highest_build_tag_wins(serve, make_bundle):
    index = stock(serve())
    index.publish(
        *(paddle_wheel()._replace(filename=paddle_wheel().filename.replace("2-", f"2-{n}-")) for n in (2, 10, 1))
    )
    assert "paddlepaddle-3.2.2-10-" in make_bundle("--index-url", index.url)[1]
