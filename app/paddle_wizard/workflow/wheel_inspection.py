"""Tells what a wheel is, from a file or an address, without installing it."""

import contextlib
import os
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from paddle_wizard.model.addresses import without_credentials
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, os_reason
from paddle_wizard.model.packages import Artifact, WheelFacts
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.download_errors import CorruptDownload
from paddle_wizard.net.http import Http
from paddle_wizard.net.source_settings import checked_url, make_sources
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.remote_wheel import examine_wheel
from paddle_wizard.packages.wheel_facts import facts_of_wheel, open_wheel
from paddle_wizard.system import folders


def inspect_wheel(source: str, monitor: Monitor) -> WheelFacts:
    path = folders.absolute(source)
    if "://" in source or (without_credentials(source) != source and not os.path.lexists(path)):
        return _inspect_address(checked_url(source), monitor)
    try:
        with open_wheel(path, path.name) as archive:
            return facts_of_wheel(archive, monitor)
    except OSError as error:
        raise _unreadable(
            Cause.BAD_INPUT, _("{path} could not be opened: {reason}.", path=path, reason=os_reason(error))
        ) from error
    except CorruptDownload as error:
        raise _unreadable(Cause.CORRUPT_DOWNLOAD, error.diagnosis.why) from error


def _inspect_address(url: str, monitor: Monitor) -> WheelFacts:
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    wheel = Artifact(name if name.endswith(".whl") else "download.whl", (url,))
    # A cache of its own, since what an address serves today is the question.
    sources = make_sources([url], None, no_mirrors=True)
    with Cache(folders.cache()).scratch() as scratch, contextlib.closing(Http(monitor, sources)) as http:
        facts, _artifact, file = examine_wheel(wheel, http, Cache(scratch))
        return inspect_wheel(str(file.path), monitor) if file else facts


def _unreadable(cause: Cause, why: Message) -> BadInput:
    fix = _("Give the path or address of a whole .whl file. If yours is damaged, download it again.")
    return BadInput(cause, _("The wheel cannot be read."), why, fix)
