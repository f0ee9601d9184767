"""The facts that a build is judged against."""

from collections.abc import Mapping

from msgspec import Struct

from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.machine import Machine
from paddle_wizard.model.packages import WheelFacts
from paddle_wizard.model.plan import Build, Card, Choices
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
    extras: tuple[Extra, ...]
    installed_toolkits: tuple[Extra, ...]  # they stay as they are, and must go on working
    cards: tuple[Card, ...]  # the most capable first

    def cpu_has(self, feature: str) -> bool | None:
        features = self.machine.cpu.features
        if features is None:
            return None
        # A profile written by hand may name only AVX2, which no processor has without these two.
        return feature in features or (feature in ("avx", "lzcnt") and "avx2" in features)


def planning_context(machine: Machine, choices: Choices, catalog: Catalog, wheels: Wheels) -> PlanningContext:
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
            "bad-input",
            _("There is no GPU number {number}.", number=choices.gpu),
            _("This computer has: {cards}.", cards=listed),
            _("Give one of those numbers to --gpu."),
        )
    cards.sort(key=lambda card: (card.hidden, -(card.architecture or 0), -(gpus[card.index].memory_bytes or 0)))
    extras = match_extras(choices.extras, catalog.toolkits)
    replaced = {row.package for extra in extras for row in extra.rows}
    installed = match_extras(choices.installed, catalog.toolkits)
    staying = tuple(extra for extra in installed if extra.rows and extra.rows[0].package not in replaced)
    return PlanningContext(machine, choices, catalog, wheels, extras, staying, tuple(cards))
