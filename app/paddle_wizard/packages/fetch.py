"""Gets the files that a change needs."""

import contextlib
from collections.abc import Callable, Sequence

from paddle_wizard.model.packages import Artifact, VerifiedFile
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache

DOWNLOADING = _("Downloading")


def fetch(
    artifacts: Sequence[Artifact],
    sources: Sources,
    cache: Cache,
    monitor: Monitor,
    step: Message = DOWNLOADING,
    on_ready: Callable[[VerifiedFile], None] = lambda file: None,
) -> list[VerifiedFile]:
    """Every file, from the cache where that has a sound copy. `on_ready` hears of each at once."""
    files = {artifact: cache.lookup(artifact, monitor) for artifact in artifacts}
    for cached in filter(None, files.values()):
        on_ready(cached)
    sizes = [artifact.size for artifact, file in files.items() if file is None]
    if sizes:
        monitor.step(step)
        transfer = Transfer(monitor, step, None if None in sizes else sum(filter(None, sizes)))
        with contextlib.closing(Http(monitor, sources)) as http:
            fetched = cache.fetch_all(
                [artifact for artifact, file in files.items() if file is None], http, transfer, on_ready
            )
        files |= {file.artifact: file for file in fetched}
    return [file for file in files.values() if file]
