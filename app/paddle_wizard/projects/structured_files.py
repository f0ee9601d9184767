"""Reads pyproject.toml and conda's environment.yml."""

import contextlib
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field
from packaging.requirements import InvalidRequirement, Requirement

from paddle_wizard.model.project import Line
from paddle_wizard.model.text import _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.projects.draft import Draft, shown, unreadable
from paddle_wizard.projects.requirements_file import read_line, read_requirements


class _Project(Struct, rename="kebab"):
    dependencies: list[str] = []
    optional_dependencies: dict[str, list[str]] = {}
    requires_python: str = ""


class _Poetry(Struct):
    dependencies: dict[str, str | dict[str, Any] | list[dict[str, Any]]] = {}


class _Files(Struct):
    file: str | list[str] = []


class _Dynamic(Struct):
    dependencies: _Files = field(default_factory=_Files)


class _Setuptools(Struct):
    dynamic: _Dynamic = field(default_factory=_Dynamic)


class _Tools(Struct):
    poetry: _Poetry = field(default_factory=_Poetry)
    setuptools: _Setuptools = field(default_factory=_Setuptools)


class _Pyproject(Struct):
    project: _Project = field(default_factory=_Project)
    tool: _Tools = field(default_factory=_Tools)


class _PipList(Struct):
    pip: list[str] | None = None


class _EnvironmentFile(Struct):
    dependencies: list[str | _PipList] = []


def read_pyproject(path: Path, draft: Draft) -> None:
    text = draft.text_of(path)
    try:
        file = msgspec.convert(tomllib.loads(text), _Pyproject)
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise unreadable(path, _("{reason}.", reason=shown(str(error)))) from error
    project = file.project
    _set_python(project.requires_python, draft.place(path, _number_of("requires-python", text)), draft)
    lines = list(project.dependencies)
    # Projects often leave Paddle and its toolkit to an extra.
    for wanted in ("|".join({row.package for row in load_catalog().toolkits}), "paddlepaddle"):
        groups = {"": lines, **project.optional_dependencies}
        if extra := next(
            (name for name, group in groups.items() if any(re.match(wanted, line, re.I) for line in group)), ""
        ):
            lines += groups[extra]
            draft.notes.append(
                _(
                    'The optional packages "{name}" are included, since they hold Paddle or a toolkit.',
                    name=shown(extra),
                )
            )
    for line in lines:
        draft.add(
            line,
            draft.place(path, _number_of(f'"{line}"', text) or _number_of(line.partition(";")[0], text)),
            path.parent,
        )
    files = file.tool.setuptools.dynamic.dependencies.file
    for name in [files] if isinstance(files, str) else files:
        read_requirements(path.parent / name, draft)
    for name, wish in file.tool.poetry.dependencies.items() if not lines else ():
        _add_poetry(name, wish, draft.place(path, _number_of(f"{name} =", text)), path.parent, draft)


def _add_poetry(
    name: str, wish: str | dict[str, Any] | list[dict[str, Any]], place: str, folder: Path, draft: Draft
) -> None:
    for table in [{"version": wish}] if isinstance(wish, str) else [wish] if isinstance(wish, dict) else wish:
        versions = _from_poetry(str(table.get("version", "*")))
        extras = f"[{','.join(map(str, table['extras']))}]" if isinstance(table.get("extras"), list) else ""
        marker = table.get("markers") or ("platform" in table and f"sys_platform == '{table['platform']}'")
        if name == "python":
            _set_python(versions, place, draft)
        elif address := table.get("url") or ("git" in table and f"git+{table['git']}"):
            draft.add(f"{name} @ {address}", place, folder)
        elif "path" in table:
            draft.add(f"./{table['path']}", place, folder)
        elif not table.get("optional") or name.startswith("paddle"):
            draft.add(f"{name}{extras}{versions}{f'; {marker}' if marker else ''}", place, folder)


def _from_poetry(versions: str) -> str:
    """^1.2 allows all below 2, and ~1.2 all below 1.3."""

    def convert(part: str) -> str:
        if part[:1] in "^~" and (release := numbers(part[1:].strip())):
            first_not_zero = next((place for place, number in enumerate(release) if number), len(release) - 1)
            place = first_not_zero if part[0] == "^" else min(1, len(release) - 1)
            return f">={part[1:].strip()},<{'.'.join(map(str, (*release[:place], release[place] + 1)))}"
        return f"=={part}" if part[0].isdigit() else part

    parts = (part.strip() for part in versions[:200].split("|")[-1].split(","))
    return ",".join(convert(part) for part in parts if part not in ("", "*"))


def read_environment_file(path: Path, draft: Draft) -> None:
    import yaml  # Slow to load.

    text = draft.text_of(path)
    try:
        # Aliases could make a small file enormous.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)):
            raise ValueError("YAML aliases")
        file = msgspec.convert(yaml.safe_load(text), _EnvironmentFile)
    except (ValueError, RecursionError, yaml.YAMLError, msgspec.MsgspecError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"{draft.place(path, mark.line + 1)}: {getattr(error, 'problem', '')}" if mark else str(error)
        raise unreadable(path, _("{reason}.", reason=shown(reason))) from error
    of_conda = []
    for entry in file.dependencies:
        if isinstance(entry, _PipList):
            for line in entry.pip or ():
                read_line(line.strip(), path, _number_of(f"- {line}", text) or _number_of(line, text), draft)
            continue
        name, versions = _from_conda(entry)
        if name == "python":
            _set_python(versions, draft.place(path, _number_of(f"- {entry}", text)), draft)
        elif name.startswith("paddle"):
            draft.add(name + versions, draft.place(path, _number_of(entry, text)), path.parent, written=entry)
        elif name != "pip":
            of_conda.append(name)
    if of_conda:
        note = _(
            "conda's packages in {file} are not installed: {names}.", file=path.name, names=shown(", ".join(of_conda))
        )
        draft.notes.append(note)


def _from_conda(entry: str) -> tuple[str, str]:
    """As in conda-forge::python=3.9.7=h12debd9_1, where = means "starts with"."""
    name, rest = re.findall(r"(?s)([\w.-]*)\s*(.*)", entry.rpartition("::")[2].strip())[0]
    version = re.match(r"=*\s*([0-9]+(?:\.[0-9]+)*)", rest)
    return name.lower(), f"=={version[1]}.*" if version else rest


def _set_python(versions: str, place: str, draft: Draft) -> None:
    # Any patch release of a series will do.
    series = re.sub(r"(==|~=)\s*(3\.[0-9]+)\.[0-9*.]+", r"==\2.*", versions)
    with contextlib.suppress(InvalidRequirement):
        if Requirement(f"python{series}").specifier:
            draft.python = Line(place, shown(f"python{versions}"), f"python{series}")


def _number_of(words: str, text: str) -> int:
    """The line that they first stand on, or 0."""
    return text.count("\n", 0, found) + 1 if (found := text.find(words)) >= 0 else 0
