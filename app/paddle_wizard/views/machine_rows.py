"""A machine in plain words, for the Check page and for `detect`."""

from collections.abc import Iterator

from msgspec import Struct

from paddle_wizard.model.accelerators import accelerators_of
from paddle_wizard.model.machine import CudaCopy, Machine
from paddle_wizard.model.text import Message, _, format_size
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.python_choice import unusable_because


class MachineRow(Struct, frozen=True):
    label: Message
    text: Message | str
    detail: bool = False  # of interest only to those who ask for everything


def describe(machine: Machine, *, details: bool = True) -> list[MachineRow]:
    system, cpu = machine.os, machine.cpu
    name = {"windows": "Windows", "linux": "Linux (WSL)" if system.is_wsl else "Linux", "macos": "macOS"}[system.name]
    features = ", ".join(feature.upper() for feature in cpu.features or ())
    findings = [
        MachineRow(
            _("System"), _join(f"{name} {system.version or ''}".strip(), system.glibc and f"glibc {system.glibc}")
        ),
        MachineRow(_("Processor"), _join(cpu.name, cpu.arch, features)),
        *_graphics(machine),
        *_pythons(machine, details),
    ]
    for disk in machine.disks or ():
        findings.append(
            MachineRow(_("Free space"), _("{size} for {path}", size=format_size(disk.free_bytes), path=disk.path))
        )
    findings += [MachineRow(_("CUDA toolkit"), _copy(copy), detail=True) for copy in machine.cuda_toolkits or ()]
    findings += [MachineRow(_("cuDNN"), _copy(copy), detail=True) for copy in machine.cudnn or ()]
    if runtime := machine.vc_runtime:
        missing = _("Missing: {files}", files=", ".join(runtime.missing))
        findings.append(MachineRow(_("Visual C++"), missing if runtime.missing else runtime.version or "", detail=True))
    for failure in machine.probe_failures or ():
        findings.append(MachineRow(_("Could not ask"), f"{failure.probe}: {failure.error}", detail=True))
    return [row for row in findings if details or not row.detail]


def _graphics(machine: Machine) -> Iterator[MachineRow]:
    if not machine.gpus:
        yield MachineRow(_("GPU"), _("Not known") if machine.gpus is None else _("No NVIDIA GPU was found"))
    for index, gpu in enumerate(machine.gpus or ()):
        label = _("GPU {number}", number=index) if len(machine.gpus or ()) > 1 else _("GPU")
        text: Message | str = _join(
            gpu.name or "NVIDIA", f"{gpu.memory_bytes / 2**30:.0f} GB" if gpu.memory_bytes else None
        )
        if gpu.compute_capability:
            text = _("{gpu}, compute capability {capability}", gpu=text, capability=gpu.compute_capability)
        yield MachineRow(label, _("{gpu} (hidden by CUDA_VISIBLE_DEVICES)", gpu=text) if gpu.hidden else text)

    others = accelerators_of(machine)
    yield from (MachineRow(_("Other hardware"), name) for name, _kind in others)
    driver = machine.driver
    if driver is None and others and not machine.gpus:
        return
    if driver is None or driver.problem:
        yield MachineRow(_("Driver"), _("No working NVIDIA driver was found."))
    elif driver.cuda:
        text = _(
            '{version}. Its "CUDA Version {cuda}" is the newest CUDA that it can run, not an installed toolkit.',
            version=driver.version or "NVIDIA",
            cuda=driver.cuda,
        )
        yield MachineRow(_("Driver"), text)
    else:
        yield MachineRow(_("Driver"), driver.version or _("Not known"))


def _pythons(machine: Machine, details: bool) -> Iterator[MachineRow]:
    pythons = sorted(machine.pythons or (), key=lambda python: numbers(python.version), reverse=True)
    versions = "" if details else ", ".join(dict.fromkeys(python.version for python in pythons))
    if not (details and pythons):
        yield MachineRow(_("Python"), versions or (_("Not known") if machine.pythons is None else _("None was found")))
    for python in pythons:
        text = unusable_because(python, machine) or _join(python.path, python.found_by)
        yield MachineRow(_("Python {version}", version=python.version), text, detail=True)


def _copy(copy: CudaCopy) -> Message | str:
    text = _join(copy.version, copy.path)
    return _("{copy} (Paddle 2 would load this one)", copy=text) if copy.loads else text


def _join(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))
