"""Whether an offline bundle is what the user asked for, and fits this computer."""

from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.bundles.bundle_format import Bundle, Manifest, open_bundle
from paddle_wizard.model.advice import Fix, Task, as_fix, in_new_folder, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.goals import load_goals
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.plan import Choices, Plan
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor
from paddle_wizard.packages.tags import best_wheel, target_for
from paddle_wizard.planning.choices import parse_choices

_MAKE_ANOTHER = Fix(_("Save this computer's profile, and make a bundle for it."), Task.PROFILE)


def choices_of(manifest: Manifest, choices: Choices) -> Choices:
    """A bundle holds one build, so the user's own choices can only agree with it."""
    held = parse_choices(paddle=manifest.paddle, variant=manifest.variant, extras=manifest.extras)
    python = choices.python.version if isinstance(choices.python, Interpreter) else choices.python
    if python and major_minor(python) != manifest.python:
        why = _("The environment, or your choice, has Python {version}.", version=python)
        raise _misfit(
            Cause.PYTHON_MISMATCH,
            manifest,
            why,
            Fix(_("Choose a new folder, and leave the Python to the wizard."), in_new_folder(python=None)),
        )
    same_release = not choices.release or f"{manifest.paddle}.".startswith(f"{choices.paddle}.")
    if not (same_release and choices.variant in (None, held.variant) and choices.device in ("auto", held.device)):
        fix = Fix(_("Take the build that it holds."), install_with(paddle=None, variant=None, device="auto", gpu=None))
        raise _misfit(Cause.VERSION_NOT_ON_INDEX, manifest, _("Another build was asked for."), fix)
    return replace(
        choices,
        device=held.device,
        paddle=held.paddle,
        variant=held.variant,
        python=choices.python or manifest.python,
        extras=tuple(dict.fromkeys((*held.extras, *choices.extras))),
        goal=choices.goal or (manifest.goal if manifest.goal in load_goals() else None),
    )


def require_platform(manifest: Manifest, machine: Machine) -> None:
    if manifest.platform != machine.platform:
        raise _misfit(
            Cause.WHEEL_WRONG_PLATFORM, manifest, _("This computer is {platform}.", platform=machine.platform)
        )
    if machine.os.glibc or (machine.os.name == "macos" and machine.os.version):
        here = target_for(machine, manifest.python, "")
        if names := [file.name for file in manifest.files if file.is_wheel and not best_wheel([file.name], here)]:
            why = _("These files are for a newer system than this one: {names}.", names=", ".join(names))
            raise _misfit(Cause.WHEEL_WRONG_PLATFORM, manifest, why)


def require_plan(manifest: Manifest, machine: Machine, plan: Plan) -> None:
    if plan.selection is None:
        check = plan.checks[0]
        # The planner's last fix names another build, which the bundle does not have.
        fixes = [fix for fix in check.fixes if not as_fix(fix).action]
        raise _misfit(check.cause or Cause.INTERNAL_ERROR, manifest, check.message, *fixes)
    if not (plan.selection.python.interpreter or plan.selection.python.download) and machine.pythons is not None:
        why = _("That Python is neither in the bundle nor on this computer.")
        raise _misfit(
            Cause.NO_WHEEL_FOR_PYTHON, manifest, why, _("Install a 64-bit Python {version}.", version=manifest.python)
        )
    if plan.selection.build.edition != manifest.edition:
        raise _misfit(Cause.ILLEGAL_INSTRUCTION, manifest, _("This computer's processor needs another edition of it."))


def lacks_packages(manifest: Manifest, error: Blocked) -> Blocked:
    fix = Fix(_("Make the bundle again, with every package that you need."), option="--with PACKAGE")
    return _misfit(error.diagnosis.cause, manifest, error.diagnosis.why, fix)


def _misfit(cause: Cause, manifest: Manifest, why: Message, *fixes: Message) -> Blocked:
    why = _("It holds {contents}. {why}", contents=manifest.description, why=why)
    return Blocked(cause, _("The bundle does not fit, so nothing was installed."), why, *fixes, _MAKE_ANOTHER)


def fitting_bundle(path: Path, machine: Machine) -> Bundle:
    bundle = open_bundle(path)
    require_platform(bundle.manifest, machine)
    return bundle
