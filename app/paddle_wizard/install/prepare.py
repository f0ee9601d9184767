"""From a request to a proposal: plan, read the real wheel, resolve, and check that there is room."""

import contextlib
import functools
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from paddle_wizard.bundles import bundle_fit
from paddle_wizard.bundles.bundle_format import Bundle, lend_to_cache, open_bundle
from paddle_wizard.cudnn.placement import gpu_paddle, without_supplied
from paddle_wizard.doctor.doctor_context import DoctorContext
from paddle_wizard.environments import records
from paddle_wizard.environments.inspection import environment_folder, inspect_environment
from paddle_wizard.environments.installed_build import installed_build
from paddle_wizard.environments.journal import require_no_newer_journal
from paddle_wizard.environments.lock import lock_environment
from paddle_wizard.environments.package_changes import OWNERS_OF_PADDLE, plan_changes
from paddle_wizard.environments.recovery import recover
from paddle_wizard.environments.relocation import stale_files
from paddle_wizard.environments.suitability import check_conda_base, require_quiet_start, require_usable_name
from paddle_wizard.environments.unpacking import edited_files
from paddle_wizard.install.adding import change_of_paddle, check_brought_toolkits
from paddle_wizard.install.choose import fallback_notices, names_own_packages, selected, settle
from paddle_wizard.install.request import Proposal, Request
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.outcome import PlanBlocked
from paddle_wizard.model.packages import Change, Environment, VerifiedFile, WheelFacts, WheelFile
from paddle_wizard.model.plan import Choices, Plan, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import PythonBuild
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.local_index import write_index
from paddle_wizard.packages.locator import Locator
from paddle_wizard.packages.remote_wheel import Examined, examine_build
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import Wheels
from paddle_wizard.planning.python_choice import with_obtainable
from paddle_wizard.pythons import python_supply
from paddle_wizard.selftest.driver_check import try_driver, with_checks
from paddle_wizard.system import disk, folders
from paddle_wizard.system.ownership import fingerprints_of, replacement_notices
from paddle_wizard.workflow.machine_survey import plan_outcome, with_python_identified

log = logging.getLogger(__name__)

# For bytecode, file-system overhead, and an estimate that is too low.
_DISK_MARGIN = 1.1


@contextlib.contextmanager
def working_on(request: Request) -> Iterator[None]:
    require_usable_name(request.environment)
    disk.require_writable(folders.cache())
    with lock_environment(environment_folder(request.environment)):
        yield


def preview(request: Request, machine: Machine, monitor: Monitor) -> Plan:
    """The plan as far as it can be known without the network. Trouble with the folder waits for `prepare`."""
    choices = with_python_identified(request.choices, monitor)
    with contextlib.suppress(Blocked, OSError):
        choices = _choices_for(inspect_environment(environment_folder(request.environment), monitor), machine, choices)
    plan = _first_plan(request, machine, choices).plan
    return with_checks(plan, try_driver(plan, request, monitor))


