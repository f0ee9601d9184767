"""Identifies the cuDNN that a user supplies, and accepts it only if it suits the Paddle build."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.cudnn import cudnn_binary
from paddle_wizard.cudnn.cudnn_archive import ZLIB, UnusableCudnn, damaged, gather
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.cuda import Cudnn
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.libraries import load_libraries, missing_cudnn_parts, parse_library_name
from paddle_wizard.model.progress import Monitor
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers

# For Windows, these releases need zlibwapi.dll and do not bring it.
_NEEDS_ZLIB = ((8, 3), (8, 9, 4))


class CudnnRequirement(Struct, frozen=True):
    """The cuDNN that a build asks for."""

    cuda: str
    built_with: str
    platform: str

    @property
    def major(self) -> int:
        return numbers(self.built_with)[0]

    @property
    def archive(self) -> str:
        return load_libraries().archive(self.cuda, self.major, self.platform)

    @property
    def page(self) -> str:
        return load_libraries().page(self.major)

    @property
    def advice(self) -> Message:
        return _(
            "This Paddle needs cuDNN {major} for CUDA {cuda}. Get {archive} from {url}",
            major=self.major,
            cuda=numbers(self.cuda)[0],
            archive=self.archive,
            url=self.page,
        )

    def is_met_by(self, cudnn: Cudnn) -> bool:
        return numbers(cudnn.version)[0] == self.major and cudnn.cuda in (None, str(numbers(self.cuda)[0]))

    def notices(self, cudnn: Cudnn) -> Iterator[Message]:
        if cudnn.cuda is None:
            yield _("The files do not show which CUDA they are for. This Paddle needs CUDA {cuda}.", cuda=self.cuda)
        if numbers(self.built_with)[:2] > (*numbers(cudnn.version), 99)[:2]:
            yield _(
                "This Paddle was built with cuDNN {built}, so it may warn about the older {version}.",
                built=self.built_with,
                version=cudnn.version,
            )


def accept_cudnn(source: Path, need: CudnnRequirement, scratch: Path, monitor: Monitor) -> Cudnn:
    """An archive is unpacked into `scratch`, which must outlive the result."""
    try:
        files = gather(source, scratch, lambda name: _screen(name, need), monitor)
        refusals = []
        # NVIDIA's installer for Windows has a folder for each CUDA version.
        for folder in sorted(
            {posixpath.dirname(name) for name, file in files.items() if parse_library_name(file.name)}
        ):
            try:
                return _accept_folder(source, folder, files, need)
            except UnusableCudnn as refusal:
                refusals.append(refusal)
        raise refusals[-1] if refusals else UnusableCudnn(_("It holds none of cuDNN's libraries."))
    except UnusableCudnn as error:
        title = _("{name} cannot be used, so nothing was placed.", name=source.name)
        raise BadInput(error.cause, title, error.why, need.advice) from error


def _screen(filename: str, need: CudnnRequirement) -> None:
    if name := parse_library_name(filename):
        if not need.platform.startswith(name.system):
            raise _wrong_platform(name.system, need)
        if name.version and name.version[0] != need.major:
            raise UnusableCudnn(_("It is cuDNN {major}.", major=name.version[0]), Cause.CUDNN_VERSION_MISMATCH)


def _accept_folder(source: Path, folder: str, files: Mapping[str, Path], need: CudnnRequirement) -> Cudnn:
    named = [(parse_library_name(f.name), f) for path, f in files.items() if posixpath.dirname(path) == folder]
    libraries = [(name, file) for name, file in named if name]
    fitting = [(name, file) for name, file in libraries if name.version[:1] == (need.major,)]
    for _name, file in fitting or libraries:
        _screen(file.name, need)
    # Links may have become copies, or small text files. The fullest name is the real file.
    parts = {name.stem: file for name, file in sorted(fitting, key=lambda pair: pair[0].version)}

    cuda = cudnn_binary.cuda_major(need.major, parts) or _cuda_by_name(f"{source.name}/{folder}")
    if cuda and cuda != numbers(need.cuda)[0]:
        raise UnusableCudnn(_("It is for CUDA {cuda}.", cuda=cuda), Cause.WRONG_CUDA_VARIANT)
    if missing := missing_cudnn_parts(need.major, set(parts)):
        raise UnusableCudnn(
            _("It is incomplete: {parts} is missing.", parts=", ".join(missing)), Cause.CUDNN_INCOMPLETE
        )
    for file in parts.values():
        if (platform := cudnn_binary.platform_of(file)) != need.platform:
            raise _wrong_platform(platform, need) if platform else damaged()

    version = _version(parts["cudnn"], files, need.major)
    cudnn = Cudnn(source, version, str(cuda) if cuda else None, need.platform, tuple(parts.values()))
    if need.platform.startswith("windows") and _NEEDS_ZLIB[0] <= numbers(version) < _NEEDS_ZLIB[1]:
        return replace(cudnn, zlib=_find_zlib(source, files, need, version))
    return cudnn


def _wrong_platform(platform: str, need: CudnnRequirement) -> UnusableCudnn:
    why = _("It is for {profile}, and this is {here}.", profile=platform, here=need.platform)
    return UnusableCudnn(why, Cause.WHEEL_WRONG_PLATFORM)


def _cuda_by_name(path: str) -> int | None:
    """As in cudnn-11.3-linux..., ..._cuda12-archive, nvidia_cudnn_cu12 and bin/12.6. The innermost name counts."""
    found = re.findall(r"(?:cuda|_cu|cudnn-|(?:bin|lib)/)(1[0-9])(?![0-9])", path.lower())
    return int(found[-1]) if found else None


def _version(main: Path, files: Mapping[str, Path], major: int) -> str:
    name = parse_library_name(main.name)
    claims = [".".join(map(str, name.version[:3])) if name else None, cudnn_binary.dll_version(main)]
    for header in (file for file in files.values() if file.suffix.lower() == ".h"):
        with header.open("rb") as opened:
            fields = re.findall(rb"#define\s+CUDNN_(?:MAJOR|MINOR|PATCHLEVEL)\s+([0-9]{1,4})", opened.read(200_000))
        claims.append(b".".join(fields).decode())
    return next((c for c in claims if c and len(numbers(c)) == 3 and numbers(c)[0] == major), str(major))


def _find_zlib(source: Path, files: Mapping[str, Path], need: CudnnRequirement, version: str) -> Path:
    places = [file for file in files.values() if file.name.lower() == ZLIB]
    places += [Path(folder, ZLIB) for folder in (str(source.parent), *os.get_exec_path())]
    for place in places:
        with contextlib.suppress(OSError):
            if cudnn_binary.platform_of(place) == need.platform:
                return place
    why = _(
        "cuDNN {version} needs a 64-bit zlibwapi.dll, and there is none in it, beside it or on PATH. "
        "From 8.9.4 on, cuDNN does without.",
        version=version,
    )
    raise UnusableCudnn(why, Cause.ZLIBWAPI_MISSING)
