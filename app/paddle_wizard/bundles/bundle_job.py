"""Makes an offline bundle, on any computer, for any other."""

import functools
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.requirements import Requirement

from paddle_wizard.bundles import bundle_writer
from paddle_wizard.bundles.bundle_format import BUNDLE_FORMAT, FONT, MODELS, Manifest, ModelFile
from paddle_wizard.bundles.how_to import instructions
from paddle_wizard.changes.fallback import fallback_between
from paddle_wizard.changes.job import Job, Proposal
from paddle_wizard.changes.session import Access, ChosenBuild, Session, question_about
from paddle_wizard.changes.steps import Step, run_steps
from paddle_wizard.changes.update import DOWNLOAD_BYTES_PER_SECOND
from paddle_wizard.detect.host import this_platform
from paddle_wizard.goals import drawing_files
from paddle_wizard.goals.default_models import Model
from paddle_wizard.goals.model_supply import GETTING_MODELS, ModelPlan, ModelSupply
from paddle_wizard.model.advice import Fix
from paddle_wizard.model.errors import Diagnosis
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.outcome import Outcome, selected
from paddle_wizard.model.packages import Artifact, VerifiedFile
from paddle_wizard.model.plan import Choices, Plan, PythonChoice, Selection
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.python_builds import PythonBuild
from paddle_wizard.model.resources import resource
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.model.versions import numbers
from paddle_wizard.net.source_settings import for_project
from paddle_wizard.packages.fetch import DOWNLOADING, fetch
from paddle_wizard.packages.remote_wheel import PaddleWheel
from paddle_wizard.packages.tags import Target, target_for
from paddle_wizard.packages.wheel_facts import facts_of_wheel, open_wheel
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.planner import make_plan
from paddle_wizard.planning.planning_context import planning_context
from paddle_wizard.projects.project_files import with_project_read
from paddle_wizard.pythons import python_supply
from paddle_wizard.pythons.python_query import with_python_identified
from paddle_wizard.pythons.python_search import detect_pythons
from paddle_wizard.solving.question import Question
from paddle_wizard.system import disk
from paddle_wizard.system.carried import portable_wizard
from paddle_wizard.system.files import sha256_of
from paddle_wizard.system.ownership import Fingerprints, replacement_notices

_STICK_BYTES_PER_SECOND = 30e6
_GIVE_A_PYTHON = Fix(
    _("If the other computer has a Python, name the same version on this one."), option="--python PATH"
)


class BundleRequest(msgspec.Struct, frozen=True):
    output: Path
    machine: Machine  # the one that has no network
    choices: Choices
    sources: Sources


class BundleProposal(Proposal[BundleRequest], frozen=True, kw_only=True):
    chosen: ChosenBuild
    files: tuple[Artifact, ...]  # Paddle's is the first
    replaces: Fingerprints  # files of the user's, which the notices name
    models: ModelPlan | None
    project: tuple[str, ...]  # its requirements, as they were met

    @property
    def plan(self) -> Plan:
        return self.chosen.plan

    @property
    def python(self) -> PythonBuild | None:
        return selected(self.plan).python.download

    @property
    def verb(self) -> Message:
        if self.fallback:
            return _("Make the CPU bundle") if self.fallback.to_cpu else _("Make the Paddle 2 bundle")
        return _("Make the bundle")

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


