"""Mirrors and proxies, for the wizard's own requests and for uv's. Every one of them is on loopback."""

import contextlib
import select
import socket
import socketserver
import struct
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from paddle_wizard.changes.session import Access, Session
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.net import http
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http
from paddle_wizard.net.proxies import checked_proxy
from paddle_wizard.net.public_indexes import is_public
from paddle_wizard.net.source_settings import make_sources, with_models
from paddle_wizard.packages import indexes
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import fetch
from paddle_wizard.packages.remote_wheel import examine_wheel
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.system.region import is_in_china
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import install

HELPER = make_wheel("helper", "1.0")
DEAD = "http://127.0.0.1:9"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setattr(http, "RETRY_PAUSES", (0.01,) * 4)


@pytest.fixture
def mirror(serve):
    def make():
        server = serve()
        server.publish(HELPER, make_wheel("setuptools", "75.0"), paddle_wheel())
        return server

    return make


@pytest.fixture
def get(tmp_path, this_python):
    """Resolve with uv, then download."""

    def get(sources):
        cache = Cache(tmp_path / "cache")
        with contextlib.closing(Http(Monitor(), sources)) as web, cache.scratch() as scratch:
            resolver = Resolver(web, sources.indexes, scratch)
            wheels = resolver.wheels(this_python, resolver.changes(this_python, [], ["helper"], []))
        return fetch(wheels, sources, cache, Monitor())[0].path.read_bytes()

    return get


class Proxy(socketserver.ThreadingTCPServer):
    """Speaks HTTP and SOCKS 5, and leads to one loopback server whatever it is asked for."""

    daemon_threads = True

    def __init__(self, leads_to):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.heard = leads_to._http.server_port, b""
        self.address = f"127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, client, _address):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as server:
            if client.recv(1, socket.MSG_PEEK) == b"\5":
                client.recv(300)
                client.sendall(b"\5\0")
                client.recv(300)
                client.sendall(b"\5\0\0\1" + struct.pack("!IH", 0, 0))
            while ready := select.select([client, server], [], [], 10)[0]:
                if not (data := ready[0].recv(65536)):
                    return
                if ready[0] is client:
                    self.heard += data
                    if data.startswith(b"CONNECT"):
                        client.sendall(b"HTTP/1.1 502 Bad Gateway\r\n\r\n")
                        return
                    data = data.replace(b" http://127.0.0.1:%d" % self.port, b" ", 1)
                (server if ready[0] is client else client).sendall(data)


@pytest.fixture
def proxy_to():
    with contextlib.ExitStack() as stack:

        def make(server):
            proxy = stack.enter_context(Proxy(server))
            stack.callback(proxy.shutdown)
            return proxy

        yield make


def test_a_good_default_index_is_the_only_one_asked(mirror, get, monkeypatch):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 600)
    spare = mirror()
    assert get(Sources((mirror().url,), mirrors=(spare.url,))) == HELPER.content
    assert spare.requests == []


@pytest.mark.parametrize("fault", ["down", 502, 403, "file refused", "hangs"])
def test_a_mirror_takes_over_from_the_default_index(mirror, get, monkeypatch, fault):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 0.3 if fault == "hangs" else 600)
    default, good = mirror(), mirror()
    if fault == "file refused":
        default.routes[f"/files/{HELPER.filename}"] = 403
    else:
        default.routes["/helper/"] = fault if isinstance(fault, int) else lambda request: default.closing.wait(60)

    assert get(Sources((DEAD if fault == "down" else default.url,), mirrors=(DEAD + "/x", good.url))) == HELPER.content
    assert good.whole_downloads()


def test_an_index_that_answers_the_probe_is_given_time_to_resolve(mirror, get, monkeypatch):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 1.0)
    monkeypatch.setattr(indexes, "QUESTION_PATIENCE_FACTOR", 600)
    default, spare = mirror(), mirror()
    page, waits = default.routes["/helper/"], iter([1.5])
    default.routes["/helper/"] = lambda request: default.closing.wait(next(waits, 0)) or request.send_body(page)

    assert get(Sources((default.url,), mirrors=(spare.url,))) == HELPER.content
    assert spare.requests == []


@pytest.mark.parametrize("first_is", ["slow", "down"])
def test_a_mirror_that_lacks_a_package_does_not_have_the_last_word(serve, mirror, get, monkeypatch, first_is):
    monkeypatch.setattr(indexes, "PATIENCE_SECONDS", 0.0)
    default, lagging, second = mirror(), serve(), mirror()
    lagging.publish(make_wheel("setuptools", "75.0"))
    heard, asked = threading.Event(), threading.Event()
    lagging.routes["/helper/"] = lambda request: asked.set() or (heard.wait(60) and request.send_status(404))
    page, helper = second.routes["/setuptools/"], default.routes["/helper/"]
    default.routes["/helper/"] = lambda request: asked.wait(60) and request.send_body(helper)
    second.routes["/setuptools/"] = lambda request: asked.wait(60) and (request.send_body(page), heard.set())

    first = default.url if first_is == "slow" else DEAD
    assert get(Sources((first,), mirrors=(lagging.url, second.url))) == HELPER.content
    assert asked.is_set()
    assert (default if first_is == "slow" else second).whole_downloads()


