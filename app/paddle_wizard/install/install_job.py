"""Carries out a proposal: fetch and verify first, change last, then test."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from paddle_wizard.environments import unpacking
from paddle_wizard.environments.inspection import inspect_environment
from paddle_wizard.environments.transaction import Transaction, transaction
from paddle_wizard.install.choose import require_fit
from paddle_wizard.install.finish import finish
from paddle_wizard.install.head_start import HeadStart, size_unpacked
from paddle_wizard.install.prepare import prepare, working_on
from paddle_wizard.install.request import Proposal, Request, WheelMisfit
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import VerifiedFile
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import fetch
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.selftest.verification import selftest_outcome
from paddle_wizard.system import disk, folders
from paddle_wizard.system.ownership import Unreviewed, names_in
from paddle_wizard.workflow.machine_survey import find_machine_to_install_on


def install(request: Request, monitor: Monitor, confirm: Callable[[Proposal], None]) -> Outcome:
    """The whole job in one call. `confirm` sees each proposal, and raises to stop."""
    monitor.step(_("Checking this computer"))
    machine = find_machine_to_install_on(request.profile, monitor)
    cache = Cache(folders.cache())
    known: Wheels = {}
    with working_on(request):
        while True:
            proposal = prepare(request, machine, cache, monitor, known)
            confirm(proposal)
            try:
                return carry_out(proposal, cache, monitor)
            except WheelMisfit as misfit:
                known = misfit.wheels
            except Unreviewed as unreviewed:
                request = replace(request, in_the_way=(*request.in_the_way, *names_in(unreviewed.files)))


def carry_out(proposal: Proposal, cache: Cache, monitor: Monitor) -> Outcome:
    environment = proposal.environment
    cache = cache.for_environment(environment.path)
    with working_on(proposal.request), contextlib.ExitStack() as scratch:
        lease = scratch.enter_context(contextlib.ExitStack())
        lease.enter_context(cache.in_use())
        head_start = HeadStart(proposal.python.path, environment.path, scratch.enter_context(cache.scratch()))
        scratch.callback(head_start.close)
        # Those at hand too, since the review may have been open for a long time.
        at_hand = {file.wheel: file for file in proposal.at_hand}
        wheels = [*at_hand, *proposal.to_download]
        files = fetch(wheels, proposal.request.sources, cache, monitor, on_ready=head_start.add)
        if files:
            monitor.step(_("Unpacking"))
        disk.require_space([(environment.path, sum(map(size_unpacked, set(files) - set(head_start.begun()))))])
        # The self-test is inside, so that Cancel during it still puts everything back.
        with transaction(environment.path, monitor, proposal.replaces) as change:
            _require_unchanged(proposal, monitor)
            if files:
                _install(proposal, files, change, head_start, monitor)
            lease.close()
            selftest = finish(proposal, change, monitor)
    # What the review downloaded is not an earlier download.
    files = [at_hand.get(file.wheel, file) for file in files]
    notices = (*proposal.notices, *_verification_notices(files))
    if selftest.verdict == "failed" and files and environment.kind != "new":
        notices += (_('To go back to what was there before: paddle-wizard undo --env "{path}"', path=environment.path),)
    outcome = selftest_outcome(environment, selftest)
    return replace(outcome, plan=proposal.plan, changes=proposal.changes, files=tuple(files), notices=notices)


def _require_unchanged(proposal: Proposal, monitor: Monitor) -> None:
    if inspect_environment(proposal.environment.path, monitor) != proposal.environment:
        raise Blocked(
            "environment-busy",
            _("The environment changed after the review."),
            _("Another program has added or removed something in {path}.", path=proposal.environment.path),
            _("Wait for the other one to finish or close it, then try again."),
        )


def _install(
    proposal: Proposal, files: Sequence[VerifiedFile], change: Transaction, head_start: HeadStart, monitor: Monitor
) -> None:
    environment, selection = proposal.environment, proposal.selection
    if environment.kind == "new":
        unpacking.create_venv(change, proposal.python, monitor)
    begun = head_start.begun()
    if others := [file for file in files if file not in begun]:
        unpacking.unpack(change, environment, others, monitor, head_start.uv_folder)
    if begun:
        head_start.finish_unpacking(monitor)
        unpacking.unpack(change, environment, begun, monitor, head_start.uv_folder)
    if any(file.wheel.name == selection.build.package for file in files):
        metadata = unpacking.staged_metadata(change, selection.build.package)
        # Unpacked, the libraries can be searched in a second or two; inside the wheel it takes a minute.
        facts = facts_of_files(metadata.parent, metadata / "METADATA", monitor)
        require_fit(proposal.machine, proposal.choices, proposal.wheels, selection, facts)
        head_start.add_bytecode(metadata.parent)
    monitor.step(_("Installing"))
    unpacking.swap_in(change, environment, proposal.changes)
    head_start.tidy_up()


def _verification_notices(files: Sequence[VerifiedFile]) -> Iterator[Message]:
    def names(kind: str) -> str:
        return ", ".join(file.wheel.name for file in files if file.verification == kind)

    if checked := names("contents"):
        yield _(
            "The source publishes no hash for {names}. The size, the CRCs and the wheel's own list of hashes "
            "were checked, which shows damage but not who made the file.",
            names=checked,
        )
    if checked := names("remembered-hash"):
        yield _(
            "The source publishes no hash for {names}. The file matches the SHA-256 of your first download.",
            names=checked,
        )
