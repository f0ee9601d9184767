"""Places cuDNN and NVIDIA's other libraries for the Paddle that an environment already has, and proves it."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.changes.job import Job, Proposal
from paddle_wizard.changes.session import Access
from paddle_wizard.changes.steps import Step, run_steps
from paddle_wizard.changes.update import Resolution, Update
from paddle_wizard.cudnn import cuda_toolkit, placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement, accept_cudnn
from paddle_wizard.detect.host import this_platform
from paddle_wizard.environments import records
from paddle_wizard.environments.gpu_paddle import GpuPaddle, gpu_paddle
from paddle_wizard.environments.inspection import environment_folder
from paddle_wizard.environments.package_files import replaced_by
from paddle_wizard.model.advice import Fix, Task, install_with
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.libraries import load_libraries
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Environment
from paddle_wizard.model.plan import CPU_PACKAGE
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.stages import StageId
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.remote_wheel import PaddleWheel
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.selftest.stage_runner import TESTING
from paddle_wizard.selftest.suite import prove_libraries
from paddle_wizard.selftest.verification import diagnose_failures, existing_environment
from paddle_wizard.solving.question import Question
from paddle_wizard.system import disk


class CudnnRequest(Struct, frozen=True):
    environment: Path
    sources: Sources
    source: Path | None = None  # the user's own cuDNN; without it, NVIDIA's wheel is used
    toolkit: Path | None = None  # where `source` goes, in place of the environment


class CudnnProposal(Proposal[CudnnRequest], frozen=True, kw_only=True):
    paddle: GpuPaddle
    resolution: Resolution
    cudnn: Cudnn | None
    files: tuple[Placed, ...]  # of the user's cuDNN
    toolkit: cuda_toolkit.ToolkitCopy | None = None


class CudnnJob(Job[CudnnRequest, CudnnProposal]):
    def propose(self, request: CudnnRequest, monitor: Monitor) -> CudnnProposal:
        with self._working_on(request):
            paddle = _require_gpu_paddle(existing_environment(self._environment_of(request), monitor))
            environment, need = paddle.environment, _requirement_of(paddle)
            assert environment.interpreter is not None
            resolution = Resolution(environment, environment.interpreter, request.sources)
            if request.toolkit and request.source:
                cuda_toolkit.require_usable(request.toolkit, need, environment.path, request.source)
            else:
                disk.require_writable(paddle.package.metadata.parent)
            cudnn = accept_cudnn(request.source, need, self.scratch(), monitor) if request.source else None
            notices = list(need.notices(cudnn)) if cudnn else []
            if request.toolkit and cudnn:
                copy = cuda_toolkit.plan_copy(cudnn, need, request.toolkit)
                said, files = (*notices, *copy.notices), copy.files
                return CudnnProposal(
                    request=request,
                    notices=said,
                    paddle=paddle,
                    resolution=resolution,
                    cudnn=cudnn,
                    files=files,
                    toolkit=copy,
                )

            if not cudnn and paddle.is_paddle2 and any(paddle.cudnn_folder.glob("*cudnn*")):
                failures = (f for f in prove_libraries(environment, monitor)[1] if f.stage == StageId.CUDNN)
                paddle = paddle._replace(trust_own_cudnn=all(f.cause == Cause.CUDNN_SHADOWED for f in failures))
            try:
                resolution = self._with_wheels(resolution, paddle, monitor, supplied=cudnn is not None)
            except (NetworkError, Unsolvable) as error:
                if cudnn is None:
                    raise
                # People who bring their own cuDNN often have no network, and a toolkit.
                notices.append(_("NVIDIA's other libraries could not be fetched. {why}", why=error.diagnosis.why))

        own, stale = placement.files_for_own_cudnn(cudnn, paddle.cudnn_folder) if cudnn else ([], [])
        stale = stale if paddle.trust_own_cudnn else list(paddle.cudnn_folder.glob("*cudnn*"))
        path, copied = environment.path, sum(file.source.stat().st_size for file in own if not file.as_link)
        disk.require_space([(path, resolution.disk_bytes + copied)])
        replaces = resolution.replaces | replaced_by(path, own, stale) | self._files_in_the_way(path)
        resolution = replace(resolution, replaces=replaces)
        said = (*notices, *([load_libraries().licence_notice] if resolution.changes else []), *resolution.notices)
        return CudnnProposal(
            request=request, notices=said, paddle=paddle, resolution=resolution, cudnn=cudnn, files=tuple(own)
        )

    def _with_wheels(self, nothing: Resolution, paddle: GpuPaddle, monitor: Monitor, *, supplied: bool) -> Resolution:
        wanted, environment = _wanted_wheels(paddle, supplied=supplied), paddle.environment
        if paddle.is_paddle2 and not wanted:
            return nothing
        # One of NVIDIA's packages that has lost files counts as absent, so that it is installed again.
        whole = tuple(p for p in environment.packages if not p.name.startswith("nvidia-") or records.is_whole(p))
        session = self._connect(Access(nothing.sources), monitor)
        question = Question(whole, nothing.python, paddle.facts, True, tuple(wanted))
        found = self._resolve(session, replace(environment, packages=whole), question, PaddleWheel(paddle.facts))
        installed = {package.name: package.version for package in environment.packages if not package.inherited}
        changes = tuple(replace(change, old=installed.get(change.name)) for change in found.changes)
        return replace(found, environment=environment, changes=changes)

    def _carry_out(self, proposal: CudnnProposal, monitor: Monitor) -> Outcome:
        with _Placement(proposal, self.cache, monitor) as work:
            run_steps(work.steps(), monitor)
        return work.outcome

    def _environment_of(self, request: CudnnRequest) -> Path:
        return environment_folder(request.environment)


class _Placement(Update):
    def __init__(self, proposal: CudnnProposal, cache: Cache, monitor: Monitor) -> None:
        super().__init__(proposal.resolution, cache, monitor)
        self._proposal = proposal
        self.outcome = Outcome("ok", 0, changes=proposal.resolution.changes, notices=proposal.notices)

    def steps(self) -> list[Step]:
        return [
            *self.package_steps(),
            Step(placement.PLACE, placement.PLACING, 2, self._place),
            Step(_("Check that they load"), TESTING, 8, self._prove),
        ]

    def _place(self, monitor: Monitor) -> None:
        proposal = self._proposal
        if proposal.toolkit:
            notice = cuda_toolkit.copy_into(proposal.toolkit, monitor)
            self.outcome = replace(self.outcome, placed=proposal.files, notices=(*proposal.notices, notice))
            return
        paddle = proposal.paddle._replace(environment=self.look_again(monitor))
        placed = placement.place_libraries(self.change, paddle, proposal.cudnn, monitor)
        self.change.all_in_place()
        self.outcome = replace(self.outcome, placed=tuple(placed), files=self.files)

    def _prove(self, monitor: Monitor) -> None:
        libraries, failures = prove_libraries(self.environment, monitor)
        # The job is cuDNN. Another library that is missing is worth a warning.
        failures = [replace(failure, warning=failure.stage == StageId.LIBRARIES) for failure in failures]
        diagnoses, paddle = diagnose_failures(failures), self._proposal.paddle
        outcome = replace(self.outcome, environment=self.environment, libraries=libraries, diagnoses=diagnoses)
        if all(failure.warning for failure in failures):
            done = Fix(_("Paddle loads every part of cuDNN. To try the GPU itself, test the environment."), Task.TEST)
            self.outcome = replace(outcome, notices=(*outcome.notices, done))
            return
        if not (self._proposal.cudnn or _wanted_wheels(paddle, supplied=False)):
            by_hand: Message = Fix(_requirement_of(paddle).advice, option="--from ARCHIVE")
            diagnoses = (replace(diagnoses[0], fixes=(by_hand,)), *diagnoses[1:])
        self.outcome = replace(outcome, status="failed", exit_code=1, diagnoses=diagnoses)


def _requirement_of(paddle: GpuPaddle) -> CudnnRequirement:
    return CudnnRequirement(paddle.cuda, paddle.facts.cudnn or "8", this_platform())


def _require_gpu_paddle(environment: Environment) -> GpuPaddle:
    if paddle := gpu_paddle(environment):
        return paddle
    raise Blocked(
        Cause.CPU_WHEEL_INSTALLED if CPU_PACKAGE in environment.by_name else Cause.PADDLE_NOT_INSTALLED,
        _("Nothing in this environment uses cuDNN."),
        _("Only a GPU build of Paddle does, and {path} has none.", path=environment.path),
        Fix(_("Install the GPU build."), install_with(device="gpu")),
    )


def _wanted_wheels(paddle: GpuPaddle, *, supplied: bool) -> list[str]:
    """Paddle 3 names NVIDIA's wheels among its own requirements."""
    wheels = list(load_libraries().wheels(paddle.cuda).values()) if paddle.is_paddle2 else []
    return placement.without_supplied(wheels, paddle, cudnn_supplied=supplied)
