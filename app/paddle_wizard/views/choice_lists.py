"""What the window offers to choose from."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, get_args

from packaging.requirements import Requirement

from paddle_wizard.model.goals import PROJECT, Goal, load_goals
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import LATEST, Choices
from paddle_wizard.model.text import Message, _, format_size, joined
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import Platform, load_catalog
from paddle_wizard.planning.toolkits import match_extras

ONLY_PADDLE = _("Only Paddle")


class Offer(NamedTuple):
    title: Message | str
    about: Message | str = ""
    requirement: str = ""
    chosen: bool = False


PROJECT_OFFER = Offer(PROJECT.name, joined([Message(PROJECT.about), _("Drop its folder here.")]))


def main_goals() -> dict[str | None, Offer]:
    """One of these is always chosen. They are the goals that the wizard can prove."""
    about = _("For your own code, or a course. About 220 MB, or 2 to 4 GB for a GPU.")
    goals = (goal for goal in load_goals().values() if goal.recipes)
    return {None: Offer(ONLY_PADDLE, about), **{goal.id: Offer(goal.name, _with_size(goal)) for goal in goals}}


def main_goal(choices: Choices) -> str | None:
    """Whoever names a goal's toolkit has chosen that goal."""
    named = {Requirement(line).name for line in choices.requirements}
    goals = [goal.id for goal in load_goals().values() if goal.recipes and goal.package in named]
    return choices.goal if choices.goal in goals else next(iter(goals), None)


def other_toolkits(choices: Choices) -> list[Offer]:
    """Each keeps the user's own words, such as paddleseg==2.8. Packages that are no toolkit follow."""
    goals = {goal.package: goal for goal in load_goals().values()}
    offers = {name: Offer(g.title, _with_size(g), g.requirement) for name, g in goals.items() if not g.recipes}
    for extra in match_extras(choices.requirements, load_catalog().toolkits):
        package = extra.rows[0].package if extra.rows else extra.requirement
        if package in offers or package not in goals:
            offers[package] = offers.get(package, Offer(package))._replace(requirement=extra.requirement, chosen=True)
    return list(offers.values())


def with_goals(given: Choices, goal: str | None, others: Sequence[str]) -> dict[str, object]:
    """The fields of Choices for these answers. A version that was given holds while its goal does."""
    package = load_goals()[goal].package if goal and goal == main_goal(given) else None
    own = [line for line in given.extras if Requirement(line).name == package]
    return {"goal": goal, "extras": (*own, *others)}


def goal_title(choices: Choices) -> Message:
    goal = main_goal(choices)
    titles = [offer.title for offer in other_toolkits(choices) if offer.chosen and offer.about]
    titles = [*[PROJECT.name] * bool(choices.projects), *([load_goals()[goal].name] if goal else []), *titles]
    titles = titles or [ONLY_PADDLE]
    return functools.reduce(lambda a, b: Message("{a} + {b}", a=a, b=b), titles[1:], Message("{a}", a=titles[0]))


def _with_size(goal: Goal) -> Message:
    if goal.packages_mb is None:
        return Message(goal.about)
    size = format_size((goal.packages_mb + goal.models_mb) * 1e6)
    return joined([Message(goal.about), _("About {size} more.", size=size)])


def versions(machine: Machine | None) -> dict[str, list[str]]:
    """By the field of Choices, the newest first. Without a machine, those of any."""
    catalog = load_catalog()
    builds = [
        build
        for platform in ([machine.platform] if machine else get_args(Platform))
        for build in catalog.builds(platform)
    ]
    pythons = {python.series for python in (machine and machine.pythons) or ()} | set(catalog.table.preference.pythons)
    return {
        "paddle": [LATEST, *sorted({build.version for build in builds}, key=numbers, reverse=True)],
        "variant": sorted({build.variant for build in builds}, reverse=True),
        "python": sorted((series for series in pythons if numbers(series) >= (3, 6)), key=numbers, reverse=True),
    }
