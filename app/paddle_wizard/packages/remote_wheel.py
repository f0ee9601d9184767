"""Reads a build's real wheel, fetching as little of it as the server allows."""

import functools
from typing import IO, NamedTuple, cast

from msgspec.structs import replace

from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact, VerifiedFile, WheelFacts
from paddle_wizard.model.plan import Build
from paddle_wizard.model.progress import Transfer
from paddle_wizard.model.text import _
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.net.http import Http
from paddle_wizard.net.remote_file import RemoteFile
from paddle_wizard.net.routes import addresses
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.locator import Locator
from paddle_wizard.packages.wheel_facts import facts_of_wheel, open_wheel
from paddle_wizard.system.disk import require_space


class PaddleWheel(NamedTuple):
    facts: WheelFacts
    artifact: Artifact | None = None  # with its size filled in; None for a Paddle that is installed, and stays
    file: VerifiedFile | None = None  # if the whole of it is at hand


def examine_build(build: Build, python: Interpreter, locator: Locator, http: Http, cache: Cache) -> PaddleWheel | None:
    """None when no source has the build."""
    for wheel in locator.candidates(build, python):
        try:
            return examine_wheel(wheel, http, cache)
        except NetworkError as error:
            # From an index with hashes, such as a mirror, a 403 is a passing fault.
            refused = error.http_status == 403 and not wheel.hash_is_published
            if not (error.not_found or (refused and locator.is_withdrawn(error))):
                raise
    return None


def examine_wheel(wheel: Artifact, http: Http, cache: Cache) -> PaddleWheel:
    file = cache.lookup(wheel, http.monitor)
    if file is None:
        require_space([(cache.root, cache.still_to_fetch(wheel))])
        size, facts = http.from_any(addresses(wheel, http), functools.partial(_read_in_parts, wheel, http))
        wheel = replace(wheel, size=size)
        require_space([(cache.root, cache.still_to_fetch(wheel))])
        if facts:
            return PaddleWheel(facts, wheel)
        step = _("Downloading Paddle first, since this server cannot send a part of it")
        file = cache.fetch(wheel, http, Transfer(http.monitor, step, wheel.size))
    with open_wheel(file.path, wheel.filename) as archive:
        wheel = replace(wheel, size=file.path.stat().st_size)
        return PaddleWheel(facts_of_wheel(archive), wheel, replace(file, artifact=wheel))


def _read_in_parts(wheel: Artifact, http: Http, url: str) -> tuple[int | None, WheelFacts | None]:
    remote = RemoteFile.open(http, url, wheel.filename, wheel.size)
    if not remote.has_ranges:
        return remote.size, None
    with open_wheel(cast(IO[bytes], remote), wheel.filename) as archive:
        return remote.size, facts_of_wheel(archive)
