"""Reads RECORD, a package's list of its files, in a wheel or installed."""

import base64
import contextlib
import re
from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    name: str  # with forward slashes
    algorithm: str
    digest: str  # in hex, or empty
    size: int | None
    line: str


def parse_record(text: str) -> Iterator[Row]:
    """Line by line, since pip installs and removes packages whose RECORD has odd lines. May raise `csv.Error`."""
    from installer.records import InvalidRecordEntry, parse_record_file  # Slow to load.

    for line in text.splitlines():
        try:
            name, listed, size = next(parse_record_file([line]))
        except InvalidRecordEntry as error:
            name, listed, size = (*error.elements, "", "", "")[:3]
        algorithm, _equals, digest = listed.partition("=")
        # Some build tools write hex, against the standard.
        if not re.fullmatch("[0-9a-f]{64,}", digest):
            with contextlib.suppress(ValueError):
                digest = base64.urlsafe_b64decode(f"{digest}==").hex()
        if name:
            yield Row(name, algorithm, digest, int(size) if size.isdecimal() else None, line)
