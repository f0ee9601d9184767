"""The JSON that scripts rely on. Keys are only ever added; see docs/command-line.md."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from paddle_wizard.cli.advisor import Advisor
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.goals import GoalResult
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Change, WheelFacts
from paddle_wizard.model.plan import Check, Plan
from paddle_wizard.model.text import Message
from paddle_wizard.system.terminal import activation_commands

Json = dict[str, Any]


def dumps(answer: object, advisor: Advisor) -> str:
    def plain(value: object) -> object:
        if isinstance(value, Diagnosis | Check):
            return {**msgspec.structs.asdict(value), "actions": advisor.actions(value.fixes)}
        if isinstance(value, Message):
            return advisor.sentence(value)
        return msgspec.structs.asdict(value) if isinstance(value, msgspec.Struct) else str(value)

    # Plain ASCII, so that it survives a pipe in any code page.
    return json.dumps(answer, indent=2, default=plain)


def changes_json(changes: Sequence[Change]) -> list[Json]:
    def marks(change: Change) -> Json:
        return {key: True for key, is_so in (("conda", change.of_conda), ("overwritten", change.overwritten)) if is_so}

    return [{"name": c.name, "action": c.action, "old": c.old, "new": c.new, **marks(c)} for c in changes]


def outcome_json(outcome: Outcome, log_file: Path | None) -> Json:
    environment, selftest = outcome.environment, outcome.selftest
    result: Json = {
        "status": outcome.status,
        "env": environment and environment.path,
        "python": environment and environment.python,
        **(_plan_json(outcome.plan) if outcome.plan else {"build": None}),
        "selftest": None,
        "goals": [_goal_json(goal) for goal in selftest.goals] if selftest else [],
        "diagnoses": outcome.diagnoses,
        "notices": outcome.notices,
        "libraries": outcome.libraries,
        "log": log_file,
    }
    if environment and selftest:
        stages = [replace(stage, seconds=round(stage.seconds, 3)) for stage in selftest.stages]
        result["selftest"] = {
            "verdict": selftest.verdict,
            "stages": stages,
            "paddle": selftest.paddle,
            "device": selftest.device,
            "speedup": selftest.speedup and round(selftest.speedup, 1),
            "record": selftest.record,
        }
        result["activate"] = activation_commands(environment)
    if outcome.placed:
        result["placed"] = [file.target for file in outcome.placed]
    if (outcome.plan and selftest) or outcome.changes:
        result["changes"] = changes_json(outcome.changes)
    if "changes" in result or outcome.files:
        result["files"] = [
            {"name": f.artifact.filename, "sha256": f.sha256, "verification": f.verification} for f in outcome.files
        ]
    return result


def with_notices(answer: object, notices: Sequence[Message]) -> object:
    if notices and isinstance(answer, dict):
        return {**answer, "notices": [*notices, *answer.get("notices", ())]}
    return answer


def wheel_json(facts: WheelFacts) -> Json:
    keys = ("package", "version", "cuda", "cudnn", "architectures", "requires")
    return {key: getattr(facts, key) for key in keys}


def _goal_json(goal: GoalResult) -> Json:
    reading = {"text": goal.reading.lines, "picture": goal.reading.drawn} if goal.reading else {}
    return {
        "id": goal.goal.id,
        "status": goal.status,
        "device": goal.device,
        "seconds": goal.seconds and round(goal.seconds, 3),
        "cpu_seconds": goal.cpu_seconds and round(goal.cpu_seconds, 3),
        "why": goal.why,
        **reading,
    }


def _plan_json(plan: Plan) -> Json:
    result: Json = {"build": None, "reasons": plan.reasons, "rejected": plan.rejected, "checks": plan.checks}
    if selection := plan.selection:
        build = selection.build
        result["build"] = {
            "package": build.package,
            "version": build.version,
            "variant": build.variant,
            "python": selection.python.series,
            "evidence": selection.evidence,
            "gpu": selection.card and selection.card.index,
        }
        result["requirements"] = (*selection.requirements, *selection.project_requirements)
    return result
