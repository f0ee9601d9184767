"""Where one question about packages is put, in the terms of both the wizard and uv."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from paddle_wizard.model.addresses import local_path
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact
from paddle_wizard.net.listing import Link
from paddle_wizard.packages.tags import Target, best_wheel
from paddle_wizard.system.files import sha256_of


class Places(NamedTuple):
    find_links: tuple[str, ...]
    extras: tuple[str, ...]
    indexes: tuple[str, ...]  # only these are ever replaced by a mirror
    no_index: bool = False

    @property
    def listed(self) -> tuple[str, ...]:
        """Those whose pages the wizard reads itself. The first that has a file supplies it."""
        return (*self.find_links, *self.extras, *self.indexes)

    @property
    def with_default(self) -> bool:
        """Whether uv's own default index comes after them."""
        return not (self.indexes or self.no_index)

    def without(self, place: str) -> "Places":
        find_links, extras, indexes = (tuple(other for other in group if other != place) for group in self[:3])
        return Places(find_links, extras, indexes, self.no_index)

    def uv_variables(self) -> dict[str, str | None]:
        """Not options, since an address may hold a password and a command line is public."""
        return {
            "UV_DEFAULT_INDEX": self.indexes[-1] if self.indexes else None,
            "UV_INDEX": " ".join((*self.extras, *self.indexes[:-1])) or None,
            "UV_FIND_LINKS": ",".join(place.replace(",", "%2C") for place in self.find_links) or None,
            "UV_INDEX_STRATEGY": "unsafe-first-match",
        }


def links_to(page: Iterable[Link], project: str, version: str, python: Interpreter | Target) -> list[Link]:
    """The links to the best wheel of one release. Pages also list other projects, nightly builds and candidates."""
    links = list(_of_release(page, project, Version(version)))
    best = best_wheel((link.filename for link in links), python)
    return [link for link in links if link.filename == best]


def artifact_for(links: Sequence[Link], origin: str, more_urls: Sequence[str] = ()) -> Artifact:
    """`links` all lead to one file."""
    link, urls = links[0], (*(link.url for link in links), *more_urls)
    sha256 = link.sha256
    # People rebuild wheels in their own folders, so the cache must not go by the name.
    if sha256 is None and link.url.startswith("file:") and (path := local_path(link.url)).is_file():
        sha256 = sha256_of(path)
    return Artifact(link.filename, tuple(dict.fromkeys(urls)), link.size, sha256, link.sha256 is not None, origin)


def _of_release(page: Iterable[Link], project: str, version: Version) -> Iterator[Link]:
    for link in page:
        with contextlib.suppress(InvalidWheelFilename):
            if parse_wheel_filename(link.filename)[:2] == (project, version):
                yield link