class BundleJob(Job[BundleRequest, BundleProposal]):
    def __init__(self) -> None:
        super().__init__()
        self._model_supply = functools.lru_cache(1)(
            lambda session, output: ModelSupply(session.http, self.cache, bundle_writer.earlier_models(output))
        )

    def propose(self, request: BundleRequest, monitor: Monitor) -> BundleProposal:
        bundle_writer.require_room_for_bundle(request.output)
        machine, sources = request.machine, request.sources
        choices = with_project_read(with_python_identified(request.choices, monitor))
        given = choices.python if isinstance(choices.python, Interpreter) else None
        pythons = () if given else python_supply.downloadable(machine.platform, sources)
        if given:
            # It names the version, for a computer that may be of another kind.
            machine, choices = replace(machine, pythons=None), replace(choices, python=given.series)
        elif pythons:
            machine = replace(machine, pythons=())
        context = planning_context(machine, choices, load_catalog(), pythons=pythons)
        first = make_plan(context)
        planned = selected(first).python
        if not (given or planned.interpreter or planned.download):
            raise python_supply.no_python(planned.series, _GIVE_A_PYTHON)

        def target(selection: Selection) -> Target:
            return target_for(machine, (given or selection.python).version, selection.build.glibc)

        with self._working_on(request), self.cache.in_use():
            runner = given or self._any_python(sources, monitor)
            session = self._connect(
                Access(sources, choices.release, context.names_own_packages), monitor, choices.project
            )

            def read(selection: Selection) -> PaddleWheel | None:
                return session.read_wheel(selection.listed, runner, target(selection))

            def question_for(python: PythonChoice) -> Question:
                selection = replace(selected(chosen.plan), python=python)
                return question_about(chosen, runner, (), (*selection.requirements, "pip"), target(selection))

            chosen = session.choose_build(first, context, read)
            chosen = session.with_project_python(chosen, read, question_for)
            selection = selected(chosen.plan)
            solution, files = session.resolve(question_for(selection.python), chosen.wheel.artifact)
            to_fetch = sum(self.cache.still_to_fetch(file) for file in files if not self.cache.lookup(file, monitor))
            models = self._plan_models(session, files, choices, request.output)
        on_stick = bundle_writer.room_needed(request.output, {file.filename: file.size or 0 for file in files})
        for_models = (
            [(request.output, models.size), (self.cache.root, models.size + models.download_bytes)] if models else []
        )
        disk.require_space([(request.output, on_stick), (self.cache.root, to_fetch), *for_models])

        replaces = self._files_in_the_way(request.output)
        notices = [*choices.project.source_notes, *choices.project.notes, *chosen.notices, *solution.notices]
        notices += [*replacement_notices(request.output, replaces)]
        notices += replace(models, cache=request.output / MODELS).notices if models else ()
        if selection.python.download is None:
            version = selection.python.series
            notices.append(
                _("The bundle holds no Python. The other computer needs a 64-bit Python {version}.", version=version)
            )
        return BundleProposal(
            request=request,
            notices=tuple(notices),
            fallback=fallback_between(first, chosen.plan),
            chosen=chosen,
            files=files,
            replaces=replaces,
            models=models,
            project=solution.requirements,
        )

    def _carry_out(self, proposal: BundleProposal, monitor: Monitor) -> Outcome | None:
        request, selection, files = proposal.request, selected(proposal.plan), list[VerifiedFile]()
        models, notices, trouble = dict[str, Path](), list(proposal.notices), list[Diagnosis]()

        def download(monitor: Monitor) -> None:
            files.extend(
                fetch(
                    proposal.files,
                    for_project(request.sources, proposal.chosen.context.choices.project),
                    self.cache,
                    monitor,
                )
            )
            if proposal.python:
                files.append(python_supply.fetch_archive(proposal.python, request.sources, self.cache, monitor))

        def get_models(monitor: Monitor) -> None:
            assert self._session is not None and proposal.models is not None
            self._session.http.monitor = monitor
            obtained = self._model_supply(self._session, request.output).obtain(
                proposal.models, lambda wanted: wanted.folder, monitor
            )
            notices.extend(obtained.notices)
            trouble.extend(obtained.trouble)
            models.update(_model_files(obtained.drafts))

        def check_fit(monitor: Monitor) -> bool:
            assert self._session is not None  # The proposal came from it.
            with open_wheel(files[0].path, files[0].artifact.filename) as archive:
                return self._session.still_fits(proposal.chosen, facts_of_wheel(archive, monitor))

        size = sum(file.size or 0 for file in proposal.files)
        steps = [Step(_("Download and verify"), DOWNLOADING, 1 + size / DOWNLOAD_BYTES_PER_SECOND, download)]
        # It takes a minute, but on the other computer it would be too late to choose again.
        if selection.build.is_gpu and selection.evidence != "measured":
            steps.append(Step(_("Check the GPU code"), _("Reading which GPUs the build has code for"), 50, check_fit))
        if proposal.models:
            seconds = 1 + proposal.models.download_bytes / DOWNLOAD_BYTES_PER_SECOND
            steps.append(Step(_("Get the models and the font"), GETTING_MODELS, seconds, get_models))
        write = functools.partial(_write, proposal, files, models)
        steps.append(Step(_("Write the bundle"), _("Writing the bundle"), 1 + size / _STICK_BYTES_PER_SECOND, write))
        with self.cache.in_use():
            done = run_steps(steps, monitor)
        outcome = Outcome("ok", 0, tuple(trouble), plan=proposal.plan, files=tuple(files), notices=tuple(notices))
        return outcome if done else None

    def _plan_models(
        self, session: Session, files: Sequence[Artifact], choices: Choices, output: Path
    ) -> ModelPlan | None:
        supply = self._model_supply(session, output)
        needs = [n for n in supply.needs_after(files, {}) if n.goal.gets_its_models(choices.goal)]
        return supply.plan(needs, self.scratch()) if needs else None

    def _environment_of(self, request: BundleRequest) -> None:
        return None

    def _any_python(self, sources: Sources, monitor: Monitor) -> Interpreter:
        """uv needs a Python to run, even when it resolves for another computer."""
        if python := next((p for p in detect_pythons(monitor) if numbers(p.version) >= (3, 8)), None):
            return python
        builds = python_supply.downloadable(this_platform(), sources)
        series = load_catalog().table.preference.pythons[0]
        return python_supply.provide(
            PythonChoice(series, download=builds[-1] if builds else None), sources, self.cache, monitor
        )


def _model_files(drafts: Mapping[Model, Path]) -> dict[str, Path]:
    """By their paths in the bundle."""
    files = {
        f"{MODELS}/{m.name}/{path.name}": path for m, draft in drafts.items() for path in draft.glob("inference.*")
    }
    return files and {**files, FONT: resource(drawing_files.FONT)}


def _write(
    proposal: BundleProposal, files: Sequence[VerifiedFile], models: Mapping[str, Path], monitor: Monitor
) -> None:
    request, selection = proposal.request, selected(proposal.plan)
    manifest = Manifest(
        format=BUNDLE_FORMAT,
        platform=request.machine.platform,
        paddle=selection.build.version,
        variant=selection.build.variant,
        edition=selection.build.edition,
        python=selection.python.series,
        extras=(*request.choices.requirements, *proposal.project),
        project=tuple(Requirement(line).name for line in proposal.project),
        python_build=proposal.python,
        files=tuple(map(bundle_writer.entry_for, files)),
        goal=request.choices.goal,
        models=tuple(ModelFile(name, path.stat().st_size, sha256_of(path)) for name, path in models.items()),
    )
    wizard = portable_wizard() if manifest.platform == this_platform() else []
    how_to = instructions(manifest, selection, proposal.chosen.context, with_wizard=bool(wizard))
    bundle_writer.write_bundle(request.output, manifest, files, models, how_to, wizard, proposal.replaces, monitor)
