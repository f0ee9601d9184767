"""Writes down an environment so that plain pip or uv can make it again."""

import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from packaging.utils import parse_wheel_filename
from packaging.version import InvalidVersion, Version

from paddle_wizard.changes.session import Access, Session
from paddle_wizard.detect.detection import find_machine
from paddle_wizard.environments.conda import conda_root
from paddle_wizard.environments.installed_build import installed_build
from paddle_wizard.environments.notes import Download, as_download, last_test, notes_on
from paddle_wizard.environments.package_changes import PADDLES
from paddle_wizard.goals.default_models import installed_releases, needs_of
from paddle_wizard.install.startup_file import STARTUP_FILE
from paddle_wizard.model.advice import Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Blocked
from paddle_wizard.model.packages import Environment, InstalledPackage
from paddle_wizard.model.plan import GPU_PACKAGE, Build
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.resources import load_data
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.public_indexes import is_public
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.locator import usual_files
from paddle_wizard.selftest.verification import existing_environment
from paddle_wizard.solving.source_builds import GENERATOR
from paddle_wizard.system import folders
from paddle_wizard.system.files import write_atomically
from paddle_wizard.system.terminal import shell_command

# The first line. It also tells pip the encoding, and the wizard that it may replace the file.
_MARK = "# Exported by Paddle Wizard. -*- coding: utf-8 -*-"


def export(path: Path, output: Path, sources: Sources, monitor: Monitor) -> list[Message]:
    """Returns how to use the file, and what it cannot carry. The file's comments say the same."""
    is_lock = _is_lock(output)
    _require_free(output)
    environment = existing_environment(path, monitor)
    assert environment.interpreter is not None
    build = installed_build(environment, environment.interpreter, find_machine(None, monitor))
    if build is None:
        why = _("Neither paddlepaddle nor paddlepaddle-gpu is among its packages.")
        raise Blocked(Cause.PADDLE_NOT_INSTALLED, _("Paddle is not installed in this environment."), why)

    # Where both Paddles are mixed, only the one to keep.
    packages = [
        p for _name, p in sorted(environment.by_name.items()) if p.name == build.package or p.name not in PADDLES
    ]
    packages = [package for package in packages if not _is_hollow(package)]
    noted = notes_on(environment.path).downloads
    files = {p.name: noted[p.name] for p in packages if p.name in noted and _is_file_of(noted[p.name], p, build)}
    lost = [package for package in packages if _is_from_no_index(package) and package.name != build.package]
    packages = [package for package in packages if package not in lost]
    if is_lock:
        files |= _look_up([p for p in packages if p.name not in files], build, environment, sources, monitor)
        packages, lost = (
            [p for p in packages if p.name in files],
            [*lost, *(p for p in packages if p.name not in files)],
        )
        if build.package not in files:
            why = _("None of the sources in use has {build} for this Python and system.", build=build.label)
            raise Blocked(Cause.VERSION_NOT_ON_INDEX, _("Nothing was exported."), why, _("Export a .txt file instead."))

    # With dependencies, a package that asks for the CPU build would have pip put that over the GPU build.
    install = ["uv", "pip", "install"] if is_lock else ["python", "-m", "pip", "install", "--no-deps"]
    command = shell_command([*install, "-r", output.name])
    how = _(
        "To make it again, run this in a new environment with Python {version}:", version=environment.interpreter.series
    )
    notices = [Fix(how, command=command), *_not_carried(environment, build, lost)]
    comments = [
        _MARK,
        *(f"# {line}" for n in notices for line in f"{n} {getattr(n, 'command', '')}".strip().splitlines()),
    ]
    body = (
        _lock(packages, files, environment.interpreter.series)
        if is_lock
        else _requirements(packages, files, build, environment)
    )
    write_atomically(output, "\n".join([*comments, "", *body, ""]).encode())
    return notices


def _is_lock(output: Path) -> bool:
    # pip and uv know a lock file by its name.
    if output.suffix.lower() == ".txt" or re.fullmatch(r"pylock(\.[^.]+)?\.toml", output.name):
        return output.suffix == ".toml"
    why = _("{name} is neither a .txt file nor a pylock.toml.", name=output.name)
    raise BadInput(Cause.BAD_INPUT, _("Nothing was exported."), why, _("Call it requirements.txt or pylock.toml."))


