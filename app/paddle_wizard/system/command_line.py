"""The wizard's own arguments, in a form that may be logged and quoted in errors."""

import os
import re
from collections.abc import Iterator, Sequence

from paddle_wizard.model.addresses import AT, COLON, MASK, scheme_of, starts_as_path, without_credentials

_OPTION = re.compile(r"(--[a-zA-Z][\w-]*)(?:=|\Z)|(-h)\Z")
# By a word of the name, so that a mistyped option counts too.
_TAKES_ADDRESS = re.compile("index|proxy|mirror(?!s)|url|(?<!no-)model", re.IGNORECASE)
_MAKES_PATH = ("--env", "--output")


def masked_arguments(argv: Sequence[str]) -> list[str]:
    """As many arguments as were given, without the credentials of any that may be an address."""
    masked = []
    for option, values in _by_option(argv):
        hidden = _masked_values(option.rstrip("="), values)
        masked += [option + hidden[0], *hidden[1:]] if option.endswith("=") else [*filter(None, [option]), *hidden]
    return masked


def _by_option(argv: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    option = ""
    values: list[str] = []
    for argument in argv:
        if match := _OPTION.match(argument):
            yield option, values
            option = match[0]
            values = [argument.removeprefix(option)] if option.endswith("=") else []
        else:
            values.append(argument)
    yield option, values


def _masked_values(option: str, values: list[str]) -> list[str]:
    for place, value in enumerate(values):
        # The shell splits an unquoted password at its spaces.
        whole = " ".join(values[place:])
        if _may_be_address(option, value, whole) and (masked := without_credentials(whole)) != whole:
            return [*values[:place], masked, *[MASK] * len(values[place + 1 :])]
    return values


def _may_be_address(option: str, value: str, whole: str) -> bool:
    if starts_as_path(value) or os.path.lexists(value.strip(' "')):
        return False
    if option in _MAKES_PATH and value == whole:
        return bool(scheme_of(value) or (re.search(COLON, value) and re.search(AT, value)))
    return bool(_TAKES_ADDRESS.search(option) or re.search(f"{AT}|{COLON}", value))
