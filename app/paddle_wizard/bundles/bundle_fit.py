"""Whether an offline bundle is what the user asked for, and fits this computer."""

from msgspec.structs import replace

from paddle_wizard.bundles.bundle_format import Manifest
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.plan import Choices, Plan
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor
from paddle_wizard.packages.tags import best_wheel, target_for
from paddle_wizard.planning.choices import parse_choices

_MAKE_ANOTHER = _("Save this computer's profile (paddle-wizard detect --json), and make a bundle for it.")


def choices_of(manifest: Manifest, choices: Choices) -> Choices:
    """A bundle holds one build, so the user's own choices can only agree with it."""
    held = parse_choices(paddle=manifest.paddle, variant=manifest.variant, extras=manifest.extras)
    python = choices.python.version if isinstance(choices.python, Interpreter) else choices.python
    if python and major_minor(python) != manifest.python:
        why = _("The environment, or --python, has Python {version}.", version=python)
        raise _misfit("python-mismatch", manifest, why, _("Choose a new folder, and leave --python out."))
    agreed = {
        "--paddle": not choices.paddle or f"{manifest.paddle}.".startswith(f"{choices.paddle}."),
        "--variant": choices.variant in (None, held.variant),
        "--device": choices.device in ("auto", held.device),
    }
    if option := next((name for name, agrees in agreed.items() if not agrees), None):
        why = _("{option} asks for another build.", option=option)
        raise _misfit("version-not-on-index", manifest, why, _("Leave {option} out.", option=option))
    return replace(
        choices,
        device=held.device,
        paddle=held.paddle,
        variant=held.variant,
        python=choices.python or manifest.python,
        extras=tuple(dict.fromkeys((*held.extras, *choices.extras))),
    )


def require_platform(manifest: Manifest, machine: Machine) -> None:
    if manifest.platform != machine.platform:
        raise _misfit("wheel-wrong-platform", manifest, _("This computer is {platform}.", platform=machine.platform))
    if machine.os.glibc or (machine.os.name == "macos" and machine.os.version):
        here = target_for(machine, manifest.python, "")
        if names := [file.name for file in manifest.files if file.is_wheel and not best_wheel([file.name], here)]:
            why = _("These files are for a newer system than this one: {names}.", names=", ".join(names))
            raise _misfit("wheel-wrong-platform", manifest, why)


def require_plan(manifest: Manifest, machine: Machine, plan: Plan) -> None:
    if plan.selection is None:
        check = plan.checks[0]
        # The planner's last fix names another build, which the bundle does not have.
        fixes = [fix for fix in check.fixes if "options" not in fix.values]
        raise _misfit(check.cause or check.id, manifest, check.message, *fixes)
    if plan.selection.interpreter is None and machine.pythons is not None:
        why = _("That Python is neither in the bundle nor on this computer.")
        raise _misfit(
            "no-wheel-for-python", manifest, why, _("Install a 64-bit Python {version}.", version=manifest.python)
        )
    if plan.selection.build.edition != manifest.edition:
        raise _misfit("illegal-instruction", manifest, _("This computer's processor needs another edition of it."))


def lacks_packages(manifest: Manifest, error: Blocked) -> Blocked:
    fix = _("Make the bundle again, naming every package that you need with --with.")
    return _misfit(error.diagnosis.cause, manifest, error.diagnosis.why, fix)


def _misfit(cause: str, manifest: Manifest, why: Message, *fixes: Message) -> Blocked:
    why = _("It holds {contents}. {why}", contents=manifest.description, why=why)
    return Blocked(cause, _("The bundle does not fit, so nothing was installed."), why, *fixes, _MAKE_ANOTHER)
