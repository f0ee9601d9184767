"""Gets the wheels that a change needs."""

import contextlib
from collections.abc import Callable, Sequence

from paddle_wizard.environments.package_changes import plan_changes
from paddle_wizard.model.packages import Change, Environment, VerifiedFile, WheelFacts, WheelFile
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.resolver import Resolver

_DOWNLOADING = _("Downloading")


def additions(
    environment: Environment,
    paddle: WheelFacts,
    requirements: Sequence[str],
    sources: Sources,
    cache: Cache,
    monitor: Monitor,
) -> tuple[list[Change], list[WheelFile]]:
    """What it takes to add `requirements` to an environment whose Paddle stays."""
    python = environment.interpreter
    assert python is not None
    monitor.step(_("Working out which packages are needed"))
    with contextlib.closing(Http(monitor, sources)) as http, cache.scratch() as scratch:
        resolver = Resolver(http, sources.indexes, scratch)
        changes = plan_changes(environment, python, paddle, requirements, resolver, keep_paddle=True)
        return changes, resolver.wheels(python, {change.name: change.new for change in changes if change.new})


def fetch(
    wheels: Sequence[WheelFile],
    sources: Sources,
    cache: Cache,
    monitor: Monitor,
    step: Message = _DOWNLOADING,
    on_ready: Callable[[VerifiedFile], None] = lambda file: None,
) -> list[VerifiedFile]:
    """Every wheel, from the cache where that has a sound copy. `on_ready` hears of each at once."""
    files = {wheel: cache.lookup(wheel, monitor) for wheel in wheels}
    for cached in filter(None, files.values()):
        on_ready(cached)
    sizes = [wheel.size for wheel, file in files.items() if file is None]
    if sizes:
        monitor.step(step)
        transfer = Transfer(monitor, step, None if None in sizes else sum(filter(None, sizes)))
        with contextlib.closing(Http(monitor, sources)) as http:
            fetched = cache.fetch_all(
                [wheel for wheel, file in files.items() if file is None], http, transfer, on_ready
            )
        files |= {file.wheel: file for file in fetched}
    return [file for file in files.values() if file]
