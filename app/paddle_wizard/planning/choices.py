"""Reads choices as people write them: v3.2, 2.6.2.post120, CU118, 11.8."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from paddle_wizard.model.addresses import without_credentials
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, contradiction
from paddle_wizard.model.goals import load_goals
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.plan import CPU_PACKAGE, GPU_PACKAGE, LATEST, Choices, Device
from paddle_wizard.model.text import Message, _


def parse_choices(
    *,
    device: Device = "auto",
    paddle: str | None = None,
    variant: str | None = None,
    python: Interpreter | str | None = None,
    gpu: int | None = None,
    extras: Sequence[str] = (),
    force: bool = False,
    goal: str | None = None,
    projects: Sequence[Path] = (),
    without: Sequence[str] = (),
    allow_source: bool = False,
) -> Choices:
    variant = _parse_variant(variant) if variant is not None else None
    if paddle is not None:
        paddle, suffix = _parse_release(paddle)
        if suffix and variant and suffix != variant:
            raise contradiction(f"--paddle {paddle}.post{suffix[2:]}", f"--variant {variant}")
        variant = variant or suffix
    if variant:
        implied: Device = "cpu" if variant == "cpu" else "gpu"
        if device not in ("auto", implied):
            raise contradiction(f"--device {device}", f"--variant {variant}")
        device = implied
    if gpu is not None:
        if device == "cpu":
            raise contradiction("--device cpu", f"--gpu {gpu}")
        device = "gpu"
    if goal is not None and _tidy(goal) not in load_goals():
        raise _not_understood("--goal", goal, _("Give one of these: {names}.", names=", ".join(load_goals())))
    choices = Choices(
        device, paddle, variant, python, gpu, tuple(map(_parse_extra, extras)), force, goal and _tidy(goal)
    )
    left_out = tuple(name if ":" in name else canonicalize_name(_tidy(name)) for name in without)
    return replace(choices, projects=tuple(projects), without=left_out, allow_source=allow_source)


def parse_python_version(text: str) -> str | None:
    """The version in "3.12", "3.12.4" or "python3.12". None for anything else, such as a path."""
    match = re.fullmatch(r"(?:c?python|py|v)? ?(\d{1,2}\.\d{1,2}(?:\.\d{1,3})?)", _tidy(text), re.ASCII)
    return match[1] if match else None


def _parse_release(text: str) -> tuple[str, str | None]:
    if _tidy(text) == LATEST:
        return LATEST, None
    match = re.fullmatch(r"(?:v|==)?(\d{1,2}(?:\.\d{1,3}){0,2})(?:[.-]?post(\d{3}))?", _tidy(text), re.ASCII)
    if not match:
        raise _not_understood(
            "--paddle", text, _("Give a release number such as 3.2.2, 3.2 or 2.6.2.post120, or latest.")
        )
    return match[1], match[2] and f"cu{match[2]}"


def _parse_variant(text: str) -> str:
    if _tidy(text) == "cpu":
        return "cpu"
    match = re.fullmatch(r"(?:cuda|cu|post)?[ -]?([1-9]\d)\.?(\d)(?:\.\d{1,3})?", _tidy(text), re.ASCII)
    if not match:
        raise _not_understood("--variant", text, _("Give cpu, or a CUDA version such as cu118 or 11.8."))
    return f"cu{match[1]}{match[2]}"


def _parse_extra(text: str) -> str:
    example = _('Give a package name, with versions if you wish, such as paddleocr or "pandas>=2".')
    try:
        requirement = Requirement(unicodedata.normalize("NFKC", text))
    except InvalidRequirement:
        raise _not_understood("--with", text, example) from None
    if requirement.url or requirement.name.lower().endswith((".whl", ".zip", ".gz", ".txt")):
        raise _not_understood("--with", text, example)
    requirement.name = canonicalize_name(requirement.name)
    if requirement.name in (CPU_PACKAGE, GPU_PACKAGE, "paddle"):
        raise _not_understood("--with", text, _("The wizard installs Paddle itself. Choose its release with --paddle."))
    return str(requirement)


def _tidy(text: str) -> str:
    # A Chinese input method types full-width digits and its own full stop.
    return unicodedata.normalize("NFKC", text).replace("。", ".").strip().lower()


def _not_understood(option: str, text: str, fix: Message) -> BadInput:
    return BadInput(
        Cause.BAD_INPUT,
        _("An option was not understood."),
        _('{option} cannot be "{text}".', option=option, text=without_credentials(text)),
        fix,
    )
