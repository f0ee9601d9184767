"""The shape of the rules in resources/data/rules/, and how one becomes a diagnosis."""

import functools
import string
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.advice import Action, Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.plan import Build
from paddle_wizard.model.resources import load_data, resource
from paddle_wizard.model.text import Message, _, joined

Rank = Literal["root", "error", "symptom", "warning", "noise"]
Trait = Literal["no-driver", "no-avx", "smart-app-control"]

_ANY_BUILD = _("the build that the wizard picks for your computer")


class RuleFix(Struct, frozen=True, forbid_unknown_fields=True):
    text: str
    action: Task | None = None
    choices: dict[str, str | tuple[str, ...]] | None = (
        None  # for an install; without them, it takes the build that suits the computer
    )
    new_folder: bool = False
    command: str = ""
    option: str = ""

    @property
    def names_a_build(self) -> bool:
        return self.action == Task.INSTALL and self.choices is None


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    cause: Cause
    rank: Rank = "error"
    patterns: tuple[str, ...] = ()
    whole_lines: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    machine: Trait | None = None
    explains: tuple[Cause, ...] = ()  # causes that are only symptoms of this one
    general: bool = False  # speaks for its cause, where that has several rules
    title: str = ""
    why: tuple[str, ...] = ()
    fixes: tuple[str | RuleFix, ...] = ()

    @property
    def names_a_build(self) -> bool:
        return any(isinstance(fix, RuleFix) and fix.names_a_build for fix in self.fixes)

    def diagnosis(
        self, values: Mapping[str, object], evidence: tuple[str, ...], build: Build | None = None
    ) -> Diagnosis:
        """A sentence that asks for a value which the log did not give is left out. `build` suits the computer."""
        values = {**values, "build": build.label if build else _ANY_BUILD}
        suited = {"paddle": build.version, "variant": build.variant} if build else {}

        def sentence(template: str) -> Message | None:
            names = _placeholders(template)
            return Message(template, **{name: values[name] for name in names}) if names <= values.keys() else None

        fixes = []
        for fix in (RuleFix(fix) if isinstance(fix, str) else fix for fix in self.fixes):
            if text := sentence(fix.text):
                choices: Mapping[str, object] = suited if fix.names_a_build else fix.choices or {}
                action = fix.action and Action(fix.action, dict(choices), new_folder=fix.new_folder)
                fixes.append(Fix(text, action, command=fix.command, option=fix.option))
        why = joined(filter(None, map(sentence, self.why)))
        diagnosis = Diagnosis(self.cause, Message(self.title), why, tuple(fixes), evidence)
        if self.rank == "warning":
            return replace(diagnosis, severity="warning")
        return (
            replace(diagnosis, severity="info")
            if self.rank == "noise" or self.cause == Cause.NOT_INSTALL
            else diagnosis
        )


class _RuleFile(Struct, frozen=True, forbid_unknown_fields=True):
    rules: tuple[Rule, ...]


@functools.cache
def all_rules() -> tuple[Rule, ...]:
    """In the order of the files' names. A rule without a title takes its words from the speaker for its cause."""
    names = sorted(path.stem for path in resource("data/rules").glob("*.toml"))
    rules = [rule for name in names for rule in load_data(f"rules/{name}", _RuleFile).rules]

    def with_words(rule: Rule) -> Rule:
        source = rule if rule.title else _default_rule(rule.cause, [other for other in rules if other.title])
        if source is None:
            raise ValueError(f"no rule for {rule.cause} has a title")
        return replace(rule, title=source.title, why=source.why, fixes=source.fixes)

    return tuple(map(with_words, rules))


def rule_for(cause: Cause) -> Rule | None:
    """The rule that speaks for a cause which was found by other means than a pattern."""
    return _default_rule(cause, all_rules())


def _default_rule(cause: Cause, rules: Sequence[Rule]) -> Rule | None:
    return max((rule for rule in rules if rule.cause == cause), key=lambda rule: rule.general, default=None)


def _placeholders(template: str) -> set[str]:
    return {name for _text, name, _format, _conversion in string.Formatter().parse(template) if name}
