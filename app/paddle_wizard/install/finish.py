"""What follows the packages in every install: a moved venv's scripts, the start-up file, libraries, the self-test."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paddle_wizard.cudnn import placement
from paddle_wizard.detect.cuda_libraries import detect_toolkits
from paddle_wizard.environments.inspection import inspect_environment
from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.relocation import relocate
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.install.request import Proposal
from paddle_wizard.install.visual_cpp import mend_visual_cpp
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.outcome import SelfTest
from paddle_wizard.model.progress import Monitor
from paddle_wizard.selftest.suite import STAGE_SECONDS, run_selftest

STARTUP_FILE = "paddle_wizard_startup.pth"


def finish(proposal: Proposal, change: Transaction, monitor: Monitor) -> SelfTest:
    selection, request = proposal.selection, proposal.request
    environment = proposal.environment
    if proposal.stale_files:
        relocate(change, monitor)
    if selection.startup or selection.build.is_gpu:
        # The packages as they are now. The kind stays, since a new environment may keep its bytecode.
        environment = replace(inspect_environment(change.environment, monitor), kind=environment.kind)
    if selection.startup:
        paddle = next(package for package in environment.packages if package.name == selection.build.package)
        _add_startup_file(change, paddle.metadata, selection.startup)
    if on_gpu := placement.gpu_paddle(environment) if selection.build.is_gpu else None:
        place_libraries(change, on_gpu, request.cudnn, monitor)
    mend_visual_cpp(change, monitor)
    change.all_in_place()
    card = selection.card
    chosen = request.choices.gpu is not None or any(check.id == "other-gpu" for check in proposal.plan.checks)
    return run_selftest(
        environment,
        "gpu" if selection.build.is_gpu else "cpu",
        monitor,
        gpu=card.index if card and chosen and not card.hidden and request.profile is None else None,
        modules=selection.imports,
        seconds=request.stage_seconds or STAGE_SECONDS,
        just_installed=True,
    )


def place_libraries(
    change: Transaction, paddle: placement.GpuPaddle, cudnn: Cudnn | None, monitor: Monitor
) -> list[Placed]:
    supplied: list[Placed] = []
    if cudnn:
        supplied, stale = placement.files_for_own_cudnn(cudnn, paddle.cudnn_folder)
        place(change, supplied, stale, paddle.cudnn_owner.metadata, monitor)
    others, stale = placement.files_from_wheels(paddle, detect_toolkits())
    others += placement.preload_files(paddle, [*supplied, *others])
    place(change, others, stale, paddle.package.metadata, monitor)
    return supplied + others


def _add_startup_file(change: Transaction, metadata: Path, lines: Sequence[str]) -> None:
    content = "".join(f"{line}\n" for line in ("# Added by Paddle Wizard to mend a known fault.", *lines)).encode()
    draft, target = change.work / STARTUP_FILE, metadata.parent / STARTUP_FILE
    if not (target.is_file() and target.read_bytes() == content):
        draft.write_bytes(content)
        place(change, [Placed(draft, target)], [], metadata, Monitor())
        draft.unlink()
