"""Pairs the toolkits among the user's extra requirements with a Paddle release."""

from collections.abc import Sequence

from msgspec import Struct
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from paddle_wizard.model.plan import Build
from paddle_wizard.planning.catalog import Toolkit, is_within


class Extra(Struct, frozen=True):
    """One --with requirement, and the toolkit rows that it allows. No rows: it is no toolkit."""

    requirement: str
    rows: tuple[Toolkit, ...]
    of_project: bool = False  # its own versions may then give way, within the row's

    def row_for(self, build: Build) -> Toolkit | None:
        return next((row for row in self.rows if is_within(build.version, row.needs_paddle)), None)

    def requirements_for(self, build: Build) -> tuple[str, ...]:
        row, own = self.row_for(build), () if self.of_project else (self.requirement,)
        return (*own, f"{row.package}{row.versions}", *row.pins) if row else own


def match_extras(lines: Sequence[str], toolkits: Sequence[Toolkit]) -> tuple[Extra, ...]:
    packages = {alias: row.package for row in toolkits for alias in row.aliases}
    requirements = [Requirement(line) for line in lines]
    for requirement in requirements:
        requirement.name = packages.get(requirement.name, requirement.name)

    def allowed_by(*wishes: Requirement) -> list[Toolkit]:
        versions = SpecifierSet([specifier for wish in wishes for specifier in wish.specifier])
        named = [row for row in toolkits if row.package == wishes[0].name]
        return [row for row in named if not (versions & row.versions).is_unsatisfiable()]

    extras = []
    for requirement in requirements:
        rows = allowed_by(*(other for other in requirements if other.name == requirement.name))
        rows = rows or allowed_by(requirement)
        # A row that is not offered serves only those who ask for its versions.
        extras.append(Extra(str(requirement), tuple([row for row in rows if row.offered] or rows)))
    return tuple(extras)


def paired_rows(extras: Sequence[Extra], build: Build) -> list[Toolkit]:
    return [row for extra in extras if (row := extra.row_for(build))]


def is_known_to_work(row: Toolkit, build: Build) -> bool:
    ran = row.also_on_cpu is not None and not build.is_gpu and is_within(build.version, row.also_on_cpu)
    return ran or goes_with(row, build)


def goes_with(row: Toolkit, build: Build) -> bool:
    return is_within(build.version, row.goes_with)
