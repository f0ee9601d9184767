"""Asks the NVIDIA driver about itself and its cards, through NVML ("nvml") or the driver API ("cuda")."""

from __future__ import annotations

import ctypes
import json
import os
import sys
from typing import Any, Callable

# The libraries' own error numbers.
NVML_PROBLEMS = {9: "not-loaded", 18: "mismatch"}
CUDA_PROBLEMS = {803: "mismatch", 804: "mismatch"}
CUDA_NO_DEVICE = 100
CAPABILITY_ATTRIBUTES = (75, 76)


def ask_nvml() -> dict[str, Any]:
    import pynvml

    def optional(function: Callable[..., Any], *arguments: object) -> Any:
        """Old drivers lack some functions, and a failed card answers none."""
        try:
            answer = function(*arguments)
        except pynvml.NVMLError:
            return None
        return answer.decode(errors="replace") if isinstance(answer, bytes) else answer

    try:
        pynvml.nvmlInit()
        count = pynvml.nvmlDeviceGetCount()
    except pynvml.NVMLError as error:
        absent = error.value == pynvml.NVML_ERROR_LIBRARY_NOT_FOUND
        return {"absent": absent, "error": f"NVML error {error.value}", "problem": NVML_PROBLEMS.get(error.value)}
    gpus: list[dict[str, Any]] = []
    for index in range(count):
        handle = optional(pynvml.nvmlDeviceGetHandleByIndex, index)
        if handle is None:
            gpus.append({})
            continue
        capability = optional(pynvml.nvmlDeviceGetCudaComputeCapability, handle)
        memory = optional(pynvml.nvmlDeviceGetMemoryInfo, handle)
        gpus.append(
            {
                "name": optional(pynvml.nvmlDeviceGetName, handle),
                "capability": capability and f"{capability[0]}.{capability[1]}",
                "memory": memory and memory.total,
                "free": memory and memory.free,
                "uuid": optional(pynvml.nvmlDeviceGetUUID, handle),
            }
        )
    level = optional(pynvml.nvmlSystemGetCudaDriverVersion_v2) or optional(pynvml.nvmlSystemGetCudaDriverVersion)
    return {"version": optional(pynvml.nvmlSystemGetDriverVersion), "cuda": dotted(level), "gpus": gpus}


def ask_driver_api() -> dict[str, Any]:
    try:
        cuda = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError as error:
        return {"absent": True, "error": str(error)}
    level, count = ctypes.c_int(), ctypes.c_int()
    cuda.cuDriverGetVersion(ctypes.byref(level))
    code = cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count))
    if code not in (0, CUDA_NO_DEVICE):
        return {"error": f"CUDA error {code}", "problem": CUDA_PROBLEMS.get(code)}
    gpus = []
    for index in range(count.value):
        device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
        cuda.cuDeviceGet(ctypes.byref(device), index)
        cuda.cuDeviceGetName(name, len(name), device)
        fields = [ctypes.c_int(), ctypes.c_int()]
        for field, attribute in zip(fields, CAPABILITY_ATTRIBUTES):
            cuda.cuDeviceGetAttribute(ctypes.byref(field), attribute, device)
        capability = f"{fields[0].value}.{fields[1].value}" if fields[0].value else None
        gpus.append({"name": name.value.decode(errors="replace") or None, "capability": capability})
    return {"cuda": dotted(level.value), "gpus": gpus}


def dotted(level: int | None) -> str | None:
    return f"{level // 1000}.{level % 1000 // 10}" if level else None


def main() -> None:
    answer = {"nvml": ask_nvml, "cuda": ask_driver_api}[sys.argv[2]]()
    with open(sys.argv[1], "a", encoding="ascii") as results:
        results.write(json.dumps(answer) + "\n")
    # The answer is in, and a driver can still hang while it unloads.
    os._exit(0)


if __name__ == "__main__":
    main()
