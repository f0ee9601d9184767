"""The first release logged its arguments, and errors that quote them, with any mistyped password in clear."""

import re

from paddle_wizard.model.addresses import MASK
from paddle_wizard.system.command_line import masked_arguments

# Later releases write "arguments:" before the list.
_FIRST_LINE = re.compile(r"(.* paddle_wizard\.cli\.main: paddle-wizard \S+ )\[(.*)")
_RECORD = re.compile(r"\d{4}-\d\d-\d\d [\d:,]+ [A-Z]+ paddle_wizard")
_FRAME = re.compile(r'Traceback \(most recent call last\):$|  File ".*", line \d+, in \S+$')
_EXCEPTION = re.compile(r"(?:\w+\.)+[A-Z]\w+: (?:[a-z]+(?:-[a-z]+)+: )?|[A-Z]\w+Error: ")
_NETWORK_ERROR = re.compile(r"(network-error: ).*")


def without_typed_text(log: str, first_line: str) -> str:
    """`log` may be only the end of the file that starts with `first_line`. Other logs are left as they are."""
    if not _FIRST_LINE.match(first_line):
        return log
    kept, in_traceback = [], False
    for line in log.splitlines():
        if _RECORD.match(line):
            in_traceback = False
        in_traceback |= bool(_FRAME.match(line))
        if start := _FIRST_LINE.match(line):
            # Not as a Python list: that release's redaction may have eaten a quote.
            words = [word.strip("'\",") for word in start[2].removesuffix("]").split(" ")]
            kept.append(start[1] + " ".join(masked_arguments(words)))
        elif not in_traceback or _FRAME.match(line):
            kept.append(_NETWORK_ERROR.sub(rf"\1{MASK}", line))
        elif exception := _EXCEPTION.match(line):
            kept.append(exception[0] + MASK)
    return "\n".join(kept)
