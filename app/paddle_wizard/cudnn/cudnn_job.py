"""Places cuDNN and NVIDIA's other libraries for the Paddle that an environment already has, and proves it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.cudnn import cuda_toolkit, placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement, accept_cudnn
from paddle_wizard.cudnn.placement import GpuPaddle
from paddle_wizard.detect import cpu, host
from paddle_wizard.environments import records, unpacking
from paddle_wizard.environments.inspection import environment_folder, inspect_environment
from paddle_wizard.environments.lock import lock_environment
from paddle_wizard.environments.package_files import replaced_by
from paddle_wizard.environments.transaction import transaction
from paddle_wizard.install.finish import place_libraries
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.libraries import load_libraries
from paddle_wizard.model.outcome import Outcome
from paddle_wizard.model.packages import Change, Environment, WheelFile
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.sources import Sources
from paddle_wizard.model.text import Message, _
from paddle_wizard.net.download_errors import NetworkError
from paddle_wizard.packages.cache import Cache
from paddle_wizard.packages.fetch import additions, fetch
from paddle_wizard.packages.uv_errors import Unsolvable
from paddle_wizard.selftest.suite import prove_libraries
from paddle_wizard.selftest.verification import diagnose_failures, existing_environment
from paddle_wizard.system import disk, folders
from paddle_wizard.system.ownership import Unreviewed, fingerprints_of, replacement_notices


class CudnnReview(Struct, frozen=True):
    cudnn: Cudnn | None
    files: tuple[Placed, ...]  # of the user's cuDNN
    changes: tuple[Change, ...]
    notices: tuple[Message, ...]


def place_cudnn(
    path: Path,
    source: Path | None,
    toolkit_root: Path | None,
    sources: Sources,
    monitor: Monitor,
    confirm: Callable[[CudnnReview], None],
) -> Outcome:
    """Without `source`, cuDNN comes from NVIDIA's wheel. With `toolkit_root`, it goes there and not into `path`."""
    path = environment_folder(path)
    disk.require_writable(folders.cache())
    cache = Cache(folders.cache()).for_environment(path)
    with lock_environment(path), cache.in_use(), cache.scratch() as scratch:
        paddle = _require_gpu_paddle(existing_environment(path, monitor))
        need = cudnn_requirement(paddle.cuda, paddle.facts.cudnn)
        if toolkit_root and source:
            cuda_toolkit.require_usable(toolkit_root, need, path, source)
            cudnn = accept_cudnn(source, need, scratch, monitor)
            files, replaced = cuda_toolkit.files_for(cudnn, toolkit_root)
            notices = (*need.notices(cudnn), *replacement_notices(toolkit_root, replaced))
            confirm(CudnnReview(cudnn, files, (), notices))
            placed, notice = cuda_toolkit.copy_into(toolkit_root, cudnn, replaced, monitor)
            return _proven(paddle.environment, Outcome("ok", 0, placed=placed, notices=(*notices, notice)), monitor)
        disk.require_writable(paddle.package.metadata.parent)
        supplied = accept_cudnn(source, need, scratch, monitor) if source else None
        if not supplied and paddle.is_paddle2 and any(paddle.cudnn_folder.glob("*cudnn*")):
            failures = prove_libraries(paddle.environment, monitor)[1]
            paddle = paddle._replace(
                trust_own_cudnn=all(f.stage != "cudnn" or f.cause == "cudnn-shadowed" for f in failures)
            )
        return _into_environment(paddle, need, supplied, sources, cache, monitor, confirm)


def cudnn_requirement(cuda: str, cudnn: str | None) -> CudnnRequirement:
    return CudnnRequirement(cuda, cudnn or "8", f"{host.detect_os().name}-{cpu.detect_arch()}")


def _require_gpu_paddle(environment: Environment) -> GpuPaddle:
    if paddle := placement.gpu_paddle(environment):
        return paddle
    has_cpu_build = any(package.name == "paddlepaddle" for package in environment.packages)
    raise Blocked(
        "cpu-wheel-installed" if has_cpu_build else "paddle-not-installed",
        _("Nothing in this environment uses cuDNN."),
        _("Only a GPU build of Paddle does, and {path} has none.", path=environment.path),
        _("Run the wizard's install on this environment with --device gpu."),
    )


