"""Lets releases with no wheel take part in a resolution, without running any of their code.

uv only ever sees wheels. An empty placeholder stands for each such release, so one run finds all that need building.
A wheel that has been built takes its placeholder's place, and brings the real requirements.
"""

import html
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.version import Version

from paddle_wizard.model.advice import Fix, in_new_folder, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.package_facts import load_package_facts
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.project import Line, Obstacle
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.releases import Release
from paddle_wizard.solving.question import Question, Tools
from paddle_wizard.solving.source_builds import BuildFailed, built_wheel, write_empty_wheel

ALLOW = Fix(_("If you trust it, let the wizard build it."), install_with(allow_source=True))


class SourcePackages:
    def __init__(self, tools: Tools, question: Question) -> None:
        self._tools, self._question, self._python = tools, question, question.wheels_for
        # For uv's find-links.
        self._of_placeholders, self._of_made = tools.resolver.new_folder(), tools.resolver.new_folder()
        self._page = tools.resolver.new_folder() / "wheels.html"
        self._pointed: set[Release] = set()
        self.placeholders: set[tuple[str, Version]] = set()
        self.made: dict[tuple[str, Version], Artifact] = {}
        self.failures: dict[str, Diagnosis] = {}
        self._trusted = {(t.package, Version(t.version)): t.sha256 for t in load_package_facts().trusted}
        self._hollow = {(h.package, Version(h.version)): h for h in load_package_facts().hollow}
        # From the start, or uv would go back to releases that did not need them yet.
        for name, version in (*self._trusted, *self._hollow):
            self._add(name, version)

    @property
    def links(self) -> list[Path]:
        return [self._of_placeholders, self._of_made, *[self._page] * bool(self._pointed)]

    def offer(self, wanted: Requirement, *, compiled: bool) -> bool:
        """The newest release, if no wheel meets the requirement. One that has wheels for others needs `compiled`."""
        name, releases = wanted.name, self._tools.releases.of(wanted.name, wanted.specifier)
        if name in self.failures or any(release.wheel_for(self._python) for release in releases):
            return False
        release = next((release for release in releases if release.source_for(self._python)), None)
        if release is None or (name, release.version) in {*self.placeholders, *self.made}:
            return False
        if release.wheels and not compiled and any(r.wheel_for(self._python) for r in self._tools.releases.of(name)):
            return False
        self._add(name, release.version)
        return True

    def point_past_first_index(self, wanted: Requirement) -> bool:
        """uv takes a release from the first index that has it, even if only a later one has a wheel that fits."""
        releases = self._tools.releases.of(wanted.name, wanted.specifier)
        release = next((release for release in releases if release.wheel_for(self._python)), None)
        wheel = release and release.file_for(self._python)
        if not (release and wheel) or wheel.origin == release.first_source or release in self._pointed:
            return False
        self._pointed.add(release)
        with self._page.open("a", encoding="utf-8") as page:
            page.write(f'<a href="{html.escape(wheel.urls[0])}">{wheel.filename}</a>\n')
        return True

    def wheels(self, versions: Mapping[str, str]) -> tuple[Artifact, ...]:
        """Those among `versions` that were made here."""
        return tuple(filter(None, (self.made.get((name, Version(version))) for name, version in versions.items())))

    def offer_newer(self, name: str, version: str) -> None:
        """If the package has gone on without any wheels since that version."""
        newest = next(iter(self._tools.releases.of(name)), None)
        is_known = any(name == known for known, _version in (*self._trusted, *self._hollow))
        if newest and newest.version > Version(version) and not (newest.wheels or is_known):
            self.offer(Requirement(f"{name}=={newest.version}"), compiled=False)

    def withdraw(self, name: str, version: Version) -> None:
        self.placeholders.discard((name, version))
        (self._of_placeholders / f"{name.replace('-', '_')}-{version}-py3-none-any.whl").unlink(missing_ok=True)

    def withdraw_needless(self, versions: Mapping[str, str]) -> bool:
        """Of the first placeholders, those whose release has a wheel after all, or is not in the sources."""
        needless = [
            (name, version)
            for name, version in self._chosen(versions)
            if (release := self._tools.releases.exact(name, str(version))) is None
            or release.wheel_for(self._python)
            or not ((name, version) in self._hollow or release.source_for(self._python))
        ]
        for name, version in needless:
            self.withdraw(name, version)
        return bool(needless)

    def unbuilt(self, versions: Mapping[str, str]) -> list[Release]:
        found = (self._tools.releases.exact(name, str(version)) for name, version in self._chosen(versions))
        return list(filter(None, found))

    def may_build(self, release: Release) -> bool:
        return self._question.choices.allow_source or self.is_known(release)

    def is_known(self, release: Release) -> bool:
        return (release.name, release.version) in self._hollow or self._trusted_source(release) is not None

    def build(self, release: Release, python: Interpreter) -> None:
        tools, key = self._tools, (release.name, release.version)
        try:
            if hollow := self._hollow.get(key):
                wheel = tools.cache.keep(
                    write_empty_wheel(tools.resolver.new_folder(), release.name, hollow.version, hollow.requires)
                )
            else:
                source = self._trusted_source(release) or release.source_for(self._python)
                assert source is not None  # Or it would have no placeholder.
                wheel = built_wheel(release, source, python, tools.resolver, tools.cache, tools.http)
            shutil.copyfile(tools.cache.place_for(wheel, str(wheel.sha256)), self._of_made / wheel.filename)
            self.made[key] = wheel
        except BuildFailed as failure:
            fixes = (*self.other_python(release), *failure.diagnosis.fixes)
            self.failures[release.name] = replace(failure.diagnosis, fixes=fixes)
        self.withdraw(*key)

    def refusal(self, release: Release, line: Line) -> Obstacle:
        package = f"{release.name} {release.version}"
        why = _(
            "{package} is published only as source. Building it runs its own code on this computer.", package=package
        )
        if release.wheels:
            why = _(
                "{package} has no wheel for this Python. Building it needs a compiler, and runs its own code.",
                package=package,
            )
        return Obstacle(line, Cause.BUILD_TOOLS_MISSING, why, (*self.other_python(release), ALLOW))

    def other_python(self, *releases: Release) -> Iterator[Fix]:
        others = self._question.other_pythons
        if series := next((s for s, target in others if any(release.wheel_for(target) for release in releases)), None):
            action = in_new_folder(python=series) if self._question.packages else install_with(python=series)
            yield Fix(_("Use Python {version}, for which it has a wheel.", version=series), action)

    def notices(self, versions: Mapping[str, str]) -> Iterator[Message]:
        used = [
            (name, version) for name, version in self.made if name in versions and Version(versions[name]) == version
        ]
        if built := [f"{name} {version}" for name, version in used if (name, version) not in self._hollow]:
            yield _("These have no wheel, so they were built from their source: {packages}.", packages=", ".join(built))
        yield from (Message(hollow.loss) for key in used if (hollow := self._hollow.get(key)) and hollow.loss)

    def _add(self, name: str, version: Version) -> None:
        self.placeholders.add((name, version))
        write_empty_wheel(self._of_placeholders, name, str(version))

    def _chosen(self, versions: Mapping[str, str]) -> list[tuple[str, Version]]:
        return sorted(self.placeholders & {(name, Version(version)) for name, version in versions.items()})

    def _trusted_source(self, release: Release) -> Artifact | None:
        source, sha256 = release.source_for(self._python), self._trusted.get((release.name, release.version))
        if source and sha256 and source.sha256 in (None, sha256):
            return replace(source, sha256=sha256, hash_is_published=True)
        return None
