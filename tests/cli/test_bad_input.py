"""Each of these gets a clear message, and nothing is changed or left behind."""

import json
import os
import signal
import ssl
import sys
from pathlib import Path

import pytest
import trustme

from tests.helpers.machines import RTX_3060, saved
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import WIZARD, finish, install, install_options, make_venv, snapshot, start, wizard

PADDLE = paddle_wheel(files={"paddle/weights.bin": bytes(range(256)) * 2000})
HELPER = make_wheel("helper", "1.0", files={"helper.bin": bytes(range(256)) * 2000})
PAGE = b"<!DOCTYPE html><html><body>Please sign in</body></html>"


@pytest.fixture
def place(tmp_path, home):
    """A folder that must still be empty when the test ends, with no scratch folder left in the cache."""
    folder = tmp_path / "place"
    folder.mkdir()
    yield folder
    assert snapshot(folder) == {}
    assert not list(home.glob("cache/partial/*"))


def assert_explained(result, expected, *words):
    assert result.summary == expected
    diagnosis = result.json["diagnoses"][0]
    assert diagnosis["title"] and diagnosis["why"] and diagnosis["fixes"]
    assert Path(result.json["log"]).is_file()
    for word in words:
        assert word in json.dumps(diagnosis, ensure_ascii=False)


def flipped(content):
    return content[:1000] + bytes([content[1000] ^ 1]) + content[1001:]


@pytest.mark.slow
@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize("victim", [PADDLE, HELPER], ids=["paddle", "a requirement"])
@pytest.mark.parametrize(
    "spoil",
    [flipped, lambda content: content[:-999], lambda content: content + b"more", lambda content: PAGE],
    ids=["altered", "truncated", "lengthened", "a web page"],
)
def test_a_spoilt_wheel(place, bare_index, home, victim, spoil, ranges):
    bare_index.publish(PADDLE, HELPER)
    bare_index.routes[f"/files/{victim.filename}"] = spoil(victim.content)
    bare_index.ranges = ranges

    result = install(place / "a/b", bare_index, "--with", "helper")
    assert_explained(result, (1, "failed", "corrupt-download"), victim.name)
    assert not list(home.glob(f"cache/wheels/*/{victim.filename}"))


def test_a_web_page_is_called_that(place, bare_index):
    bare_index.publish(PADDLE)
    bare_index.on_download(PADDLE, lambda request: request.send_body(PAGE))
    assert_explained(install(place, bare_index), (1, "failed", "corrupt-download"), "web page")


@pytest.mark.slow
def test_a_connection_that_keeps_breaking(place, bare_index):
    bare_index.publish(PADDLE)
    bare_index.on_download(PADDLE, lambda request: request.send_body(PADDLE.content, stop_after=0))
    assert_explained(install(place, bare_index), (1, "failed", "network-error"), "broke off")


@pytest.mark.slow
def test_a_connection_that_breaks_once_is_no_failure(tmp_path, bare_index):
    bare_index.publish(PADDLE)
    bare_index.on_download(PADDLE, lambda request: request.send_body(PADDLE.content, stop_after=99_999))
    assert install(tmp_path / "env", bare_index).code == 0


@pytest.mark.slow
def test_a_wheel_that_uv_cannot_unpack_leaves_an_existing_venv_as_it_was(tmp_path, bare_index):
    bare_index.publish(PADDLE._replace(content=flipped(PADDLE.content)), paddle_wheel("3.0.0"))
    env = make_venv(tmp_path / "env", bare_index, "paddlepaddle==3.0.0")
    before = snapshot(env)

    assert_explained(install(env, bare_index, "--paddle", "3.2.2"), (1, "failed", "corrupt-download"))
    assert snapshot(env) == before


def test_an_unreachable_index(place):
    result = install(place / "env", None, "--index-url", "http://user:s3cret@127.0.0.1:9/simple")
    assert_explained(result, (1, "failed", "network-error"), "127.0.0.1:9")
    assert "s3cret" not in result.stdout + Path(result.json["log"]).read_text()


