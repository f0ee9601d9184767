"""The patterns of the rules: regular expressions that take linear time, and ignore spacing and case."""

import functools
import re

from msgspec import Struct

from paddle_wizard.explain.log_text import LogText

_GAP = r".{0,160}?"
_TOKEN = re.compile(r"\(\?P[<=]\w+>?|\\x..|\\.|\[(?:\\.|[^]])+]|\{[\d,]+}|.")


class Hit(Struct, frozen=True):
    place: int
    line: str
    values: dict[str, str]  # what the pattern's named groups caught


class Pattern:
    def __init__(self, written: str) -> None:
        tokens = [token for token in _TOKEN.findall(written.replace("...", _GAP)) if token not in (" ", ">")]
        if any(token in ("*", "+") or token.endswith(",}") for token in tokens):
            raise ValueError(f"{written!r} repeats without a limit; write a range such as {{1,40}}")
        self.source = "".join(token if token.startswith(("\\", "(?P")) else token.lower() for token in tokens).encode()
        self.phrases = _required_phrases(tokens)
        if not self.phrases:
            raise ValueError(f"{written!r} needs some plain text outside its groups")

    def search(self, log: LogText) -> Hit | None:
        # Finding plain text is far faster than compiling and running an expression.
        if not all(map(log.has, self.phrases)):
            return None
        match = re.search(self.source, log.flat)
        if match is None:
            return None
        values = {name: log.as_written(*match.span(name)) for name, value in match.groupdict().items() if value}
        return Hit(match.start(), log.line_at(*match.span()), values)


pattern = functools.cache(Pattern)


def _required_phrases(tokens: list[str]) -> list[bytes]:
    """The runs of plain text that every match holds, longest first."""
    runs, depth = [""], 0
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        depth += token.startswith("(") - (token == ")")
        if token == "|" and depth == 0:
            return []
        plain = token not in ".?)" if len(token) == 1 else token[0] == "\\" and not token[1].isalnum()
        if plain and depth == 0 and not following.startswith(("?", "{")):
            runs[-1] += token[-1].lower()
        else:
            runs.append("")
    return sorted((run.encode() for run in runs if run), key=len, reverse=True)
