"""Advice as commands: each must run as it is."""

import subprocess
import sys
from pathlib import Path

import pytest

from paddle_wizard.cli.advisor import Advisor
from paddle_wizard.cli.commands.options import choices_from
from paddle_wizard.cli.main import all_commands
from paddle_wizard.explain.rulebook import all_rules
from paddle_wizard.model.advice import Action, Fix, Task, in_new_folder, install_with
from paddle_wizard.model.text import Message
from tests.helpers.machines import RTX_5070, saved
from tests.helpers.wheels import make_wheel, paddle_wheel
from tests.helpers.wizard import install, site_packages, wizard

OF_RULES = [fix.action for rule in all_rules() for fix in rule.diagnosis({}, ()).fixes if fix.action]
ACTIONS = [
    *map(Action, Task),
    *(install_with(**{name: value}) for name, value in (("device", "cpu"), ("device", "gpu"), ("python", None))),
    install_with(paddle="2.4.2", variant="cpu", python="3.8"),
    install_with(paddle="3.3.1", variant="cu118", gpu=1),
    install_with(gpu=0),
    install_with(force=True, extras=("ipykernel",)),
    in_new_folder(paddle="3.2.2"),
    Action(Task.UNDO, environment=Path("/a toolkit")),
    *{repr(action): action for action in OF_RULES}.values(),
]
RUNS = [
    [
        "install",
        "--env",
        "/my env",
        "--paddle",
        "2.6.2.post120",
        "--gpu",
        "0",
        "--with",
        "a>=1",
        "--yes",
        "--no-mirrors",
    ],
    ["gui", "--device", "cpu", "--env", "/my env"],
    ["plan", "--variant", "cu130"],
    ["bundle", "--output", "b", "--os", "windows", "--index-url", "http://127.0.0.1:9", "--index-url", "/"],
    ["doctor", "--env", "/my env", "--fix", "--proxy", "direct"],
    ["cudnn", "--env", "/my env", "--from", "a.zip"],
    ["explain", "log.txt"],
]


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run[0])
def test_every_kind_of_action_passes_the_real_parser_and_means_what_it_says(run):
    commands = all_commands()
    advisor, parsed = Advisor(commands, commands.parse(run)), set()
    for action in ACTIONS:
        for offered in advisor.actions([Fix(Message("Do it."), action)]):
            program, *words = offered["command"]
            options = commands.parse(words)
            parsed.add(action.task)
            assert (program, offered["text"]) == ("paddle-wizard", "Do it.")
            if action.task == Task.INSTALL:
                assert {name: getattr(choices_from(options), name) for name in action.choices} == action.choices
            if action.new_folder and "env" in options:
                assert options.env != Path("/my env") and not options.env.exists()
    needs_a_folder = {Task.CHECK, Task.REPAIR, Task.TEST, Task.PLACE_CUDNN, Task.GET_MODELS}
    assert parsed == set(Task) - (set() if "--env" in run else needs_a_folder)


def test_the_repair_that_json_offers_cures(tmp_path, index):
    env = tmp_path / "my env"
    install(env, index)
    (site_packages(env) / "paddle/only_in_cpu.py").unlink()
    found = wizard("doctor", "--env", env, "--no-mirrors", "--json").json["diagnoses"][0]

    assert found["actions"][0]["command"] == ["paddle-wizard", "doctor", "--env", str(env), "--fix", "--no-mirrors"]
    assert wizard(*found["actions"][0]["command"][1:], "--index-url", index.url, typed="y\n").code == 0


def test_the_printed_command_runs_in_a_shell(tmp_path):
    result = wizard("plan", "--machine", saved(tmp_path, "linux", RTX_5070), "--variant", "cu118", env={"PATH": "/bin"})
    (line,) = (line for line in result.stderr.splitlines() if sys.executable in line)
    again = subprocess.run(["sh", "-c", line], capture_output=True, text=True, check=True)
    assert again.stdout.startswith("Paddle 3.2.2 for CUDA 12.9")


@pytest.mark.slow
def test_starting_afresh_names_another_folder_than_the_broken_one(tmp_path, bare_index):
    code = "raise AttributeError(\"module 'scipy' has no attribute 'misc'\")"
    bare_index.publish(paddle_wheel(files={"paddle/__init__.py": code}), make_wheel("unused", "1.0"))
    result = install(tmp_path / "env", bare_index, env={"HOME": tmp_path})

    (afresh,) = (a["command"] for a in result.json["diagnoses"][0]["actions"] if "new folder" in a["text"])
    assert afresh[:4] == ["paddle-wizard", "install", "--env", str(tmp_path / "paddle-env")]


def test_a_command_that_needs_a_password_is_not_offered_as_ready():
    commands = all_commands()
    advisor = Advisor(commands, commands.parse(["doctor", "--env", "/e", "--index-url", "http://me:s3cret@127.0.0.1"]))
    fix = Fix(Message("Do it."), Task.REPAIR)
    assert (advisor.actions([fix]), "s3cret" in advisor.sentence(fix)) == ([], False)