def test_a_dead_proxy_is_named(place, index):
    result = install(place, index, env={"http_proxy": "http://127.0.0.1:9", "no_proxy": None, "NO_PROXY": None})
    assert_explained(result, (1, "failed", "network-error"), "proxy at 127.0.0.1:9")


@pytest.mark.slow
def test_tls_is_verified_whatever_the_users_settings_say(tmp_path, serve, numpy_wheel):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    secure = serve(tls=context)
    secure.publish(PADDLE, numpy_wheel, make_wheel("setuptools", "75.0"), make_wheel("pip", "25.0"))
    careless = {"UV_INSECURE_HOST": "127.0.0.1", "PIP_TRUSTED_HOST": "127.0.0.1", "UV_HTTP_RETRIES": 0}

    result = install(tmp_path / "env", secure, env=careless)
    assert_explained(result, (1, "failed", "network-error"), "could not be verified")
    assert "PIP_TRUSTED_HOST" in result.json["diagnoses"][0]["why"]
    assert install(tmp_path / "env", secure, env={"REQUESTS_CA_BUNDLE": tmp_path / "ca.pem"}).code == 0


def test_too_little_disk_is_found_before_downloading(place, index):
    index.publish(HELPER)
    index.routes["/helper/"] = index.routes["/helper/"].replace(b'"size": ', b'"size": 9000000000')

    assert_explained(install(place / "env", index, "--with", "helper"), (3, "blocked", "disk-full"), "GB")
    assert index.whole_downloads() == []


def test_an_unwritable_folder(place, index):
    place.chmod(0o555)
    # Root ignores permissions until it gives up that power.
    as_user = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
    result = install(place / "env", index, program=[*as_user, *WIZARD])

    assert_explained(result, (3, "blocked", "permission-denied"), str(place))
    assert index.requests == []


def test_a_folder_with_other_files_in_it(tmp_path, index):
    (tmp_path / "thesis.docx").write_text("mine")
    before = snapshot(tmp_path)

    for path in (tmp_path, tmp_path / "thesis.docx", tmp_path / "thesis.docx/env"):
        assert_explained(install(path, index), (3, "blocked", "not-an-environment"))
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("disguise", [None, "conda-meta"])
def test_a_system_python(tmp_path, index, disguise):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/python").symlink_to(Path(sys.executable).resolve())
    if disguise:
        (tmp_path / disguise).mkdir()
    before = snapshot(tmp_path)

    for path in (tmp_path, tmp_path / "bin/python"):
        assert_explained(install(path, index), (3, "blocked", "system-python"))
    assert snapshot(tmp_path) == before