def test_the_default_index_supplies_a_file_that_a_mirror_resolved_and_will_not_give(mirror, tmp_path, this_python):
    default, chosen = mirror(), mirror()
    sources = Sources(mirrors=(chosen.url,), default_index=default.url)
    wheels = Resolver(Http(Monitor(), sources), [chosen.url], tmp_path).wheels(this_python, {"helper": "1.0"})
    chosen.routes[f"/files/{HELPER.filename}"] = 403

    assert fetch(wheels, sources, Cache(tmp_path), Monitor())[0].path.read_bytes() == HELPER.content
    assert default.whole_downloads()


def test_uv_says_which_index_is_its_default(tmp_path):
    session = Session(Access(Sources(mirrors=(DEAD,))), Cache(tmp_path), Monitor())
    session.close()
    (index,) = session.sources.own_indexes
    assert (index[:8], index[-7:], is_public(index)) == ("https://", "/simple", True)


def test_a_wheel_without_a_hash_is_downloaded_once(serve, get):
    index = serve()
    index.publish_bare(bulky := make_wheel("helper", "1.0", files={"bulk.bin": bytes(3_000_000)}))

    assert get(Sources((index.url,))) == bulky.content
    assert index.bytes_sent < 1.5 * len(bulky.content)


def test_a_mirror_takes_over_from_uvs_own_default(mirror, get, proxy_to, monkeypatch):
    good, blocking = mirror(), proxy_to(mirror())
    monkeypatch.setenv("https_proxy", f"http://{blocking.address}")

    assert get(Sources(mirrors=(good.url,))) == HELPER.content
    assert b"CONNECT" in blocking.heard


def test_the_quickest_mirror_is_chosen_and_the_next_if_that_one_fails(mirror, get):
    slow, broken, middle = mirror(), mirror(), mirror()
    broken.routes["/helper/"] = 502
    for server, seconds in ((slow, 30), (middle, 0.3)):
        page = server.routes["/setuptools/"]
        server.routes["/setuptools/"] = lambda r, s=server, t=seconds, p=page: s.closing.wait(t) or r.send_body(p)

    assert get(Sources((DEAD,), mirrors=(slow.url, middle.url, broken.url))) == HELPER.content
    assert "/helper/" in dict(broken.requests)
    assert middle.whole_downloads()
    assert "/helper/" not in dict(slow.requests)


@pytest.mark.parametrize("fault", [429, 502, "cut"])
def test_uv_is_run_again_after_a_passing_fault_of_the_only_index(mirror, get, monkeypatch, fault):
    monkeypatch.setattr(indexes, "LAST_RESORT_PAUSES", (0.01, 0.01))
    server, turns = mirror(), iter(range(2))
    page = server.routes["/helper/"]

    def answer(request):
        if next(turns, None) is None:
            return request.send_body(page)
        return request.send_body(page, stop_after=9) if fault == "cut" else request.send_status(fault)

    server.routes["/helper/"] = answer
    assert get(Sources((server.url,))) == HELPER.content


def test_when_all_fail_the_default_index_is_the_one_named(get):
    with pytest.raises(NetworkError, match=r"127\.0\.0\.1:9 "):
        get(Sources((DEAD,), mirrors=("http://127.0.0.1:7",)))


def test_a_wrong_password_never_leads_to_a_public_mirror(mirror, get):
    private, public = mirror(), mirror()
    private.routes["/helper/"] = 401
    with pytest.raises(NetworkError, match="401"):
        get(Sources((private.url,), mirrors=(public.url,)))
    assert public.requests == []


@pytest.mark.parametrize("answer", [403, b"PK nonsense"])
def test_paddle_is_examined_on_a_mirror_when_the_index_will_not_give_it(tmp_path, mirror, this_python, answer):
    default, spare = mirror(), mirror()
    web = Http(Monitor(), Sources((default.url,), mirrors=(spare.url,)))
    (wheel,) = Resolver(web, [default.url], tmp_path).wheels(this_python, {"paddlepaddle": "3.2.2"})
    default.routes[f"/files/{wheel.filename}"] = answer

    assert examine_wheel(wheel, web, Cache(tmp_path)).facts.version == "3.2.2"


