"""Copies cuDNN into a CUDA toolkit's own folder, for those who ask for that."""

import os
from pathlib import Path
from typing import NamedTuple

from paddle_wizard.cudnn import placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement
from paddle_wizard.detect.cuda_libraries import toolkit_version
from paddle_wizard.environments.package_files import place, replaced_by
from paddle_wizard.environments.recovery import rescue_originals
from paddle_wizard.environments.transaction import transaction
from paddle_wizard.model.advice import Action, Fix, Task
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, joined
from paddle_wizard.model.versions import numbers
from paddle_wizard.system import disk
from paddle_wizard.system.ownership import Fingerprints, replacement_notices, require_no_links
from paddle_wizard.system.terminal import elevated_command


class ToolkitCopy(NamedTuple):
    root: Path
    cudnn: Cudnn
    need: CudnnRequirement
    files: tuple[Placed, ...]
    stale: list[Path]
    replaces: Fingerprints  # the toolkit's own files, which the review must name

    @property
    def notices(self) -> tuple[Message, ...]:
        return replacement_notices(self.root, self.replaces)


def require_usable(root: Path, need: CudnnRequirement, environment: Path | None, source: Path) -> None:
    """`environment` is None while there is none yet to name in a command."""
    version = toolkit_version(root.resolve())
    if version is None or numbers(version)[0] != numbers(need.cuda)[0]:
        raise Blocked(
            Cause.WRONG_CUDA_VARIANT,
            _("cuDNN will not be copied into {path}.", path=root),
            _("That folder is not a CUDA {cuda} toolkit.", cuda=numbers(need.cuda)[0]),
            _("Put cuDNN into the environment instead, which needs no toolkit."),
        )
    if not placement.toolkit_folder(root).is_relative_to(root.resolve()):
        require_no_links(root.resolve(), ["lib64/any", "lib/any", "bin/x64/any"])
    try:
        for folder in (root, placement.toolkit_folder(root)):
            disk.require_writable(folder)
    except Blocked as error:
        if error.diagnosis.cause != Cause.PERMISSION_DENIED:
            raise
        arguments = ["cudnn", "--env", environment or "ENVIRONMENT", "--from", source, "--to-toolkit", root, "--yes"]
        raise Blocked(
            Cause.PERMISSION_DENIED,
            _("Only an administrator may change {path}.", path=root),
            error.diagnosis.why,
            _("Put cuDNN into the environment instead, which needs no toolkit."),
            Fix(_("Or run this in an administrator's terminal:"), command=elevated_command(arguments)),
        ) from error


def copies_for(cudnn: Cudnn, need: CudnnRequirement, machine: Machine) -> list[ToolkitCopy]:
    """For each toolkit on the computer that could take this cuDNN."""
    roots = [
        Path(t.path) for t in machine.cuda_toolkits or () if numbers(t.version or "")[:1] == numbers(need.cuda)[:1]
    ]
    return [plan_copy(cudnn, need, r) for r in roots if placement.toolkit_folder(r).is_relative_to(r.resolve())]


def plan_copy(cudnn: Cudnn, need: CudnnRequirement, root: Path) -> ToolkitCopy:
    files, stale = placement.files_for_own_cudnn(cudnn, placement.toolkit_folder(root))
    return ToolkitCopy(root, cudnn, need, tuple(files), stale, replaced_by(root, files, stale))


def copy_into(copy: ToolkitCopy, monitor: Monitor) -> Fix:
    """Returns how to take it back. However often it is done, one undo brings the originals back."""
    root = copy.root
    require_usable(root, copy.need, None, copy.cudnn.source)
    disk.require_space([(root, sum(file.stat().st_size for file in copy.cudnn.files))])
    notices = [_("The toolkit's earlier cuDNN files are kept, and undoing puts them back.")]
    if rescued := rescue_originals(root.resolve(), monitor):
        notices.append(_("Those that an earlier copy replaced are in {path}.", path=rescued))
    with transaction(root.resolve(), monitor, copy.replaces, joins_the_last=True) as change:
        place(change, copy.files, [path for path in copy.stale if os.path.lexists(path)], None, monitor)
    return Fix(joined(notices), Action(Task.UNDO, environment=root))
