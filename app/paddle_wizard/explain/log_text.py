"""A log in the form that patterns are matched against.

Consoles wrap lines in mid-word, and forums join, indent and quote them. So patterns see the log with
no white space at all, in lower case, with one kind of quote mark and one kind of slash.
"""

import bisect
import functools
import html
import itertools
import re
import unicodedata
from collections.abc import Iterable

from paddle_wizard.model.text import hide_credentials

MAX_EVIDENCE_CHARACTERS = 400

# Forums also add ">" to quote and "*" to stress, and a wrap can put the text's own ">" first on a line.
_SPACE = b" \t\n\x0b\x0c>*"
_BLOCK = 512
_FOLDED = bytes.maketrans(b'"`\\', b"''/")
# With its semicolon only, or the "&region=" of an address would be read as "&reg".
_ENTITY = re.compile(r"&#?\w{1,8};")
# Only these are normalised, so that the evidence keeps such signs as "m²".
_WIDE_FORM = re.compile("[\xa0\u202f\u3000\uff01-\uff5e]")
_LOOKALIKES = {
    **{"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u200b": "", "\xad": "", "\ufeff": ""},
    **{"\u2028": "\n", "\r\n": "\n", "\r": "\n", "\\\\": "\\"},
}
# Colours and cursor moves, also as they look once a paste has lost or spelt out the escape character.
_ESCAPES = [
    re.compile(pattern)
    for pattern in (
        rb"\x1b(?:\[[0-9;?]{0,24}[A-Za-z]|\][^\x07\x1b\n]{0,200}(?:\x07|\x1b\\)|\(B)",
        rb"\[[0-9]{1,2}(?:;[0-9]{1,3}){0,6}m(?![a-z]?\])",
    )
]
_QUOTE_MARKS = re.compile(rb"\n[ \t]{0,8}(?:(?:>|\||\xe2\x94\x82) {0,4}){1,8}")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class LogText:
    def __init__(self, text: str) -> None:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
        text = _WIDE_FORM.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)
        data = b"\n" + text.encode(errors="replace") + b"\n"
        for old, new in _LOOKALIKES.items():
            # Looking for one byte is many times faster than for several.
            if old.encode()[0] in data:
                data = data.replace(old.encode(), new.encode())
        for escapes in _ESCAPES:
            data = escapes.sub(b"", data)
        self._lines = _QUOTE_MARKS.sub(b"\n", data)
        self.flat = self._lines.translate(_FOLDED, _SPACE).lower()
        self._has: dict[bytes, bool] = {}

    def has(self, phrase: bytes) -> bool:
        if phrase not in self._has:
            self._has[phrase] = phrase in self.flat
        return self._has[phrase]

    def rule_out(self, phrases: Iterable[bytes]) -> None:
        """Settle in one pass that most of `phrases` are absent, instead of searching a large log for each.

        Wherever a phrase starts, skipping up to three of its bytes puts the rest on a multiple of four.
        """
        shifted = {phrase: [set(_words_of(phrase[skipped:])) for skipped in range(4)] for phrase in phrases}
        wanted = {word for shifts in shifted.values() for words in shifts for word in words}
        present = wanted.intersection(_words_of(self.flat))
        self._has |= {phrase: False for phrase, shifts in shifted.items() if not any(map(present.issuperset, shifts))}

    def has_line(self, line: str) -> bool:
        return any(b"\n%s%s\n" % (line.encode(), end) in self._lines for end in (b"", b" "))

    def as_written(self, start: int, end: int) -> str:
        """A span of `flat`, with its capitals and spaces."""
        written = self._lines[self._place(start) : self._place(end - 1) + 1]
        return _printable(written.replace(b"\n", b""))

    def line_at(self, start: int, end: int) -> str:
        """The line that holds a span of `flat`, cut around the span if it is long."""
        first, last = self._place(start), self._place(end - 1)
        line_start, line_end = self._lines.rfind(b"\n", 0, first) + 1, self._lines.find(b"\n", last)
        # Credentials go before the cut, which could part them from the address that gives them away.
        reach = 4 * MAX_EVIDENCE_CHARACTERS
        before = _printable(self._lines[max(line_start, first - reach) : first])
        line = hide_credentials(before + _printable(self._lines[first : min(line_end, last + reach)]))
        if len(line) > MAX_EVIDENCE_CHARACTERS:
            line = line[max(min(len(before) - 120, len(line) - MAX_EVIDENCE_CHARACTERS), 0) :]
        return " ".join(line[:MAX_EVIDENCE_CHARACTERS].split())

    @functools.cached_property
    def _block_starts(self) -> list[int]:
        blocks = (self._lines[start : start + _BLOCK] for start in range(0, len(self._lines), _BLOCK))
        return [0, *itertools.accumulate(len(block.translate(None, _SPACE)) for block in blocks)]

    def _place(self, offset: int) -> int:
        """Where in `_lines` the byte at an offset of `flat` came from."""
        block = bisect.bisect_right(self._block_starts, offset) - 1
        places = (place for place in itertools.count(block * _BLOCK) if self._lines[place] not in _SPACE)
        return next(itertools.islice(places, offset - self._block_starts[block], None))


def _words_of(data: bytes) -> memoryview:
    return memoryview(data)[: len(data) // 4 * 4].cast("I")


def _printable(data: bytes) -> str:
    # A control character from a log must not reach the user's terminal.
    return _CONTROL.sub("", data.decode(errors="ignore"))
