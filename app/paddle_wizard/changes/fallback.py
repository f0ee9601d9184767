"""A build that is much less than the planned one. Only a person may accept it."""

from msgspec import Struct

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.plan import Build, CheckId, Plan, Selection
from paddle_wizard.model.text import Message, _


class Fallback(Struct, frozen=True):
    to_cpu: bool  # or else from Paddle 3 to Paddle 2
    why: Message
    fixes: tuple[Message, ...]
    cause: Cause = Cause.VERSION_NOT_ON_INDEX

    def refusal(self) -> Blocked:
        """For when nobody is asked."""
        if self.to_cpu:
            title = _("No GPU build could be had, and the wizard does not switch to the CPU unasked.")
        else:
            title = _("No build of Paddle 3 could be had, and the wizard does not switch to Paddle 2 unasked.")
        return Blocked(self.cause, title, self.why, *self.fixes)


def fallback_between(first: Plan, final: Plan) -> Fallback | None:
    if not (first.selection and final.selection):
        return None
    planned, taken = first.selection.build, final.selection.build
    if planned.is_gpu and not taken.is_gpu:
        check = next(check for check in final.checks if check.id == CheckId.GPU)
        fix = Fix(_("Or work on the CPU instead."), install_with(device="cpu"))
        return Fallback(True, check.message, (*check.fixes, fix), check.cause or Cause.VERSION_NOT_ON_INDEX)
    if taken.is_paddle2 and not planned.is_paddle2:
        return to_paddle2(taken, why_passed_over(first.selection, final) or planned.label)
    return None


def to_paddle2(taken: Build, why: Message) -> Fallback:
    other_source = Fix(_("Try again later, or choose another source."), option="--paddle-index URL")
    take_it = Fix(_("Or take {build} instead.", build=taken.label), install_with(paddle=taken.version))
    return Fallback(False, why, (other_source, take_it))


def why_passed_over(first: Selection, final: Plan) -> Message | None:
    listed = first.listed
    return next((r.why for r in final.rejected if (r.version, r.variant) == (listed.version, listed.variant)), None)
