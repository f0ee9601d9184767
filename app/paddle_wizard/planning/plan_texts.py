"""Puts a choice into words: the reasons, the checks, and why other builds were passed over."""

from collections.abc import Iterator, Sequence

from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.libraries import load_libraries
from paddle_wizard.model.plan import LATEST, Card, Check, CheckId, Rejected, Selection
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.model.versions import major_minor, numbers
from paddle_wizard.planning.fit import Candidate, fault_checks, is_inferred, serving_architectures, unmended_faults
from paddle_wizard.planning.goal_floors import goal_checks
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.project_wishes import departure, project_reasons
from paddle_wizard.planning.toolkits import goes_with, is_known_to_work, paired_rows


def reasons(selection: Selection, context: PlanningContext) -> Iterator[Message]:
    build, card, choices = selection.build, selection.card, context.choices
    installed = context.installed.build
    if selection.listed == installed and choices.paddle != LATEST:
        yield _("The environment has {build}, which stays unless you ask for another.", build=build.label)
    if card and card.architecture and serving_architectures(build, card):
        yield _(
            "{build} has code for the {card} (compute capability {capability}).",
            build=build.label,
            card=card.name,
            capability=card.capability,
        )
    elif installed and installed.is_gpu == build.is_gpu and choices.device == "auto":
        if context.cards and not build.is_gpu:
            yield Fix(_("Paddle stays on the CPU. To use the GPU, choose it."), option="--device gpu")
    elif build.is_gpu or choices.device == "cpu":
        yield _("You asked for this kind of build: {build}.", build=build.label)
    elif context.machine.gpus == () and not context.machine.driver:
        yield _("This computer has no NVIDIA GPU, so Paddle will run on the CPU.")
    else:
        yield _("The GPU cannot be used as things stand, so Paddle will run on the CPU.")
    if build.is_gpu and not build.is_paddle2:
        yield _("It brings its own CUDA libraries and cuDNN, so you need no CUDA toolkit.")
    yield from project_reasons(selection, context)
    is_pinned = context.paddle_line and (context.paddle_line.pin or departure(build, context).is_other)
    if choices.paddle == LATEST:
        yield _("Release {version} is the newest that suits this computer.", version=build.version)
    elif choices.paddle is None and not is_pinned and not (installed and installed.version == build.version):
        warned = any(check.level == "warning" for check in fault_checks(build, card, context))
        if warned or unmended_faults(build, card, context):
            yield _("Release {version} has a known fault, but none suits this computer better.", version=build.version)
        else:
            yield _("Release {version} is the best-proven one that suits this computer.", version=build.version)
    for row in paired_rows(context.extras, build):
        if goes_with(row, build):
            yield _("{toolkit} goes with Paddle {version}.", toolkit=row.title, version=build.version)
    pins = ", ".join(build.pins)
    yield _("The wizard also requires {pins}: Paddle needs this but does not say so.", pins=pins)


def checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    build, card = selection.build, selection.card
    if build.is_gpu:
        yield from _card_checks(selection, context)
        yield from _driver_checks(selection, context)
        yield from _cuda_library_checks(selection, context)
    yield from _system_checks(selection, context)
    yield _python_check(selection, context)
    if numbers(build.version) > context.catalog.newest:
        message = _(
            "Paddle {version} is newer than all that this wizard knows, and is untested.", version=build.version
        )
        yield Check(CheckId.EVIDENCE, "warning", message)
    if selection.evidence == "inferred" and selection.listed != context.installed.build:
        yield Check(
            CheckId.EVIDENCE,
            "warning",
            _("That this build exists and suits this computer is inferred, not confirmed."),
            fixes=(_("The wizard reads the real file before it changes anything."),),
        )
    yield from _toolkit_checks(selection, context)
    yield from goal_checks(selection, context)
    yield from (check for check in fault_checks(build, card, context) if check.level != "blocker")


def rejected(candidates: Sequence[Candidate], chosen: Candidate | None, context: PlanningContext) -> list[Rejected]:
    """The builds that rank above the chosen one, and those that are as new or newer."""
    found: dict[tuple[str, str], Rejected] = {}
    above = True
    for candidate in candidates:
        build = candidate.listed
        above = above and candidate is not chosen
        newer = chosen is not None and numbers(build.version) >= numbers(chosen.build.version)
        same = chosen is not None and (build.version, build.variant) == (chosen.build.version, chosen.build.variant)
        if (above or newer) and not same and candidate is not chosen:
            why = _why_not(candidate, chosen, context)
            found.setdefault((build.version, build.variant), Rejected(build.version, build.variant, why))
    return list(found.values())


