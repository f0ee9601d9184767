"""Puts NVIDIA's libraries where Paddle finds them with no toolkit and no environment variables.

Paddle 2 opens them by name, and searches its own folder paddle/libs. Paddle 3 opens the ones in
site-packages/nvidia, which it brings itself, except that on Linux it opens cuFFT and cuSOLVER as Paddle 2 does.
"""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from packaging.requirements import Requirement

from paddle_wizard.cudnn.cudnn_binary import dll_version, searches_beside_itself
from paddle_wizard.detect.cuda_libraries import detect_toolkits
from paddle_wizard.environments import records
from paddle_wizard.environments.gpu_paddle import GpuPaddle
from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Cudnn, Placed
from paddle_wizard.model.libraries import LibraryName, load_libraries, missing_cudnn_parts, parse_library_name
from paddle_wizard.model.machine import CudaCopy
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.resources import resource
from paddle_wizard.model.text import _
from paddle_wizard.model.versions import numbers

PLACE, PLACING = _("Place NVIDIA's libraries"), _("Placing NVIDIA's libraries")
_WINDOWS = sys.platform == "win32"
# Paddle 2 for CUDA 12 on Windows asks for names that CUDA 12 does not use.
_WINDOWS_ALIASES = {"cusolver64_11.dll": "cusolver64_12.dll", "cufft64_11.dll": "cufft64_12.dll"}
# The first two, and what they need: a library that is opened through a link looks for its companions beside the link.
_LINKED_FOR_PADDLE3 = ("cufft", "cusolver", "cublas", "cusparse", "nvjitlink")


def place_libraries(change: Transaction, paddle: GpuPaddle, cudnn: Cudnn | None, monitor: Monitor) -> list[Placed]:
    """The user's own cuDNN if there is one, and all else from NVIDIA's wheels or a toolkit."""
    supplied: list[Placed] = []
    if cudnn:
        supplied, stale = files_for_own_cudnn(cudnn, paddle.cudnn_folder)
        place(change, supplied, stale, paddle.cudnn_owner.metadata, monitor)
    others, stale = files_from_wheels(paddle, detect_toolkits())
    others += preload_files(paddle, [*supplied, *others])
    place(change, others, stale, paddle.package.metadata, monitor)
    return supplied + others


def without_supplied(requirements: Sequence[str], paddle: GpuPaddle | None, *, cudnn_supplied: bool) -> list[str]:
    """Leave out NVIDIA's wheels for what the user supplies, or has put into a Paddle that stays."""
    provided = _own_copies(paddle) if paddle else set()
    provided |= {"cudnn"} if cudnn_supplied else set()
    families = load_libraries().cuda.values()
    needless = {family.wheels[name] for family in families for name in provided & family.wheels.keys()}
    return [requirement for requirement in requirements if requirement not in needless]


def files_from_wheels(paddle: GpuPaddle, toolkits: Iterable[CudaCopy]) -> tuple[list[Placed], list[Path]]:
    """What to place and what to take away, from NVIDIA's wheels or else from a toolkit of the same CUDA."""
    if not paddle.is_paddle2:
        return links_for_paddle3(paddle.package.metadata.parent), []
    folder = paddle.cudnn_folder
    sources = {name: (files, False) for name, files in _by_library(_toolkit_files(paddle, toolkits)).items()}
    sources |= {name: (files, True) for name, files in _wheel_files(paddle).items()}
    present, own = _by_library(folder.glob("*")), _own_copies(paddle)
    placed: list[Placed] = []
    stale: list[Path] = []
    for library in sorted(sources.keys() - own):
        files, as_link = sources[library]
        wanted = list(placements(files, folder, as_link=as_link))
        if not all(_in_place(file) for file in wanted) or len(wanted) != len(present.get(library, ())):
            placed += wanted
            stale += present.get(library, [])
    return placed, stale


def links_for_paddle3(site_packages: Path) -> list[Placed]:
    brought = _by_library(site_packages.glob("nvidia/*/lib/lib*.so.*"))
    files = sorted(file for library in _LINKED_FOR_PADDLE3 for file in brought.get(library, ()))
    links = (Placed(file, site_packages / "paddle/libs" / file.name, as_link=True) for file in files)
    # What is there already is an earlier link, or a file of Paddle's or the user's.
    return [link for link in links if not link.target.exists()]


def files_for_own_cudnn(cudnn: Cudnn, folder: Path) -> tuple[list[Placed], list[Path]]:
    """What to place and what to take away, so that `folder` holds the user's cuDNN and no other."""
    files = placements([*cudnn.files, *filter(None, [cudnn.zlib])], folder, as_link=False)
    return list(files), _by_library(folder.glob("*")).get("cudnn", [])


