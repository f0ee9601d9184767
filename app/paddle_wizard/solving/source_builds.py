"""Builds a wheel from source, once, and keeps it in the cache."""

import base64
import contextlib
import hashlib
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

import msgspec
from packaging.utils import parse_wheel_filename

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import Artifact
from paddle_wizard.model.progress import Transfer
from paddle_wizard.model.text import Message, _, hide_credentials
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.releases import Release
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import best_wheel
from paddle_wizard.system.files import has_newer_format, write_atomically

BUILD_SECONDS, BUILT_FORMAT = 600, 1
GENERATOR = "paddle-wizard"
_NO_COMPILER = re.compile(
    r"Microsoft Visual C\+\+ .{0,30}is required|Unable to find vcvarsall|error: command .{1,200} failed"
    r"|No CMAKE_\w+_COMPILER|CMake must be installed|[Uu]nknown compiler|Unsupported compiler|Python\.h: No such file"
    r"|No such file or directory: '(cmake|gcc|g\+\+|cc|c\+\+|make|swig)'"
    r"|can't find Rust compiler|compiler.{0,60}(not able|broken)"
)


class _Built(msgspec.Struct):
    format: int = BUILT_FORMAT
    wheels: list[Artifact] = []


class BuildFailed(Blocked):
    def __init__(self, release: Release, cause: Cause, why: Message, *fixes: Message, output: str = "") -> None:
        title = _("{package} could not be built.", package=f"{release.name} {release.version}")
        lines = [line.strip() for line in hide_credentials(output).partition("hint:")[0].splitlines() if line.strip()]
        super().__init__(cause, title, why, *fixes, evidence=tuple(line[:300] for line in lines[-12:]))


def built_wheel(
    release: Release, source: Artifact, python: Interpreter, resolver: Resolver, cache: Cache, http: Http
) -> Artifact:
    """For the resolver's target, if it has one. `python` runs the build."""
    monitor, package = http.monitor, f"{release.name} {release.version}"
    file = None if source.sha256 else cache.fetch(source, http, Transfer(monitor, _("Downloading"), source.size))
    memo, built = cache.root / "built" / f"{file.sha256 if file else source.sha256}.json", _Built()
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        built = built if has_newer_format(memo, BUILT_FORMAT) else msgspec.json.decode(memo.read_bytes(), type=_Built)
    for wheel in built.wheels:
        if best_wheel([wheel.filename], resolver.target or python) and cache.lookup(wheel, monitor):
            return wheel

    file = file or cache.fetch(source, http, Transfer(monitor, _("Downloading"), source.size))
    monitor.step(_("Building a package from its source"), package)
    wheel = cache.keep(_build(release, file.path, python, resolver))
    if not has_newer_format(memo, BUILT_FORMAT):
        others = [other for other in built.wheels if other.filename != wheel.filename]
        write_atomically(memo, msgspec.json.encode(_Built(wheels=[wheel, *others])))
    if not best_wheel([wheel.filename], resolver.target or python):
        why = _("{package} has compiled code, so it can be built only on the computer that it is for.", package=package)
        raise BuildFailed(release, Cause.BUILD_TOOLS_MISSING, why)
    return wheel


def _build(release: Release, source: Path, python: Interpreter, resolver: Resolver) -> Path:
    folder, package = resolver.new_folder(), f"{release.name} {release.version}"
    finished = resolver.build(source, python, folder, BUILD_SECONDS)
    output, wheel = finished.stdout + finished.stderr, next(folder.glob("*.whl"), None)
    if finished.code == 0 and wheel and parse_wheel_filename(wheel.name)[:2] == (release.name, release.version):
        return wheel
    if finished.code is None:
        why = _(
            "The build of {package} was stopped after {minutes} minutes.",
            package=package,
            minutes=round(BUILD_SECONDS / 60),
        )
        raise BuildFailed(release, Cause.BUILD_FAILED, why, output=output)
    if _NO_COMPILER.search(output):
        why = _("{package} needs a C or C++ compiler, which is missing or did not work.", package=package)
        fix = _('Install one: "Build Tools for Visual Studio" with C++ on Windows, or gcc and g++ on Linux.')
        raise BuildFailed(release, Cause.BUILD_TOOLS_MISSING, why, fix, output=output)
    why = _("The build of {package} failed. Its words are in the details.", package=package)
    raise BuildFailed(release, Cause.BUILD_FAILED, why, output=output)


def write_empty_wheel(folder: Path, name: str, version: str, requires: Sequence[str] = ()) -> Path:
    """It holds only metadata, and has the same bytes each time."""
    stem = f"{name.replace('-', '_')}-{version}"
    fields = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {line}" for line in requires)]
    about = ["Wheel-Version: 1.0", f"Generator: {GENERATOR}", "Root-Is-Purelib: true", "Tag: py3-none-any"]
    members = {
        f"{stem}.dist-info/METADATA": "\n".join(["Metadata-Version: 2.1", *fields, ""]).encode(),
        f"{stem}.dist-info/WHEEL": "\n".join([*about, ""]).encode(),
    }
    rows = [f"{path},sha256={_digest(data)},{len(data)}" for path, data in members.items()]
    members[f"{stem}.dist-info/RECORD"] = "\n".join([*rows, f"{stem}.dist-info/RECORD,,", ""]).encode()
    wheel = folder / f"{stem}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, data in members.items():
            archive.writestr(zipfile.ZipInfo(path), data)
    return wheel


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
