"""The shape of the data files that the planner reads, and the builds that they describe."""

import functools
import itertools
import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet

from paddle_wizard.model.causes import Cause
from paddle_wizard.model.plan import FROM_SOURCE, Build, Evidence
from paddle_wizard.model.resources import Data, load_data
from paddle_wizard.model.versions import numbers

Platform = Literal["windows-x86_64", "linux-x86_64", "linux-arm64", "macos-x86_64", "macos-arm64"]

# As they stand in the names of the files on Paddle's own hosts.
_PLATFORM_TAGS = {
    "windows-x86_64": "win_amd64",
    "linux-x86_64": "linux_x86_64",
    "linux-arm64": "linux_aarch64",
    "macos-x86_64": "macosx_10_9_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
}


# One plan asks the same few questions thousands of times.
@functools.cache
def is_within(version: str, versions: str) -> bool:
    return ("9999" if version == FROM_SOURCE else version) in SpecifierSet(versions)


class Preference(Data, frozen=True):
    gpu: tuple[str, ...]
    cpu: tuple[str, ...]
    variants: tuple[str, ...]
    pythons: tuple[str, ...]


class Release(Data, frozen=True):
    pythons: tuple[str, str]
    glibc: str
    pins: tuple[str, ...]


class Paddle2Variant(Data, frozen=True):
    folders: dict[Platform, str]
    cudnn: str | None = None


class Row(Data, frozen=True):
    versions: tuple[str, ...]
    variants: tuple[str, ...]
    evidence: Evidence
    platforms: tuple[Platform, ...] = ("windows-x86_64", "linux-x86_64")
    architectures: tuple[int, ...] = ()
    inferred_architectures: tuple[int, ...] = ()
    pythons: tuple[str, str] | None = None
    edition: Literal["noavx", "pascal"] | None = None
    on_default_index: bool = False
    by_request: bool = False


class Builds(Data, frozen=True):
    preference: Preference
    releases: dict[str, Release]
    paddle2: dict[str, Paddle2Variant]
    builds: tuple[Row, ...]


class Fault(Data, frozen=True):
    cause: Cause
    level: Literal["blocker", "warning", "note"]
    evidence: Evidence
    versions: str
    platforms: tuple[Platform, ...]
    message: str
    way_out: str
    variants: tuple[str, ...] = ()
    architectures: tuple[int, ...] = ()
    cpu_lacks: str | None = None
    glibc_from: str | None = None
    startup: str | None = None


class Toolkit(Data, frozen=True):
    title: str
    package: str
    versions: str
    module: str
    needs_paddle: str
    goes_with: str
    pythons: tuple[str, str]
    evidence: Evidence
    also_on_cpu: str | None = None  # releases outside `goes_with` on which it did its work, on the CPU
    favourite: str | None = None
    aliases: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()
    clashes_with: tuple[str, ...] = ()
    compiles: tuple[str, ...] = ()  # its requirements that have no wheel, and need a compiler
    offered: bool = True  # otherwise only for those who ask for its versions


class DriverFloor(Data, frozen=True):
    linux: str
    windows: str


class CardFloor(Data, frozen=True):
    from_architecture: int
    cuda: str
    driver: DriverFloor


class NameRule(Data, frozen=True):
    pattern: str
    architecture: int | None = None


class Nvidia(Data, frozen=True):
    driver_page: str
    driver_floors: dict[str, DriverFloor]
    card_floors: tuple[CardFloor, ...]
    names: tuple[NameRule, ...]

    def architecture_by_name(self, name: str) -> int | None:
        words = re.sub(r"[^A-Z0-9]+", " ", name.upper())
        return next((rule.architecture for rule in self.names if re.search(rule.pattern, words)), None)


class Catalog(Struct, frozen=True):
    table: Builds
    faults: tuple[Fault, ...]
    toolkits: tuple[Toolkit, ...]
    nvidia: Nvidia

    @property
    def newest(self) -> tuple[int, ...]:
        return max(map(numbers, self.table.releases))

    def builds(self, platform: str) -> list[Build]:
        return [
            self._build(row, version, variant, platform)
            for row in self.table.builds
            for version, variant, listed in itertools.product(row.versions, row.variants, row.platforms)
            if listed == platform
        ]

    def future_builds(self, platform: str, version: str, variant: str | None) -> list[Build]:
        """Guess the builds of a 3.x release that came after the catalog; the wheel then decides."""
        wanted = (*numbers(version), 0, 0)[:3]
        releases = [numbers(release) for release in self.table.releases]
        same_series = [release for release in releases if release[:2] == wanted[:2]]
        if wanted < (3,) or wanted <= max(same_series or releases):
            return []
        older = [b for b in self.builds(platform) if (3,) <= numbers(b.version) < wanted]
        by_variant = {b.variant: b for b in sorted(older, key=lambda build: numbers(build.version))}
        if variant and variant not in by_variant and by_variant.keys() - {"cpu"}:
            by_variant[variant] = replace(by_variant[max(by_variant)], variant=variant, architectures=None)
        version = ".".join(map(str, wanted))
        return [
            replace(build, version=version, file_version=version, evidence="inferred", newest_python=None)
            for build in by_variant.values()
        ]

    def _build(self, row: Row, version: str, variant: str, platform: Platform) -> Build:
        release = self.table.releases[version]
        oldest_python, newest_python = row.pythons or release.pythons
        paddle2 = self.table.paddle2[variant] if numbers(version) < (3,) else None
        folder = paddle2.folders.get(platform) if paddle2 else None
        if folder and row.edition == "noavx":
            folder = folder.replace("-avx", "-noavx")
        if folder and row.edition == "pascal":
            folder = folder.replace("linux/", "linux-pascal/")
        suffixed = paddle2 and variant != "cpu" and not row.on_default_index
        # The builds without AVX have the file name of the ordinary build of their variant.
        if row.edition == "noavx" and variant == "cu102":
            suffixed = False
        old_mac = platform == "macos-x86_64" and numbers(version) < (2, 5)
        return Build(
            version=version,
            variant=variant,
            evidence=row.evidence,
            oldest_python=oldest_python,
            newest_python=newest_python,
            architectures=tuple(sorted(row.architectures + row.inferred_architectures)),
            inferred_architectures=row.inferred_architectures,
            cudnn=paddle2.cudnn if paddle2 else None,
            cpu_features=("avx",) if platform.endswith("x86_64") and row.edition != "noavx" else (),
            glibc=release.glibc,
            pins=release.pins,
            on_default_index=row.on_default_index,
            file_version=f"{version}.post{variant[2:]}" if suffixed else version,
            platform_tag="macosx_10_14_x86_64" if old_mac else _PLATFORM_TAGS[platform],
            folder=folder,
            edition=row.edition,
            by_request=row.by_request,
        )


class _Faults(Data, frozen=True):
    faults: tuple[Fault, ...]


class _Toolkits(Data, frozen=True):
    toolkits: tuple[Toolkit, ...]


@functools.cache
def load_catalog() -> Catalog:
    return Catalog(
        table=load_data("builds", Builds),
        faults=load_data("faults", _Faults).faults,
        toolkits=load_data("toolkits", _Toolkits).toolkits,
        nvidia=load_data("nvidia", Nvidia),
    )
