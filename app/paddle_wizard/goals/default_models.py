"""Learns from a toolkit's own files, in a wheel or installed, which models its defaults load. It runs none of them."""

import ast
import contextlib
import logging
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import yaml
from msgspec import Struct
from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion

from paddle_wizard.model.goals import Goal, Recipe, load_goals
from paddle_wizard.model.packages import Environment, VerifiedFile
from paddle_wizard.packages.wheel_facts import open_wheel

log = logging.getLogger(__name__)

# The packages whose files are read.
DESCRIBING = ("paddleocr", "paddlex")
_MODEL_NAME = re.compile(r"[A-Za-z0-9][\w.+-]{0,100}", re.ASCII)


class Release(NamedTuple):
    version: str
    files: Traversable  # the top of its wheel, or site-packages


class Model(Struct, frozen=True):
    name: str
    folder: str  # inside the toolkit's cache
    paddleocr2_path: str | None = None  # of its archive, on PaddleOCR 2's host

    @property
    def needed_files(self) -> tuple[tuple[str, ...], ...]:
        """One of each group."""
        if self.paddleocr2_path:
            return ("inference.pdiparams",), ("inference.pdmodel",)
        return ("inference.pdiparams",), ("inference.json", "inference.pdmodel"), ("inference.yml",)


class Needs(Struct, frozen=True):
    """What one goal takes, in one release of its toolkit."""

    goal: Goal
    recipe: Recipe
    version: str
    models: tuple[Model, ...]  # empty if the release's files do not tell
    cache_name: str  # in the user's home
    cache_variable: str | None  # which moves the cache, if the release knows one
    online_only: str | None = None  # the release that cannot start without a network


def installed_releases(environment: Environment) -> dict[str, Release]:
    return {name: Release(p.version, p.metadata.parent) for name, p in environment.by_name.items()}


@contextlib.contextmanager
def wheel_releases(wheels: Iterable[VerifiedFile]) -> Iterator[dict[str, Release]]:
    with contextlib.ExitStack() as opened:
        yield {
            wheel.artifact.name: Release(
                str(parse_wheel_filename(wheel.artifact.filename)[1]),
                zipfile.Path(opened.enter_context(open_wheel(wheel.path, wheel.artifact.filename))),
            )
            for wheel in wheels
        }


def needs_of(releases: Mapping[str, Release]) -> list[Needs]:
    """For each goal that these packages have a recipe for."""
    found = []
    for goal in (goal for goal in load_goals().values() if goal.package in releases):
        with contextlib.suppress(InvalidVersion):
            if recipe := goal.recipe_for(releases[goal.package].version):
                found.append(_needs(goal, recipe, releases))
    return found


def _needs(goal: Goal, recipe: Recipe, releases: Mapping[str, Release]) -> Needs:
    release = releases[goal.package]
    models: list[Model] = []
    cache_name, variable = (".paddlex", "PADDLE_PDX_CACHE_HOME") if recipe.pipeline else (".paddleocr", None)
    try:
        if recipe.pipeline:
            models = [Model(name, f"official_models/{name}") for name in _pipeline_models(recipe, releases)]
        else:
            source = _text(release, "paddleocr/paddleocr.py")
            models = list(_paddleocr2_models(source))
            variable = "PADDLE_OCR_BASE_DIR" if "PADDLE_OCR_BASE_DIR" in source else None
    except (OSError, LookupError, TypeError, ValueError, SyntaxError, yaml.YAMLError) as error:
        log.info("the models of %s %s are not known: %r", goal.package, release.version, error)
    if not all(_MODEL_NAME.fullmatch(model.name) for model in models):
        models = []
    return Needs(goal, recipe, release.version, tuple(models), cache_name, variable, _online_only(recipe, releases))


def _online_only(recipe: Recipe, releases: Mapping[str, Release]) -> str | None:
    faulty = Requirement(recipe.needs_network) if recipe.needs_network else None
    if faulty and faulty.name in releases and releases[faulty.name].version in faulty.specifier:
        return f"{faulty.name} {releases[faulty.name].version}"
    return None


def _pipeline_models(recipe: Recipe, releases: Mapping[str, Release]) -> list[str]:
    config = yaml.safe_load(_text(releases["paddlex"], f"paddlex/configs/pipelines/{recipe.pipeline}.yaml"))
    if recipe.pipeline == "OCR":
        # PaddleOCR chooses these two itself, and an old one accepts a PaddleX that names others.
        source = _text(releases["paddleocr"], "paddleocr/_pipelines/ocr.py")
        choosing = source.partition("def _get_ocr_model_names")[2]
        for module, kind in (("TextDetection", "det"), ("TextRecognition", "rec")):
            if first := re.search(rf'"(PP-OCRv\d+_[a-z]+_{kind})"', choosing):
                config["SubModules"][module]["model_name"] = first[1]
    return list(dict.fromkeys(_named_in(config, recipe.switches)))


def _named_in(config: Any, switches: Mapping[str, str]) -> Iterator[str]:
    if "model_name" in config:
        yield str(config["model_name"])
    for group in ("SubModules", "SubPipelines"):
        for name, part in dict(config[group] if group in config else {}).items():  # noqa: SIM401
            if name not in switches or config.get(switches[name], True):
                yield from _named_in(part, switches)


def _paddleocr2_models(source: str) -> Iterator[Model]:
    assigned = {
        ast.unparse(node.targets[0]): node.value for node in ast.parse(source).body if isinstance(node, ast.Assign)
    }
    default = ast.literal_eval(assigned["MODEL_URLS"])["OCR"][ast.literal_eval(assigned["DEFAULT_OCR_MODEL_VERSION"])]
    for kind, folder in (("det", "det/ch"), ("rec", "rec/ch"), ("cls", "cls")):
        path = PurePosixPath(urlsplit(default[kind]["ch"]["url"]).path)
        yield Model(path.stem.removesuffix("_infer"), f"whl/{folder}/{path.stem}", str(path))


def _text(release: Release, name: str) -> str:
    return release.files.joinpath(name).read_text(encoding="utf-8")
