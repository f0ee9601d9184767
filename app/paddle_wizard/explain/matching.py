"""Finds the rules that a log meets, and puts the most likely cause first."""

import typing
from collections.abc import Collection, Mapping

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.explain.log_text import LogText
from paddle_wizard.explain.patterns import Hit, pattern
from paddle_wizard.explain.rulebook import Rank, Rule, Trait, all_rules
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.plan import Build

SHOWN_LINES = 3

_ONE_LINE = 60  # characters, without white space
_RANKS = typing.get_args(Rank)
_FAILURES = ("root", "error", "symptom")
_ANY_ERROR = (r"Traceback \(most recent call last\)", "Error: ", "Exception: ")


class Match(Struct, frozen=True):
    rule: Rule
    hits: tuple[Hit, ...]

    @property
    def place(self) -> int:
        return min(hit.place for hit in self.hits)

    @property
    def is_failure(self) -> bool:
        return self.rule.rank in _FAILURES

    @property
    def blames_the_program(self) -> bool:
        return self.rule.cause == Cause.NOT_INSTALL

    def diagnosis(self, facts: Mapping[str, object], build: Build | None = None) -> Diagnosis:
        caught = {name: value for hit in reversed(self.hits) for name, value in hit.values.items()}
        lines = dict.fromkeys(hit.line for hit in sorted(self.hits, key=lambda hit: hit.place))
        return self.rule.diagnosis({**facts, **caught}, tuple(lines)[:SHOWN_LINES], build)


def match_rules(log: LogText, traits: Collection[Trait] = ()) -> list[Match]:
    """One match for each cause, the most likely first. Symptoms of a cause that was found are left out."""
    log.rule_out(phrase for rule in all_rules() for text in rule.patterns for phrase in pattern(text).phrases)
    found = [match for rule in all_rules() if (match := _match(rule, log, traits))]
    found.sort(key=lambda match: _RANKS.index(match.rule.rank))
    failures = [match for match in found if match.is_failure]
    warnings = [match for match in found if match.rule.rank == "warning"]
    noise = [match for match in found if match.rule.rank == "noise"]
    if not failures:
        # Calling the noise harmless would pass for an answer to the error that nothing recognised.
        return _one_per_cause(warnings if has_error(log) else warnings + noise)
    if own_fault := _fault_of_the_program(failures):
        return [own_fault, *noise]
    causes = [match for match in failures if match.rule.rank != "symptom" and not match.blames_the_program]
    shown = causes or failures[:1]
    return _one_per_cause([*shown, *warnings, *_without_telling_lines(noise, shown, log)])


def has_error(log: LogText) -> bool:
    return _any_in(_ANY_ERROR, log)


def _match(rule: Rule, log: LogText, traits: Collection[Trait]) -> Match | None:
    if rule.machine and rule.machine not in traits:
        return None
    hits = [hit for written in rule.patterns if (hit := pattern(written).search(log))]
    hits += [Hit(len(log.flat), line, {}) for line in rule.whole_lines if log.has_line(line)]
    if not hits or (rule.needs and not _any_in(rule.needs, log)) or _any_in(rule.unless, log):
        return None
    return Match(rule, tuple(hits))


def _fault_of_the_program(failures: list[Match]) -> Match | None:
    if failures[0].blames_the_program:
        return failures[0]
    # A program that went on to a fault of its own has survived the errors before it.
    own = next((match for match in failures if match.blames_the_program and match.rule.rank == "error"), None)
    survived = own and all(match.place <= own.place for match in failures if match.rule.rank == "error")
    return own if survived and failures[0].rule.rank != "root" else None


def _without_telling_lines(noise: list[Match], shown: list[Match], log: LogText) -> list[Match]:
    """A line that helped to find a cause is not harmless this time."""
    needed = [hit for match in shown for written in match.rule.needs if (hit := pattern(written).search(log))]
    telling = [hit.place for hit in (*needed, *(hit for match in shown for hit in match.hits))]

    def apart(hit: Hit) -> bool:
        # By distance, since a console may have wrapped the line.
        return not any(0 <= place - hit.place < _ONE_LINE for place in telling)

    left = [replace(match, hits=tuple(filter(apart, match.hits))) for match in noise]
    return [match for match in left if match.hits]


def _any_in(patterns: tuple[str, ...], log: LogText) -> bool:
    return any(pattern(written).search(log) for written in patterns)


def _one_per_cause(matches: list[Match]) -> list[Match]:
    kept: list[Match] = []
    for match in matches:
        if not any(match.rule.cause in (other.rule.cause, *other.rule.explains) for other in kept):
            kept.append(match)
    return kept
