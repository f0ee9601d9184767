"""Says what hides an environment's modules, where it comes from, and how to get rid of it."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.outcome import Shadow
from paddle_wizard.model.text import Message, _, joined

NAMED_SHADOWS = 5

_FIXES = {
    "working-folder": _("Rename that file or folder, or run your programs from another folder."),
    "PYTHONPATH": _("Take that folder out of PYTHONPATH, or unset the variable, and test again."),
    "PYTHONHOME": _("Unset PYTHONHOME, and test again."),
    "user-site": _("Set PYTHONNOUSERSITE=1, or uninstall that copy with the pip that installed it, and test again."),
}


def diagnose_shadows(shadows: Sequence[Shadow], evidence: tuple[str, ...], *, is_error: bool) -> Diagnosis:
    ordered = sorted(shadows, key=lambda shadow: (not shadow.fatal, shadow.module != "paddle"))
    title = _("Packages from outside the environment are loaded in place of its own.")
    if ordered[0].fatal:
        title = _("In this shell, the environment's Paddle cannot be imported as it was installed.")
    diagnosis = Diagnosis(
        Cause.LOCAL_FILE_SHADOWING,
        title,
        joined(map(_why, ordered[:NAMED_SHADOWS])),
        tuple(dict.fromkeys(_FIXES[shadow.source] for shadow in ordered)),
        tuple(dict.fromkeys([*(shadow.path for shadow in ordered), *evidence])),
    )
    return diagnosis if is_error else replace(diagnosis, severity="warning")


def _why(shadow: Shadow) -> Message:
    path, module = shadow.path, shadow.module
    if module is None:
        return _("Paddle loads without {variable}, but not with it set to {path}.", variable=shadow.source, path=path)
    if shadow.source == "working-folder":
        return _("{path}, in the working folder, hides the module {module}.", path=path, module=module)
    if shadow.source == "user-site":
        return _("{path}, from your user site-packages, hides the module {module}.", path=path, module=module)
    return _("{path}, from PYTHONPATH, hides the module {module}.", path=path, module=module)
