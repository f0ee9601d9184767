"""With only wheels, uv quietly goes back to a release that has one, or that needs nothing which lacks one."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import timedelta

from packaging.requirements import Requirement
from packaging.version import Version

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.project import Line
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.releases import Releases
from paddle_wizard.solving.dates import Versions
from paddle_wizard.solving.question import Question
from paddle_wizard.solving.source_packages import ALLOW, SourcePackages

_FAR_BEHIND = timedelta(days=365)


def far_behind(
    question: Question, releases: Releases, named: Sequence[Line], caps: Sequence[str], versions: Versions
) -> Iterator[str]:
    """For each named package that is, a requirement for its newest release."""
    releases.load(versions)
    for line in (line for line in named if line.name in versions and not line.pin):
        allowed = line.versions
        for limit in (*question.limits_on(line.name), *map(Requirement, caps)):
            allowed &= limit.specifier if limit.name == line.name else ""
        newest = next((r for r in releases.of(line.name, allowed) if r.wheel_for(question.wheels_for)), None)
        taken = releases.exact(line.name, versions[line.name])
        if not (newest and taken and newest.version > taken.version):
            continue
        if not (newest.published and taken.published) or newest.published - taken.published > _FAR_BEHIND:
            yield f"{line.name}>={newest.version}"


def mend_slides(
    sources: SourcePackages,
    attempt: Callable[[Sequence[str]], Versions],
    versions: Versions,
    behind: Sequence[str],
    named: Collection[str],
) -> list[Message]:
    """Leaves the placeholders that avoid the slides, if they may be built. Otherwise it names the slides."""
    before = set(sources.placeholders)
    for name, version in versions.items():
        sources.offer_newer(name, version)
    for requirement in behind:
        # Whatever that release needs and has no wheel of gets a placeholder.
        with contextlib.suppress(Blocked):
            attempt([requirement])
    if sources.placeholders == before:
        return []

    newer = attempt(())
    needed = [release for release in sources.unbuilt(newer) if (release.name, release.version) not in before]
    refused = [release for release in needed if release.wheels or not sources.may_build(release)]
    keep = set() if refused else {(release.name, release.version) for release in needed}
    for name, unused in sources.placeholders - before - keep:
        sources.withdraw(name, unused)

    notices: list[Message] = []
    watched = {*named, *(release.name for release in needed)} & versions.keys() & newer.keys() if refused else ()
    for name in sorted(name for name in watched if Version(versions[name]) < Version(newer[name])):
        text = _(
            "{name} stays at the older version {old}, since {new} cannot be had without building {sources}.",
            name=name,
            old=versions[name],
            new=newer[name],
            sources=", ".join(release.name for release in refused),
        )
        notices.append(text if any(release.wheels for release in refused) else Fix(text, ALLOW.action))
    return notices
