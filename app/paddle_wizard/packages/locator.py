"""Finds the file of a Paddle build, on the package index or on Paddle's own hosts."""

import contextlib
from collections.abc import Iterator, Sequence

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.plan import Build
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http, server
from paddle_wizard.net.listing import Link
from paddle_wizard.packages.places import Places, artifact_for, links_to
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import Target, python_and_abi
from paddle_wizard.packages.uv_errors import Unsolvable, not_on_index

_OTHER_FILES_TO_TRY = 3


class Locator:
    def __init__(self, http: Http, sources: Sources, resolver: Resolver, asked: str | None = None) -> None:
        """`asked` is the release or series that the user named. Only an exact one may be yanked, as in PEP 592."""
        self._asked = asked
        self._yanked: set[Build] = set()
        self._http, self._sources, self._resolver = http, sources, resolver

    def candidates(self, build: Build, python: Interpreter) -> Iterator[Artifact]:
        """Files that may be the build, to be tried in turn. Any of them may turn out to be gone."""
        # A private index may carry what the public one lacks.
        private = self._sources.paddle_index is None and build.edition is None
        if build.on_default_index or private or self._sources.offline:
            yield from self._on_package_indexes(build, python)
        if self._sources.paddle_index is not None:
            yield from self._on_paddle_hosts(self._sources.paddle_index, build, self._resolver.target or python)

    def notices(self, build: Build) -> Iterator[Message]:
        if build in self._yanked:
            yield _(
                "{build} was withdrawn (yanked) by its publisher. It is used only because you named that release.",
                build=build.label,
            )

    def is_withdrawn(self, refused: NetworkError) -> bool:
        """Paddle's hosts answer 403 for a file that they lack. A web filter does so too, but for every file."""
        listing = [
            page for page in self._resolver.indexes.pages.values() if any(link.url == refused.url for link in page)
        ]
        if not listing:
            return True
        host = server(refused.url)
        others = [link.url for link in listing[0] if link.url != refused.url and server(link.url) == host]
        for url in [url for url in others if url.endswith(".whl")][-_OTHER_FILES_TO_TRY:]:
            with contextlib.suppress(NetworkError), self._http.get(url, {"Range": "bytes=0-0"}):
                return True
        return False

    def _on_package_indexes(self, build: Build, python: Interpreter) -> Iterator[Artifact]:
        indexes, target = self._resolver.indexes, self._resolver.target or python

        def look(places: Places, _monitor: Monitor) -> list[Artifact]:
            found = {place: self._usable(indexes.page(place, build.package), build, target) for place in places.listed}
            if not (any(found.values()) or places.with_default):
                raise not_on_index(build.package)  # So that a mirror which lags is not taken at its word.
            return [artifact_for(links, place) for place, links in found.items() if links]

        with contextlib.suppress(Unsolvable):
            yield from indexes.ask(look)
        if indexes.current.with_default:
            yield from self._on_default_index(build, python)

    def _on_default_index(self, build: Build, python: Interpreter) -> list[Artifact]:
        pin = {build.package: build.file_version}
        with contextlib.suppress(Unsolvable):
            return self._resolver.wheels(python, pin, allow_yanked=False)
        if build.version == self._asked:
            with contextlib.suppress(Unsolvable):
                wheels = self._resolver.wheels(python, pin)
                self._yanked.add(build)
                return wheels
        return []

    def _usable(self, page: Sequence[Link], build: Build, python: Interpreter | Target) -> list[Link]:
        links = _matching([link for link in page if not link.yanked], build, python)
        if not links and build.version == self._asked and (links := _matching(page, build, python)):
            self._yanked.add(build)
        return links

    def _on_paddle_hosts(self, index: str, build: Build, python: Interpreter | Target) -> Iterator[Artifact]:
        # Every variant of a 3.x release has the same file name, so the variant is part of a file's identity.
        origin = f"{index}/{build.variant}/{build.edition or ''}"
        outage = None
        try:
            page = [] if build.edition else self._resolver.indexes.page(f"{index}/{build.variant}", build.package)
        except NetworkError as error:
            page, outage = [], error
        if links := self._usable(page, build, python):
            yield artifact_for(links, origin, _direct_urls(build, links[0].filename, self._sources))
            return
        # The file hosts answer while the index is down, and keep files that no page lists.
        if not _matching(page, build, python) and (links := usual_files(build, python, self._sources)):
            yield artifact_for(links, origin)
        if outage:
            raise outage


def usual_files(build: Build, python: Interpreter | Target, sources: Sources) -> list[Link]:
    """Where Paddle's file hosts keep such a build."""
    tags = "-".join((*python_and_abi(python), build.platform_tag))
    filename = f"{build.package.replace('-', '_')}-{build.file_version}-{tags}.whl"
    return [Link(filename, url) for url in _direct_urls(build, filename, sources)]


def _direct_urls(build: Build, filename: str, sources: Sources) -> list[str]:
    if not build.is_paddle2:
        hosts = () if build.edition else sources.paddle_file_hosts
        return [f"{host}/stable/{build.variant}/{build.package}/{filename}" for host in hosts]
    host = sources.paddle2_file_host
    if not host or not build.folder:
        return []
    # One folder was renamed when its compiler changed.
    folder = build.folder.replace("mkl-vs2017", "mkl-vs2019") if build.version.startswith("2.6.") else build.folder
    return [f"{host}/{build.version}/{folder}/{filename}"]


def _matching(page: Sequence[Link], build: Build, python: Interpreter | Target) -> list[Link]:
    return links_to(page, build.package, build.file_version, python)
