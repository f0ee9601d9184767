"""A package from the user's own index is never exchanged for a stranger's of the same name."""

import json
import sys

import pytest

from paddle_wizard.cli.main import run
from paddle_wizard.model.sources import Sources
from paddle_wizard.net import http, source_settings
from paddle_wizard.packages import indexes
from tests.helpers.wheels import make_wheel, paddle_wheel

DEAD = "http://127.0.0.1:9"


@pytest.fixture
def private(serve):
    return stocked(serve(), "1.0")


@pytest.fixture
def public(serve, monkeypatch):
    """The only built-in address."""
    server = stocked(serve(), "99.0")
    monkeypatch.setattr(source_settings, "load_data", lambda *_arguments: Sources(mirrors=(server.url,)))
    return server


def stocked(server, version):
    names = ("numpy", "setuptools", "pip")
    server.publish(paddle_wheel(), make_wheel("corp-lib", version), *(make_wheel(name, "2.0") for name in names))
    return server


@pytest.fixture
def bundle(tmp_path, capsys, monkeypatch, settings):
    """Resolves and downloads as an install does. Gives the cause of a failure, or else the wheels."""
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setattr(http, "RETRY_PAUSES", (0.0,) * 4)
    monkeypatch.setattr(indexes, "LAST_RESORT_PAUSES", ())

    def bundle(*options):
        choices = ["--device", "cpu", "--paddle", "3.2.2", "--python", sys.executable]
        code = run(["bundle", "--output", str(tmp_path / "out"), *choices, "--yes", "--json", *options], None)
        answer = json.loads(capsys.readouterr().out)
        return answer["diagnoses"][0]["cause"] if code else " ".join(file.name for file in tmp_path.rglob("*.whl"))

    return bundle


@pytest.mark.parametrize("fault", [401, 403, 503, "down", "tls"])
def test_no_fault_of_a_configured_index_leads_to_a_mirror(private, public, bundle, tmp_path, monkeypatch, fault):
    private.routes["/corp-lib/"] = fault
    address = {"down": DEAD, "tls": private.url.replace("http", "https")}.get(fault, private.url)
    (tmp_path / "pip.conf").write_text(f"[global]\nindex-url = {address}\n")
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))

    assert bundle("--with", "corp-lib") == "network-error"
    assert public.requests == []


def test_a_slow_configured_index_is_waited_for_also_in_china(private, public, bundle, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", private.url)
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    monkeypatch.setattr(indexes, "PATIENCE_IN_CHINA_SECONDS", 0.02)
    page = private.routes["/corp-lib/"]
    private.routes["/corp-lib/"] = lambda request: private.closing.wait(0.5) or request.send_body(page)

    assert "corp_lib-1.0" in bundle("--with", "corp-lib")
    assert public.requests == []


def test_a_configured_public_mirror_is_still_replaced(serve, public, bundle, monkeypatch):
    monkeypatch.setattr(source_settings, "load_data", lambda *_arguments: Sources(mirrors=(DEAD, public.url)))
    monkeypatch.setattr("paddle_wizard.net.public_indexes.load_data", source_settings.load_data)
    monkeypatch.setenv("PIP_INDEX_URL", DEAD)
    assert "corp_lib-99.0" in bundle("--with", "corp-lib")


@pytest.mark.parametrize("fault", ["down", 401, 403, 503, b"<html>Please sign in</html>"])
def test_a_later_index_never_supplies_the_users_package_for_one_that_fails(private, serve, bundle, fault):
    private.routes["/corp-lib/"] = fault
    first, second = DEAD if fault == "down" else private.url, stocked(serve(), "99.0").url
    assert bundle("--no-mirrors", "--index-url", first, "--index-url", second, "--with", "corp-lib") == "network-error"


def test_an_index_with_a_password_is_never_left_out(serve, bundle):
    second = stocked(serve(), "99.0").url
    first = DEAD.replace("://", "://me:secret@")
    assert bundle("--no-mirrors", "--index-url", first, "--index-url", second) == "network-error"


def test_a_later_index_that_is_down_does_not_matter_to_paddle(private, bundle):
    assert "paddlepaddle-3.2.2" in bundle("--no-mirrors", "--index-url", private.url, "--index-url", DEAD)