@pytest.mark.slow
def test_a_venv_whose_python_is_gone(tmp_path, index):
    env = make_venv(tmp_path / "env")
    (env / "bin/python").unlink()
    assert_explained(install(env, index), (3, "blocked", "broken-environment"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("pretence", "word"),
    [
        ("import struct; struct.calcsize = lambda format: 4", "32-bit"),
        ("import platform; platform.python_version = lambda: '3.14.0'", "not 3.14.0"),
    ],
)
def test_an_unsuitable_python(place, tmp_path, index, pretence, word):
    python = make_venv(tmp_path / "odd")
    next(python.glob("lib/*/site-packages")).joinpath("pretend.pth").write_text(pretence)
    before = snapshot(python)

    for result in (
        install(place / "env", index, "--python", python / "bin/python"),
        install(python, index, "--python", python),
    ):
        assert_explained(result, (3, "blocked", "no-wheel-for-python"), word)
    assert snapshot(python) == before


def test_a_python_that_is_not_installed(place, index):
    assert_explained(install(place, index, "--python", "3.12.999"), (3, "blocked", "no-wheel-for-python"), "3.12.999")
    assert_explained(install(place, index, "--python", __file__), (2, "failed", "bad-input"))


@pytest.mark.slow
def test_a_profile_of_another_system(place, tmp_path, index):
    result = install(place, index, "--machine", saved(tmp_path, "windows", RTX_3060))
    assert_explained(result, (3, "blocked", "wheel-wrong-platform"))


@pytest.mark.slow
def test_a_package_without_wheels_is_never_built(place, index):
    index.publish(make_wheel("paddlenlp", "2.8.1", ["jieba"]), make_wheel("numpy", "1.26.4"))
    index.routes["/jieba/"] = b'<a href="jieba-0.42.tar.gz">jieba-0.42.tar.gz</a>'
    result = install(place, index, "--with", "paddlenlp", "--paddle", "3.2.2")

    assert_explained(result, (3, "blocked", "build-tools-missing"), "jieba")
    assert not any(path.endswith(".tar.gz") for path, _headers in index.requests)


def test_a_misspelt_package(place, index):
    assert_explained(install(place, index, "--with", "pandsa"), (3, "blocked", "version-not-on-index"), "pandsa")


@pytest.mark.slow
def test_a_second_wizard_during_the_download(place, bare_index):
    bare_index.publish(PADDLE)
    stalled = bare_index.stall_download(PADDLE)
    first = start("install", *install_options(place / "env", bare_index), "--yes", "--json")
    assert stalled.wait(60)

    assert_explained(install(place / "x/../env", bare_index), (3, "blocked", "environment-busy"))
    first.send_signal(signal.SIGINT)
    assert finish(first).summary == (130, "cancelled", None)


@pytest.mark.slow
def test_a_second_wizard_with_another_home_during_the_change(place, tmp_path, index):
    first = start("install", *install_options(place, index), "--yes", "--json", env={"STANDIN_PADDLE": "hang"})
    assert any("Testing Paddle" in line for line in first.stderr)

    result = install(place, index, env={"PADDLE_WIZARD_HOME": tmp_path / "other"})
    assert_explained(result, (3, "blocked", "environment-busy"))
    assert (place / "pyvenv.cfg").exists()
    first.send_signal(signal.SIGINT)
    assert finish(first).code == 130


@pytest.mark.parametrize(
    "arguments",
    [
        ["install", "--no-mirrors"],
        ["install", "--no-mirrors", "--env", ""],
        ["install", "--no-mirrors", "--env", "x", "--index-url", "mirror"],
        ["install", "--no-mirrors", "--env", "x", "--proxy", "ftp://127.0.0.1"],
        ["plan", "--device", "tpu"],
        ["plan", "--lang", "fr"],
        ["plan", "--variant", "cpu", "--device", "gpu"],
        ["plan", "--with", "--index-url=x"],
        ["test", "--env", ".", "--timeout", "nan"],
        ["inspect", "absent.whl"],
    ],
)
def test_bad_usage_is_one_json_object_too(place, arguments):
    assert_explained(wizard(*arguments, "--json", cwd=place), (2, "failed", "bad-input"))


def test_a_failure_reads_as_what_why_and_what_to_do(tmp_path):
    result = wizard("test", "--env", tmp_path)
    assert result.code == 2
    for part in ("There is no environment in", "[not-an-environment]", "Why: ", "What to do:\n  1. ", "Log file: "):
        assert part in result.stderr


def test_a_mistyped_option_points_to_the_help_of_its_command():
    result = wizard("plan", "--devise", "gpu")
    assert "wizard plan --help" in result.stderr
    assert "support report" not in result.stderr


def test_the_language_may_come_before_the_command_and_covers_the_systems_reasons():
    assert "没有这个文件或目录" in wizard("--lang", "zh_CN", "explain", "absent.txt").stderr


def test_advice_says_how_to_call_a_wizard_that_is_not_on_path(tmp_path):
    in_full = f"{sys.executable} -m paddle_wizard plan --help"
    assert in_full in wizard("plan", "--devise", env={"PATH": tmp_path}).stderr
    assert "paddle-wizard plan --help" in wizard("plan", "--devise", env={"PATH": Path(sys.executable).parent}).stderr
