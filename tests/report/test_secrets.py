"""However an address is mistyped, and wherever, its password is shown and kept nowhere."""

import base64
import json
import random
import re
import socket
import sys
import zipfile
from urllib.parse import quote

import pytest

from paddle_wizard.cli.main import run
from paddle_wizard.model.sources import Sources
from paddle_wizard.net import http
from paddle_wizard.net.source_settings import make_sources
from tests.helpers import machines
from tests.helpers.wizard import install, require_no_outside_hosts, wizard

SCHEMES = (
    "http://",
    "http://",
    "http://",
    "",
    "",
    "HTTP://",
    "http:/",
    "http//",
    "htp://",
    "http：//",
    "//",
    " http://",
)
MARKS = ("", "", " ", " ", "/", "@", ":", "#", "%", "?", "\\", "%40", "%2F", "：", "＠", "！", "'", '"', "=", "[", "\n")
OPTIONS = (
    *(
        "--index-url",
        "--paddle-index",
        "--python-mirror",
        "--proxy",
        "--models",
        "--index_url",
        "--extra-index-url",
        "-i",
    ),
    *("--with", "--python", "--paddle", "--bundle", "--machine", "--device", "--timeout", "--lang"),
)
VARIABLES = (
    *("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_PYTHON_DOWNLOADS_JSON_URL"),
    *("http_proxy", "ALL_PROXY", "PIP_PROXY"),
)
PLACES = (*OPTIONS, *VARIABLES, "pip.conf", "uv.toml", "inspect", "explain", "stray", "command")
# Every piece of a password starts so, and nothing else does.
PIECE = re.compile("zqxj", re.IGNORECASE)


def mistyped(chance, host):
    pieces = [f"Zqxj{chance.randrange(10)}{'x' * chance.choice((0, 0, 9))}" for _piece in range(chance.randint(1, 3))]
    password = "".join(piece + chance.choice(MARKS) for piece in pieces)
    login = chance.choice(("me:", "me:", "me：", "me@corp.example:", ":")) + password
    forms = (
        *[f"{login}@{host}"] * 5,
        f"{login}＠{host}",
        f"{pieces[0]}@{host}",
        quote(f"{login}@", safe="") + host,
        f"me:{pieces[0]}{host}",
        f"{host}:me:{pieces[0]}",
    )
    return chance.choice(SCHEMES) + chance.choice(forms) + chance.choice(("", "/simple", "/a-1-py3-none-any.whl"))


def stored_in(*folders):
    for path in (path for folder in folders for path in folder.rglob("*")):
        yield str(path)
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield from (archive.read(name).decode() for name in archive.namelist())
        elif path.is_file():
            yield path.read_text(encoding="utf-8", errors="replace")


def leaks(*texts):
    return [line for text in texts for line in text.splitlines() if PIECE.search(line)]


@pytest.fixture
def command(capsys):
    """In this process, since hundreds of runs are needed."""

    def command(*arguments):
        code = run([str(argument) for argument in arguments], open_window=None)
        return code, "\n".join(capsys.readouterr())

    return command


@pytest.mark.slow
@pytest.mark.parametrize("place", PLACES)
def test_a_mistyped_password_is_found_nowhere(place, command, serve, tmp_path, home, monkeypatch):
    chance, refusing = random.Random(place), serve()
    refusing.missing = 401
    work, settings, machine = tmp_path / "work", tmp_path / "settings", tmp_path / "machine.json"
    work.mkdir()
    machine.write_text(json.dumps({"format": 1, "os": {"name": "linux"}, "cpu": {"arch": "x86_64"}, "gpus": []}))
    monkeypatch.chdir(work)
    # The search for this computer's Pythons would take most of the time.
    monkeypatch.setattr("paddle_wizard.report.report_job.find_machine", lambda *_arguments: machines.machine())
    monkeypatch.setattr(http, "RETRY_PAUSES", (0.0,) * 4)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(settings) if place == "pip.conf" else "/dev/null")
    monkeypatch.setenv("UV_CONFIG_FILE", str(settings))
    if "proxy" in place.lower():
        monkeypatch.delenv("no_proxy")
    base = ["install", "--env", "env", "--machine", machine, "--python", sys.executable, "--no-mirrors", "--yes"]
    if place not in ("--index-url", "pip.conf", "uv.toml", *VARIABLES[:3]):
        base += ["--index-url", refusing.url]
    require_no_outside_hosts([str(argument) for argument in base])
    # A misread address names some other host, which must not be looked up.
    looked_up, look_up = [], socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            looked_up.append(str(host))
            raise OSError("only loopback may be contacted")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr("socket.getaddrinfo", loopback_only)

    for _round in range(9):
        address = mistyped(chance, refusing.url.removeprefix("http://"))
        words = chance.choice(([address], [address], address.split()))
        if place in OPTIONS:
            arguments = [*base, *chance.choice(([place, *words], [f"{place}={words[0]}", *words[1:]]))]
        elif place in VARIABLES:
            monkeypatch.setenv(place, address)
            arguments = ["plan", "--machine", machine] if "JSON" in place else base
        elif place in ("pip.conf", "uv.toml"):
            address = address.replace("\n", "")
            toml = f"index-url = {json.dumps(address)}"
            settings.write_text(toml if place == "uv.toml" else f"[global]\nindex-url = {address}", encoding="utf-8")
            arguments = base
        else:
            arguments = {"stray": [*base, *words], "command": words}.get(place, [place, *words])
        _code, printed = command(*arguments, *chance.choice(([], ["--json"])))
        assert not leaks(printed, *looked_up, *stored_in(home, work)), arguments

    _code, printed = command("report", "--output", chance.choice(("r.zip", "r.zip", "r.md")))
    assert "Saved" in printed
    assert not leaks(printed, *stored_in(home, work))


