"""The connections to one set of sources, and all that has been learnt through them. No question is asked twice."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paddle_wizard.changes.fallback import why_passed_over
from paddle_wizard.model.advice import Fix, install_with
from paddle_wizard.model.errors import blocked_by
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.outcome import selected
from paddle_wizard.model.packages import Artifact, Change, InstalledPackage, VerifiedFile, WheelFacts
from paddle_wizard.model.plan import CPU_PACKAGE, LATEST, Build, Plan, PythonChoice, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.local_index import write_index
from paddle_wizard.packages.locator import Locator
from paddle_wizard.packages.releases import Releases
from paddle_wizard.packages.remote_wheel import PaddleWheel, examine_build
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import Target, target_for
from paddle_wizard.planning.planner import confirm_plan, make_plan
from paddle_wizard.planning.planning_context import PlanningContext
from paddle_wizard.planning.project_wishes import wants_python
from paddle_wizard.planning.python_choice import other_pythons
from paddle_wizard.solving.project_python import best_python
from paddle_wizard.solving.question import Question, Solution, Tools
from paddle_wizard.solving.solver import Solver
from paddle_wizard.system.uv import default_index


class Access(NamedTuple):
    """All that decides which answers the sources give."""

    sources: Sources
    release: str | None = None  # that the user named, which may then be a yanked one
    own_packages: bool = False  # the user asks for packages that only their index may have
    local_files: tuple[VerifiedFile, ...] = ()  # a bundle's, which take the place of all sources


class ChosenBuild(NamedTuple):
    plan: Plan
    context: PlanningContext  # with what the wheels said
    wheel: PaddleWheel
    notices: tuple[Message, ...]


class Session:
    def __init__(self, access: Access, cache: Cache, monitor: Monitor) -> None:
        self.access, self.cache, self.sources = access, cache, access.sources
        with contextlib.ExitStack() as closing:
            scratch = closing.enter_context(cache.scratch())
            if access.local_files:
                # As an index, so that an offline install takes the same path as any other.
                index, own = write_index(access.local_files, scratch / "index", hashes=True), access.sources
                self.sources = Sources((index,), offline=True, models=own.models, no_models=own.no_models)
            elif self.sources.mirrors and not self.sources.indexes:
                # To compare it with the mirrors, and to download from it what one of them has resolved.
                self.sources = replace(self.sources, default_index=self.sources.default_index or default_index())
            self.http = closing.enter_context(contextlib.closing(Http(monitor, self.sources)))
            self._resolver = Resolver(self.http, self.sources.indexes, scratch, own_packages=access.own_packages)
            self.close = closing.pop_all().close
        self._locator = Locator(self.http, self.sources, self._resolver, access.release)
        self.releases = Releases(self._resolver)
        self._tools = Tools(self._resolver, self.releases, cache, self.http)
        self._from_whole_file: dict[Build, WheelFacts] = {}
        self.read_wheel = functools.cache(self._read_wheel)
        self.resolve = functools.cache(self._resolve)
        self._tried: dict[Question, Solver] = {}  # to go on with, if that Python is chosen
        self._pythons: dict[Question, tuple[PythonChoice, Message]] = {}

    def choose_build(
        self, plan: Plan, context: PlanningContext, read: Callable[[Selection], PaddleWheel | None]
    ) -> ChosenBuild:
        """The catalog proposes and the wheel decides: only a wheel that contradicts the plan leads to another."""
        first = selected(plan)
        found: dict[Build, PaddleWheel | None] = {}
        while (listed := selected(plan).listed) not in found:
            self.http.monitor.step(_("Reading the real file of the build"), listed.label)
            wheel = found[listed] = read(selected(plan))
            wheels = {**context.wheels, listed: wheel and self._from_whole_file.get(listed, wheel.facts)}
            informed = replace(context, wheels=wheels)
            plan, context = confirm_plan(plan, context, wheels) or make_plan(informed), informed
        wheel = found[listed]
        assert wheel is not None  # A build without a file is never selected.
        # Where a project's release is gone, the plan's checks say so.
        fallback = () if context.paddle_line and not context.choices.paddle else _fallback_notices(first, plan)
        return ChosenBuild(
            plan, context, wheel, (*fallback, *self._locator.notices(listed), *self._newer_release(context))
        )

    def with_project_python(
        self,
        chosen: ChosenBuild,
        read: Callable[[Selection], PaddleWheel | None],
        ask: Callable[[PythonChoice], Question],
    ) -> ChosenBuild:
        """The same build on another Python, if the project's packages have more wheels for that one."""
        context, selection = chosen.context, selected(chosen.plan)
        others = (
            python for python in other_pythons(selection.build, context) if python.series != selection.python.series
        )
        pythons = [selection.python, *others]
        if context.choices.python or not context.choices.project.lines or len(pythons) == 1:
            return chosen
        if (key := ask(selection.python)) not in self._pythons:
            self._pythons[key] = best_python(
                self._tools, pythons, ask, self._try_out, lambda series: wants_python(series, context)
            )
        best, why = self._pythons[key]
        if best == selection.python or read(replace(selection, python=best)) is None:
            return chosen
        context = replace(context, choices=replace(context.choices, python=best.interpreter or best.series))
        again = self.choose_build(make_plan(context), context, read)
        return again._replace(notices=tuple(dict.fromkeys((*chosen.notices, why, *again.notices))))

    def still_fits(self, chosen: ChosenBuild, facts: WheelFacts) -> bool:
        """`facts` come from the whole file, which tells more than the parts that were read for the plan."""
        listed = selected(chosen.plan).listed
        self._from_whole_file[listed] = facts
        return confirm_plan(chosen.plan, chosen.context, {**chosen.context.wheels, listed: facts}) is not None

    def _read_wheel(self, build: Build, python: Interpreter, target: Target | None = None) -> PaddleWheel | None:
        """With `target`, it is for that computer, and `python` only lets uv run. None if no source has it."""
        self._resolver.target = target
        return examine_build(build, python, self._locator, self.http, self.cache)

    def _resolve(
        self, question: Question, paddle: Artifact | None, reinstall: Sequence[str] = ()
    ) -> tuple[Solution, tuple[Artifact, ...]]:
        """What must change, and the files for that. Paddle's is the first."""
        self.http.monitor.step(_("Working out which packages are needed"))
        self._resolver.target = question.target
        solution = (self._tried.pop(question, None) or Solver(self._tools, question)).solve()
        if solution.obstacles:
            raise blocked_by(*(obstacle.diagnosis for obstacle in solution.obstacles))
        afresh = set(reinstall) - {change.name for change in solution.changes}
        again = (
            Change(p.name, p.version, p.version) for p in question.packages if p.name in afresh and not p.inherited
        )
        changes, at_hand = (
            (*solution.changes, *again),
            {question.paddle.package, *(wheel.name for wheel in solution.made)},
        )
        others = self._resolver.wheels(
            question.python, {c.name: c.new for c in changes if c.new and c.name not in at_hand}
        )
        return replace(solution, changes=changes), (*filter(None, [paddle]), *others, *solution.made)

    def _try_out(self, question: Question) -> Solution:
        self._resolver.target = question.target
        solver = Solver(self._tools, question)
        solution = solver.solve(for_real=False)
        self._tried[question] = solver
        return solution

    def _newer_release(self, context: PlanningContext) -> Iterator[Message]:
        """Looked for where the newest is asked for, or the index's page has been read anyway."""
        is_read = any(project == CPU_PACKAGE for _place, project in self._resolver.indexes.pages)
        if context.choices.paddle == LATEST or (is_read and not (context.choices.paddle or context.paddle_line)):
            known = max(
                context.catalog.newest, numbers(context.installed.build.version) if context.installed.build else ()
            )
            for release in self.releases.of(CPU_PACKAGE)[:1]:
                if release.version.release[:3] > known and not release.version.is_prerelease:
                    version = release.version.base_version
                    text = _(
                        "Paddle {version} has been published. It is newer than this wizard, and untested.",
                        version=version,
                    )
                    yield Fix(text, install_with(paddle=version))


