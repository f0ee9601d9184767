"""Makes an offline bundle, on any computer, for any other."""

import contextlib
import json
import re
from collections.abc import Callable
from pathlib import Path

import msgspec
from msgspec.structs import replace

from paddle_wizard.bundles import bundle_writer
from paddle_wizard.bundles.bundle_format import BUNDLE_FORMAT, Manifest
from paddle_wizard.detect import cpu, host
from paddle_wizard.detect.profile import parse_profile
from paddle_wizard.environments.package_changes import plan_changes
from paddle_wizard.install.choose import fallback_notices, names_own_packages, require_fit, selected, settle
from paddle_wizard.install.request import WheelMisfit
from paddle_wizard.model.errors import BadInput, Blocked
from paddle_wizard.model.machine import PROFILE_FORMAT, Interpreter, Machine
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Environment, WheelFacts, WheelFile
from paddle_wizard.model.plan import Choices, Plan
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import PythonBuild
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.model.versions import numbers
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import fetch
from paddle_wizard.packages.locator import Locator
from paddle_wizard.packages.remote_wheel import examine_build
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import target_for
from paddle_wizard.packages.wheel_facts import facts_of_wheel, open_wheel
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.planning.python_choice import with_obtainable
from paddle_wizard.pythons import python_supply
from paddle_wizard.pythons.python_search import detect_pythons
from paddle_wizard.system import disk, folders
from paddle_wizard.system.carried import portable_wizard
from paddle_wizard.system.files import write_atomically
from paddle_wizard.system.ownership import Unreviewed, replacement_notices
from paddle_wizard.workflow.machine_survey import with_python_identified


class BundleRequest(msgspec.Struct, frozen=True):
    output: Path
    machine: Machine  # the one that has no network
    choices: Choices
    sources: Sources
    replaces: frozenset[tuple[str, str]] = frozenset()  # files of the user's that were found to be in the way


class BundleProposal(msgspec.Struct, frozen=True):
    request: BundleRequest  # with the Pythons and choices that were planned on
    wheels: Wheels
    plan: Plan
    files: tuple[WheelFile, ...]  # Paddle's is the first
    python: PythonBuild | None
    notices: tuple[Message, ...]
    needs_consent: bool  # as for an install

    @property
    def summary(self) -> Message:
        size = format_size(sum(file.size or 0 for file in self.files))
        if self.python:
            return _(
                "{count} packages ({size}) and Python {version}",
                count=len(self.files),
                size=size,
                version=self.python.version,
            )
        return _("{count} packages ({size})", count=len(self.files), size=size)


def make_bundle(request: BundleRequest, monitor: Monitor, confirm: Callable[[BundleProposal], None]) -> Outcome:
    """The whole job in one call. `confirm` sees each proposal, and raises to stop."""
    cache = Cache(folders.cache())
    known: Wheels = {}
    while True:
        proposal = propose_bundle(request, cache, monitor, known)
        confirm(proposal)
        try:
            return write_bundle(proposal, cache, monitor)
        except WheelMisfit as misfit:
            known = misfit.wheels
        except Unreviewed as unreviewed:
            request = replace(request, replaces=request.replaces | unreviewed.files)


def propose_bundle(request: BundleRequest, cache: Cache, monitor: Monitor, known: Wheels) -> BundleProposal:
    bundle_writer.require_room_for_bundle(request.output)
    disk.require_writable(cache.root)
    sources, choices = request.sources, with_python_identified(request.choices, monitor)
    given = choices.python if isinstance(choices.python, Interpreter) else None
    builds = [] if given else python_supply.downloadable(request.machine.platform, sources)
    machine = with_obtainable(replace(request.machine, pythons=()), builds) if builds else request.machine
    if given:
        # It names the version, for a computer that may be of another kind.
        machine, choices = replace(machine, pythons=None), replace(choices, python=given.series)
    first = selected(make_plan(machine, choices, load_catalog()))
    if not (given or first.interpreter):
        raise _no_python(first.python)
    runner = given or _any_python(sources, cache, monitor)

    with contextlib.closing(Http(monitor, sources)) as http, cache.in_use(), cache.scratch() as scratch:
        resolver = Resolver(http, sources.indexes, scratch, own_packages=names_own_packages(choices))
        locator = Locator(http, sources, resolver, choices.paddle)
        found: list[WheelFile] = []

        def read(plan: Plan) -> WheelFacts | None:
            selection = selected(plan)
            python = given or selection.interpreter
            resolver.target = target_for(machine, python.version if python else selection.python, selection.build.glibc)
            examined = examine_build(selection.listed, runner, locator, http, cache)
            found[:] = examined[:1] if examined else []
            return examined[1] if examined else None

        plan, wheels = settle(machine, choices, known, read, monitor)
        selection = selected(plan)
        paddle = wheels[selection.listed]
        assert paddle is not None  # A build without a file is never selected.
        monitor.step(_("Working out which packages are needed"))
        empty = Environment(Path(), "new", Path())
        changes = plan_changes(empty, runner, paddle, selection.requirements, resolver, keep_paddle=True)
        files = (*found, *resolver.wheels(runner, {change.name: change.new for change in changes if change.new}))

    planned = selection.interpreter.version if selection.interpreter else None
    python = next((build for build in builds if build.version == planned), None)
    notices = [*fallback_notices(first, selection, plan), *locator.notices(selection.listed)]
    notices += replacement_notices(request.output, set(request.replaces))
    if python is None:
        notices.append(
            _(
                "The bundle holds no Python. The other computer needs a 64-bit Python {version}.",
                version=selection.python,
            )
        )
    on_stick = bundle_writer.room_needed(request.output, {file.filename: file.size or 0 for file in files})
    to_fetch = sum(cache.still_to_fetch(file) for file in files if not cache.lookup(file, monitor))
    disk.require_space([(request.output, on_stick), (cache.root, to_fetch)])
    fell_back = first.build.is_gpu and not selection.build.is_gpu
    request = replace(request, machine=machine, choices=choices)
    return BundleProposal(request, wheels, plan, files, python, tuple(notices), fell_back)


