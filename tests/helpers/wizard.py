"""Runs the wizard as a user does, and looks at what it left."""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from uv import find_uv_bin

from paddle_wizard.system.folders import python_in
from tests.helpers.fetching import uses_no_built_in_host

ROOT = Path(__file__).resolve().parents[2]
WIZARD = (sys.executable, "-m", "paddle_wizard")


class Result(NamedTuple):
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def summary(self):
        """The exit code, the status, and the first error's cause or else the verdict."""
        answer = self.json
        causes = [diagnosis["cause"] for diagnosis in answer["diagnoses"] if diagnosis["severity"] == "error"]
        return self.code, answer["status"], causes[0] if causes else (answer["selftest"] or {}).get("verdict")

    @property
    def build(self):
        return self.json["build"]["version"], self.json["build"]["variant"]


def require_no_outside_hosts(arguments):
    """No test may aim the wizard at Paddle's hosts or at a mirror."""
    for argument in arguments:
        host = urlsplit(argument).hostname if "://" in argument else None
        assert host in (None, "127.0.0.1"), f"{argument} is not on loopback"
    without_network = {"detect", "plan", "test", "inspect", "explain", "report", "undo", "environments", "cache"}
    if not {*without_network, "--help", "--version"} & set(arguments):
        assert uses_no_built_in_host(arguments), "pass --no-mirrors, or all source options on loopback"


def start(*arguments, program=WIZARD, env=None, **options):
    arguments = [str(argument) for argument in arguments]
    require_no_outside_hosts(arguments)
    variables = {name: str(value) for name, value in {**os.environ, **(env or {})}.items() if value is not None}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([*program, *arguments], env=variables, encoding="utf-8", **{**pipes, **options})


def finish(process, typed=""):
    try:
        stdout, stderr = process.communicate(typed, timeout=900)
    finally:
        process.kill()
    assert "Traceback (most recent call last)" not in stdout + stderr
    return Result(process.returncode, stdout, stderr)


def wizard(*arguments, typed="", **options):
    return finish(start(*arguments, **options), typed)


def install_options(env, index=None):
    source = ["--index-url", index.url] if index else []
    return ["--env", env, "--python", sys.executable, "--no-mirrors", *source]


def install(folder, index, *more, **options):
    return wizard("install", *install_options(folder, index), "--yes", "--json", *more, **options)


def make_venv(path, index=None, *packages, options=(), python=sys.executable):
    """A venv as a user's own would be, made without the wizard."""
    subprocess.run([python, "-m", "venv", "--without-pip", *options, path], check=True)
    if packages:
        add_packages(path, index, *packages)
    return path


def add_packages(path, index, *packages):
    source = ["--default-index", index.url, "--no-cache"] if index else []
    command = [find_uv_bin(), "pip", "install", "-q", "--link-mode=copy", "-p", path, *source, *packages]
    subprocess.run(command, check=True)


def run_in(env, code):
    command = [python_in(env), "-I", "-B", "-c", code]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def packages_in(env):
    """As the environment's own Python sees them."""
    code = "import importlib.metadata as m, json; print(json.dumps([(d.name, d.version) for d in m.distributions()]))"
    pairs = [(name.lower().replace("_", "-"), version) for name, version in json.loads(run_in(env, code))]
    assert len(dict(pairs)) == len(pairs), "a package is installed twice"
    return dict(pairs)


def site_packages(env):
    return next(env.glob("Lib/site-packages" if os.name == "nt" else "lib/python3*/site-packages"))


def snapshot(folder):
    """Every file's content and mode, every link and every folder."""

    def describe(path):
        if path.is_symlink():
            return str(path.readlink())
        return path.stat().st_mode, path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()

    return {str(path.relative_to(folder)): describe(path) for path in folder.rglob("*")}
