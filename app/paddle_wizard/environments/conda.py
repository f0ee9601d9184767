"""What an install must mind in an environment that conda, or another package manager, looks after."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from paddle_wizard.environments.records import is_from_conda, listed_files
from paddle_wizard.model.advice import Fix, in_new_folder
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import Blocked
from paddle_wizard.model.package_facts import load_package_facts
from paddle_wizard.model.packages import Change, Environment, InstalledPackage
from paddle_wizard.model.text import Message, _


def conda_root(package: InstalledPackage) -> Path | None:
    """The environment in which conda installed it, if conda did."""
    root = next((folder for folder in package.metadata.parents[:4] if (folder / "conda-meta").is_dir()), None)
    if root is None or is_from_conda(package.metadata):
        return root
    # Those that setuptools installed name no installer, but conda has a record of each.
    records = root.glob(f"conda-meta/*-{package.version}-*.json") if package.metadata.suffix == ".egg-info" else ()
    return (
        root
        if any(canonicalize_name(record.name.rsplit("-", 2)[0]).endswith(package.name) for record in records)
        else None
    )


def marked(environment: Environment, changes: Iterable[Change]) -> tuple[Change, ...]:
    old = environment.by_name
    return tuple(replace(c, of_conda=c.name in old and conda_root(old[c.name]) is not None) for c in changes)


def overwritten(environment: Environment, changes: Sequence[Change], files: Iterable[str]) -> tuple[Change, ...]:
    """The packages that stay installed, but lose some of their files. `files` are those known to be in the way."""
    opencv, changed = load_package_facts().opencv, {change.name for change in changes}
    names = set(files)
    # Known before anything is unpacked.
    if any(change.new and change.name in opencv for change in changes):
        found = (
            path
            for pattern in ("lib/*/site-packages", "Lib/site-packages")
            for path in environment.path.glob(f"{pattern}/cv2/__init__.py")
        )
        names |= {path.relative_to(environment.path).as_posix() for path in found}
    if not names:
        return ()
    paths = {(environment.path / name).resolve() for name in names}
    own = (package for package in environment.packages if not package.inherited)
    owners = {p.name: p for p in own if paths & (listed_files(p) or {}).keys()}
    losing = marked(
        environment, (Change(p.name, p.version, p.version) for p in owners.values() if p.name not in changed)
    )
    listed = {path for package in owners.values() for path in listed_files(package) or ()}
    unlisted = {name for name in names if (environment.path / name).resolve() not in listed}
    return tuple(replace(change, overwritten=True) for change in (*losing, *_conda_owners(environment.path, unlisted)))


def _conda_owners(root: Path, names: set[str]) -> Iterator[Change]:
    for file in sorted(root.glob("conda-meta/*.json")) if names else ():
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            record = json.loads(file.read_bytes())
            if names & {name.replace("\\", "/") for name in record["files"]}:
                yield Change(record["name"], record["version"], record["version"], of_conda=True)


def change_notices(changes: Sequence[Change]) -> Iterator[Message]:
    if names := ", ".join(change.name for change in changes if change.overwritten):
        text = _("Files of {names} will be overwritten, since a new package has files of the same names.", names=names)
        yield Fix(text, in_new_folder())
    if names := ", ".join(change.name for change in changes if change.of_conda and not change.overwritten):
        text = _(
            "conda installed {names}. Wheels take their place, and conda will still list the old versions.", names=names
        )
        yield Fix(text, in_new_folder())


def neighbours(environment: Environment) -> list[str]:
    """The modules in a conda environment that may not load beside Paddle."""
    folders = {package.metadata.parent for package in environment.packages if not package.inherited}
    known = load_package_facts().conda_neighbours if environment.kind == "conda" else ()
    patterns = ("{}/__init__.py", "{}.*.so", "{}.*.pyd")
    return [name for name in known if any(any(folder.glob(p.format(name))) for folder in folders for p in patterns)]


def require_not_managed(environment: Environment) -> None:
    """PEP 668. A venv is exempt, whatever the Python that it was made from says."""
    patterns = ("lib/python3*/EXTERNALLY-MANAGED", "Lib/EXTERNALLY-MANAGED") if environment.kind == "conda" else ()
    for marker in (path for pattern in patterns for path in environment.path.glob(pattern)):
        raise Blocked(
            Cause.EXTERNALLY_MANAGED,
            _("The wizard will not install into {path}.", path=environment.path),
            _("Its file {name} says that only its own package manager may change it.", name=marker),
            Fix(_("Choose a new folder, so that Paddle gets an environment of its own."), in_new_folder()),
        )
