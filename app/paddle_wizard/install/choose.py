"""The catalog proposes and the wheel decides. Installs and bundles choose their build in this one way."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from paddle_wizard.install.request import WheelMisfit
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.outcome import PlanBlocked
from paddle_wizard.model.packages import WheelFacts
from paddle_wizard.model.plan import Choices, Plan, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.planning.toolkits import match_extras
from paddle_wizard.workflow.machine_survey import plan_outcome


def settle(
    machine: Machine, choices: Choices, known: Wheels, read: Callable[[Plan], WheelFacts | None], monitor: Monitor
) -> tuple[Plan, Wheels]:
    """Plan again until the chosen build's wheel has been read. The last call of `read` is for that build."""
    wheels, examined = dict(known), None
    while True:
        plan = make_plan(machine, choices, load_catalog(), wheels)
        if examined == selected(plan).listed:
            return plan, wheels
        examined = selected(plan).listed
        monitor.step(_("Reading the real file of the build"), examined.label)
        facts = read(plan)
        # What an earlier round learnt from the whole file is worth more.
        wheels[examined] = facts and (wheels.get(examined) or facts)


def names_own_packages(choices: Choices) -> bool:
    """Whether a --with is no toolkit, and so may be a package that only the user's index has."""
    return any(not extra.rows for extra in match_extras(choices.extras, load_catalog().toolkits))


def selected(plan: Plan) -> Selection:
    if plan.selection is None:
        raise PlanBlocked(plan_outcome(plan))
    return plan.selection


def require_fit(machine: Machine, choices: Choices, known: Wheels, selection: Selection, facts: WheelFacts) -> None:
    """`facts` come from the whole file, which tells more than the parts that were read for the plan."""
    before = known[selection.listed]
    wheels = {**known, selection.listed: replace(facts, unpacked_bytes=before.unpacked_bytes if before else 0)}
    again = make_plan(machine, choices, load_catalog(), wheels).selection
    if again is None or (again.listed, again.card) != (selection.listed, selection.card):
        raise WheelMisfit(wheels)


def fallback_notices(first: Selection, final: Selection, plan: Plan) -> Iterator[Message]:
    if final.listed != first.listed:
        why = next(
            (r.why for r in plan.rejected if (r.version, r.variant) == (first.listed.version, first.listed.variant)), ""
        )
        yield _(
            "{first} was planned, but {final} takes its place. {why}",
            first=first.build.label,
            final=final.build.label,
            why=why,
        )
    if final.build.variant != final.listed.variant:
        yield _("The file offered as {build} is really {actual}.", build=final.listed.label, actual=final.build.label)
