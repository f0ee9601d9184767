"""Where pip or uv works, the wizard works: their settings reach both its own requests and the uv that it runs."""

import base64
import json
import ssl
import sys

import pytest
import trustme
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from paddle_wizard.model.errors import BadInput
from paddle_wizard.net.source_settings import make_sources
from paddle_wizard.net.tool_settings import PIP_FILE
from tests.helpers.small_sources import stock
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import make_venv

DEAD = "http://127.0.0.1:9"
OWN, STRANGERS = make_wheel("corp-lib", "1.0"), make_wheel("corp-lib", "99.0")
PASSWORD = "Zqxj/@ 密"


@pytest.fixture
def main(serve, settings, monkeypatch):
    server = stock(serve())
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    return server


@pytest.fixture
def extra(serve):
    server = serve()
    server.publish(OWN)
    return server


def guard(server, login):
    def guarded(body):
        wanted = f"Basic {base64.b64encode(login.encode()).decode()}"
        return lambda r: r.send_body(body) if r.headers["Authorization"] == wanted else r.send_status(401)

    server.routes = {path: guarded(body) for path, body in server.routes.items()}


def configured(**options):
    return make_sources([], None, no_mirrors=True, **options)


@pytest.mark.parametrize(
    ("place", "text"),
    [
        ("pip.conf", "[global]\nextra-index-url =\n    {dead}\n    {url}/"),
        ("uv.toml", '[[index]]\nurl = "{url}"'),
        ("uv.toml", '[pip]\nextra-index-url = ["{url}"]'),
        ("PIP_EXTRA_INDEX_URL", "{url}"),
        ("UV_EXTRA_INDEX_URL", "{url}"),
        ("UV_INDEX", "corp={url}"),
    ],
)
def test_an_extra_index_supplies_its_package_before_any_stranger(
    main, extra, make_bundle, settings, built_in, monkeypatch, place, text
):
    main.publish(STRANGERS)
    built_in(mirrors=(DEAD,))
    (settings if "." in place else monkeypatch.setenv)(place, text.format(url=extra.url, dead=DEAD))
    assert OWN.filename in make_bundle("--with", "corp-lib")[1]


@pytest.mark.parametrize("fault", ["down", 401, 503])
def test_an_extra_index_that_fails_matters_only_for_the_users_own_packages(
    main, extra, make_bundle, monkeypatch, fault
):
    main.publish(STRANGERS)
    extra.routes["/corp-lib/"] = fault
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", DEAD if fault == "down" else extra.url)

    assert make_bundle("--with", "corp-lib")[0].summary == (1, "failed", "network-error")
    assert make_bundle()[0].code == 0


def test_no_mirror_hears_of_a_package_on_a_private_extra_index(main, extra, serve, make_bundle, built_in, monkeypatch):
    mirror = stock(serve(), STRANGERS)
    built_in(mirrors=(main.url, mirror.url))
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    extra.routes[f"/files/{OWN.filename}"] = main.routes["/numpy/"] = 403

    assert make_bundle("--with", "corp-lib")[0].summary == (1, "failed", "network-error")
    assert mirror.requests == []


@pytest.mark.parametrize("kind", ["folder", "page"])
def test_find_links_supply_paddle_too_and_no_index_is_obeyed(main, serve, make_bundle, settings, tmp_path, kind):
    folder, page = tmp_path / "轮子,wheels", serve()
    folder.mkdir()
    wheels = [paddle_wheel(), OWN, *(make_wheel(name, "1.5") for name in ("numpy", "setuptools", "pip"))]
    page.routes["/all/"] = "".join(f'<a href="{w.filename}">{w.filename}</a>' for w in wheels).encode()
    for wheel in wheels:
        (folder / wheel.filename).write_bytes(wheel.content)
        page.routes[f"/all/{wheel.filename}"] = wheel.content
    text = f"[install]\nfind-links = {tmp_path}/unplugged {folder if kind == 'folder' else page.url + '/all/'}\n"

    settings("pip.conf", text + "no-index = true")
    assert "numpy-1.5" in make_bundle("--with", "corp-lib")[1]
    assert make_bundle("--with", "absent")[0].summary == (3, "blocked", "version-not-on-index")
    settings("pip.conf", f"[install]\nfind-links = {tmp_path}/unplugged\nno-index = true")
    assert "find-links (" in make_bundle()[0].json["diagnoses"][0]["why"]
    assert main.requests == []
    settings("pip.conf", text)
    assert {OWN.filename, "numpy-2.0-py3-none-any.whl"} <= set(make_bundle("--with", "corp-lib")[1].split())


