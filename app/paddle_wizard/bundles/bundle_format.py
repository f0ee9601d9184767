"""The format of an offline bundle, and reading one. Nothing is ever written to a bundle that is read.

manifest.json    what the bundle is for, and each file's size and SHA-256
wheels/          Paddle and all that it needs
python/          an archive of python-build-standalone
models/          the models of the bundle's goal, each in its folder, and the font
wizard/          the frozen program, if one made the bundle and it runs on the other computer

Plain files only, none over 4 GiB, so that a FAT32 stick can hold it. A larger one lies in parts: name.001, ...
"""

import contextlib
import json
import shutil
from pathlib import Path
from typing import Annotated

import msgspec
from packaging.utils import InvalidWheelFilename, parse_wheel_filename

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput, Blocked
from paddle_wizard.model.packages import Artifact, Verification, VerifiedFile
from paddle_wizard.model.progress import Monitor, Transfer
from paddle_wizard.model.python_builds import PythonBuild, Sha256
from paddle_wizard.model.text import Message, _
from paddle_wizard.packages.cache import Cache
from paddle_wizard.system import disk
from paddle_wizard.system.files import decode, find_in_any_case

BUNDLE_FORMAT = 1
MANIFEST = "manifest.json"
MODELS, FONT = "models", "models/fonts/simfang.ttf"
MAX_MANIFEST_BYTES = 1_000_000

_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.+!-]{0,200}\.(whl|tar\.gz)\Z"


class BundledFile(msgspec.Struct, frozen=True):
    name: Annotated[str, msgspec.Meta(pattern=_NAME)]
    size: Annotated[int, msgspec.Meta(gt=0)]
    sha256: Sha256
    verification: Verification  # when it was downloaded
    parts: Annotated[int, msgspec.Meta(ge=1, le=999)] = 1

    @property
    def is_wheel(self) -> bool:
        return self.name.endswith(".whl")

    @property
    def paths(self) -> list[str]:
        path = f"{'wheels' if self.is_wheel else 'python'}/{self.name}"
        return [path] if self.parts == 1 else [f"{path}.{number + 1:03}" for number in range(self.parts)]


class ModelFile(msgspec.Struct, frozen=True):
    path: Annotated[str, msgspec.Meta(pattern=r"^models(/[A-Za-z0-9][A-Za-z0-9_.+-]{0,100}){2}\Z")]
    size: int
    sha256: Sha256


class Manifest(msgspec.Struct, frozen=True):
    format: int
    platform: str
    paddle: Annotated[str, msgspec.Meta(pattern=r"^[0-9]{1,2}(\.[0-9]{1,3}){2}\Z")]
    variant: Annotated[str, msgspec.Meta(pattern=r"^(cpu|cu[0-9]{3})\Z")]
    edition: str | None
    python: Annotated[str, msgspec.Meta(pattern=r"^3\.[0-9]{1,2}\Z")]
    extras: tuple[str, ...]
    python_build: PythonBuild | None
    files: tuple[BundledFile, ...]
    written: tuple[tuple[str, str], ...] | None = None  # the path and SHA-256 of all that the wizard put in the folder
    goal: str | None = None  # its requirement is among `extras` too
    models: tuple[ModelFile, ...] = ()
    project: tuple[str, ...] = ()  # the packages that a project named; their requirements are among `extras`

    @property
    def description(self) -> Message:
        return _(
            "Paddle {version} ({variant}) with Python {python}, for {platform}",
            version=self.paddle,
            variant=self.variant,
            python=self.python,
            platform=self.platform,
        )


class Bundle(msgspec.Struct, frozen=True):
    folder: Path
    manifest: Manifest

    @property
    def font(self) -> Path | None:
        return find_in_any_case(self.folder, FONT) if self.manifest.models else None

    @property
    def models(self) -> Path | None:
        return self.font and self.font.parent.parent


