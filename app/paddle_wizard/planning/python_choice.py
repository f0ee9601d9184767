"""Which Python to pair with a build."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.plan import Build
from paddle_wizard.model.python_builds import TO_BE_ADDED, PythonBuild
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import major_minor, numbers
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.toolkits import paired_rows

_NO_LIMIT = "3.99"


def with_obtainable(machine: Machine, builds: Sequence[PythonBuild]) -> Machine:
    """Count the Pythons that the wizard can add as present. They are chosen only if no installed one suits."""
    if machine.pythons is None or machine.os.musl:
        return machine
    obtainable = (Interpreter(build.filename, build.version, found_by=TO_BE_ADDED) for build in builds)
    return replace(machine, pythons=(*machine.pythons, *obtainable))


def unusable_because(python: Interpreter, machine: Machine) -> Message | None:
    """Why no Paddle build at all can run on this interpreter."""
    if python.bits != 64:
        return _("{path} is a 32-bit Python, and Paddle needs a 64-bit one.", path=python.path)
    if python.implementation != "cpython" or python.free_threaded:
        return _("{path} is a special kind of Python. Paddle needs the ordinary CPython.", path=python.path)
    if python.arch and python.arch != machine.cpu.arch:
        return _("{path} is made for another kind of processor ({arch}).", path=python.path, arch=python.arch)
    if python.missing_modules:
        modules = ", ".join(python.missing_modules)
        return _("{path} lacks standard modules that Paddle needs: {modules}.", path=python.path, modules=modules)
    return None


def supported_range(build: Build, context: PlanningContext) -> tuple[str, str]:
    """The oldest and newest Python for the build together with the chosen toolkits."""
    ranges = [(build.oldest_python, build.newest_python or _NO_LIMIT)]
    ranges += [row.pythons for row in paired_rows(context.extras, build)]
    return max((low for low, _high in ranges), key=numbers), min((high for _low, high in ranges), key=numbers)


def best_series(build: Build, context: PlanningContext) -> str:
    """The Python to suggest, whatever is installed."""
    oldest, newest = supported_range(build, context)
    liked = context.catalog.table.preference.pythons
    return next((s for s in liked if numbers(oldest) <= numbers(s) <= numbers(newest)), newest)


def choose_python(build: Build, context: PlanningContext) -> tuple[str, Interpreter | None] | Message:
    """The Python version and, if one is known, its interpreter; or the reason that there is none."""
    machine, wanted = context.machine, context.choices.python
    oldest, newest = supported_range(build, context)

    def supported(version: str) -> bool:
        return numbers(oldest) <= numbers(version)[:2] <= numbers(newest)

    needs = _("Python {oldest} to {newest}", oldest=oldest, newest=newest)
    if newest in (oldest, _NO_LIMIT):
        needs = _("Python {version}", version=oldest if newest == oldest else f"{oldest}+")
    titles = [row.title for row in paired_rows(context.extras, build)]
    subject = " + ".join([f"Paddle {build.version}", *titles])

    if wanted is not None:
        version = wanted if isinstance(wanted, str) else wanted.version
        if isinstance(wanted, Interpreter) and (problem := unusable_because(wanted, machine)):
            return problem
        if not supported(version):
            return _("{subject} needs {needs}, not {version}.", subject=subject, needs=needs, version=version)
        if isinstance(wanted, Interpreter):
            return wanted.series, wanted
        matching = (p for p in _usable(context) if f"{p.version}.".startswith(f"{wanted}."))
        return major_minor(wanted), next(matching, None)
    if machine.pythons is None:
        return best_series(build, context), None
    if python := next((p for p in _usable(context) if supported(p.version)), None):
        return python.series, python
    return _("{subject} needs a 64-bit {needs}, and none was found.", subject=subject, needs=needs)


def _usable(context: PlanningContext) -> list[Interpreter]:
    liked = context.catalog.table.preference.pythons

    def order(python: Interpreter) -> tuple[int, ...]:
        place = liked.index(python.series) if python.series in liked else len(liked)
        # A venv dies with the Python that it was made from, and conda environments come and go.
        return python.found_by == TO_BE_ADDED, python.found_by == "conda", place, -numbers(python.version)[1]

    found = context.machine.pythons or ()
    return sorted((p for p in found if not unusable_because(p, context.machine)), key=order)
