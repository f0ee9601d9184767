"""Whatever an index sends, the wizard ends, with the right cause and the right files."""

import json
import sys

import pytest

from paddle_wizard.model.progress import Monitor
from paddle_wizard.net.http import Http
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.uv_errors import Unsolvable
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import finish, start

NUMPY = make_wheel("numpy", "2.0")
LOGIN_PAGES = (
    b"<html><body>Please sign in</body></html>",
    b'<form action="/login?next=/paddlepaddle/"><input type="password"></form><a href="/help">?</a>',
    b"<script>location = '/portal'</script>",
    b'{"error": "sign in"}',
)


@pytest.fixture
def small_index(serve):
    server = serve()
    server.publish(NUMPY, make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0"), paddle_wheel())
    return server


@pytest.fixture
def bundle(tmp_path, small_index):
    """Resolves and downloads as an install does, and needs no real NumPy."""

    def bundle(paddle="3.2.2", url=small_index.url, patience=30):
        choices = ("--device", "cpu", "--paddle", paddle, "--python", sys.executable)
        options = ("--output", tmp_path / "out", "--no-mirrors", "--index-url", url, "--yes", "--json")
        process = start("bundle", *choices, *options, env={"UV_HTTP_TIMEOUT": patience, "UV_HTTP_RETRIES": 0})
        try:
            process.wait(30)
        finally:
            process.terminate()
        return finish(process)

    return bundle


def endless(server, block, *, pause=0.0, most=1_300_000_000, start=b"", status=200, **headers):
    """An answer without a length. It does end, so that a wizard without a limit cannot fill the computer."""

    def answer(request):
        request.send_response(status)
        for name, value in {"Content-Type": "text/html", **headers}.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(start)
        while request.command == "GET" and server.bytes_sent < most and not server.closing.wait(pause):
            request.wfile.write(block)
            server.count(len(block))

    return answer


@pytest.mark.parametrize("project", ["paddlepaddle", "numpy"])
def test_a_dripping_page_is_given_up(small_index, bundle, project):
    small_index.routes[f"/{project}/"] = endless(small_index, b" ", pause=0.1)
    assert bundle(patience=1).summary == (1, "failed", "network-error")


def test_dripping_headers_are_given_up(small_index, bundle):
    def answer(request):
        request.wfile.write(b"HTTP/1.0 200 OK\r\nServer: ")
        while not small_index.closing.wait(0.1):
            request.wfile.write(b"x")

    small_index.routes["/paddlepaddle/"] = answer
    assert bundle(patience=1).summary == (1, "failed", "network-error")


@pytest.mark.parametrize(("project", "most"), [("paddlepaddle", 100e6), ("numpy", 900e6)])
def test_a_page_without_end_is_cut_off(small_index, bundle, project, most):
    small_index.routes[f"/{project}/"] = endless(small_index, b" " * 2**20)
    assert bundle().summary == (1, "failed", "network-error")
    assert small_index.bytes_sent < most


def test_the_body_of_a_redirect_is_not_read(small_index, bundle):
    small_index.routes["/moved/"] = small_index.routes["/paddlepaddle/"]
    small_index.routes["/paddlepaddle/"] = endless(
        small_index, b" " * 2**20, most=200e6, status=302, Location="/moved/"
    )
    assert bundle().code == 0
    assert small_index.bytes_sent < 100e6


def test_a_file_without_a_length_is_capped_and_not_kept(small_index, bundle, home):
    wheel = paddle_wheel()
    del small_index.routes["/paddlepaddle/"]
    path = small_index.publish_bare(wheel)
    small_index.routes[path] = endless(small_index, bytes(2**20), start=wheel.content, most=800e6)

    assert bundle().summary == (1, "failed", "corrupt-download")
    assert small_index.bytes_sent < 600e6
    assert sum(file.stat().st_size for file in home.rglob("*")) < 1e6


@pytest.mark.parametrize(("project", "page"), [*(("paddlepaddle", p) for p in LOGIN_PAGES), ("numpy", LOGIN_PAGES[0])])
def test_a_login_page_is_a_fault_of_the_network(small_index, bundle, project, page):
    small_index.routes[f"/{project}/"] = page
    assert bundle().summary == (1, "failed", "network-error")


def test_a_page_that_lists_no_file_is_not_a_login_page(small_index, bundle):
    small_index.routes["/paddlepaddle/"] = b"<html><body><h1>Links for paddlepaddle</h1></body></html>"
    assert bundle().summary == (3, "blocked", "version-not-on-index")


@pytest.mark.parametrize("path", ["/numpy/", f"/files/{NUMPY.filename}"])
def test_a_redirect_loop_is_a_fault_of_the_network(small_index, bundle, path):
    small_index.routes[path] = lambda request: request.send_status(302, Location=path)
    assert bundle().summary == (1, "failed", "network-error")


def test_the_scheme_may_be_in_capitals(small_index, bundle):
    assert bundle(url=small_index.url.upper()).code == 0


@pytest.mark.parametrize("mark", ["data-yanked", 'data-yanked="broken"', True, "broken"])
def test_a_series_skips_a_yanked_release(small_index, bundle, mark):
    yank_newest(small_index, mark)
    assert bundle("3.2").build == ("3.2.0", "cpu")


def test_an_exact_version_takes_a_yanked_release_and_says_so(small_index, bundle):
    yank_newest(small_index, True)
    result = bundle("3.2.2")
    assert result.build == ("3.2.2", "cpu")
    assert any("yanked" in notice for notice in result.json["notices"])


def test_uv_tells_a_yanked_release_too(small_index, tmp_path, this_python):
    """That is the only way to tell on the default index, whose pages the wizard does not read itself."""
    yank_newest(small_index, True)
    resolver = Resolver(Http(Monitor()), [small_index.url], tmp_path)
    assert resolver.wheels(this_python, {"paddlepaddle": "3.2.0"}, allow_yanked=False)
    assert resolver.wheels(this_python, {"paddlepaddle": "3.2.2"})
    with pytest.raises(Unsolvable):
        resolver.wheels(this_python, {"paddlepaddle": "3.2.2"}, allow_yanked=False)


def yank_newest(server, mark):
    server.publish(paddle_wheel("3.2.0"))
    page = json.loads(server.routes["/paddlepaddle/"])
    newest, older = page["files"]
    newest["yanked"], older["yanked"] = mark, False
    html = f'<a href="{newest["url"]}" {mark}>new</a><a href="{older["url"]}">old</a>'
    server.routes["/paddlepaddle/"] = (html if "data-" in str(mark) else json.dumps(page)).encode()
