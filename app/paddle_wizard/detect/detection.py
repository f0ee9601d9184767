"""Puts the findings together. One probe failing does not stop the others."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from paddle_wizard.detect import cpu, cuda_libraries, host
from paddle_wizard.detect.accelerators import detect_accelerators
from paddle_wizard.detect.gpus import GpuFindings, detect_gpus
from paddle_wizard.detect.profile import load_profile
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked, Cancelled
from paddle_wizard.model.machine import PROFILE_FORMAT, Cpu, Machine, ProbeFailure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import _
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
        accelerators = attempt("accelerator", lambda: tuple(detect_accelerators()))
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
        accelerators=accelerators,
    )


def find_machine(profile: Path | None, monitor: Monitor) -> Machine:
    machine = load_profile(profile) if profile else detect_machine(monitor)
    log.info("%s", machine)
    return machine


def find_machine_to_install_on(profile: Path | None, monitor: Monitor) -> Machine:
    """A profile stands in for the hardware. The Pythons and the disks must be the real ones."""
    machine = find_machine(profile, monitor)
    if profile is None:
        return machine
    here = host.this_platform()
    if machine.platform != here:
        raise Blocked(
            Cause.WHEEL_WRONG_PLATFORM,
            _("The machine profile describes another kind of computer."),
            _("It is for {profile}, and this is {here}.", profile=machine.platform, here=here),
            _("Leave the profile out, or run the wizard on that computer."),
        )
    return replace(machine, pythons=detect_pythons(monitor), disks=host.detect_disks())
