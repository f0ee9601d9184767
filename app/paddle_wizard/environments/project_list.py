"""The packages that a project named. The list lies in the environment, so that every later test imports them too."""

import contextlib
from collections import Counter
from collections.abc import Sequence

import msgspec
from packaging.utils import canonicalize_name

from paddle_wizard.environments.package_files import place
from paddle_wizard.environments.records import listed_files
from paddle_wizard.environments.transaction import Transaction
from paddle_wizard.model.cuda import Placed
from paddle_wizard.model.packages import Environment, InstalledPackage
from paddle_wizard.model.progress import Monitor
from paddle_wizard.system.files import has_newer_format

LIST_FORMAT, LIST_FILE = 1, "paddle-wizard-project.json"
# Wheels ship these by mistake.
_STRAY = (
    "test",
    "tests",
    "testing",
    "doc",
    "docs",
    "example",
    "examples",
    "benchmarks",
    "scripts",
    "tools",
    "setup",
    "src",
)


class _List(msgspec.Struct):
    format: int
    packages: list[str]


def remember_project(change: Transaction, names: Sequence[str]) -> None:
    target, draft = change.environment.resolve() / LIST_FILE, change.work / LIST_FILE
    if not has_newer_format(target, LIST_FORMAT):
        draft.write_bytes(msgspec.json.encode(_List(LIST_FORMAT, list(names))))
        place(change, [Placed(draft, target)], [], None, Monitor())


def project_modules(environment: Environment) -> list[str] | None:
    """One for each package of the project that is installed and has any. None if it holds no project."""
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        listed = msgspec.json.decode((environment.path / LIST_FILE).read_bytes(), type=_List)
        if listed.format == LIST_FORMAT:
            installed = environment.by_name
            return list(
                dict.fromkeys(filter(None, (_main_module(installed[n]) for n in listed.packages if n in installed)))
            )
    return None


def _main_module(package: InstalledPackage) -> str | None:
    """The one that has its name, or else the largest."""
    site, sizes = package.metadata.parent, Counter[str]()
    for path, size in (listed_files(package) or {}).items():
        if path.suffix in (".py", ".so", ".pyd") and path.is_relative_to(site):
            top, *inside = path.relative_to(site).parts
            sizes[top if inside else top.partition(".")[0]] += size or 1
    modules = [name for name, _size in sizes.most_common() if name.isidentifier() and name not in _STRAY]
    modules.sort(key=lambda name: (canonicalize_name(name) != package.name, name.startswith("_")))
    return next(iter(modules), None)
