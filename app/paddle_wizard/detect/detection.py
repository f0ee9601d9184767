"""Puts the findings together. One probe failing does not stop the others."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from paddle_wizard.detect import cpu, cuda_libraries, host
from paddle_wizard.detect.gpus import GpuFindings, detect_gpus
from paddle_wizard.model.errors import Cancelled
from paddle_wizard.model.machine import PROFILE_FORMAT, Cpu, Machine, ProbeFailure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.pythons.python_search import detect_pythons

log = logging.getLogger(__name__)

T = TypeVar("T")


def detect_machine(monitor: Monitor) -> Machine:
    failures: list[ProbeFailure] = []

    def attempt(name: str, probe: Callable[[], T]) -> T | None:
        try:
            return probe()
        except Cancelled:
            raise
        except Exception as error:
            log.exception("the %s probe failed", name)
            failures.append(ProbeFailure(name, repr(error)))
            return None

    with ThreadPoolExecutor(1) as pool:
        asking_driver = pool.submit(attempt, "GPU", lambda: detect_gpus(monitor))
        processor = attempt("CPU", cpu.detect_cpu) or Cpu(cpu.detect_arch())
        pythons = attempt("Python", lambda: detect_pythons(monitor))
        disks = attempt("disk", host.detect_disks)
        toolkits = attempt("CUDA toolkit", cuda_libraries.detect_toolkits)
        cudnn = attempt("cuDNN", cuda_libraries.detect_cudnn)
        vc_runtime = attempt("Visual C++", cuda_libraries.detect_vc_runtime)
        gpus = asking_driver.result() or GpuFindings()
    return Machine(
        format=PROFILE_FORMAT,
        os=host.detect_os(),
        cpu=processor,
        driver=gpus.driver,
        gpus=gpus.gpus,
        cuda_visible_devices=os.environ.get("CUDA_VISIBLE_DEVICES"),
        pythons=pythons,
        disks=disks,
        cuda_toolkits=toolkits,
        cudnn=cudnn,
        vc_runtime=vc_runtime,
        probe_failures=(*gpus.failures, *failures),
    )
