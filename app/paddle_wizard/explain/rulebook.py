"""The shape of the rules in resources/data/rules/, and how one becomes a diagnosis."""

import functools
import string
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.resources import load_data, resource
from paddle_wizard.model.text import Message, _, joined

Rank = Literal["root", "error", "symptom", "warning", "noise"]
Trait = Literal["no-driver", "no-avx"]

# What a fix says when the computer is not known.
_ANY_BUILD = {
    "build": _("the build that the wizard picks for your computer"),
    "command": "paddle-wizard install --env FOLDER",
}


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    cause: str
    rank: Rank = "error"
    patterns: tuple[str, ...] = ()
    whole_lines: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    machine: Trait | None = None
    explains: tuple[str, ...] = ()  # causes that are only symptoms of this one
    general: bool = False  # speaks for its cause, where that has several rules
    title: str = ""
    why: tuple[str, ...] = ()
    fixes: tuple[str, ...] = ()

    @property
    def names_a_build(self) -> bool:
        return any("command" in _placeholders(fix) for fix in self.fixes)

    def diagnosis(self, values: Mapping[str, object], evidence: tuple[str, ...]) -> Diagnosis:
        """A sentence that asks for a value which the log did not give is left out."""
        values = {**_ANY_BUILD, **values}

        def sentences(templates: tuple[str, ...]) -> list[Message]:
            return [
                Message(template, **{name: values[name] for name in _placeholders(template)})
                for template in templates
                if _placeholders(template) <= values.keys()
            ]

        why = joined(sentences(self.why))
        diagnosis = Diagnosis(self.cause, Message(self.title), why, tuple(sentences(self.fixes)), evidence)
        if self.rank == "warning":
            return replace(diagnosis, severity="warning")
        return replace(diagnosis, severity="info") if self.rank == "noise" or self.cause == "not-install" else diagnosis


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


def rule_for(cause: str) -> Rule | None:
    """The rule that speaks for a cause which was found by other means than a pattern."""
    return _default_rule(cause, all_rules())


def _default_rule(cause: str, rules: Sequence[Rule]) -> Rule | None:
    return max((rule for rule in rules if rule.cause == cause), key=lambda rule: rule.general, default=None)


def _placeholders(template: str) -> set[str]:
    return {name for _text, name, _format, _conversion in string.Formatter().parse(template) if name}
