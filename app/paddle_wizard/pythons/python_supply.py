"""Gets a Python where the computer has none that suits."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from paddle_wizard.model.errors import Failure
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.packages import VerifiedFile, WheelFile
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import TO_BE_ADDED, PythonBuild, python_builds
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import _
from paddle_wizard.model.versions import major_minor
from paddle_wizard.net.download_errors import OTHER_SOURCE, CorruptDownload, NetworkError
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import fetch
from paddle_wizard.pythons.python_archive import install_python
from paddle_wizard.system.carried import carried_python
from paddle_wizard.system.files import sha256_of


def downloadable(platform: str, sources: Sources) -> list[PythonBuild]:
    """The one that the Windows program carries takes the place of its series, and needs no source."""
    builds = python_builds(platform) if sources.python_hosts else []
    if platform == "windows-x86_64" and (carried := carried_python()):
        builds = [build for build in builds if major_minor(build.version) != major_minor(carried.version)]
        builds.append(PythonBuild(carried.version, platform, carried.archive.name, carried.sha256))
    return builds


def archive_of(build: PythonBuild, sources: Sources) -> WheelFile:
    urls = tuple(f"{host}/{quote(build.file)}" for host in sources.python_hosts)
    return WheelFile("python", build.version, build.filename, urls, None, build.sha256, hash_is_published=True)


def fetch_archive(build: PythonBuild, sources: Sources, cache: Cache, monitor: Monitor) -> VerifiedFile:
    if (carried := carried_python()) and carried.sha256 == build.sha256:
        if sha256_of(carried.archive) != carried.sha256:
            raise Failure(
                "corrupt-download",
                _("The Python that came with Paddle Wizard is damaged."),
                _("{path} is not the file that it should be.", path=carried.archive),
                _("Download and install Paddle Wizard again."),
            )
        return VerifiedFile(archive_of(build, sources), carried.archive, carried.sha256, "published-hash")
    try:
        return fetch([archive_of(build, sources)], sources, cache, monitor, _("Downloading Python"))[0]
    except (NetworkError, CorruptDownload) as error:
        found = error.diagnosis
        fix = _("Name a mirror with --python-mirror, or install Python {version} yourself.", version=build.version)
        others = [advice for advice in found.fixes if advice != OTHER_SOURCE]
        raise Failure(found.cause, found.title, found.why, *others, fix, evidence=found.evidence) from error


def provide(
    python: Interpreter,
    builds: Sequence[PythonBuild],
    sources: Sources,
    cache: Cache,
    monitor: Monitor,
    environment: Path | None = None,
) -> Interpreter:
    """The interpreter itself, once one that the plan only counted on has been fetched and unpacked."""
    if python.found_by != TO_BE_ADDED:
        return python
    build = next(build for build in builds if build.version == python.version)
    return install_python(fetch_archive(build, sources, cache, monitor).path, build.folder_name, monitor, environment)
