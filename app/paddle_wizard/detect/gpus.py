"""The GPUs and their driver. Each way of asking fills in what the ways before it left open."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import msgspec
from msgspec import Struct

from paddle_wizard.detect.nvidia_smi import ask_nvidia_smi
from paddle_wizard.detect.pci import scan_bus
from paddle_wizard.detect.reading import Reading, SeenGpu
from paddle_wizard.model.machine import Driver, Gpu, ProbeFailure
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.versions import numbers
from paddle_wizard.system.probe_runner import run_probe

# For the driver, and again for each card: without persistence mode, every program must wake them all.
ANSWER_SECONDS = 8.0
_BUS = "registry" if sys.platform == "win32" else "PCI bus"


class GpuFindings(Struct, frozen=True):
    driver: Driver | None = None
    gpus: tuple[Gpu, ...] | None = None
    failures: tuple[ProbeFailure, ...] = ()


def detect_gpus(monitor: Monitor) -> GpuFindings:
    if sys.platform == "darwin":
        return GpuFindings(gpus=())
    bus = _attempt(scan_bus)
    ways: dict[str, Callable[[float], Reading]] = {
        "NVML": lambda seconds: _ask_library("nvml", monitor, seconds),
        "driver API": lambda seconds: _ask_library("cuda", monitor, seconds),
        "nvidia-smi": lambda seconds: ask_nvidia_smi(monitor, seconds),
        _BUS: lambda seconds: bus,
    }
    readings: dict[str, Reading] = {}
    for name, ask in ways.items():
        # A driver that has let the long wait pass once is not given it again.
        is_stuck = any(reading.problem == "not-responding" for reading in readings.values())
        readings[name] = _attempt(partial(ask, ANSWER_SECONDS * (1 if is_stuck else 1 + len(bus.gpus or ()))))
        findings = combine(readings, os.environ)
        cards_known = findings.gpus and all(gpu.compute_capability for gpu in findings.gpus)
        if cards_known and findings.driver and findings.driver.version:
            break
    return findings


def _attempt(ask: Callable[[], Reading]) -> Reading:
    try:
        return ask()
    except (OSError, ValueError) as error:
        return Reading(error=repr(error))


def combine(readings: dict[str, Reading], variables: Mapping[str, str]) -> GpuFindings:
    failures = tuple(ProbeFailure(way, r.error) for way, r in readings.items() if r.error and not r.absent)
    working = [way for way, r in readings.items() if way != _BUS and (r.gpus or r.version)]
    problem = next((r.problem for r in readings.values() if r.problem), None)
    version = next((match[0] for r in readings.values() if (match := _dotted(r.version))), None)
    cuda = next((r.cuda for r in readings.values() if r.cuda), None)
    lists = {way: r.gpus for way, r in readings.items() if r.gpus}
    # A driver that is too old for a card loads, and then lists none.
    ignores_cards = list(lists) == [_BUS] and any(readings[way].gpus == () for way in working)
    if any(readings[way].gpus for way in working) or (working and not problem and not ignores_cards):
        driver = Driver(version, cuda, None, working[0])
    elif problem or version:
        telling = next(way for way, r in readings.items() if r.problem or r.version)
        driver = Driver(version, cuda, problem or "not-loaded", telling)
    else:
        driver = None

    if not lists:
        # A driver that is there but broken may well have a card behind it, as in WSL or a container.
        unsure = problem in ("mismatch", "not-responding") or all(r.gpus is None for r in readings.values())
        return GpuFindings(driver, None if unsure else (), failures)
    way, first = next(iter(lists.items()))
    # All list the cards in the order of the PCI bus.
    merged = [_merge(seen) for seen in zip(*(g for g in lists.values() if len(g) == len(first)), strict=True)]
    visible = visible_indexes(merged, variables)
    gpus = (Gpu(g.name, g.capability, g.memory, index not in visible, way, g.free) for index, g in enumerate(merged))
    return GpuFindings(driver, tuple(gpus), failures)


def visible_indexes(gpus: Sequence[SeenGpu], variables: Mapping[str, str]) -> set[int]:
    """Read CUDA_VISIBLE_DEVICES as CUDA does: the list ends at its first entry that names no card."""
    setting = variables.get("CUDA_VISIBLE_DEVICES")
    order = list(range(len(gpus)))
    if setting is None:
        return set(order)
    if variables.get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        # Left to itself, CUDA gives number 0 to the card that it takes for the fastest.
        fastest = max(order, key=lambda index: (numbers(gpus[index].capability or ""), gpus[index].memory or 0))
        order.sort(key=lambda index: index != fastest)
    visible: set[int] = set()
    for entry in map(str.strip, setting.split(",")):
        is_uuid = entry.startswith("GPU-")
        if entry.startswith("MIG-") or (is_uuid and not all(gpu.uuid for gpu in gpus)):
            return set(order)  # There is no telling which card is meant.
        by_uuid = {index for index, gpu in enumerate(gpus) if is_uuid and (gpu.uuid or "").startswith(entry)}
        named = by_uuid or {index for number, index in enumerate(order) if entry == str(number)}
        if not named:
            break
        visible |= named
    return visible


def _ask_library(library: str, monitor: Monitor, seconds: float) -> Reading:
    variables = {"CUDA_VISIBLE_DEVICES": None, "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    records, finished = run_probe("gpu", monitor, seconds=seconds, arguments=[library], variables=variables)
    if records:
        return msgspec.convert(records[0], Reading)
    if finished.code is None:
        return Reading(problem="not-responding", error="no answer")
    return Reading(error=f"exit code {finished.code} {finished.stderr[-300:]}".strip())


def _merge(seen: Sequence[SeenGpu]) -> SeenGpu:
    columns = zip(*map(msgspec.structs.astuple, seen), strict=True)
    return SeenGpu(*(next((value for value in column if value is not None), None) for column in columns))


def _dotted(version: str | None) -> re.Match[str] | None:
    return re.match(r"[0-9]+(\.[0-9]+){0,2}", version or "")
