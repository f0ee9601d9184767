"""Describes the Paddle in an environment as a build, so that the planner can judge it."""

import contextlib

from msgspec.structs import replace
from packaging.version import InvalidVersion, Version

from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.packages import Environment, InstalledPackage
from paddle_wizard.model.plan import CPU_PACKAGE, FROM_SOURCE, GPU_PACKAGE, Build
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.versions import numbers
from paddle_wizard.packages.wheel_facts import facts_of_files
from paddle_wizard.planning.catalog import load_catalog


def paddles_in(environment: Environment, machine: Machine) -> list[InstalledPackage]:
    """The one to keep comes first. An environment's own Paddle hides any that it inherits."""
    names = (GPU_PACKAGE, CPU_PACKAGE) if machine.gpus != () else (CPU_PACKAGE, GPU_PACKAGE)
    found = [package for name in names if (package := environment.by_name.get(name))]
    return [package for package in found if not package.inherited] or found


def installed_toolkits(environment: Environment) -> tuple[str, ...]:
    toolkits, pins = {row.package for row in load_catalog().toolkits}, []
    for package in (package for package in environment.by_name.values() if package.name in toolkits):
        with contextlib.suppress(InvalidVersion):
            pins.append(f"{package.name}=={Version(package.version)}")
    return tuple(pins)


def installed_build(
    environment: Environment, python: Interpreter, machine: Machine, monitor: Monitor | None = None
) -> Build | None:
    """The catalog's nearest row, corrected by the installed files. With `monitor`, their GPU code is searched too."""
    paddles = paddles_in(environment, machine)
    if not (paddles and numbers(paddles[0].version)):
        return None
    paddle = paddles[0]
    version = ".".join(map(str, numbers(paddle.version)[:3]))
    is_gpu = paddle.name == GPU_PACKAGE
    builds = [b for b in load_catalog().builds(machine.platform) if b.is_gpu == is_gpu and not b.edition]
    if not builds:
        return None
    # Where two Paddles are mixed, the files may be the other one's.
    own_files = is_gpu and len(paddles) == 1
    facts = facts_of_files(paddle.metadata.parent, paddle.metadata / "METADATA", monitor) if own_files else None
    variant = "cu{}{}".format(*numbers(facts.cuda), 0) if facts and facts.cuda else None
    nearest = max(
        builds,
        key=lambda b: (
            b.version == version,
            version == FROM_SOURCE or numbers(b.version)[0] == numbers(version)[0],
            b.variant == variant,
            b.file_version == paddle.version,
            numbers(b.version)[:2] == numbers(version)[:2],
            b.on_default_index,
            numbers(b.version),
        ),
    )
    variant = variant or (_brought_variant(paddle) if is_gpu else None) or nearest.variant
    listed = next((b for b in builds if (b.version, b.variant) == (version, variant)), None)
    build = listed or replace(nearest, version=version, variant=variant, architectures=None)
    # It was installed for this Python, whatever the catalog knows of.
    series = python.series
    if not numbers(build.oldest_python) <= numbers(series) <= numbers(build.newest_python or series):
        build = replace(build, oldest_python=series, newest_python=series)
    build = replace(build, file_version=paddle.version)
    if facts and facts.architectures:
        return replace(build, architectures=facts.architectures, inferred_architectures=(), evidence="measured")
    return build


def _brought_variant(paddle: InstalledPackage) -> str | None:
    """Paddle 3 pins the CUDA runtime that it was built with, which outlives the loss of its files."""
    pin = next((line for line in paddle.requires if line.startswith("nvidia-cuda-runtime")), "")
    cuda = numbers(pin.partition("==")[2].strip())
    return f"cu{cuda[0]}{cuda[1]}" if len(cuda) > 1 else None
