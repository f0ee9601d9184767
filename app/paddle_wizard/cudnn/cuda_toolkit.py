"""Copies cuDNN into a CUDA toolkit's own folder, for those who ask for that."""

from pathlib import Path

from paddle_wizard.cudnn import placement
from paddle_wizard.cudnn.cudnn_choice import CudnnRequirement
from paddle_wizard.detect.cuda_libraries import toolkit_version
from paddle_wizard.environments.package_files import place, replaced_by
from paddle_wizard.environments.recovery import rescue_originals
from paddle_wizard.environments.transaction import transaction
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _, joined
from paddle_wizard.model.versions import numbers
from paddle_wizard.system import disk
from paddle_wizard.system.ownership import Fingerprints, require_no_links
from paddle_wizard.system.terminal import wizard_command

# What would be placed, and the toolkit's own files that this would replace.
Preview = tuple[tuple[Placed, ...], Fingerprints]


def require_usable(root: Path, need: CudnnRequirement, environment: Path | None, source: Path) -> None:
    """`environment` is None while there is none yet to name in a command."""
    version = toolkit_version(root.resolve())
    if version is None or numbers(version)[0] != numbers(need.cuda)[0]:
        raise Blocked(
            "wrong-cuda-variant",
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
        if error.diagnosis.cause != "permission-denied":
            raise
        arguments = ["cudnn", "--env", environment or "ENVIRONMENT", "--from", source, "--to-toolkit", root, "--yes"]
        raise Blocked(
            "permission-denied",
            _("Only an administrator may change {path}.", path=root),
            error.diagnosis.why,
            _("Put cuDNN into the environment instead, which needs no toolkit."),
            _(
                "Or run this in an administrator's terminal: {command}",
                command=wizard_command(arguments, elevated=True),
            ),
        ) from error


def previews(cudnn: Cudnn, need: CudnnRequirement, machine: Machine) -> dict[Path, Preview]:
    """For each toolkit on the computer that could take this cuDNN."""
    fitting = (t for t in machine.cuda_toolkits or () if numbers(t.version or "")[:1] == numbers(need.cuda)[:1])
    roots = (root for t in fitting if placement.toolkit_folder(root := Path(t.path)).is_relative_to(root.resolve()))
    return {root: files_for(cudnn, root) for root in roots}


def files_for(cudnn: Cudnn, root: Path) -> Preview:
    files, stale = placement.files_for_own_cudnn(cudnn, placement.toolkit_folder(root))
    return tuple(files), replaced_by(root, files, stale)


def copy_into(root: Path, cudnn: Cudnn, agreed: Fingerprints, monitor: Monitor) -> tuple[tuple[Placed, ...], Message]:
    """What was placed, and how to take it back. However often it is done, one undo brings the originals back."""
    files, stale = placement.files_for_own_cudnn(cudnn, placement.toolkit_folder(root))
    disk.require_space([(root, sum(file.stat().st_size for file in cudnn.files))])
    undo = wizard_command(["undo", "--env", root])
    notices = [_("The toolkit's earlier cuDNN files are kept. To put them back: {command}", command=undo)]
    if rescued := rescue_originals(root.resolve(), monitor):
        notices.append(_("Those that an earlier copy replaced are in {path}.", path=rescued))
    with transaction(root.resolve(), monitor, agreed, joins_the_last=True) as change:
        place(change, files, stale, None, monitor)
    return tuple(files), joined(notices)
