"""Runs that resolve and download as an install does, on wheels so small that they take a fraction of a second."""

import os
import re
import shutil
import sys

import pytest

from paddle_wizard.model.sources import Sources
from paddle_wizard.net import http, public_indexes, source_settings
from paddle_wizard.packages import indexes
from tests.helpers.machines import saved
from tests.helpers.wheels import make_wheel, paddle_wheel


def stock(server, *more):
    server.publish(paddle_wheel(), *(make_wheel(name, "2.0") for name in ("numpy", "setuptools", "pip")), *more)
    return server


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Hides this computer's settings of pip and uv. Gives a function that writes the test's own."""
    for name in [name for name in os.environ if re.match("PIP_|UV_|SSL_CERT_FILE|.*_CA_BUNDLE", name)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_CONFIG_FILE", os.devnull)

    def write(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        monkeypatch.setenv("UV_CONFIG_FILE" if name.endswith(".toml") else "PIP_CONFIG_FILE", str(tmp_path / name))

    return write


@pytest.fixture
def built_in(monkeypatch):
    """Puts loopback servers in the place of all built-in addresses. At first there are none."""

    def use(**addresses):
        for module in (source_settings, public_indexes):
            monkeypatch.setattr(module, "load_data", lambda *_arguments: Sources(**addresses))

    use()
    return use


@pytest.fixture
def make_bundle(tmp_path, command, settings, built_in, monkeypatch):
    """Gives the result, and the names of the wheels in the bundle."""
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setattr(http, "RETRY_PAUSES", (0.0,) * 4)
    monkeypatch.setattr(indexes, "LAST_RESORT_PAUSES", ())

    def make(*options, card=None, yes=True, typed=b""):
        output = tmp_path / "bundle"
        shutil.rmtree(output, ignore_errors=True)
        choices = [] if card else ["--device", "cpu", "--paddle", "3.2.2"]
        choices += ["--machine", saved(tmp_path, "linux", *filter(None, [card])), "--python", sys.executable]
        result = command("bundle", "--output", output, *choices, "--json", *["--yes"] * yes, *options, typed=typed)
        return result, " ".join(file.name for file in output.rglob("*.whl"))

    return make