def test_a_wheel_that_is_rebuilt_in_a_folder_is_taken_afresh(main, make_bundle, monkeypatch, tmp_path):
    (tmp_path / "own").mkdir()
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "own"))
    for wheel in (OWN, make_wheel("corp-lib", "1.0", files={"new.py": ""})):
        (tmp_path / "own" / wheel.filename).write_bytes(wheel.content)
        assert make_bundle("--with", "corp-lib")[0].code == 0
        assert next(tmp_path.glob(f"bundle/**/{OWN.filename}")).read_bytes() == wheel.content


@pytest.mark.parametrize("by", ["address", "netrc", "variables"])
def test_a_login_reaches_its_own_host_and_nothing_else(
    main, extra, make_bundle, settings, monkeypatch, tmp_path, home, by
):
    # netrc knows no ports, so the other host needs another name.
    monkeypatch.setenv("PIP_INDEX_URL", main.url.replace("127.0.0.1", "localhost"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    guard(extra, "me:Zqxj" if by == "netrc" else f"me:{PASSWORD}")
    url = extra.url.replace("://", "://me:Zqxj%2F%40%20密@") if by == "address" else extra.url
    settings("uv.toml", f'[[index]]\nname = "corp-one"\nurl = "{url}"')
    if by == "netrc":
        (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password Zqxj\n")
        monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    elif by == "variables":
        monkeypatch.setenv("UV_INDEX_CORP_ONE_USERNAME", "me")
        monkeypatch.setenv("UV_INDEX_CORP_ONE_PASSWORD", PASSWORD)
    done, wheels = make_bundle("--with", "corp-lib")
    stored = [path.read_bytes() for path in (*home.rglob("*"), *tmp_path.glob("bundle/**/*")) if path.is_file()]
    failed, _none = make_bundle("--with", "absent")
    stored += [path.read_bytes() for path in home.rglob("*.log")]

    assert (OWN.filename in wheels, failed.code) == (True, 3)
    assert not [headers for _path, headers in main.requests if "Authorization" in headers]
    assert "Zqxj" not in f"{done}{failed}{stored}"


def test_two_indexes_on_one_server_each_get_their_own_login(serve, make_bundle, monkeypatch):
    server, routes = serve(), {}
    for team, wheels in (
        ("one", [OWN]),
        ("two", [paddle_wheel(), *(make_wheel(n, "2") for n in ("numpy", "setuptools", "pip"))]),
    ):
        server.routes = {f"/{team}/{w.name}/": f'<a href="../f/{w.filename}">x</a>'.encode() for w in wheels}
        server.routes |= {f"/{team}/f/{w.filename}": w.content for w in wheels}
        guard(server, f"{team}:pw")
        routes |= server.routes
    server.routes = routes
    for variable, team in (("PIP_EXTRA_INDEX_URL", "one"), ("PIP_INDEX_URL", "two")):
        monkeypatch.setenv(variable, f"{server.url.replace('://', f'://{team}:pw@')}/{team}")
    assert OWN.filename in make_bundle("--with", "corp-lib")[1]


def test_pips_certificate_is_trusted_beside_others_and_trusted_host_is_only_named(
    serve, make_bundle, settings, tmp_path, monkeypatch
):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "other.pem"))
    text = f"[global]\nindex-url = {stock(serve(tls=context)).url}\ntrusted-host = 127.0.0.1\n"

    settings("pip.conf", text + f"cert = {tmp_path}/gone.pem")
    why = make_bundle()[0].json["diagnoses"][0]["why"]
    assert "could not be verified" in why
    assert why.endswith("not used: cert ({0}), trusted-host ({0}).".format(tmp_path / "pip.conf"))
    settings("pip.conf", text + f"cert = {tmp_path}/ca.pem")
    assert make_bundle()[0].code == 0


def test_an_index_that_the_user_names_is_the_only_one_and_a_failure_says_so(main, extra, make_bundle, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", extra.url)
    for asked in (["--with", "corp-lib"], ["--paddle", "3.2.0"]):
        why = make_bundle("--index-url", main.url, *asked)[0].json["diagnoses"][0]["why"]
        assert why.count("not used: PIP_INDEX_URL, PIP_EXTRA_INDEX_URL") == 1
    assert extra.requests == []


def test_an_environments_own_settings_count(main, extra, command, settings, built_in, tmp_path):
    settings("pip.conf", "[install]\ntimeout = 60")
    (make_venv(tmp_path / "env") / PIP_FILE).write_text(f"[global]\nextra-index-url = {extra.url}\n")
    result = command("install", "--env", tmp_path / "env", "--device", "cpu", "--with", "corp-lib", typed=b"n\n")
    assert (result.code, "corp-lib" in result.stdout) == (130, True)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has other folders")
def test_files_override_each_other_as_in_pip(settings, tmp_path, write, monkeypatch):
    monkeypatch.delenv("PIP_CONFIG_FILE")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    write("system/pip/pip.conf", f"[install]\nindex-url = {DEAD}/a\nextra-index-url = {DEAD}/b")
    write("user/pip/pip.conf", f"[global]\nindex-url = {DEAD}/c\n[install]\nextra-index-url = {DEAD}/d")
    assert (configured().indexes, configured().extra_indexes) == ((f"{DEAD}/a",), (f"{DEAD}/d",))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_files_as_people_save_them(settings, encoding, ending):
    pip = f'# 公司的软件源，请勿修改\n[Global]\nExtra_Index_URL: "{DEAD}/a/"  # 内网\n'
    settings("pip.ini", pip.replace("\n", ending), encoding)
    settings("uv.toml", f"# 公司的软件源，请勿修改\n[[index]]\nurl = '{DEAD}/b'\n".replace("\n", ending), encoding)
    assert configured().extra_indexes == (f"{DEAD}/a", f"{DEAD}/b")


@pytest.mark.parametrize(("name", "text"), [("pip.conf", "index-url = Zqxj"), ("uv.toml", "index-url = Zqxj")])
def test_a_broken_file_is_named_and_stops_only_those_who_rely_on_it(settings, name, text):
    settings(name, text)
    with pytest.raises(BadInput, match=f"{name} cannot be read"):
        configured()
    assert name in make_sources([DEAD], None, no_mirrors=True).unused_settings[0]


NAMES = st.sampled_from(["index-url", "extra-index-url", "find-links", "proxy", "cert", "no-index", "index", "pip"])
PIECES = ["http://", "file:", "file:///", "me:Zqxj", "Zqxj@", "127.0.0.1:9", " ", "/", "[", "~", "#", "\0", "密", "\n"]
VALUES = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(NAMES, VALUES, st.sampled_from(["{}", "[{}]", "[{{url = {}}}]", "{{index-url = {}}}"]))
@hypothesis_settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
def test_any_setting_gives_sources_or_a_clear_error_that_quotes_no_value(settings, name, value, form):
    for file, text in (
        ("pip.conf", f"[global]\n{name} = {value}"),
        ("uv.toml", f"{name} = {form.format(json.dumps(value))}"),
    ):
        settings(file, text)
        try:
            said = configured().unused_settings
        except BadInput as error:
            said = error.diagnosis
            assert file in str(said.why)
        assert "Zqxj" not in repr(said)
        settings(file, "")