def _into_environment(
    paddle: GpuPaddle,
    need: CudnnRequirement,
    cudnn: Cudnn | None,
    sources: Sources,
    cache: Cache,
    monitor: Monitor,
    confirm: Callable[[CudnnReview], None],
) -> Outcome:
    environment = paddle.environment
    notices = list(need.notices(cudnn)) if cudnn else []
    changes: Sequence[Change] = ()
    wheels: Sequence[WheelFile] = ()
    wanted = _wanted_wheels(paddle, supplied=cudnn is not None)
    try:
        if wanted or not paddle.is_paddle2:
            changes, wheels = additions(_without_damaged(environment), paddle.facts, wanted, sources, cache, monitor)
    except (NetworkError, Unsolvable) as error:
        if cudnn is None:
            raise
        # People who bring their own cuDNN often have no network, and a toolkit.
        notices.append(_("NVIDIA's other libraries could not be fetched. {why}", why=error.diagnosis.why))
    if wheels:
        notices.append(load_libraries().licence_notice)
    installed = {package.name: package.version for package in environment.packages if not package.inherited}
    changes = tuple(replace(change, old=installed.get(change.name)) for change in changes)
    own, stale = placement.files_for_own_cudnn(cudnn, paddle.cudnn_folder) if cudnn else ([], [])
    if not paddle.trust_own_cudnn:
        stale = list(paddle.cudnn_folder.glob("*cudnn*"))
    path = environment.path
    agreed = replaced_by(path, own, stale) | fingerprints_of(path, unpacking.edited_files(environment, changes))
    download = sum(wheel.size or 0 for wheel in wheels)
    copied = sum(file.source.stat().st_size for file in own if not file.as_link)

    while True:
        said = (*notices, *replacement_notices(path, agreed))
        confirm(CudnnReview(cudnn, tuple(own), changes, said))
        # NVIDIA's wheels unpack to under twice their size.
        disk.require_space([(path, 2 * download + copied)])
        files = fetch(wheels, sources, cache, monitor)
        try:
            with transaction(path, monitor, agreed) as change:
                if files:
                    monitor.step(_("Unpacking"))
                    unpacking.unpack(change, environment, files, monitor)
                    unpacking.swap_in(change, environment, changes)
                now = inspect_environment(path, monitor) if files else environment
                placed = tuple(place_libraries(change, paddle._replace(environment=now), cudnn, monitor))
                change.all_in_place()
                outcome = Outcome("ok", 0, changes=changes, files=tuple(files), notices=said, placed=placed)
                outcome = _proven(now, outcome, monitor)
            break
        except Unreviewed as unreviewed:
            agreed |= unreviewed.files
    if cudnn is None and outcome.status != "ok":
        first, *others = outcome.diagnoses
        by_hand = _("{advice} and give it to paddle-wizard cudnn --from.", advice=need.advice)
        return replace(outcome, diagnoses=(replace(first, fixes=(by_hand,)) if not wanted else first, *others))
    return outcome


def _wanted_wheels(paddle: GpuPaddle, *, supplied: bool) -> list[str]:
    """Paddle 3 names NVIDIA's wheels among its own requirements."""
    wheels = list(load_libraries().wheels(paddle.cuda).values()) if paddle.is_paddle2 else []
    return placement.without_supplied(wheels, paddle, cudnn_supplied=supplied)


def _without_damaged(environment: Environment) -> Environment:
    """One of NVIDIA's packages that has lost files counts as absent, so that it is installed again."""
    whole = (p for p in environment.packages if not p.name.startswith("nvidia-") or records.is_whole(p))
    return replace(environment, packages=tuple(whole))


def _proven(environment: Environment, outcome: Outcome, monitor: Monitor) -> Outcome:
    libraries, failures = prove_libraries(environment, monitor)
    # The job is cuDNN. Another library that is missing is worth a warning.
    weighed = [replace(failure, warning=failure.stage == "libraries") for failure in failures]
    outcome = replace(
        outcome, environment=environment, libraries=libraries, diagnoses=diagnose_failures(weighed, environment)
    )
    if any(not failure.warning for failure in weighed):
        return replace(outcome, status="failed", exit_code=1)
    done = _("Paddle loads every part of cuDNN. To try the GPU itself, run paddle-wizard test on this environment.")
    return replace(outcome, notices=(*outcome.notices, done))


def downloaded_archives(folder: Path) -> Iterator[tuple[Path, int]]:
    """cuDNN archives that a browser has saved, each with its size, the newest first."""
    with contextlib.suppress(OSError):
        endings = (".zip", ".whl", ".tgz", ".tar", ".tar.xz", ".tar.gz", ".tar.bz2")
        files = [f for f in folder.iterdir() if "cudnn" in f.name.lower() and f.name.lower().endswith(endings)]
        for file in sorted(files, key=lambda file: -file.stat().st_mtime):
            # Firefox makes an empty file under the final name while it still downloads.
            if size := file.stat().st_size:
                yield file, size
