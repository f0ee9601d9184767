"""Reads pip's requirements files. pip's own reader is not public, and uv's tells no line numbers."""

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from paddle_wizard.model.project import Line
from paddle_wizard.model.text import _
from paddle_wizard.projects.draft import Draft, SourceKind, shown, unreadable

_OPTION = re.compile(r"""(?:^|(?<=\s))(--[a-z-]+|-[a-zA-Z])(?:[\s=]*("[^"]*"|'[^']*'|[^\s=-]\S*))?""")
_SOURCES: dict[str, SourceKind] = {
    **dict.fromkeys(("-i", "--index-url"), "index"),
    "--extra-index-url": "extra-index",
    **dict.fromkeys(("-f", "--find-links"), "find-links"),
}
_INCLUDES = {"-r": False, "--requirement": False, "-c": True, "--constraint": True}
# They ask for nothing that the wizard would do otherwise.
_WITHOUT_EFFECT = ("--prefer-binary", "--only-binary", "-U", "--upgrade", "--no-cache-dir", "--user")


def read_requirements(path: Path, draft: Draft, *, is_constraint: bool = False, within: tuple[str, ...] = ()) -> None:
    """`within` are the files that led here."""
    if (real := os.path.realpath(path)) in within:
        raise unreadable(path, _("It includes itself, directly or through other files."))
    for number, text in _logical_lines(draft.text_of(path)):
        read_line(text, path, number, draft, is_constraint=is_constraint, within=(*within, real))


def read_line(
    text: str, path: Path, number: int, draft: Draft, *, is_constraint: bool = False, within: tuple[str, ...] = ()
) -> None:
    place = draft.place(path, number)
    # People paste the whole command.
    text = re.sub(r"^(?:python3? -m )?pip3? install\s+", "", text)
    first = _OPTION.search(text)
    if requirement := text[: first.start() if first else None].strip():
        draft.add(requirement, place, path.parent, is_constraint=is_constraint)
    for option, quoted in _OPTION.findall(text):
        value = quoted.strip("\"'")
        if option in _INCLUDES and value and "://" not in value:
            included = Path(os.path.normpath(path.parent / value.replace("\\", "/")))
            if os.path.isfile(included):  # noqa: PTH113
                read_requirements(included, draft, is_constraint=is_constraint or _INCLUDES[option], within=within)
            else:
                draft.entries += 1
                draft.refuse(Line(place, shown(text)), _("There is no file of that name."))
        elif option in _INCLUDES:
            draft.refuse(Line(place, shown(text)), _("The wizard reads only files on this computer."))
        elif option in _SOURCES and value:
            draft.add_source(_SOURCES[option], value, place, path.parent)
        elif value and option in ("-e", "--editable", "-U", "--upgrade", "--user"):
            draft.add(value, place, path.parent, is_constraint=is_constraint)
        elif option not in _WITHOUT_EFFECT:
            draft.notes.append(_("The option {option} in {file} is not used.", option=shown(option), file=path.name))


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, and joined where a backslash says so. Each has the number of its first line."""
    parts: list[str] = []
    for number, line in enumerate([*re.split(r"\r\n|\r|\n", text), ""], start=1):
        # A Chinese input method types full-width signs, and its users put no space before a comment.
        line = unicodedata.normalize("NFKC", line).replace("\ufeff", "").replace("\u200b", "")
        line = re.split(r"(?:^|\s)#" if "://" in line else "#", line)[0].strip()
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if whole := " ".join(parts).strip():
                yield number - len(parts) + 1, whole
            parts = []
