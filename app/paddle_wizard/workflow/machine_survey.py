"""The use cases that only look: detect and plan."""

import logging
import shutil
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.detect import cpu, host
from paddle_wizard.detect.detection import detect_machine
from paddle_wizard.detect.profile import load_profile
from paddle_wizard.model.errors import BadInput, Blocked, Diagnosis
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.plan import Choices, Plan
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import python_builds
from paddle_wizard.model.text import _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.choices import parse_python_version
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.python_choice import with_obtainable
from paddle_wizard.pythons import python_search
from paddle_wizard.pythons.python_query import ask_python
from paddle_wizard.system import folders

log = logging.getLogger(__name__)


def find_machine(profile: Path | None, monitor: Monitor) -> Machine:
    machine = load_profile(profile) if profile else detect_machine(monitor)
    log.info("%s", machine)
    return machine


def find_machine_to_install_on(profile: Path | None, monitor: Monitor) -> Machine:
    """A profile stands in for the hardware. The Pythons and the disks must be the real ones."""
    machine = find_machine(profile, monitor)
    if profile is None:
        return machine
    here = f"{host.detect_os().name}-{cpu.detect_arch()}"
    if machine.platform != here:
        raise Blocked(
            "wheel-wrong-platform",
            _("The machine profile describes another kind of computer."),
            _("It is for {profile}, and this is {here}.", profile=machine.platform, here=here),
            _("Leave --machine out, or run the wizard on that computer."),
        )
    return replace(machine, pythons=python_search.detect_pythons(monitor), disks=host.detect_disks())


def with_python_identified(choices: Choices, monitor: Monitor) -> Choices:
    """Settle whether the user's --python is a version or a program."""
    if not isinstance(choices.python, str):
        return choices
    return replace(choices, python=parse_python_version(choices.python) or _python_at(choices.python, monitor))


def plan_for(machine: Machine, choices: Choices, monitor: Monitor) -> Plan:
    machine = with_obtainable(machine, python_builds(machine.platform))
    return make_plan(machine, with_python_identified(choices, monitor), load_catalog())


def plan_outcome(plan: Plan) -> Outcome:
    if plan.selection:
        return Outcome("ok", 0, plan=plan)
    title = _("Paddle cannot be installed this way on this computer.")
    diagnoses = tuple(Diagnosis(check.cause or check.id, title, check.message, check.fixes) for check in plan.checks)
    return Outcome(Blocked.status, Blocked.exit_code, diagnoses, plan=plan)


def _python_at(text: str, monitor: Monitor) -> Interpreter:
    path = folders.absolute(text)
    places = [
        path,
        folders.python_in(path),
        folders.python_in(path, conda=True),
        folders.absolute(shutil.which(text) or path),
    ]
    for place in dict.fromkeys(places):
        if place.is_file() and (answer := ask_python(place, monitor)):
            return answer.interpreter
    raise BadInput(
        "bad-input",
        _("An option was not understood."),
        _('"{text}" is neither a Python version nor a Python that runs.', text=text),
        _("Give --python a version such as 3.12, or the path of a Python program."),
    )
