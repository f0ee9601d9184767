"""A first command and script for a goal, which work as they are shown."""

import re
from typing import NamedTuple

from paddle_wizard.goals.drawing_files import font_in
from paddle_wizard.model.goals import GoalResult
from paddle_wizard.model.resources import resource
from paddle_wizard.system.terminal import shell_command


class Example(NamedTuple):
    command: str  # for a terminal in which the environment is active
    script: str


def first_example(result: GoalResult) -> Example | None:
    recipe, sample = result.goal.recipe_for(result.version), result.sample
    if not (recipe and sample and result.status == "passed"):
        return None
    script = resource(f"examples/{recipe.check}.py.txt").read_text(encoding="utf-8")
    paths = {"PICTURE": sample, "FONT": font_in(sample.parent)}
    return Example(
        shell_command([paths.get(word, word) for word in recipe.command]),
        re.sub("PICTURE|FONT", lambda name: repr(paths[name[0]].as_posix()), script),
    )
