"""Finds out which of NVIDIA's libraries this process really gets. None of it needs a GPU."""

import contextlib
import ctypes
import glob
import os
import re
import sys
from typing import Any, Iterator, List, Optional, Tuple

import paddle

from . import Facts, StageError

# Each of these makes cuDNN load one of its parts, and compare that part's version with its own.
_PART_CHECKS = {
    8: ("OpsInfer", "OpsTrain", "CnnInfer", "CnnTrain", "AdvInfer", "AdvTrain"),
    9: ("Graph", "Ops", "Cnn", "Adv"),
}
# By the stem of the file name: the function that gives each field of the version.
_PROPERTIES = {
    "cublas": "cublasGetProperty",
    "cublasLt": "cublasLtGetProperty",
    "curand": "curandGetProperty",
    "cusolver": "cusolverGetProperty",
    "cusparse": "cusparseGetProperty",
    "cufft": "cufftGetProperty",
}
# The number in the name that Paddle 3 asks for, by the major version of its CUDA.
_NUMBERS = {
    "11": {"cublas": 11, "cublasLt": 11, "curand": 10, "cusolver": 11, "cusparse": 11, "cufft": 10},
    "12": {"cublas": 12, "cublasLt": 12, "curand": 10, "cusolver": 11, "cusparse": 12, "cufft": 11},
    "13": {"cublas": 13, "cublasLt": 13, "curand": 10, "cusolver": 12, "cusparse": 12, "cufft": 12},
}
# On Linux, Paddle 3 opens these by their bare names, and so never looks into the packages that it brought.
_BY_BARE_NAME = ("cufft", "cusolver")
_IS_PADDLE2 = paddle.__version__.startswith("2.")
_SITE_PACKAGES = os.path.dirname(os.path.dirname(os.path.realpath(paddle.__file__)))


def load_cudnn() -> Iterator[Facts]:
    """Facts come as they are learnt, because cuDNN ends the process when a part of it is missing."""
    # Where Paddle will look, in case it gets no further.
    yield {"path": next((path for path in _candidates("cudnn") if os.path.isfile(path)), None)}
    number = paddle.get_cudnn_version()
    path = _mapped("cudnn")
    if not (number and path):
        yield {"path": None}
        raise StageError("cudnn-missing", f"paddle.get_cudnn_version() is {number}")
    major, rest = divmod(number, 10000 if number >= 90000 else 1000)
    yield {"path": path, "version": f"{major}.{rest // 100}.{rest % 100}"}

    cudnn = ctypes.CDLL(path)
    checks = [getattr(cudnn, f"cudnn{part}VersionCheck", None) for part in _PART_CHECKS.get(major, ())]
    disagreeing = [check.__name__ for check in checks if check and check()]
    parts = [file for file in _mapped_files() if _stem(file).startswith("cudnn_")]
    yield {"parts": parts}
    if disagreeing:
        raise StageError("cudnn-incomplete", "\n".join([f"{disagreeing[0]} failed", *parts]))
    built_with = paddle.version.cudnn()
    if _major(built_with) != str(major):
        raise StageError("cudnn-version-mismatch", f"Paddle was built with cuDNN {built_with}, and loaded {path}")


def load_others() -> Iterator[Facts]:
    # Where Paddle needs it as a file, the import has loaded it.
    cudart = _mapped("cudart")
    yield {"cudart": {"state": "loaded", "path": cudart} if cudart else {"state": "linked-in"}}
    missing = []
    for stem, get_property in _PROPERTIES.items():
        # On Linux a copy that is loaded already counts only under the name asked for, which the last candidate tries.
        loaded = _mapped(stem) if sys.platform == "win32" else None
        for candidate in [loaded] if loaded else _candidates(stem):
            with contextlib.suppress(OSError):
                version = _version(getattr(ctypes.CDLL(candidate), get_property, None))
                path = os.path.realpath(candidate) if os.path.isabs(candidate) else _mapped(stem)
                yield {stem: {"state": "loaded", "path": path, "version": version}}
                break
        else:
            yield {stem: {"state": "missing"}}
            missing.append(stem)
    if missing:
        raise StageError("cuda-library-missing", f"not found: {', '.join(missing)}")


def _candidates(stem: str) -> List[str]:
    """In the order of Paddle's own loader, which cannot be asked: it ends the process on a miss."""
    if sys.platform == "win32":
        # Importing Paddle has put its own folders on PATH.
        folders = [entry.strip('"') for entry in os.environ.get("PATH", "").split(os.pathsep) if entry]
        system = os.path.join(os.environ.get("SYSTEMROOT", ""), "System32")
        folders = [os.path.dirname(sys.executable), system, *folders]
        names = [f"{stem}64_{number}.dll" for number in _windows_numbers(stem)]
        return [path for name in names for folder in folders for path in _matching(folder, name)]
    folders = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if folder]
    folders.append(os.path.join(_SITE_PACKAGES, "paddle/libs"))
    name = f"lib{stem}.so" if _IS_PADDLE2 else f"lib{stem}.so.{_number(stem)}"
    if not _IS_PADDLE2 and stem not in _BY_BARE_NAME:
        # The packages for CUDA 13 share one folder.
        packages = (stem.replace("Lt", ""), f"cu{_major(paddle.version.cuda())}")
        folders[:0] = [os.path.join(_SITE_PACKAGES, "nvidia", package, "lib") for package in packages]
    return [*(path for folder in folders for path in _matching(folder, name)), name]


def _number(stem: str) -> str:
    """Of a CUDA that is newer than this list, any will do."""
    if stem == "cudnn":
        return _major(paddle.version.cudnn())
    return str(_NUMBERS.get(_major(paddle.version.cuda()), {}).get(stem, "*"))


def _major(version: object) -> str:
    return str(version).partition(".")[0]


def _windows_numbers(stem: str) -> Tuple[str, ...]:
    if stem == "cudnn" or not _IS_PADDLE2:
        return (_number(stem),)
    cuda = _major(paddle.version.cuda())
    return (cuda,) if stem.startswith("cublas") else (cuda, "10")


def _matching(folder: str, pattern: str) -> List[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), pattern)))


def _version(get_property: Any) -> Optional[str]:
    fields = [ctypes.c_int(), ctypes.c_int(), ctypes.c_int()]
    if not get_property or any(get_property(kind, ctypes.byref(field)) for kind, field in enumerate(fields)):
        return None
    return ".".join(str(field.value) for field in fields)


def _mapped(stem: str) -> Optional[str]:
    return next((path for path in _mapped_files() if _stem(path) == stem.lower()), None)


def _stem(path: str) -> str:
    return re.sub(r"^lib|\.so[.0-9]*$|64_[0-9_]+\.dll$", "", os.path.basename(path).lower())


def _mapped_files() -> List[str]:
    if sys.platform == "win32":
        modules, used = (ctypes.c_void_p * 4096)(), ctypes.c_ulong()
        system, name = ctypes.windll.kernel32, ctypes.create_unicode_buffer(32768)
        this_process = ctypes.c_void_p(-1)
        system.K32EnumProcessModules(this_process, modules, ctypes.sizeof(modules), ctypes.byref(used))
        handles = map(ctypes.c_void_p, filter(None, modules))
        return [name.value for handle in handles if system.GetModuleFileNameW(handle, name, len(name))]
    with open("/proc/self/maps", "rb") as maps:
        return sorted({os.fsdecode(line[line.index(b"/") : -1]) for line in maps if b"/" in line})
