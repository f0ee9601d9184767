"""Loading Paddle and its toolkits, and choosing the device."""

import ctypes
import importlib
import os
import socket
import sys
from typing import Any, Iterator, NoReturn

from . import Facts, StageError


def load() -> Facts:
    paddle = importlib.import_module("paddle")
    if not hasattr(paddle, "to_tensor"):
        emptied = getattr(paddle, "__file__", None) is None
        raise StageError("damaged-install" if emptied else "wrong-paddle-package", repr(paddle))
    return {"paddle": paddle.__version__, "file": paddle.__file__, "cuda": paddle.is_compiled_with_cuda()}


def select_device(wanted: str, gpu: int) -> Facts:
    import paddle

    kind = wanted if wanted != "auto" else "gpu" if paddle.is_compiled_with_cuda() else "cpu"
    count = _count_gpus(paddle) if kind == "gpu" else 0
    paddle.set_device(f"gpu:{gpu}" if count else "cpu")
    require_place(paddle.to_tensor([1.0]), kind)
    return {"kind": kind, "name": paddle.device.cuda.get_device_name(gpu) if count else "CPU", "gpus": count}


def require_place(tensor: Any, kind: str) -> None:
    if tensor.place.is_gpu_place() != (kind == "gpu"):
        raise StageError("wrong-device", f"wanted the {kind}, but the result is on {tensor.place}")


def load_toolkit(module: str) -> None:
    refuse_network()
    importlib.import_module(module)


def load_neighbours(*, paddle_first: bool) -> Iterator[Facts]:
    """Each is announced, since a clash of native libraries ends the process."""
    refuse_network()
    modules = os.environ["PADDLE_WIZARD_MODULES"].split()
    for module in ["paddle", *modules, "paddle"][not paddle_first :]:
        yield {"loading": module}
        importlib.import_module(module)
    # Two copies of OpenMP clash only once work is shared out.
    paddle = sys.modules["paddle"]
    paddle.set_device("cpu")
    ones = paddle.to_tensor(sys.modules["numpy"].ones((128, 128), "float32"))
    if paddle.matmul(ones, ones).numpy().min() != 128:
        raise StageError("wrong-results", "a matrix multiplication")


def refuse_network() -> None:
    """Toolkits call home on import; the switches that the wizard sets cover only the known ones."""

    def refuse(*arguments: object, **keywords: object) -> NoReturn:
        raise OSError("the self-test does not use the network")

    for owner, name in ((socket, "getaddrinfo"), (socket.socket, "connect"), (socket.socket, "connect_ex")):
        setattr(owner, name, refuse)


def _count_gpus(paddle: Any) -> int:
    if not paddle.is_compiled_with_cuda():
        raise StageError("cpu-wheel-installed", "paddle.is_compiled_with_cuda() is False")
    count: int = paddle.device.cuda.device_count()
    if count:
        return count
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        # CUDA reports a missing driver as an old one, so tell them apart here.
        raise StageError("driver-library-missing", str(error)) from None
    # Paddle hides why it found no GPU; this call raises the reason.
    core = (getattr(paddle, "base", None) or paddle.fluid).core
    if hasattr(core, "get_cuda_current_device_id"):
        core.get_cuda_current_device_id()
    raise StageError("no-gpu-visible", "paddle.device.cuda.device_count() is 0")