def write_bundle(proposal: BundleProposal, cache: Cache, monitor: Monitor) -> Outcome:
    with cache.in_use():
        return _write_bundle(proposal, cache, monitor)


def _write_bundle(proposal: BundleProposal, cache: Cache, monitor: Monitor) -> Outcome:
    request, selection = proposal.request, selected(proposal.plan)
    build, read = selection.build, proposal.wheels[selection.listed]
    archives = (
        [python_supply.fetch_archive(proposal.python, request.sources, cache, monitor)] if proposal.python else []
    )
    files = [*fetch(proposal.files, request.sources, cache, monitor), *archives]
    # It takes a minute, but on the other computer it would be too late to choose again.
    if build.is_gpu and read and not read.architectures and selection.evidence != "measured":
        with open_wheel(files[0].path, files[0].wheel.filename) as archive:
            require_fit(request.machine, request.choices, proposal.wheels, selection, facts_of_wheel(archive, monitor))
    manifest = Manifest(
        format=BUNDLE_FORMAT,
        platform=request.machine.platform,
        paddle=build.version,
        variant=build.variant,
        edition=build.edition,
        python=selection.python,
        extras=request.choices.extras,
        python_build=proposal.python,
        files=tuple(map(bundle_writer.entry_for, files)),
    )
    same_kind = manifest.platform == f"{host.detect_os().name}-{cpu.detect_arch()}"
    bundle_writer.write_bundle(
        request.output, manifest, files, portable_wizard() if same_kind else [], set(request.replaces), monitor
    )
    return Outcome("ok", 0, plan=proposal.plan, files=tuple(files), notices=proposal.notices)


def described_machine(system: str, card: str = "", driver: str = "") -> Machine:
    """A computer as its user knows it. `system` is windows, linux or macos, with -arm64 or -x86_64 if need be."""
    name, _dash, arch = system.partition("-")
    card = card.strip()
    capability = card if re.fullmatch(r"[0-9]{1,2}\.[0-9]", card) else None
    if card and not capability and load_catalog().nvidia.architecture_by_name(card) is None:
        raise BadInput(
            "bad-input",
            _("The graphics card was not recognised."),
            _('"{card}" is not the name of one NVIDIA card that the wizard knows.', card=card),
            _("Give a name such as RTX 3060, or the card's compute capability, such as 8.6."),
        )
    if driver.strip() and not re.fullmatch(r"[0-9]{3}(\.[0-9]{1,3}){0,2}", driver.strip()):
        raise BadInput(
            "bad-input",
            _("The driver's version was not understood."),
            _('"{text}" is not the version of an NVIDIA driver.', text=driver),
            _("Give the number that nvidia-smi shows at the top, such as 528.02."),
        )
    if bool(card) != bool(driver.strip()):
        raise BadInput(
            "bad-input",
            _("The other computer is not described clearly."),
            _("A GPU build is chosen from both the card and its driver's version."),
            _("Give both, as nvidia-smi shows them on that computer, or neither for the CPU build."),
        )
    profile = {
        "format": PROFILE_FORMAT,
        "os": {"name": name},
        "cpu": {"arch": arch or ("arm64" if name == "macos" else "x86_64")},
        "driver": {"version": driver} if driver.strip() else None,
        "gpus": [{"name": None if capability else card, "compute_capability": capability}] if card else [],
    }
    return parse_profile(json.dumps(profile).encode())


def save_profile(machine: Machine, path: Path) -> None:
    write_atomically(path, json.dumps(msgspec.to_builtins(machine), indent=2).encode() + b"\n")


def _any_python(sources: Sources, cache: Cache, monitor: Monitor) -> Interpreter:
    """uv needs a Python to run, even when it resolves for another computer."""
    here = Machine(PROFILE_FORMAT, host.detect_os(), cpu.detect_cpu(), pythons=detect_pythons(monitor))
    builds = python_supply.downloadable(here.platform, sources)
    for python in with_obtainable(here, builds[::-1]).pythons or ():
        if numbers(python.version) >= (3, 8):
            return python_supply.provide(python, builds, sources, cache, monitor)
    raise _no_python(load_catalog().table.preference.pythons[0])


def _no_python(version: str) -> Blocked:
    return Blocked(
        "no-wheel-for-python",
        _("The bundle would lack a Python."),
        _("None of the sources in use offers Python {version}.", version=version),
        _("Name a mirror with --python-mirror, or leave --no-mirrors out."),
        _("If the other computer has a Python, give --python the path of the same version on this one."),
    )