def preload_files(paddle: GpuPaddle, placed: Iterable[Placed]) -> list[Placed]:
    """The start-up files that are needed when a copied library cannot find its companions in Paddle's folder."""
    copies = (file.source for file in placed if not file.as_link)
    if _WINDOWS or not paddle.is_paddle2 or all(map(searches_beside_itself, copies)):
        return []
    files = (resource(f"preload/paddle_wizard_preload.{ending}") for ending in ("py", "pth"))
    return [Placed(file, paddle.package.metadata.parent / file.name) for file in files]


def placements(files: Iterable[Path], folder: Path, *, as_link: bool) -> Iterator[Placed]:
    """Each file under its own name, and under every other name that Paddle or the loader may ask for."""
    taken = set()
    for file in sorted(files, key=lambda file: -len(file.name)):
        name = parse_library_name(file.name)
        names = [other for other in _names_for(file.name, name) if other not in taken]
        taken.update(names)
        for other in names:
            if as_link or other == names[0]:
                yield Placed(file, folder / other, as_link)
            else:
                yield Placed(folder / names[0], folder / other, as_link=True)


def _names_for(filename: str, name: LibraryName | None) -> list[str]:
    if name is None or name.system == "windows":
        return [filename, *filter(None, [_WINDOWS_ALIASES.get(filename)])]
    base = filename[: filename.index(".so") + 3]
    # Paddle 2 asks for the name without a version. Loaders ask for one field or, for cudart and NVRTC, two.
    lengths = (2, 1, 0) if name.library in ("cudart", "nvrtc") else (1, 0)
    return list(dict.fromkeys([filename, *(".".join([base, *map(str, name.version[:count])]) for count in lengths)]))


def _by_library(files: Iterable[Path]) -> dict[str, list[Path]]:
    found: dict[str, list[Path]] = {}
    for file in files:
        if name := parse_library_name(file.name):
            found.setdefault(name.library, []).append(file)
    return found


def _wheel_files(paddle: GpuPaddle) -> dict[str, list[Path]]:
    """By each package's own list, since the wheels for CUDA 11 and 12 share their folders."""
    installed = {package.name: package for package in reversed(paddle.environment.packages)}
    found: dict[str, list[Path]] = {}
    for library, line in load_libraries().wheels(paddle.cuda).items():
        requirement = Requirement(line)
        if (package := installed.get(requirement.name)) and package.version in requirement.specifier:
            listed = _by_library(records.listed_files(package) or ()).get(library, ())
            if files := [file for file in listed if file.exists()]:
                found[library] = files
    return found


def _toolkit_files(paddle: GpuPaddle, toolkits: Iterable[CudaCopy]) -> list[Path]:
    # Within CUDA 10 the libraries of one minor version do not serve another.
    fields = 2 if numbers(paddle.cuda) < (11,) else 1
    for toolkit in toolkits:
        if numbers(toolkit.version or "")[:fields] == numbers(paddle.cuda)[:fields]:
            files = _by_library(toolkit_folder(Path(toolkit.path)).glob("*"))
            if not _is_whole_cudnn(files.get("cudnn", []), paddle.cudnn_major):
                files.pop("cudnn", None)
            return list({file.resolve() for group in files.values() for file in group if file.is_file()})
    return []


def toolkit_folder(toolkit: Path) -> Path:
    names = ("bin/x64", "bin") if _WINDOWS else ("lib64", "lib")
    return next((toolkit / name for name in names if (toolkit / name).is_dir()), toolkit / names[-1]).resolve()


def _own_copies(paddle: GpuPaddle) -> set[str]:
    """The libraries that lie whole in Paddle's folder, and did not come from NVIDIA's wheels."""
    from_wheels = _wheel_files(paddle)
    own = set()
    for library, files in _by_library(paddle.cudnn_folder.glob("*")).items():
        originals = from_wheels.get(library, [])
        if all(file.is_file() for file in files) and not any(_same(a, b) for a in files for b in originals):
            loadable = _WINDOWS or any(file.name.lower() == f"lib{library}.so" for file in files)
            if loadable and (library != "cudnn" or _is_whole_cudnn(files, paddle.cudnn_major)):
                own.add(library)
    return own if paddle.trust_own_cudnn else own - {"cudnn"}


def _is_whole_cudnn(files: Sequence[Path], major: int) -> bool:
    names = [name for file in files if file.is_file() and (name := parse_library_name(file.name))]
    stems = {name.stem for name in names if name.version[:1] == (major,)}
    releases = {name.version[:2] for name in names if name.version[1:]}
    releases |= {numbers(dll_version(file) or "")[:2] for file in files if file.suffix == ".dll" and file.is_file()}
    return len(releases) < 2 and not missing_cudnn_parts(major, stems)


def _in_place(file: Placed) -> bool:
    return file.target.is_file() and file.source.is_file() and _same(file.source, file.target)


def _same(first: Path, second: Path) -> bool:
    # Where links are impossible a copy was made, and libraries of one name and size are the same.
    return first.samefile(second) or (first.name == second.name and first.stat().st_size == second.stat().st_size)
