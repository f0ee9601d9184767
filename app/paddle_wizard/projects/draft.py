"""Gathers a project's lines, whichever file they come from, and sorts out those that need care."""

import contextlib
import os
import re
import sys
from pathlib import Path
from typing import Literal
from urllib.parse import unquote

from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from paddle_wizard.model.addresses import without_credentials
from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, os_reason
from paddle_wizard.model.package_facts import load_package_facts
from paddle_wizard.model.plan import CPU_PACKAGE, GPU_PACKAGE
from paddle_wizard.model.project import Line, Obstacle, Project
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.net.public_indexes import is_paddles, is_public
from paddle_wizard.net.source_settings import checked_url
from paddle_wizard.system.files import decode
from paddle_wizard.system.terminal import shell_command

MAX_BYTES, MAX_FILES, MAX_LINES = 1_000_000, 50, 2000
# With more, it is some other kind of file.
MAX_OBSTACLES = 25
_MAX_LINE_LENGTH, _SHOWN_LENGTH = 2000, 160
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?")
# On the index, but without them a newer Python lacks the module.
_BACKPORTS = ("dataclasses", "contextvars")
SourceKind = Literal["index", "extra-index", "find-links"]


class Draft:
    def __init__(self, left_out: set[str], replaced: set[str]) -> None:
        self._left_out, self._replaced = left_out, replaced
        self._bytes = 0
        self._files: list[Path] = []
        self._lines: list[Line] = []
        self._paddle: list[Line] = []
        self._obstacles: list[Obstacle] = []
        self._nvidia: list[str] = []
        self._sources: dict[str, tuple[SourceKind, str]] = {}
        self.python: Line | None = None
        self.notes: list[Message] = []
        self.entries = 0  # lines that ask for a package, whatever became of them

    def text_of(self, path: Path) -> str:
        # Not a pipe or a device, which may never end.
        if not os.path.isfile(path):  # noqa: PTH113
            raise unreadable(path, _("There is no file of that name."))
        try:
            with path.open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise unreadable(path, _("{reason}.", reason=os_reason(error))) from error
        self._bytes += len(data)
        self._files.append(path)
        if self._bytes > MAX_BYTES or len(self._files) > MAX_FILES:
            raise _too_large(path)
        return decode(data).text

    def place(self, path: Path, number: int) -> str:
        base = self._files[0].parent
        return f"{path.relative_to(base).as_posix() if path.is_relative_to(base) else path}:{number}"

    def add(self, text: str, place: str, folder: Path, *, is_constraint: bool = False, written: str = "") -> None:
        """`text` is a requirement in pip's words, and `written` the same in the file's own."""
        self.entries += 1
        if self.entries > MAX_LINES:
            raise _too_large(self._files[-1])
        line = Line(place, shown(written or text), is_constraint=is_constraint)
        name, address = _name_and_address(text[:_MAX_LINE_LENGTH])
        if address is None:
            self._add_named(text, line)
        else:
            self._add_address(name, address, line, folder)

    def refuse(self, line: Line, why: Message, *fixes: Message) -> None:
        if not self._is_left_out(line):
            self._obstacles.append(Obstacle(line, Cause.BAD_INPUT, why, fixes))
        if len(self._obstacles) > MAX_OBSTACLES:
            first = self._obstacles[0].line.label
            raise unreadable(self._files[-1], _("Many of its lines are no requirements. The first: {line}", line=first))

    def add_source(self, kind: SourceKind, address: str, place: str, folder: Path) -> None:
        if "://" not in address and os.path.isdir(folder / address):  # noqa: PTH112
            address = str(folder / address)
        try:
            url = checked_url(address)
        except BadInput:
            self.refuse(Line(place, shown(address)), _("It is neither a web address nor a folder."))
            return
        if is_public(url) or is_paddles(url):
            note = _(
                "{address} ({place}) is not needed: the wizard finds those packages itself.",
                address=shown(url),
                place=place,
            )
            self.notes.append(note)
        elif not self._is_left_out(Line(place, shown(url))):
            # The links on such a page are relative to it.
            self._sources.setdefault(url + "/" * (kind == "find-links" and address.endswith("/")), (kind, place))

    def project(self) -> Project:
        def of(wanted: SourceKind) -> tuple[str, ...]:
            return tuple(url for url, (kind, _place) in self._sources.items() if kind == wanted)

        nvidia = _(
            "The wizard supplies the NVIDIA libraries that Paddle needs, in place of {names}.",
            names=", ".join(self._nvidia),
        )
        return Project(
            files=tuple(dict.fromkeys(self._files)),
            lines=tuple(dict.fromkeys(self._lines)),
            paddle=tuple(self._paddle),
            python=self.python,
            obstacles=tuple(self._obstacles),
            notes=tuple(dict.fromkeys([*self.notes, *[nvidia] * bool(self._nvidia)])),
            index=next(reversed(of("index")), None),
            extra_indexes=(*of("extra-index"), *of("index")[:-1]),
            find_links=of("find-links"),
            source_notes=tuple(
                Fix(
                    _(
                        "The project names a source of packages, which will be used: {address} ({place})",
                        address=shown(url),
                        place=place,
                    ),
                    install_with(leave_out=place),
                )
                for url, (_kind, place) in self._sources.items()
            ),
        )

    def _add_named(self, text: str, line: Line) -> None:
        try:
            requirement = Requirement(text if len(text) < _MAX_LINE_LENGTH else "")
        except (InvalidRequirement, RecursionError):
            requirement = None
        if requirement is None or requirement.url:
            self.refuse(line, _("It is not written as a requirement, such as numpy==1.26.4."), _("Correct that line."))
            return
        facts, written = load_package_facts(), requirement.name
        requirement.name = name = canonicalize_name(written)
        line = replace(line, requirement=str(requirement))
        if self._is_left_out(line):
            return
        if name in (CPU_PACKAGE, GPU_PACKAGE, "paddle"):
            # The versions of "paddle" are those of an unrelated project.
            self._paddle.append(replace(line, requirement=CPU_PACKAGE) if name == "paddle" else line)
        elif name in self._replaced:
            self.notes.append(_("{line} gives way to the version that you named.", line=line.label))
        elif re.fullmatch(r"nvidia-.*-cu[0-9]+", name):
            self._nvidia.append(name)
        elif name in facts.not_packages or (written in sys.stdlib_module_names and name not in _BACKPORTS):
            self.notes.append(
                _("{line} is left out: it comes with Python or the system, not from the index.", line=line.label)
            )
        elif name in facts.renamed:
            requirement.name, requirement.specifier = facts.renamed[name], SpecifierSet()
            self._lines.append(replace(line, requirement=str(requirement)))
            self.notes.append(
                _("{line} is installed under its real name, {name}.", line=line.label, name=requirement.name)
            )
        else:
            self._lines.append(line)

    def _add_address(self, name: str, address: str, line: Line, folder: Path) -> None:
        """pip would fetch the package from there, and run whatever it finds."""
        address, _semicolon, marker = address.partition("; ")
        filename = re.split(r"[/\\]", unquote(re.split("[#?]", address.strip())[0]))[-1]
        with contextlib.suppress(InvalidWheelFilename):
            name, version, _build, _tags = parse_wheel_filename(filename)
            is_here = os.path.isfile(folder / address.strip())  # noqa: PTH113
            if is_here and name not in (CPU_PACKAGE, GPU_PACKAGE):
                self.add_source("find-links", str((folder / address.strip()).parent), line.place, folder)
            if is_here or name in (CPU_PACKAGE, GPU_PACKAGE) or address.startswith("file:"):
                self._add_named(f"{name}=={version}{marker and f'; {marker}'}", line)
                return
        if name and address.startswith("file:"):
            # conda's packages freeze as the folder on the machine that built them.
            self._add_named(f"{name}{marker and f'; {marker}'}", line)
        elif address.startswith(".") and os.path.isdir(own := folder / address.partition("[")[0]):  # noqa: PTH112
            note = _(
                "{line} is the project's own code, which the wizard does not install. If you need that, run:",
                line=line.label,
            )
            self.notes.append(Fix(note, command=shell_command(["pip", "install", "--no-deps", "-e", own])))
        elif (name := canonicalize_name(name.partition("[")[0])) not in self._replaced:
            from_index = Fix(
                _("Take {name} from the index instead.", name=name), install_with(leave_out=name, add=name)
            )
            why = _("The wizard installs from indexes, not from an address or a repository. pip can add it afterwards.")
            self.refuse(replace(line, requirement=name), why, *[from_index] * bool(name))

    def _is_left_out(self, line: Line) -> bool:
        if left_out := bool({line.name, line.place} & self._left_out):
            self.notes.append(_("{line} is left out, as you asked.", line=line.label))
        return left_out


