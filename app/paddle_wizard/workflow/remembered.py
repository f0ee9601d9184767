"""Carries the window's answers over to its next run. Options on the command line win."""

import contextlib
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.bundles.bundle_format import MANIFEST
from paddle_wizard.install.install_request import Request
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.plan import Choices
from paddle_wizard.planning.choices import parse_choices
from paddle_wizard.system.carried import portable_wizard
from paddle_wizard.system.folders import suggested_environment
from paddle_wizard.system.settings import load_settings, remember


def remember_request(request: Request) -> None:
    choices = request.choices
    # Versions are not kept: next time, the wizard's own choice is likely to be the better one.
    remember(device=choices.device, extras=choices.extras, goal=choices.goal, environment=str(request.environment))


def as_remembered(request: Request) -> Request:
    settings = load_settings()
    request = replace(request, bundle=request.bundle or _surrounding_bundle())
    if request.choices == Choices() and not request.bundle:
        with contextlib.suppress(BadInput):
            request = replace(
                request, choices=parse_choices(device=settings.device, extras=settings.extras, goal=settings.goal)
            )
    if request.environment == suggested_environment() and settings.environment:
        request = replace(request, environment=Path(settings.environment))
    return request


def _surrounding_bundle() -> Path | None:
    """Whoever starts the wizard that lies in a bundle means to install that bundle."""
    bundles = (part.parent.parent for part in portable_wizard()[:1])
    return next((folder for folder in bundles if (folder / MANIFEST).is_file()), None)