def _require_free(output: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        if output.is_dir() or (output.stat().st_size and not output.read_bytes().startswith(_MARK.encode())):
            why = _("{path} is there already, and is no export of the wizard's.", path=output)
            raise Blocked(Cause.FILES_IN_THE_WAY, _("Nothing was exported."), why, _("Choose another name."))


def _requirements(
    packages: Sequence[InstalledPackage], files: dict[str, Download], build: Build, environment: Environment
) -> Iterator[str]:
    others = (file.source for name, file in files.items() if name != build.package and file.source.startswith("http"))
    yield from (f"--extra-index-url {index}" for index in dict.fromkeys(others) if not is_public(index))
    assert environment.interpreter is not None
    for package in packages:
        file = files.get(package.name)
        if package.name == "pip":
            yield "pip"  # On Windows it cannot replace itself.
        elif package.name != build.package or (
            build.on_default_index and not (file and file.source and not is_public(file.source))
        ):
            yield f"{package.name}=={package.version}"
        else:
            # The variants of a release share one name and version, so only the address tells them apart.
            usual = (link.url for link in usual_files(build, environment.interpreter, load_data("sources", Sources)))
            address = f"{file.url}#sha256={file.sha256}" if file else next(usual, None)
            yield f"{package.name} @ {address}" if address else f"{package.name}=={package.version}"


def _lock(packages: Sequence[InstalledPackage], files: dict[str, Download], series: str) -> Iterator[str]:
    yield from ('lock-version = "1.0"', 'created-by = "paddle-wizard"', f'requires-python = "=={series}.*"')
    for package in packages:
        file = files[package.name]
        hashes = f"{{ sha256 = {_text(file.sha256)} }}"
        table = f"{{ name = {_text(file.filename)}, url = {_text(file.url)}, hashes = {hashes} }}"
        yield from ("", "[[packages]]", f"name = {_text(package.name)}", f"version = {_text(package.version)}")
        yield f"wheels = [{table}]" if file.filename.endswith(".whl") else f"sdist = {table}"


def _text(value: Any) -> str:
    """TOML's strings are JSON's."""
    return json.dumps(value, ensure_ascii=False)


def _look_up(
    packages: Sequence[InstalledPackage], build: Build, environment: Environment, sources: Sources, monitor: Monitor
) -> dict[str, Download]:
    """A lock file needs the address and the hash of each."""
    python, found = environment.interpreter, {}
    assert python is not None
    if not packages:
        return {}
    with contextlib.closing(Session(Access(sources, build.version), Cache(folders.cache()), monitor)) as session:
        session.releases.load(package.name for package in packages)
        for package in packages:
            if package.name == build.package:
                artifact = (wheel := session.read_wheel(build, python)) and wheel.artifact
            elif release := session.releases.exact(package.name, package.version):
                artifact = release.file_for(python)
            else:
                continue
            if artifact and not artifact.sha256:
                artifact = replace(
                    artifact,
                    sha256=session.cache.fetch(
                        artifact, session.http, Transfer(monitor, _("Downloading"), artifact.size)
                    ).sha256,
                )
            if artifact and (download := as_download(artifact, str(artifact.sha256))):
                found[package.name] = download
    return found


def _is_file_of(file: Download, package: InstalledPackage, build: Build) -> bool:
    """The user may have put in another since."""
    variant = re.search(r"/(cu[0-9]{3})/", file.url) if package.name == GPU_PACKAGE else None
    return str(parse_wheel_filename(file.filename)[1]) == package.version and (
        not variant or variant[1] == build.variant
    )


def _is_hollow(package: InstalledPackage) -> bool:
    with contextlib.suppress(OSError):
        return f"Generator: {GENERATOR}".encode() in (package.metadata / "WHEEL").read_bytes()
    return False


def _is_from_no_index(package: InstalledPackage) -> bool:
    try:
        is_local = Version(package.version).local is not None
    except InvalidVersion:
        return True
    return is_local or ((package.metadata / "direct_url.json").is_file() and not conda_root(package))


def _not_carried(environment: Environment, build: Build, lost: Sequence[InstalledPackage]) -> Iterator[Message]:
    test, paddle = last_test(environment.path), environment.by_name[build.package]
    if test is None or "failed" in (test.verdict, *test.goals.values()):
        yield Fix(_("This environment has not passed a test as it is now."), Task.TEST)
    yield _("The file is for this kind of system, and for {build}.", build=build.label)
    if build.is_gpu:
        yield _("It cannot carry the NVIDIA libraries that the wizard placed or linked for Paddle.")
    if has_startup_file := (paddle.metadata.parent / STARTUP_FILE).exists():
        yield _("It cannot carry the start-up file that prevents a known fault of this release.")
    if needs_models := bool(needs_of(installed_releases(environment))):
        yield _("It cannot carry the models.")
    if build.is_gpu or has_startup_file or needs_models:
        yield _("To add what is missing, have the wizard check and repair the new environment.")
    if names := ", ".join(f"{package.name} {package.version}" for package in lost):
        yield _("These are left out, since no address for them can be given: {names}.", names=names)
    if names := ", ".join(package.name for package in environment.by_name.values() if conda_root(package)):
        yield _("conda installed these, and the file takes them from the index instead: {names}.", names=names)
