"""CUDA toolkits, copies of cuDNN and the Visual C++ runtime on this computer.

Paddle 3 brings its own CUDA libraries. Paddle 2 opens them by name, so the first copy on the
library search path wins; that is the copy marked as loading.
"""

import contextlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from paddle_wizard.model.machine import CudaCopy, VcRuntime
from paddle_wizard.system.dll_facts import dll_facts

_WINDOWS = sys.platform == "win32"
_LIBRARY_FOLDERS = ("bin", "bin/x64") if _WINDOWS else ("lib64", "lib", "targets/*/lib")
# The names that Paddle 2 asks for. On Linux they have no version.
_CUBLAS, _CUDNN = ("cublas64_*.dll", "cudnn64_*.dll") if _WINDOWS else ("libcublas.so", "libcudnn.so")
_VC_FILES = ("vcruntime140.dll", "vcruntime140_1.dll", "msvcp140.dll", "vcomp140.dll")


def detect_toolkits() -> tuple[CudaCopy, ...]:
    loading = _first_on_search_path(_CUBLAS)
    found: dict[Path, CudaCopy] = {}
    for root, found_by in _toolkit_roots():
        real = root.resolve()
        if real not in found and (version := toolkit_version(real)):
            loads = loading is not None and loading.resolve().is_relative_to(real)
            found[real] = CudaCopy(str(real), version, loads, found_by)
    return tuple(found.values())


def detect_cudnn() -> tuple[CudaCopy, ...]:
    # Paddle 2 also looks here for cuDNN, though for no other library.
    loading = _first_on_search_path(_CUDNN) or next(_glob(Path("/usr/local/cuda/lib64"), _CUDNN), None)
    places = list(_search_path())
    for root, _found_by in _toolkit_roots():
        places += [(folder, "CUDA toolkit") for pattern in _LIBRARY_FOLDERS for folder in _glob(root, pattern)]
    if _WINDOWS:
        places += [(folder, "cuDNN installer") for folder in _glob(_program_files(), "NVIDIA/CUDNN/v*/bin/**")]
    found: dict[Path, CudaCopy] = {}
    for folder, found_by in places:
        for library in _glob(folder, _CUDNN if _WINDOWS else f"{_CUDNN}*"):
            real = library.resolve()
            if real.is_file() and real not in found:
                loads = loading is not None and loading.resolve() == real
                found[real] = CudaCopy(str(real), cudnn_version(real), loads, found_by)
    return tuple(_without_plain_copies(list(found.values())))


def detect_vc_runtime() -> VcRuntime | None:
    if not _WINDOWS:
        return None
    system = Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32")
    missing = tuple(name for name in _VC_FILES if not (system / name).is_file())
    return VcRuntime(_file_version(system / "msvcp140.dll"), missing, "System32")


def toolkit_version(root: Path) -> str | None:
    if match := re.search(r'"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"([0-9.]+)"', _head(root / "version.json")):
        return match[1]
    if match := re.search(r"CUDA Version ([0-9.]+)", _head(root / "version.txt")):
        return match[1]
    if match := re.search(r"#define\s+CUDA_VERSION\s+([0-9]+)", _head(root / "include/cuda.h")):
        return f"{int(match[1]) // 1000}.{int(match[1]) % 1000 // 10}"
    by_name = re.fullmatch(r"(?:v|cuda-)([0-9]+\.[0-9]+)", root.name)
    # An uninstalled toolkit leaves its folder behind, often with only cuDNN in it.
    has_libraries = any(any(_glob(root, f"{folder}/*cudart*")) for folder in _LIBRARY_FOLDERS)
    return by_name[1] if by_name and has_libraries else None


def cudnn_version(library: Path) -> str | None:
    if match := re.search(r"\.so\.([0-9]+\.[0-9.]+)$", library.name):
        return match[1]
    if version := _file_version(library):
        return version
    major = re.search(r"(?:\.so\.|64_)([0-9]+)", library.name)
    for header in ("cudnn_version.h", "cudnn.h"):
        text = _head(library.parent.parent / "include" / header)
        fields = re.findall(r"#define\s+CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)\s+([0-9]+)", text)
        if len(fields) == 3 and (major is None or major[1] == fields[0]):
            return ".".join(fields)
    return major[1] if major else None


def _without_plain_copies(copies: list[CudaCopy]) -> Iterator[CudaCopy]:
    """`cp` turns the links libcudnn.so and libcudnn.so.8 into files. They are still one cuDNN."""
    groups: dict[tuple[Path, int], list[CudaCopy]] = {}
    for copy in copies:
        groups.setdefault((Path(copy.path).parent, Path(copy.path).stat().st_size), []).append(copy)
    for group in groups.values():
        named_best = max(group, key=lambda copy: len(copy.path))
        yield CudaCopy(named_best.path, named_best.version, any(copy.loads for copy in group), named_best.found_by)


def _toolkit_roots() -> Iterator[tuple[Path, str]]:
    for name, value in os.environ.items():
        if value and re.fullmatch(r"CUDA_(HOME|ROOT|PATH(_V[0-9_]+)?)", name):
            yield Path(value), name
    if nvcc := shutil.which("nvcc"):
        yield Path(nvcc).resolve().parent.parent, "nvcc on PATH"
    if _WINDOWS:
        usual = [*_glob(_program_files(), "NVIDIA GPU Computing Toolkit/CUDA/v*")]
    else:
        usual = [*_glob(Path("/usr/local"), "cuda*"), *_glob(Path("/opt"), "cuda*")]
    yield from ((root, "usual folder") for root in usual)
    yield from ((folder.parent, found_by) for folder, found_by in _search_path() if any(_glob(folder, _CUBLAS)))


def _search_path() -> Iterator[tuple[Path, str]]:
    variable = "PATH" if _WINDOWS else "LD_LIBRARY_PATH"
    if _WINDOWS:
        yield Path(os.environ.get("SYSTEMROOT", "C:/Windows"), "System32"), "System32"
    yield from ((Path(entry.strip('"')), variable) for entry in os.environ.get(variable, "").split(os.pathsep) if entry)
    if not _WINDOWS:
        listed = [line for file in _glob(Path("/etc/ld.so.conf.d"), "*.conf") for line in _head(file).splitlines()]
        folders = [line.strip() for line in listed if line.startswith("/")] + ["/usr/lib64", "/usr/lib"]
        yield from ((Path(folder), "system library path") for folder in folders)


def _first_on_search_path(pattern: str) -> Path | None:
    return next((file for folder, _by in _search_path() for file in _glob(folder, pattern) if file.is_file()), None)


def _program_files() -> Path:
    return Path(os.environ.get("PROGRAMFILES", "C:/Program Files"))


def _glob(folder: Path, pattern: str) -> Iterator[Path]:
    with contextlib.suppress(OSError, ValueError):
        yield from sorted(folder.glob(pattern))


def _head(path: Path) -> str:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(100_000).decode("utf-8", "replace")
    return ""


def _file_version(path: Path) -> str | None:
    return facts.version if _WINDOWS and (facts := dll_facts(path)) else None