def test_a_password_with_odd_characters_is_used_and_not_kept(tmp_path, index, home):
    address = index.url.replace("://", "://corp\\me:Zqxj1 Zqxj2@Zqxj3密@")
    made = wizard(
        "bundle",
        "--output",
        tmp_path / "bundle",
        "--python",
        sys.executable,
        "--no-mirrors",
        "--index-url",
        address,
        "--yes",
        "--json",
    )

    assert made.code == 0
    login = base64.b64encode("corp\\me:Zqxj1 Zqxj2@Zqxj3密".encode()).decode()
    assert {headers["Authorization"] for path, headers in index.requests if path.endswith("/")} == {f"Basic {login}"}
    assert not leaks(made.stdout, made.stderr, *(text for text in stored_in(home, tmp_path) if text[:2] != "PK"))


def test_a_token_in_a_query_is_not_shown(command, home, monkeypatch):
    monkeypatch.setattr(http, "RETRY_PAUSES", (0.0,) * 4)
    code, printed = command("inspect", "http://127.0.0.1:9/a-1-py3-none-any.whl?sig=Zqxj1", "--json")
    assert code == 1
    assert not leaks(printed, *stored_in(home))


@pytest.mark.slow
def test_an_at_sign_in_a_folder_or_a_feed_is_no_password(tmp_path, index):
    index.routes |= {f"/feed@Local{path}": route for path, route in index.routes.items()}
    env = tmp_path / "me@corp" / "env"
    result = install(env, None, "--index-url", f"{index.url}/feed@Local")
    assert (result.summary, result.json["env"]) == ((0, "ok", "cpu-verified"), str(env))


@pytest.mark.parametrize("name", ["r.zip", "r.md"])
@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("'--proxy', 'me:Zqxj1@127.0.0.1:9'", "network-error: The proxy at me:Zqxj1 did not let the wizard reach x."),
        ("'--index-url', 'https://<host>/ Zqxj2 Zqxj3@127.0.0.1'", 'bad-input: "me:Zqxj1\nZqxj2@127.0.0.1" is neither'),
        (
            "'--index_url=me:Zqxj1', 'Zqxj2', \"Zqxj3'@h\"",
            "bad-input: 无法识别的参数：--index_url=me:Zqxj1 Zqxj2 Zqxj3'@h",
        ),
        ("'--proxy', 'token:**** 'Zqxj2＠h'", 'bad-input: "Zqxj1" from the settings'),
    ],
)
def test_a_log_of_the_first_release_gives_no_password_to_a_report(command, home, tmp_path, name, arguments, error):
    (home / "logs").mkdir()
    (home / "logs/paddle-wizard-20260101-000000-1.log").write_text(
        f"2026-01-01 00:00:00,000 INFO paddle_wizard.cli.main: paddle-wizard 1.0.0 ['install', {arguments}]\n"
        "2026-01-01 00:00:00,001 INFO paddle_wizard.detect.gpus: an ordinary line\n"
        "2026-01-01 00:00:00,002 ERROR paddle_wizard.explain.failures: stopped\n"
        'Traceback (most recent call last):\n  File "sources.py", line 62, in checked_url\n    raise BadInput(\n'
        f"paddle_wizard.model.errors.BadInput: {error}\n",
        encoding="utf-8",
    )
    _code, printed = command("report", "--output", tmp_path / name)

    assert not leaks(printed, *stored_in(tmp_path))
    assert all(kept in printed for kept in ("install", "an ordinary line", "checked_url", error.partition(":")[0]))


def test_explain_shows_no_password_of_an_address_without_a_scheme(command, tmp_path):
    (tmp_path / "log").write_text("pip --proxy me:Zqxj1@10.0.0.1:80: ModuleNotFoundError: No module named 'paddle'")
    _code, printed = command("explain", tmp_path / "log", "--json")
    assert "10.0.0.1" in printed
    assert not leaks(printed)


@pytest.fixture
def switcher():
    pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)
    from PySide6.QtWidgets import QApplication

    from paddle_wizard.gui.source_switcher import SourceSwitcher

    _application = QApplication.instance() or QApplication([])
    return SourceSwitcher


def test_the_window_keeps_a_proxys_password_without_showing_it(switcher):
    sources, heard = make_sources(["http://127.0.0.1:9"], None, True, proxy="me:Zqxj1@127.0.0.1:9"), []
    window = switcher(sources)
    window.chosen.connect(heard.append)
    window.go_on.click()

    assert heard == [sources]
    assert not leaks(window.proxy_address.text())


@pytest.mark.parametrize("field", ["address", "proxy_address", "paddle_index", "python_mirror"])
def test_the_window_does_not_repeat_a_mistyped_password(switcher, field):
    from PySide6.QtWidgets import QLabel

    chance, window, complaints = random.Random(field), switcher(Sources()), 0
    window.source.setCurrentIndex(field == "address")
    window.proxy.setCurrentIndex(2 * (field == "proxy_address"))
    for _round in range(100):
        getattr(window, field).setText(mistyped(chance, "127.0.0.1:9"))
        window.go_on.click()
        shown = [label.text() for label in window.findChildren(QLabel)]
        complaints += any("****" in text for text in shown)
        assert not leaks(*shown)
    assert complaints