@pytest.mark.slow
@pytest.mark.parametrize("fault", [403, "lies"])
def test_a_second_index_url_stands_in_for_the_first(tmp_path, index, serve, numpy_wheel, fault):
    first = serve()
    wheels = (numpy_wheel, paddle_wheel(), make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0"))
    first.publish(*wheels)
    for wheel in wheels:
        lie = wheel.content[:50] + bytes([wheel.content[50] ^ 1]) + wheel.content[51:]
        first.routes[f"/files/{wheel.filename}"] = lie if fault == "lies" else fault

    assert install(tmp_path / "env", first, "--index-url", index.url).summary == (0, "ok", "cpu-verified")


@pytest.mark.parametrize("by", ["option", "variable"])
@pytest.mark.parametrize("scheme", ["", "socks5://", "socks://"])
def test_both_uv_and_the_wizard_go_through_the_proxy(mirror, get, proxy_to, monkeypatch, scheme, by):
    server = mirror()
    proxy = proxy_to(server)
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("all_proxy", scheme + proxy.address if by == "variable" else DEAD)
    setting = "system" if by == "variable" else checked_proxy(scheme + proxy.address)

    assert get(Sources((server.url,), proxy=setting)) == HELPER.content
    assert b"uv/" in proxy.heard
    assert b"paddle-wizard/" in proxy.heard
    assert proxy.heard.count(b"GET ") == len(server.requests)


@pytest.mark.parametrize("bypassed", [False, True])
def test_uv_is_given_the_proxy_that_only_the_system_names(mirror, get, proxy_to, monkeypatch, bypassed):
    """As on Windows, where Python reads http=HOST;https=HOST in the registry, and uv cannot."""
    server = mirror()
    proxy = proxy_to(server)
    monkeypatch.delenv("no_proxy")
    for module in ("urllib.request", "requests.utils"):
        monkeypatch.setattr(f"{module}.getproxies", lambda: {"http": f"http://{proxy.address}"})
    monkeypatch.setattr("requests.utils.proxy_bypass", lambda _host: bypassed)

    assert get(Sources((server.url,))) == HELPER.content
    assert (b"uv/" in proxy.heard, proxy.heard.count(b"GET ")) == (
        not bypassed,
        0 if bypassed else len(server.requests),
    )


@pytest.mark.parametrize("name", ["pip.conf", "uv.toml"])
def test_the_proxy_of_pip_or_uv_is_used_unless_another_is_chosen(mirror, get, proxy_to, settings, monkeypatch, name):
    server = mirror()
    proxy = proxy_to(server)
    monkeypatch.delenv("no_proxy")
    settings(name, f"[global]\nproxy = {proxy.address}" if name == "pip.conf" else f'http-proxy = "{proxy.address}"')

    assert get(make_sources([server.url], None, no_mirrors=True)) == HELPER.content
    assert b"uv/" in proxy.heard
    assert proxy.heard.count(b"GET ") == len(server.requests)
    assert make_sources([], None, no_mirrors=True, proxy="system").proxy == "system"


def test_direct_ignores_the_systems_proxy(mirror, get, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("HTTP_PROXY", DEAD)
    assert get(Sources((mirror().url,), proxy="direct")) == HELPER.content


@pytest.mark.parametrize("known_index", [True, False])
@pytest.mark.parametrize("proxy", ["http://me:s3cret@127.0.0.1:9", "socks5h://127.0.0.1:9"])
def test_a_dead_proxy_is_named_as_the_cause(mirror, get, monkeypatch, proxy, known_index):
    monkeypatch.delenv("no_proxy")
    sources = Sources((mirror().url,) * known_index, mirrors=(mirror().url,), proxy=proxy)
    with pytest.raises(NetworkError, match=r"The proxy at 127\.0\.0\.1:9 ") as caught:
        get(sources)
    assert "s3cret" not in repr(caught.value.diagnosis)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (" Direct ", "direct"),
        ("127.0.0.1：7890", "http://127.0.0.1:7890"),
        ("SOCKS5://localhost:1080/", "socks5h://localhost:1080"),
        ("http://me:pw@[::1]", "http://me:pw@[::1]"),
    ],
)
def test_a_proxy_as_people_write_it(written, meant):
    assert checked_proxy(written) == meant


@given(st.text() | st.from_regex(r"(socks5|http)://[a-z0-9\[\]:@.]{0,12}", fullmatch=True))
def test_any_text_is_a_proxy_or_a_clear_error(text):
    with contextlib.suppress(BadInput):
        assert checked_proxy(checked_proxy(text)) == checked_proxy(text)


def test_each_option_switches_off_exactly_its_built_in_addresses(monkeypatch, settings):
    monkeypatch.setenv("PIP_INDEX_URL", DEAD)
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    everything = make_sources([], None, no_mirrors=False)
    assert all((everything.mirrors, everything.python_hosts, everything.paddle_index, everything.indexes))

    assert make_sources([], None, no_mirrors=True) == Sources((DEAD,))
    own = with_models(make_sources([DEAD + "/a"], DEAD + "/b", False, DEAD + "/c"), DEAD + "/d")
    china = sys.platform != "win32"
    given = Sources((DEAD + "/a",), DEAD + "/b", python_hosts=(DEAD + "/c",), models=DEAD + "/d")
    assert own == replace(given, mirrors_at_once=china, index_is_chosen=True, unused_settings=("PIP_INDEX_URL",))


@pytest.mark.parametrize(
    ("zone", "locale", "expected"),
    [("Asia/Shanghai", "C", True), ("UTC", "zh_CN.UTF-8", True), ("Asia/Taipei", "zh_TW.UTF-8", False)],
)
def test_the_region_comes_from_the_time_zone_or_the_locale(monkeypatch, zone, locale, expected):
    monkeypatch.setenv("TZ", zone)
    monkeypatch.setenv("LC_ALL", locale)
    assert is_in_china() == expected
