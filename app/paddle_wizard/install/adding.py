"""What an install would do to the Paddle and the toolkits that an environment already holds."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import PlanBlocked
from paddle_wizard.model.packages import Change
from paddle_wizard.model.plan import CPU_PACKAGE, GPU_PACKAGE, Build, Check, Choices, Plan
from paddle_wizard.model.text import Message, _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.fit import clashes
from paddle_wizard.planning.planning_context import planning_context
from paddle_wizard.planning.toolkits import match_extras
from paddle_wizard.workflow.machine_survey import plan_outcome


def check_brought_toolkits(changes: Sequence[Change], machine: Machine, choices: Choices, plan: Plan) -> list[Check]:
    """The plan saw the toolkits that were asked for. Another package may bring one with it."""
    context = planning_context(machine, choices, load_catalog(), {})
    added = match_extras([f"{c.name}=={c.new}" for c in changes if c.action == "add"], context.catalog.toolkits)
    found = list(clashes([extra.rows[0] for extra in added if extra.rows], context))
    if found and not choices.force:
        raise PlanBlocked(plan_outcome(Plan(None, (), (), tuple(found))))
    return [warning for check in found if (warning := replace(check, level="warning")) not in plan.checks]


def change_of_paddle(changes: Sequence[Change], choices: Choices, plan: Plan) -> Iterator[Message]:
    """One line among many in the list of changes is too easy to miss."""
    old, touched = choices.installed_build, {change.name for change in changes} & {CPU_PACKAGE, GPU_PACKAGE}
    if not (old and touched and plan.selection):
        return
    new = plan.selection.build
    if (old.file_version, old.variant) == (new.file_version, new.variant):
        yield _("{build} will be put in afresh.", build=_exact_label(new))
        return
    obstacles = [r.why for r in plan.rejected if (r.version, r.variant) == (old.version, old.variant)]
    obstacles += [check.message for check in plan.checks if check.id == "gpu" and not new.is_gpu]
    why = obstacles[0] if obstacles and choices.allows(old) else _("That is the build which was asked for.")
    yield _("Paddle will change from {old} to {new}. {why}", old=_exact_label(old), new=new.label, why=why)


def _exact_label(build: Build) -> Message:
    return replace(build, version=build.file_version).label