def _name_and_address(text: str) -> tuple[str, str | None]:
    if named := re.fullmatch(rf"({_NAME.pattern}(?:\[[\w ,.-]*\])?) *@ *([A-Za-z][\w+]*:.*)", text):
        return named[1], named[2]
    if re.match(r"[\w+]+://|git\+|file:|[./\\~]|[A-Za-z]:[/\\]|\S+\.(whl|zip|tar\.gz)($|[ ;])", text):
        return egg[1] if (egg := re.search(rf"[#&]egg=({_NAME.pattern})", text)) else "", text
    return "", None


def shown(text: str) -> str:
    """Without credentials, and without characters that would act on a terminal."""
    text = re.sub(r"[\w+]+://.*", lambda address: without_credentials(address[0]), text[:_MAX_LINE_LENGTH])
    return "".join(character if character.isprintable() else "?" for character in text[:_SHOWN_LENGTH])


def unreadable(path: Path, why: Message) -> BadInput:
    fix = _("Give the project's requirements.txt, pyproject.toml or environment.yml.")
    return BadInput(Cause.BAD_INPUT, _("{path} cannot be read as a project.", path=path), why, fix)


def _too_large(path: Path) -> BadInput:
    why = _(
        "With all that it includes, a project may have {size}, {files} files and {lines} requirements.",
        size=format_size(MAX_BYTES),
        files=MAX_FILES,
        lines=MAX_LINES,
    )
    return unreadable(path, why)