def _why_not(candidate: Candidate, chosen: Candidate | None, context: PlanningContext) -> Message:
    build = candidate.build
    if candidate.obstacles:
        return candidate.obstacles[0].message
    if chosen and departure(build, context) > departure(chosen.build, context):
        return _("It is further from the release that the project asks for.")
    if faults := unmended_faults(build, candidate.card, context):
        return Message(faults[0].message)
    for row in paired_rows(context.extras, build):
        if not is_known_to_work(row, build):
            return _("It is not known to go with {toolkit}.", toolkit=row.title)
    if is_inferred(build, candidate.card) and not (chosen and is_inferred(chosen.build, chosen.card)):
        return _("That this build exists and suits this computer is inferred, not confirmed.")
    if chosen and build.is_gpu and _unserved(candidate, context) > _unserved(chosen, context):
        return _("It has code for fewer of this computer's GPUs.")
    return _("It should work too, but the chosen build is better proven for this use.")


def _unserved(candidate: Candidate, context: PlanningContext) -> int:
    return sum(not serving_architectures(candidate.build, card) for card in context.cards)


def _card_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    card = selection.card
    if card is None or card.architecture is None:
        yield Check(
            CheckId.GPU, "warning", _("The GPU could not be identified, so only the self-test can show that it fits.")
        )
        return
    message = _("Paddle will use the {card}.", card=card.name)
    if card.by_name:
        message = _("Paddle will use the {card}. Its capability was looked up by name.", card=card.name)
    yield Check(CheckId.GPU, "ok", message)
    if (gpu := (context.machine.gpus or ())[card.index]).is_full:
        message = _(
            "Other programs have filled the {card}: only {free} of its memory was free.",
            card=card.name,
            free=format_size(gpu.free_bytes or 0),
        )
        fix = _("Close games and other programs that use the GPU, or the self-test will fail.")
        yield Check(CheckId.GPU_MEMORY, "warning", message, Cause.OUT_OF_MEMORY, (fix,))
    if card.hidden:
        yield Check(
            CheckId.GPU_VISIBLE,
            "warning",
            _("CUDA_VISIBLE_DEVICES hides the {card}, so the self-test cannot use it.", card=card.name),
            Cause.NO_GPU_VISIBLE,
            (_("Remove CUDA_VISIBLE_DEVICES from your environment variables, and start the wizard again."),),
        )
    for other in context.cards:
        # Of a card or a build that nothing is known about, it cannot be said that they do not fit.
        known = other.architecture and selection.build.architectures
        if other != card and known and not serving_architectures(selection.build, other):
            yield _other_card_check(card, other, context)


def _other_card_check(card: Card, other: Card, context: PlanningContext) -> Check:
    fixes = [
        _(
            "To keep your programs on the {card}, set CUDA_DEVICE_ORDER=PCI_BUS_ID and CUDA_VISIBLE_DEVICES={index}.",
            card=card.name,
            index=card.index,
        )
    ]
    builds = context.catalog.builds(context.machine.platform)
    if any(serving_architectures(build, other) for build in builds if not build.is_paddle2):
        fixes.append(Fix(_("Or plan for the {card} instead.", card=other.name), install_with(gpu=other.index)))
    message = _("This build has no code for your other GPU, the {card}.", card=other.name)
    return Check(CheckId.OTHER_GPU, "warning", message, Cause.GPU_ARCH_UNSUPPORTED, tuple(fixes))


def _driver_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    driver, cuda = context.machine.driver, selection.build.cuda
    if driver is None or not (driver.version or driver.cuda):
        yield Check(CheckId.DRIVER, "warning", _("The driver's version is not known, so it could not be checked."))
    elif driver.cuda and numbers(driver.cuda) < numbers(cuda):
        message = _(
            "The driver is made for CUDA {level}, and also runs builds for CUDA {cuda}, since the major "
            "version is the same. Paddle may print a harmless warning about that.",
            level=driver.cuda,
            cuda=cuda,
        )
        yield Check(CheckId.DRIVER, "ok", message)
    else:
        yield Check(CheckId.DRIVER, "ok", _("The driver is new enough for CUDA {cuda}.", cuda=cuda))