def open_bundle(path: Path) -> Bundle:
    """`path` is the bundle's folder or its manifest."""
    folder = path.parent if path.name.lower() == MANIFEST else path
    found = find_in_any_case(folder, MANIFEST)
    if found is None:
        unpack = [_("If that is an archive of a bundle, unpack it first.")] if path.is_file() else []
        raise _not_a_bundle(path, _("It is not a folder that holds {name}.", name=MANIFEST), *unpack)
    with found.open("rb") as file:
        data = file.read(MAX_MANIFEST_BYTES)
    try:
        raw = json.loads(decode(data).text)
        if isinstance(raw, dict) and isinstance(number := raw.get("format"), int) and number > BUNDLE_FORMAT:
            why = _("It has format {number}, so a newer Paddle Wizard wrote it.", number=number)
            raise _not_a_bundle(path, why, _("Update Paddle Wizard on this computer."))
        manifest = msgspec.convert(raw, Manifest)
        for entry in (entry for entry in manifest.files if entry.is_wheel):
            parse_wheel_filename(entry.name)
        if manifest.python_build and manifest.python_build.sha256 not in (entry.sha256 for entry in manifest.files):
            raise ValueError("its Python is not among its files")
    except (ValueError, RecursionError, msgspec.MsgspecError, InvalidWheelFilename) as error:
        raise _not_a_bundle(path, _("Its {name} is damaged ({reason}).", name=MANIFEST, reason=error)) from error
    return Bundle(folder, manifest)


def lend_to_cache(bundle: Bundle, cache: Cache, monitor: Monitor) -> list[VerifiedFile]:
    """Check every file, and let the cache find each where it lies. Names all that are missing or damaged."""
    sizes = [entry.size for entry in bundle.manifest.files] + [entry.size for entry in bundle.manifest.models]
    transfer = Transfer(monitor, _("Checking the bundle"), sum(sizes))
    files, missing, damaged = [], [], []
    for entry in bundle.manifest.files:
        parts = {name: find_in_any_case(bundle.folder, name) for name in entry.paths}
        if absent := [name for name, path in parts.items() if path is None]:
            missing += absent
        elif file := _checked(entry, [path for path in parts.values() if path], cache, transfer):
            cache.borrow(file)
            files.append(file)
        else:
            damaged += entry.paths
    for model_file in bundle.manifest.models:
        if (path := find_in_any_case(bundle.folder, model_file.path)) is None:
            missing.append(model_file.path)
        elif not _has_hash(path, model_file.sha256, cache, transfer):
            damaged.append(model_file.path)
    if missing or damaged:
        lists = [
            *([_("Missing: {files}.", files=", ".join(missing))] if missing else []),
            *([_("Damaged: {files}.", files=", ".join(damaged))] if damaged else []),
        ]
        raise Blocked(
            Cause.CORRUPT_DOWNLOAD,
            _("The bundle in {path} is not whole, so nothing was installed.", path=bundle.folder),
            lists[0] if len(lists) == 1 else Message("{first} {second}", first=lists[0], second=lists[1]),
            _("Copy those files again from the computer that made the bundle, or make the bundle again."),
            _("Eject a USB stick before pulling it out: copying goes on after the progress bar has ended."),
        )
    return files


def _checked(entry: BundledFile, parts: list[Path], cache: Cache, transfer: Transfer) -> VerifiedFile | None:
    wheel = Artifact(entry.name, (), entry.size, entry.sha256)
    if sum(part.stat().st_size for part in parts) != entry.size:
        return None
    path = parts[0]
    # uv needs one file, under its exact name.
    if path.name != entry.name:
        path = cache.place_for(wheel, entry.sha256)
        if not cache.lookup(wheel, Monitor()):
            _join(parts, path, cache)
    sound = _has_hash(path, entry.sha256, cache, transfer)
    return VerifiedFile(wheel, path, entry.sha256, entry.verification) if sound else None


def _has_hash(path: Path, sha256: str, cache: Cache, transfer: Transfer) -> bool:
    # A worn stick answers with a read error.
    with contextlib.suppress(OSError):
        return cache.hash_of(path, transfer) == sha256
    return False


def _join(parts: list[Path], target: Path, cache: Cache) -> None:
    disk.require_space([(cache.root, sum(part.stat().st_size for part in parts))])
    with cache.scratch() as scratch:
        with (scratch / "joined").open("wb") as joined:
            for part in parts:
                with part.open("rb") as file:
                    shutil.copyfileobj(file, joined, 1 << 20)
        target.parent.mkdir(parents=True, exist_ok=True)
        (scratch / "joined").replace(target)


def _not_a_bundle(path: Path, why: Message, *fixes: Message) -> BadInput:
    fix = _("Give the bundle's folder, with everything in it.")
    return BadInput(Cause.BAD_INPUT, _("{path} cannot be used as an offline bundle.", path=path), why, *fixes, fix)
