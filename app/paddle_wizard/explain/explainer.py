"""Explains any log: what happened, why, and what to do."""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.explain.log_facts import facts_in, machine_in, system_in
from paddle_wizard.explain.log_input import require_text
from paddle_wizard.explain.log_text import LogText
from paddle_wizard.explain.matching import Match, has_error, match_rules
from paddle_wizard.explain.rulebook import Trait
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import CheckId, Choices
from paddle_wizard.model.python_builds import python_builds
from paddle_wizard.model.text import Message, _
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import planning_context


class Explanation(Struct, frozen=True):
    diagnoses: tuple[Diagnosis, ...]
    recognised: bool  # false also when there are only warnings beside an unknown error

    @property
    def unrecognised_notice(self) -> Message | None:
        return None if self.recognised else _("The wizard does not recognise an error in this log.")


def explain(
    text: str, machine: Machine | None = None, this_computer: Callable[[], Machine] | None = None
) -> Explanation:
    """`machine` wrote the log. Without it, `this_computer` is taken unless the log speaks of another."""
    log = LogText(require_text(text))
    matches = match_rules(log, _traits(machine) if machine else ())
    facts = facts_in(log)
    build = None
    unused_gpu: tuple[Message, ...] = ()
    wants_build = any(match.rule.names_a_build for match in matches)
    if wants_build and (machine := machine or _likely_machine(log, facts, this_computer)):
        plan = make_plan(planning_context(machine, Choices(), load_catalog(), pythons=python_builds(machine.platform)))
        build = plan.selection.build if plan.selection else None
        # As in a plan, the CPU build is never named for a computer with a GPU without the reason and the way out.
        unused_gpu = tuple(t for c in plan.checks if c.id == CheckId.GPU and c.cause for t in (c.message, *c.fixes))

    def diagnosis(match: Match) -> Diagnosis:
        found = match.diagnosis(facts, build)
        return replace(found, fixes=(*found.fixes, *unused_gpu)) if match.rule.names_a_build else found

    recognised = any(match.is_failure for match in matches) or (bool(matches) and not has_error(log))
    return Explanation(tuple(map(diagnosis, matches)), recognised)


def _traits(machine: Machine) -> list[Trait]:
    driver, features = machine.driver, machine.cpu.features
    holds: dict[Trait, bool] = {
        "no-driver": driver.problem == "not-loaded" if driver else machine.gpus == (),
        "no-avx": machine.cpu.arch == "x86_64" and features is not None and not {"avx", "avx2"} & set(features),
        "smart-app-control": bool(machine.os.smart_app_control),
    }
    return [trait for trait, held in holds.items() if held]


def _likely_machine(log: LogText, facts: dict[str, str], this_computer: Callable[[], Machine] | None) -> Machine | None:
    system, here = system_in(log), this_computer() if this_computer else None
    if here and system in (None, here.os.name):
        if "capability" in facts:
            if facts["capability"] in [gpu.compute_capability for gpu in here.gpus or ()]:
                return here
        elif here.gpus or not any(map(log.has, (b"cud", b"gpu", b"nvidia", b"cublas", b"nccl"))):
            return here
    system = system or (here.os.name if here else None)
    return machine_in(facts, system) if system and "capability" in facts else None