def prepare(
    request: Request, machine: Machine, cache: Cache, monitor: Monitor, known: Wheels | None = None
) -> Proposal:
    monitor.step(_("Looking at the folder"))
    path = environment_folder(request.environment)
    cache = cache.for_environment(path)
    with working_on(request), cache.in_use(), cache.scratch() as scratch:
        recover(path, monitor)
        notices: list[Message] = []
        require_no_newer_journal(path)
        environment = inspect_environment(path, monitor)
        for folder in {path, *(p.metadata.parent for p in environment.packages if not p.inherited)}:
            disk.require_writable(folder)
            disk.require_executable(folder)
        choices = _choices_for(environment, machine, with_python_identified(request.choices, monitor))
        plan, choices, builds, bundle = _first_plan(request, machine, choices)
        driver_checks = try_driver(plan, request, monitor)
        first = selected(with_checks(plan, driver_checks))
        _interpreter_of(plan)
        sources = request.sources
        if bundle:
            # As an index, so that an offline install takes the same path as any other.
            index = write_index(lend_to_cache(bundle, cache, monitor), scratch / "index", hashes=True)
            sources, request = Sources((index,), offline=True), replace(request, sources=Sources(offline=True))

        @functools.cache
        def provided(python: Interpreter) -> Interpreter:
            python = python_supply.provide(python, builds, sources, cache, monitor, path)
            require_quiet_start(Path(python.path), monitor)
            return python

        with contextlib.closing(Http(monitor, sources)) as http:
            resolver = Resolver(http, sources.indexes, scratch, own_packages=names_own_packages(choices))
            locator = Locator(http, sources, resolver, choices.paddle)
            found: Examined | None = None

            def read(plan: Plan) -> WheelFacts | None:
                nonlocal found
                installed = _installed_as_planned(environment, selected(plan), request.reinstall)
                python = provided(_interpreter_of(plan))
                found = None if installed else examine_build(selected(plan).listed, python, locator, http, cache)
                return found[1] if found else installed

            plan, wheels = settle(with_obtainable(machine, builds), choices, known or {}, read, monitor)
            selection, python = selected(plan), provided(_interpreter_of(plan))
            paddle = wheels[selection.listed]
            assert paddle is not None  # A build without a file is never selected.

            monitor.step(_("Working out which packages are needed"))
            try:
                changes = _changes(request, environment, python, selection, paddle, resolver, keep_paddle=not found)
                others = resolver.wheels(python, {c.name: c.new for c in changes if c.new and c.name != paddle.package})
            except Unsolvable as error:
                raise bundle_fit.lacks_packages(bundle.manifest, error) if bundle else error from None

    checks = (*driver_checks, *check_conda_base(environment), *check_brought_toolkits(changes, machine, choices, plan))
    if stale := stale_files(path):
        names = ", ".join(file.name for file in stale)
        notices.append(_("This venv was moved or copied. Its new path goes into these files: {names}.", names=names))
    if python != selection.interpreter:
        machine = replace(machine, pythons=(*(machine.pythons or ()), python))
        notices.append(
            _("Its Python is {path}. The environment needs it, so it stays if the wizard is removed.", path=python.path)
        )
    cached = {wheel: cache.lookup(wheel, monitor) for wheel in others}
    if found:
        cached = {found[0]: found[2], **cached}
    to_download = tuple(wheel for wheel, file in cached.items() if file is None)
    disk_bytes = round(_DISK_MARGIN * ((paddle.unpacked_bytes if found else 0) + sum(map(_unpacked_guess, others))))
    disk.require_space([(path, disk_bytes), (cache.root, sum(map(cache.still_to_fetch, to_download)))])
    in_the_way = (name for name in request.in_the_way if os.path.lexists(path / name))
    replaces = fingerprints_of(path, [*in_the_way, *edited_files(environment, changes)])
    notices += replacement_notices(path, replaces)
    log.info("%s\n%s", plan, changes)
    return Proposal(
        request=request,
        machine=machine,
        choices=choices,
        wheels=wheels,
        plan=with_checks(plan, checks),
        selection=selection,
        python=python,
        environment=environment,
        changes=tuple(changes),
        at_hand=tuple(file for file in cached.values() if isinstance(file, VerifiedFile)),
        to_download=to_download,
        disk_bytes=disk_bytes,
        replaces=replaces,
        notices=(
            *notices,
            *fallback_notices(first, selection, plan),
            *locator.notices(selection.listed),
            *change_of_paddle(changes, choices, plan),
        ),
        needs_consent=first.build.is_gpu and not selection.build.is_gpu,
        stale_files=tuple(stale),
    )


class _FirstPlan(NamedTuple):
    plan: Plan
    choices: Choices
    pythons: list[PythonBuild]  # those that can be added
    bundle: Bundle | None


