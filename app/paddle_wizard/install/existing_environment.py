"""What the folder already holds: how that binds the plan, and what an install would do to it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.environments import records
from paddle_wizard.environments.inspection import inspect_environment
from paddle_wizard.environments.installed_build import installed_build, installed_toolkits
from paddle_wizard.environments.journal import require_no_newer_journal
from paddle_wizard.environments.package_changes import OWNERS_OF_PADDLE
from paddle_wizard.environments.recovery import recover
from paddle_wizard.model.advice import Fix, in_new_folder, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import PlanBlocked
from paddle_wizard.model.packages import Change, Environment
from paddle_wizard.model.plan import (
    CPU_PACKAGE,
    GPU_PACKAGE,
    Build,
    Check,
    CheckId,
    Choices,
    Installed,
    Plan,
    Selection,
)
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor
from paddle_wizard.packages.remote_wheel import PaddleWheel
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.planning.fit import clashes
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.toolkits import match_extras
from paddle_wizard.system import disk


def made_ready(path: Path, monitor: Monitor) -> Environment:
    """Or the reason that nothing can be installed there."""
    recover(path, monitor)
    require_no_newer_journal(path)
    environment = inspect_environment(path, monitor)
    for folder in {path, *(p.metadata.parent for p in environment.packages if not p.inherited)}:
        disk.require_writable(folder)
        disk.require_executable(folder)
    return environment


def constraints(environment: Environment, machine: Machine, choices: Choices) -> tuple[Choices, Installed]:
    """An existing environment brings its own Python, its Paddle and its toolkits."""
    python, asked = environment.interpreter, choices.python
    if python is None:
        return choices, Installed()
    if asked and major_minor(asked if isinstance(asked, str) else asked.version) != python.series:
        raise Blocked(
            Cause.PYTHON_MISMATCH,
            _("This environment has another Python than the one that was asked for."),
            _("It has Python {version}, and an environment's Python cannot be exchanged.", version=python.version),
            Fix(_("Keep the environment's own Python."), install_with(python=None)),
            Fix(_("Or choose a new folder."), in_new_folder()),
        )
    installed = Installed(installed_build(environment, python, machine), installed_toolkits(environment))
    return replace(choices, python=python), installed


def paddle_if_as_planned(
    environment: Environment, selection: Selection, reinstall: Sequence[str]
) -> PaddleWheel | None:
    """The environment's Paddle, if it is the planned build, alone and undamaged."""
    build = selection.build
    paddles = [p for p in environment.packages if p.name in OWNERS_OF_PADDLE and not p.inherited]
    if [(p.name, p.version) for p in paddles] != [(build.package, build.file_version)] or build.edition:
        return None
    if build.package in reinstall or not records.is_whole(paddles[0]):
        return None
    facts = facts_of_files(paddles[0].metadata.parent, paddles[0].metadata / "METADATA")
    return PaddleWheel(facts) if major_minor(facts.cuda or "") == (build.cuda if build.is_gpu else "") else None


def move_notices(stale: Sequence[Path]) -> Iterator[Message]:
    if names := ", ".join(file.name for file in stale):
        yield _("This venv was moved or copied. Its new path goes into these files: {names}.", names=names)


def check_brought_toolkits(changes: Sequence[Change], context: PlanningContext, plan: Plan) -> list[Check]:
    """The plan saw the toolkits that were asked for. Another package may bring one with it."""
    added = match_extras([f"{c.name}=={c.new}" for c in changes if c.action == "add"], context.catalog.toolkits)
    found = list(clashes([extra.rows[0] for extra in added if extra.rows], context))
    if found and not context.choices.force:
        raise PlanBlocked(Plan(None, (), (), tuple(found)))
    return [warning for check in found if (warning := replace(check, level="warning")) not in plan.checks]


def change_of_paddle(changes: Sequence[Change], context: PlanningContext, plan: Plan) -> Iterator[Message]:
    """One line among many in the list of changes is too easy to miss."""
    old, touched = context.installed.build, {change.name for change in changes} & {CPU_PACKAGE, GPU_PACKAGE}
    if not (old and touched and plan.selection):
        return
    new = plan.selection.build
    if (old.file_version, old.variant) == (new.file_version, new.variant):
        yield _("{build} will be put in afresh.", build=_exact_label(new))
        return
    obstacles = [r.why for r in plan.rejected if (r.version, r.variant) == (old.version, old.variant)]
    obstacles += [check.message for check in plan.checks if check.id == CheckId.GPU and not new.is_gpu]
    why = obstacles[0] if obstacles and context.choices.allows(old) else _("That is the build which was asked for.")
    yield _("Paddle will change from {old} to {new}. {why}", old=_exact_label(old), new=new.label, why=why)


def _exact_label(build: Build) -> Message:
    return replace(build, version=build.file_version).label