def _cuda_library_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    build, libraries = selection.build, load_libraries()
    if not build.is_paddle2 or libraries.wheels(build.cuda):
        yield Check(CheckId.CUDNN, "ok", libraries.licence_notice)
        return
    cudnn = numbers(build.cudnn or "7")[0]
    fix = _(
        "Get {archive} from {url}, and give it to the wizard.",
        archive=libraries.archive(build.cuda, cudnn, context.machine.platform),
        url=libraries.page(cudnn),
    )
    message = _("The wizard cannot download cuDNN for CUDA {cuda}, so you must supply it.", cuda=build.cuda)
    yield Check(CheckId.CUDNN, "warning", message, Cause.CUDNN_MISSING, (Fix(fix, option="cudnn --from ARCHIVE"),))
    if not any(major_minor(toolkit.version or "") == build.cuda for toolkit in context.machine.cuda_toolkits or ()):
        message = _("This build needs the libraries of the CUDA {cuda} toolkit, which was not found.", cuda=build.cuda)
        fix = _("Install that toolkit from NVIDIA first, or use a build for CUDA 11 or newer.")
        yield Check(CheckId.CUDA_TOOLKIT, "warning", message, Cause.CUDA_LIBRARY_MISSING, (fix,))


def _system_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    machine, build = context.machine, selection.build
    if build.edition == "noavx":
        message = _("This processor lacks AVX, so only an old build made for such processors can run.")
        yield Check(CheckId.CPU, "warning", message, Cause.ILLEGAL_INSTRUCTION)
    elif build.cpu_features and machine.cpu.features is None:
        yield Check(CheckId.CPU, "warning", _("Paddle needs AVX, and it is not known whether this processor has it."))
    else:
        yield Check(CheckId.CPU, "ok", _("The processor has the instructions that this build needs."))
    if machine.os.smart_app_control:
        message = _("Smart App Control is on. Paddle's files are not signed, so Windows may refuse to load them.")
        fix = _(
            "It allows no exceptions. If it blocks Paddle, use WSL or another computer, or switch it off in Windows "
            "Security, under App & browser control. Switching it on again may take a reset of Windows."
        )
        yield Check(CheckId.SECURITY, "warning", message, Cause.BLOCKED_BY_SECURITY, (fix,))
    if machine.vc_runtime and machine.vc_runtime.missing:
        files = ", ".join(machine.vc_runtime.missing)
        yield Check(
            CheckId.VC_RUNTIME,
            "ok",
            _("Windows lacks {files}, so the wizard supplies that inside the environment.", files=files),
        )


def _python_check(selection: Selection, context: PlanningContext) -> Check:
    if selection.python.download:
        return Check(
            CheckId.PYTHON,
            "ok",
            _("The wizard will set up a Python {version} of its own.", version=selection.python.version),
        )
    if python := selection.python.interpreter:
        return Check(
            CheckId.PYTHON, "ok", _("Python {version} will be used: {path}", version=python.version, path=python.path)
        )
    if context.machine.pythons is None:
        return Check(CheckId.PYTHON, "ok", _("The plan is for Python {version}.", version=selection.python.series))
    version = context.choices.python or selection.python.series
    return Check(
        CheckId.PYTHON,
        "warning",
        _("No 64-bit Python {version} was found on this computer.", version=version),
        Cause.NO_WHEEL_FOR_PYTHON,
        (
            Fix(
                _("Install it from python.org or with conda, or leave the Python to the wizard."),
                install_with(python=None),
            ),
        ),
    )


def _toolkit_checks(selection: Selection, context: PlanningContext) -> Iterator[Check]:
    for row in paired_rows((*context.extras, *context.installed_toolkits), selection.build):
        if not is_known_to_work(row, selection.build):
            message = _(
                "{toolkit} is known to go with Paddle {known}. Parts of it may fail on {version}.",
                toolkit=row.title,
                known=row.goes_with,
                version=selection.build.version,
            )
            yield Check(CheckId.TOOLKIT, "warning", message, Cause.TOOLKIT_VERSION_MISMATCH)
    for row in paired_rows(context.extras, selection.build):
        if row.compiles:
            message = _(
                "{toolkit} needs {packages}, which must be compiled on this computer.",
                toolkit=row.title,
                packages=", ".join(row.compiles),
            )
            fix = _("Install a C++ compiler first, and allow the wizard to build packages when it asks.")
            yield Check(CheckId.TOOLKIT, "warning", message, Cause.BUILD_TOOLS_MISSING, (fix,))
