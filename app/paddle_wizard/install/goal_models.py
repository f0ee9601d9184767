"""Which models an install brings."""

from msgspec.structs import replace

from paddle_wizard.changes.update import Resolution
from paddle_wizard.goals.default_models import DESCRIBING, installed_releases
from paddle_wizard.goals.model_supply import ModelPlan, ModelSupply
from paddle_wizard.goals.toolkit_cache import own_cache, planned_cache
from paddle_wizard.install.install_request import Request
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.system import disk, folders


def plan_models(
    supply: ModelSupply, request: Request, context: PlanningContext, resolution: Resolution
) -> ModelPlan | None:
    """None for an install that is about something else, such as adding one package beside a toolkit."""
    touched = {row.package for extra in context.extras for row in extra.rows} | {c.name for c in resolution.changes}
    if not (touched.intersection(DESCRIBING) or request.sources.models or request.models_again is not None):
        return None
    environment, again = resolution.environment, request.models_again or ()
    artifacts = (*(file.artifact for file in resolution.at_hand), *resolution.to_download)

    all_needs = supply.needs_after(artifacts, installed_releases(environment))
    # Of a large set that was not chosen, only those that the repair names.
    needs = [
        each
        if each.goal.gets_its_models(context.choices.goal)
        else replace(each, models=tuple(m for m in each.models if m.name in again))
        for each in all_needs
    ]
    if not needs:
        return None
    plan = supply.plan(needs, planned_cache(needs[0], environment), again, own_cache(needs[0]))
    downloads = resolution.download_bytes + plan.download_bytes
    if plan.wanted:
        disk.require_space(
            [
                (environment.path, resolution.disk_bytes),
                (folders.cache(environment.path), downloads),
                (plan.cache, plan.size),
            ]
        )
    return plan
