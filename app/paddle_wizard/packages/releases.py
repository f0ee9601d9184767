"""A package's releases, as the sources list them: which have a wheel that fits, which have source, and since when."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from msgspec.structs import replace
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact
from paddle_wizard.net.listing import Link
from paddle_wizard.packages.places import artifact_for
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import Target, best_wheel

Python = Interpreter | Target


class Release:
    def __init__(self, name: str, version: Version, files: list[tuple[str, Link]]) -> None:
        self.name, self.version, self._files = name, version, files
        self.first_source = files[0][0]
        self.wheels = [link for _place, link in files if link.filename.endswith(".whl")]
        self.yanked = all(link.yanked for _place, link in files)
        self.wheel_for = functools.cache(self._wheel_for)

    @property
    def published(self) -> date | None:
        return min((link.uploaded for _place, link in self._files if link.uploaded), default=None)

    def source_for(self, python: Python) -> Artifact | None:
        sources = (each for each in self._files if not each[1].filename.endswith(".whl") and _allows(each[1], python))
        return next((artifact_for([link], place) for place, link in sources), None)

    def file_for(self, python: Python) -> Artifact | None:
        """Its wheel, or else its source."""
        wheels = (artifact_for([link], place) for place, link in self._files if link is self.wheel_for(python))
        return next(wheels, None) or self.source_for(python)

    def _wheel_for(self, python: Python) -> Link | None:
        usable = {link.filename: link for link in reversed(self.wheels) if _allows(link, python)}
        return usable.get(best_wheel(usable, python) or "")


class Releases:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: dict[str, list[Release]] = {}

    def load(self, names: Iterable[str]) -> None:
        """Side by side, for those that will be asked about."""
        for name, files in self._resolver.pages(sorted(set(names) - self._known.keys())).items():
            self._known[name] = _releases(name, files)

    def of(self, name: str, versions: SpecifierSet | None = None) -> list[Release]:
        """The newest first. As in pip, a pre-release counts only if asked for or alone, and a yanked one if pinned."""
        self.load([name])
        versions = versions or SpecifierSet()
        pinned = any(specifier.operator in ("==", "===") for specifier in versions)
        usable = {release.version: release for release in self._known[name] if pinned or not release.yanked}
        return [usable[version] for version in versions.filter(usable)]

    def exact(self, name: str, version: str) -> Release | None:
        self.load([name])
        return next((release for release in self._known[name] if release.version == Version(version)), None)


def _releases(name: str, files: Sequence[tuple[str, Link]]) -> list[Release]:
    by_version = defaultdict(list)
    # A local copy of a public file has that file's date.
    days = {link.sha256: link.uploaded for _place, link in files if link.sha256 and link.uploaded}
    for place, link in files:
        with contextlib.suppress(ValueError):
            parse = parse_wheel_filename if link.filename.endswith(".whl") else parse_sdist_filename
            project, version = parse(link.filename)[:2]
            if project == name:
                by_version[version].append(
                    (place, replace(link, uploaded=link.uploaded or days.get(link.sha256 or "")))
                )
    return [Release(name, version, by_version[version]) for version in sorted(by_version, reverse=True)]


def _allows(link: Link, python: Python) -> bool:
    return _is_within(python.python if isinstance(python, Target) else python.version, link.requires_python)


@functools.cache
def _is_within(version: str, requires_python: str) -> bool:
    with contextlib.suppress(InvalidSpecifier):
        # uv goes only by the lower limits.
        return all(s.contains(version, True) for s in SpecifierSet(requires_python) if s.operator.startswith(">"))
    return True
