"""What a plan says about the goals that its packages allow: hardware floors, and large sets of models."""

from collections.abc import Iterator

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.goals import Floor, load_goals
from paddle_wizard.model.plan import Card, Check, CheckId, Selection
from paddle_wizard.model.text import _, format_size
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.toolkits import paired_rows


def goal_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    packages = {row.package for row in paired_rows(context.extras, selection.build) if row.needs_paddle == ">=3"}
    for goal in (goal for goal in load_goals().values() if goal.package in packages):
        has_its_packages = any(goal.shares_extras_with(extra.requirement) for extra in context.extras)
        for floor in goal.floors:
            yield _floor_check(floor, selection, matters=has_its_packages)
        if has_its_packages and not goal.gets_its_models(context.choices.goal):
            message = _(
                'The models for "{goal}" take about {size}, so the wizard fetches them only for that goal.',
                goal=goal.name,
                size=format_size(goal.models_mb * 1e6),
            )
            yield Check(CheckId.GOAL, "ok", message, fixes=(Fix(_("Choose that goal."), install_with(goal=goal.id)),))


def _floor_check(floor: Floor, selection: Selection, *, matters: bool) -> Check:
    build, card = selection.build, selection.card
    message = _(
        "{part} needs Paddle {paddle} or newer, and on a GPU compute capability {capability} and CUDA {cuda}. "
        "It also runs on the CPU.",
        part=floor.part,
        paddle=floor.paddle,
        capability=Card(0, "", floor.architecture).capability,
        cuda=floor.cuda,
    )
    if numbers(build.version) < numbers(floor.paddle):
        cause, lacking = Cause.TOOLKIT_VERSION_MISMATCH, f"Paddle {build.version}"
    elif card and card.architecture and card.architecture < floor.architecture:
        cause, lacking = Cause.GPU_ARCH_UNSUPPORTED, card.name
    elif build.is_gpu and numbers(build.cuda) < numbers(floor.cuda):
        cause, lacking = Cause.WRONG_CUDA_VARIANT, f"CUDA {build.cuda}"
    else:
        return Check(CheckId.GOAL, "ok", message)
    message = _("{floor} So it will not run on {lacking}; the rest is not affected.", floor=message, lacking=lacking)
    return Check(CheckId.GOAL, "warning", message, cause) if matters else Check(CheckId.GOAL, "ok", message)
