"""The connections to one set of sources, and all that has been learnt through them. No question is asked twice."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from paddle_wizard.changes.fallback import why_passed_over
from paddle_wizard.environments.package_changes import plan_changes
from paddle_wizard.model.machine import Interpreter
from paddle_wizard.model.outcome import selected
from paddle_wizard.model.packages import Artifact, Change, InstalledPackage, VerifiedFile, WheelFacts
from paddle_wizard.model.plan import Build, Plan, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.http import Http
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.local_index import write_index
from paddle_wizard.packages.locator import Locator
from paddle_wizard.packages.remote_wheel import PaddleWheel, examine_build
from paddle_wizard.packages.resolver import Resolver
from paddle_wizard.packages.tags import Target
from paddle_wizard.planning.planner import confirm_plan, make_plan
from paddle_wizard.planning.planning_context import PlanningContext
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
        self._from_whole_file: dict[Build, WheelFacts] = {}
        self.read_wheel = functools.cache(self._read_wheel)
        self.resolve = functools.cache(self._resolve)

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
        return ChosenBuild(plan, context, wheel, (*_fallback_notices(first, plan), *self._locator.notices(listed)))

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
        self,
        packages: tuple[InstalledPackage, ...],
        python: Interpreter,
        paddle: PaddleWheel,
        requirements: tuple[str, ...],
        reinstall: Sequence[str] = (),
        target: Target | None = None,
    ) -> tuple[tuple[Change, ...], tuple[Artifact, ...]]:
        """What must change among `packages`, and the files for that. Paddle's is the first."""
        self.http.monitor.step(_("Working out which packages are needed"))
        self._resolver.target, facts = target, paddle.facts
        changes = plan_changes(packages, python, facts, requirements, self._resolver, keep_paddle=not paddle.artifact)
        afresh = set(reinstall) - {change.name for change in changes}
        changes += [Change(p.name, p.version, p.version) for p in packages if p.name in afresh and not p.inherited]
        others = self._resolver.wheels(python, {c.name: c.new for c in changes if c.new and c.name != facts.package})
        return tuple(changes), (*filter(None, [paddle.artifact]), *others)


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
