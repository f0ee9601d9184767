"""The facts that a build is judged against."""

from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from paddle_wizard.model.advice import Fix
from paddle_wizard.model.causes import Cause
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.packages import WheelFacts
from paddle_wizard.model.plan import Build, Card, Choices, Installed
from paddle_wizard.model.project import Line
from paddle_wizard.model.python_builds import PythonBuild
from paddle_wizard.model.text import _
from paddle_wizard.planning.catalog import Catalog
from paddle_wizard.planning.toolkits import Extra, match_extras

# What was learnt by looking for a build's real file. None: no source has it.
Wheels = Mapping[Build, WheelFacts | None]


class PlanningContext(Struct, frozen=True):
    machine: Machine
    choices: Choices
    catalog: Catalog
    wheels: Wheels
    pythons: tuple[PythonBuild, ...]  # those that can be downloaded
    installed: Installed
    extras: tuple[Extra, ...]
    installed_toolkits: tuple[Extra, ...]  # they stay as they are, and must go on working
    cards: tuple[Card, ...]  # the most capable first
    paddle_line: Line | None = None  # the project's

    @property
    def names_own_packages(self) -> bool:
        """Whether an extra is no toolkit, and so may be a package that only the user's index has."""
        return bool(self.choices.project.lines) or any(not extra.rows for extra in self.extras)

    def cpu_has(self, feature: str) -> bool | None:
        features = self.machine.cpu.features
        if features is None:
            return None
        # A profile written by hand may name only AVX2, which no processor has without these two.
        return feature in features or (feature in ("avx", "lzcnt") and "avx2" in features)


def planning_context(
    machine: Machine,
    choices: Choices,
    catalog: Catalog,
    wheels: Wheels | None = None,
    *,
    pythons: Sequence[PythonBuild] = (),
    installed: Installed | None = None,
) -> PlanningContext:
    installed = installed or Installed()
    gpus = machine.gpus or ()
    cards = []
    for index, gpu in enumerate(gpus):
        if gpu.compute_capability:
            architecture: int | None = int(gpu.compute_capability.replace(".", ""))
        else:
            architecture = catalog.nvidia.architecture_by_name(gpu.name or "")
        by_name = not gpu.compute_capability
        cards.append(Card(index, gpu.name or f"GPU {index}", architecture, by_name, bool(gpu.hidden)))
    if choices.gpu is not None and cards and not 0 <= choices.gpu < len(cards):
        listed = ", ".join(f"{card.index} ({card.name})" for card in cards)
        raise BadInput(
            Cause.BAD_INPUT,
            _("There is no GPU number {number}.", number=choices.gpu),
            _("This computer has: {cards}.", cards=listed),
            Fix(_("Choose one of those numbers."), option="--gpu NUMBER"),
        )
    cards.sort(key=lambda card: (card.hidden, -(card.architecture or 0), -(gpus[card.index].memory_bytes or 0)))
    extras = extras_of(choices, machine, catalog)
    replaced = {row.package for extra in extras for row in extra.rows}
    present = match_extras(installed.toolkits, catalog.toolkits)
    staying = tuple(extra for extra in present if extra.rows and extra.rows[0].package not in replaced)
    # The downloads are built for glibc.
    downloadable = () if machine.os.musl else tuple(pythons)
    # Of several, one that names versions.
    paddle = sorted(_applying(choices.project.paddle, machine, catalog), key=lambda line: not line.versions)
    return PlanningContext(
        machine,
        choices,
        catalog,
        wheels or {},
        downloadable,
        installed,
        extras,
        staying,
        tuple(cards),
        next(iter(paddle), None),
    )


def extras_of(choices: Choices, machine: Machine, catalog: Catalog) -> tuple[Extra, ...]:
    """Those that the user named, and then the project's toolkits."""
    toolkits, own = {row.package for row in catalog.toolkits}, choices.requirements
    lines = _applying([line for line in choices.project.lines if line.name in toolkits], machine, catalog)
    asked = {line.name for line in lines if not line.is_constraint}
    extras = match_extras([*own, *(line.requirement for line in lines if line.name in asked)], catalog.toolkits)
    return (*extras[: len(own)], *(replace(extra, of_project=True) for extra in extras[len(own) :]))


def _applying(lines: Sequence[Line], machine: Machine, catalog: Catalog) -> list[Line]:
    return [line for line in lines if line.applies(machine, catalog.table.preference.pythons[0])]
