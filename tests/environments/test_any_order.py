"""The wizard's commands, kills and the user's own work, in random order. None of the user's bytes may go unasked."""

import random
import re
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.helpers.wheels import make_wheel
from tests.helpers.wizard import ROOT, WIZARD, make_venv, wizard

STEPS = 16
PACKAGES = ("paddlepaddle==3.2.0", "paddlepaddle==3.2.2", "dep==1.0", "dep==2.0", "later", "other")


@pytest.fixture
def index(serve):
    """A Paddle so small that its self-test fails at once. The install stays all the same."""
    server = serve()
    for version in ("3.2.0", "3.2.2"):
        files = {"paddle/__init__.py": f"# {version}", "paddle/nn/layer.py": "# the same in both"}
        server.publish(make_wheel("paddlepaddle", version, ["dep"], files))
    server.publish(*(make_wheel(name, "1.0") for name in ("numpy", "setuptools", "pip", "dep", "other")))
    server.publish(make_wheel("dep", "2.0"), make_wheel("later", "1.0", ["dep>=2"]))
    return server


def contents(env):
    files = (path for path in env.rglob("*") if path.is_file() and not path.is_symlink())
    return {
        path: path.read_bytes() for path in files if not re.search(r"\.paddle-wizard|__pycache__|\.lock", str(path))
    }


def user_works(env, index, chance):
    there = sorted(contents(env))
    editable = [path for path in there if path.suffix == ".py" or path.name == "activate"]
    action = chance.choice(["pip", "edit", "new file"])
    if action == "pip" and (env / "bin/python").exists():
        source = ["--default-index", index.url, "--no-cache", "--link-mode=copy"]
        command = [find_uv_bin(), "pip", "install", "-q", "-p", env, *source, chance.choice(PACKAGES)]
        # It may well fail in a half-made environment.
        subprocess.run(command, check=False, capture_output=True)
    elif action == "edit" and editable:
        with chance.choice(editable).open("a") as file:
            file.write(f"\n# {chance.random()}\n")
    elif places := sorted({path.parent for path in there if "dist-info" not in str(path)}):
        path = chance.choice(places) / chance.choice(["notes.txt", "other/__init__.py", "paddle/nn/mine.py"])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# {chance.random()}\n")


def wizard_works(env, index, chance):
    sources = ["--no-mirrors", "--index-url", index.url, "--yes"]
    install = ["install", "--env", env, "--python", sys.executable, "--device", "cpu", *sources]
    install += ["--paddle", chance.choice(["3.2.0", "3.2.2"]), "--with", chance.choice(PACKAGES[2:])]
    undo = ["undo", "--env", env, "--yes"]
    others = [["doctor", "--env", env, "--fix", *sources], ["test", "--env", env], ["environments"]]
    others += [["environments", "--remove", env, "--yes"], ["cache", "--clean"]]
    command = chance.choice([*[install] * 6, *[undo] * 3, *others]) if env.exists() else install
    dying = [sys.executable, ROOT / "tests/helpers/dying.py", env, str(chance.randrange(24))]
    result = wizard(*command, program=dying if chance.random() < 0.5 else WIZARD)
    assert "internal-error" not in result.stdout + result.stderr
    return result.stdout


def is_named(path, package, review):
    """A file that the user wrote must be named itself. For one that their pip installed, its package is enough."""
    named = re.search(rf"will be replaced: .*{re.escape(str(path))}[,.]", review)
    return bool(named) or bool(package and re.search(rf"(?m)^  (change|remove|replace) +{package} ", review))


def package_of(path):
    top = path.parts[path.parts.index("site-packages") + 1].partition("-")[0] if "site-packages" in path.parts else ""
    return {"paddle": "paddlepaddle"}.get(top, top)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_every_byte_of_the_users_stays_unless_a_review_named_it(tmp_path, index, seed):
    chance, env = random.Random(seed), tmp_path / "env"
    if seed % 2:
        make_venv(env, index, "paddlepaddle==3.2.0", "dep==1.0")
    theirs = contents(env)
    checked = 0
    for _step in range(STEPS):
        review = wizard_works(env, index, chance)
        now = contents(env)
        for path, content in list(theirs.items()):
            checked += 1
            if now.get(path) != content:
                is_edited = b"\n# 0." in b"\n" + content
                assert is_named(path, None if is_edited else package_of(path), review), (path, review)
                del theirs[path]
        if chance.random() < 0.6 or not theirs:
            user_works(env, index, chance)
            after = contents(env)
            theirs = {path: after[path] for path in after if path in theirs or after[path] != now.get(path)}
    assert checked > STEPS