def question_about(
    chosen: ChosenBuild,
    python: Interpreter,
    packages: tuple[InstalledPackage, ...],
    requirements: Sequence[str],
    target: Target | None = None,
) -> Question:
    context, build = chosen.context, selected(chosen.plan).build
    machine, version = context.machine, target.python if target else python.version
    others = [p.series for p in other_pythons(build, context)] or context.catalog.table.preference.pythons
    return Question(
        packages=packages,
        python=python,
        paddle=chosen.wheel.facts,
        keep_paddle=chosen.wheel.artifact is None,
        requirements=tuple(requirements),
        target=target,
        choices=context.choices.job,
        lines=tuple(line for line in context.choices.project.lines if line.applies(machine, version)),
        other_pythons=tuple((series, target_for(machine, f"{series}.99", build.glibc)) for series in others),
    )


def _fallback_notices(first: Selection, plan: Plan) -> Iterator[Message]:
    final = selected(plan)
    if final.listed != first.listed:
        yield _(
            "{first} was planned, but {final} takes its place. {why}",
            first=first.build.label,
            final=final.build.label,
            why=why_passed_over(first, plan) or "",
        )
    for planned, taken in zip(first.toolkits, final.toolkits, strict=False):
        if planned != taken:
            yield _("So {taken} is installed in place of {planned}. Their code differs.", taken=taken, planned=planned)
    if final.build.variant != final.listed.variant:
        yield _("The file offered as {build} is really {actual}.", build=final.listed.label, actual=final.build.label)
