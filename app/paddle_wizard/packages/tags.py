"""Which wheels suit a Python, on this computer or on the one that a bundle is for."""

import functools
import sys
from collections.abc import Iterable

from msgspec import Struct
from packaging import tags
from packaging.utils import BuildTag, InvalidWheelFilename, parse_wheel_filename

from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.versions import numbers

# The levels that uv can resolve for.
_GLIBC_MINORS = (17, 28, *range(31, 41))
_OLD_MANYLINUX = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}
_MACOS_IF_UNKNOWN = "13.0"


class Target(Struct, frozen=True):
    """Another computer, and the Python that it will have."""

    python: str
    uv_platform: str
    platform_tags: tuple[str, ...]
    macos: str | None = None


def target_for(machine: Machine, python: str, glibc_if_unknown: str) -> Target:
    arch = "aarch64" if machine.cpu.arch == "arm64" else "x86_64"
    if machine.os.name == "windows":
        return Target(python, f"{arch}-pc-windows-msvc", ("win_amd64",))
    if machine.os.name == "macos":
        major, minor = (*(numbers(machine.os.version or "") or numbers(_MACOS_IF_UNKNOWN)), 0)[:2]
        platforms = tuple(tags.mac_platforms((major, minor), machine.cpu.arch))
        return Target(python, f"{arch}-apple-darwin", platforms, f"{major}.{minor}")
    glibc = numbers(machine.os.glibc or glibc_if_unknown)[1]
    level = max(minor for minor in _GLIBC_MINORS if minor <= max(glibc, _GLIBC_MINORS[0]))
    names = [name for minor in range(level, 4, -1) for name in (f"manylinux_2_{minor}", _OLD_MANYLINUX.get(minor))]
    return Target(python, f"{arch}-manylinux_2_{level}", tuple(f"{name}_{arch}" for name in (*names, "linux") if name))


def python_and_abi(python: Interpreter | Target) -> tuple[str, str]:
    major, minor = _series(python)
    return f"cp{major}{minor}", f"cp{major}{minor}{'m' if minor < 8 else ''}"


def best_wheel(filenames: Iterable[str], python: Interpreter | Target) -> str | None:
    """The most specific of the wheels that `python` can load, and of those the one with the highest build tag."""
    ranks = _ranks(python)
    fitting: dict[str, tuple[int, BuildTag]] = {}
    for filename in filenames:
        try:
            _name, _version, build, wheel_tags = parse_wheel_filename(filename)
        except InvalidWheelFilename:
            continue
        if places := [ranks[tag] for tag in wheel_tags if tag in ranks]:
            fitting[filename] = -min(places), build
    return max(fitting, key=fitting.__getitem__, default=None)


def system_of(python: Interpreter | Target) -> str:
    """The word that all of its platform tags hold."""
    platform = min(_ranks(python), key=_ranks(python).__getitem__).platform
    return next((word for word in ("linux", "macosx") if word in platform), "win")


def _series(python: Interpreter | Target) -> tuple[int, ...]:
    return numbers(python.python if isinstance(python, Target) else python.version)[:2]


@functools.cache
def _ranks(python: Interpreter | Target) -> dict[tags.Tag, int]:
    # The wizard's own Python may be of another kind than the target, such as 32-bit or under Rosetta.
    if isinstance(python, Target):
        platforms = list(python.platform_tags)
    elif sys.platform == "win32":
        platforms = ["win_amd64"]
    elif sys.platform == "darwin":
        platforms = list(tags.mac_platforms(arch=python.arch))
    else:
        platforms = list(tags.platform_tags())
    version, (name, abi) = _series(python), python_and_abi(python)
    ordered = [*tags.cpython_tags(version, [abi], platforms), *tags.compatible_tags(version, name, platforms)]
    return {tag: rank for rank, tag in reversed(list(enumerate(ordered)))}