def _first_plan(request: Request, machine: Machine, choices: Choices) -> _FirstPlan:
    if request.bundle is None:
        builds = python_supply.downloadable(machine.platform, request.sources)
        return _FirstPlan(make_plan(with_obtainable(machine, builds), choices, load_catalog()), choices, builds, None)
    bundle = open_bundle(request.bundle)
    manifest = bundle.manifest
    bundle_fit.require_platform(manifest, machine)
    choices = bundle_fit.choices_of(manifest, choices)
    # Without any source, that leaves the Python which the program itself may carry.
    builds = (
        [manifest.python_build] if manifest.python_build else python_supply.downloadable(machine.platform, Sources())
    )
    plan = make_plan(with_obtainable(machine, builds), choices, load_catalog())
    bundle_fit.require_plan(manifest, machine, plan)
    return _FirstPlan(plan, choices, builds, bundle)


def _changes(
    request: Request,
    environment: Environment,
    python: Interpreter,
    selection: Selection,
    paddle: WheelFacts,
    resolver: Resolver,
    *,
    keep_paddle: bool,
) -> list[Change]:
    staying = gpu_paddle(environment) if keep_paddle else None
    requirements = without_supplied(selection.requirements, staying, cudnn_supplied=request.cudnn is not None)
    changes = plan_changes(environment, python, paddle, requirements, resolver, keep_paddle=keep_paddle)
    afresh = set(request.reinstall) - {change.name for change in changes}
    own = (package for package in environment.packages if package.name in afresh and not package.inherited)
    return changes + [Change(package.name, package.version, package.version) for package in own]


def _choices_for(environment: Environment, machine: Machine, choices: Choices) -> Choices:
    """An existing environment brings its own Python, its Paddle and its toolkits."""
    python, asked = environment.interpreter, choices.python
    if python is None:
        return choices
    if asked and major_minor(asked if isinstance(asked, str) else asked.version) != python.series:
        raise Blocked(
            "python-mismatch",
            _("This environment has another Python than the one that was asked for."),
            _("It has Python {version}, and an environment's Python cannot be exchanged.", version=python.version),
            _("Leave --python out, or choose a new folder."),
        )
    toolkits = {row.package for row in load_catalog().toolkits}
    installed = []
    for package in environment.packages:
        with contextlib.suppress(InvalidVersion):
            installed += [f"{package.name}=={Version(package.version)}"] if package.name in toolkits else []
    build = installed_build(DoctorContext(environment, python, machine))
    return replace(choices, python=python, installed=tuple(installed), installed_build=build)


def _interpreter_of(plan: Plan) -> Interpreter:
    if python := selected(plan).interpreter:
        return python
    # A plan can be made for a Python that cannot be had, but an install cannot.
    checks = (replace(c, level="blocker", cause="no-wheel-for-python") for c in plan.checks if c.id == "python")
    raise PlanBlocked(plan_outcome(Plan(None, (), plan.rejected, tuple(checks))))


def _installed_as_planned(
    environment: Environment, selection: Selection, reinstall: Sequence[str]
) -> WheelFacts | None:
    """The facts of the environment's Paddle, if it is the planned build, alone and undamaged."""
    build = selection.build
    paddles = [p for p in environment.packages if p.name in OWNERS_OF_PADDLE and not p.inherited]
    if [(p.name, p.version) for p in paddles] != [(build.package, build.file_version)] or build.edition:
        return None
    site_packages = paddles[0].metadata.parent
    if build.package in reinstall or not records.is_whole(paddles[0]):
        return None
    facts = facts_of_files(site_packages, paddles[0].metadata / "METADATA")
    return facts if major_minor(facts.cuda or "") == (build.cuda if build.is_gpu else "") else None


def _unpacked_guess(wheel: WheelFile) -> int:
    # Python packages unpack to three or four times their size, NVIDIA's libraries to under twice.
    return (wheel.size or 0) * (2 if wheel.name.startswith("nvidia-") else 4)
