"""A cuDNN that the user brings to an install: which one to get, what would become of it, and whether it suits."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.cudnn import cuda_toolkit, placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement, accept_cudnn
from paddle_wizard.detect.host import this_platform
from paddle_wizard.environments.gpu_paddle import cudnn_folder
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.plan import Build
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _


class AcceptedCudnn(NamedTuple):
    cudnn: Cudnn
    notices: tuple[Message, ...]
    files: list[Placed]  # with targets from site-packages on
    toolkits: list[cuda_toolkit.ToolkitCopy]  # that could take it too


def requirement_of(build: Build) -> CudnnRequirement:
    return CudnnRequirement(build.cuda, build.cudnn_built_with, this_platform())


def read_for(build: Build, machine: Machine, source: Path, scratch: Path, monitor: Monitor) -> AcceptedCudnn:
    need = requirement_of(build)
    cudnn = accept_cudnn(source, need, scratch, monitor)
    files, _stale = placement.files_for_own_cudnn(
        cudnn, cudnn_folder(Path("site-packages"), is_paddle2=build.is_paddle2)
    )
    return AcceptedCudnn(cudnn, tuple(need.notices(cudnn)), files, cuda_toolkit.copies_for(cudnn, need, machine))


def if_suited(cudnn: Cudnn | None, build: Build) -> tuple[Cudnn | None, list[Message]]:
    """It may have been chosen for another build than the one that the install has arrived at."""
    if cudnn is None:
        return None, []
    if build.is_gpu and requirement_of(build).is_met_by(cudnn):
        return cudnn, [_("Your own copy goes into the environment: {cudnn}.", cudnn=cudnn.description)]
    return None, [
        _("Your {cudnn} does not suit {build}, so it is left out.", cudnn=cudnn.description, build=build.label)
    ]


def downloaded_archives(folder: Path) -> Iterator[tuple[Path, int]]:
    """cuDNN archives that a browser has saved, each with its size, the newest first."""
    with contextlib.suppress(OSError):
        endings = (".zip", ".whl", ".tgz", ".tar", ".tar.xz", ".tar.gz", ".tar.bz2")
        files = [f for f in folder.iterdir() if "cudnn" in f.name.lower() and f.name.lower().endswith(endings)]
        for file in sorted(files, key=lambda file: -file.stat().st_mtime):
            # Firefox makes an empty file under the final name while it still downloads.
            if size := file.stat().st_size:
                yield file, size
