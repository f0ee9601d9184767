"""Repairs what the doctor found, as one ordinary install: reviewed first, journalled, tested, and open to undo."""

import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.doctor.examination import Examination, examine
from paddle_wizard.doctor.findings import Finding
from paddle_wizard.install.install_job import carry_out
from paddle_wizard.install.prepare import prepare, working_on
from paddle_wizard.install.request import Proposal, Request, WheelMisfit
from paddle_wizard.model.errors import Diagnosis, Failure
from paddle_wizard.model.outcome import Outcome, PlanBlocked
from paddle_wizard.model.plan import Choices
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
from paddle_wizard.packages.cache import Cache
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.system.ownership import Unreviewed, names_in
from paddle_wizard.workflow.housekeeping import what_undo_does


class Repair(Struct, frozen=True):
    before: Examination
    after: Examination
    installed: Outcome
    can_undo: bool  # false if nothing was changed, so that undo would take back some earlier change

    @property
    def mended(self) -> tuple[Diagnosis, ...]:
        left = {finding.diagnosis.cause for finding in self.after.findings}
        return tuple(finding.diagnosis for finding in self.before.findings if finding.diagnosis.cause not in left)

    @property
    def outcome(self) -> Outcome:
        found = self.after.outcome
        return replace(
            self.installed,
            status=found.status,
            exit_code=found.exit_code,
            diagnoses=found.diagnoses,
            selftest=found.selftest,
            libraries=found.libraries,
        )


def repair(
    examination: Examination, request: Request, cache: Cache, monitor: Monitor, confirm: Callable[[Proposal], None]
) -> Repair:
    """The whole job in one call. `confirm` sees each proposal, and raises to stop."""
    known: Wheels = {}
    with working_on(request):
        while True:
            proposal = propose_repair(examination, request, cache, monitor, known)
            confirm(proposal)
            try:
                return carry_out_repair(examination, proposal, cache, monitor)
            except WheelMisfit as misfit:
                known = misfit.wheels
            except Unreviewed as unreviewed:
                request = replace(request, in_the_way=(*request.in_the_way, *names_in(unreviewed.files)))


def propose_repair(
    examination: Examination, request: Request, cache: Cache, monitor: Monitor, known: Wheels | None = None
) -> Proposal:
    """Of `request`, only where files come from, the profile and the time limit count."""
    findings = examination.repairable
    reinstall = tuple(name for finding in findings for name in finding.reinstall)
    extras = tuple(line for finding in findings for line in finding.requirements)
    refusals: list[PlanBlocked] = []
    for choices in _repair_candidates(examination):
        asked = replace(
            request,
            environment=examination.path,
            choices=replace(choices, extras=extras),
            cudnn=None,
            reinstall=reinstall,
        )
        try:
            proposal = prepare(asked, examination.machine, cache, monitor, known)
        except PlanBlocked as refusal:
            refusals.append(refusal)
            continue
        if not refusals:
            return proposal
        why = refusals[0].outcome.diagnoses[0].why
        notice = _("{why} So the repair installs {build}.", why=why, build=proposal.selection.build.label)
        return replace(proposal, notices=(*proposal.notices, notice))
    raise refusals[0]


def carry_out_repair(examination: Examination, proposal: Proposal, cache: Cache, monitor: Monitor) -> Repair:
    started = time.time()
    installed = carry_out(proposal, cache, monitor)
    # The change is made by now, so Cancel must not end in "the environment is as it was".
    after = examine(
        examination.path,
        examination.machine,
        Monitor(monitor.report),
        proposal.request.stage_seconds,
        installed.selftest,
    )
    tried = {finding.diagnosis.cause for finding in examination.repairable} - _faults_of_the_build(examination)
    findings = tuple(
        _mark_unrepairable(f) if f.repairable and f.diagnosis.cause in tried else f for f in after.findings
    )
    return Repair(examination, replace(after, findings=findings), installed, _changed_since(started, examination.path))


def _changed_since(moment: float, path: Path) -> bool:
    try:
        return what_undo_does(path).made_at >= moment
    except Failure:
        return False


def _mark_unrepairable(finding: Finding) -> Finding:
    """Offering the same repair again would send the user round in a circle."""
    fix = _("The repair did not cure this. Install into a new folder, or ask for help with a support report.")
    return Finding(replace(finding.diagnosis, fixes=(fix,)))


def _repair_candidates(examination: Examination) -> Iterator[Choices]:
    """The builds to try, the nearest to the user's own first. None of them trades the GPU for the CPU."""
    keep, better = examination.fit.keep, examination.fit.better
    # A release with a known fault mostly works, so a repair of something else leaves it in.
    other_errors = any(
        f.is_error and f.diagnosis.cause not in _faults_of_the_build(examination) for f in examination.repairable
    )
    first = better if better and not (keep and other_errors) else keep
    if first is None:
        yield Choices()
        return
    yield first
    yield replace(first, variant=None, force=False)
    yield replace(first, paddle=None, variant=None, force=False)


def _faults_of_the_build(examination: Examination) -> set[str]:
    return {finding.diagnosis.cause for finding in examination.fit.findings}
