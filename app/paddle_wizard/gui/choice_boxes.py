"""The choices that the pages offer: device and toolkits on Check, versions on Review."""

from collections.abc import Callable

from msgspec.structs import replace
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.widgets import Column
from paddle_wizard.model.machine import Interpreter, Machine
from paddle_wizard.model.plan import Choices, Device
from paddle_wizard.model.text import Message, _
from paddle_wizard.model.versions import numbers
from paddle_wizard.planning.catalog import load_catalog
from paddle_wizard.planning.toolkits import match_extras

_FOR_ME = _("Choose for me")


class ChoiceBoxes(Column):
    changed = Signal(object)

    def __init__(self, choices: Choices, machine: Machine) -> None:
        super().__init__()
        self._devices: dict[tuple[Device, int | None], Message] = {("auto", None): _FOR_ME}
        if choices.device == "gpu":
            self._devices["gpu", choices.gpu] = _("GPU")
        for index, gpu in enumerate(machine.gpus or ()):
            self._devices["gpu", index] = _("GPU {number}: {name}", number=index, name=gpu.name or "NVIDIA")
        self._devices["cpu", None] = _("CPU only")
        current = list(self._devices).index((choices.device, choices.gpu))
        self.device = widgets.choice(_("Run on"), list(self._devices.values()), current, self._announce)

        # Each box keeps the user's own words for it, such as paddleocr==3.1.
        toolkits = [toolkit for toolkit in load_catalog().toolkits if toolkit.offered]
        extras = match_extras(choices.extras, toolkits)
        asked = {extra.rows[0]: extra.requirement for extra in extras if extra.rows}
        self._requirements = {t.title: asked.get(t, f"{t.package}{t.versions}") for t in toolkits}
        self._requirements |= {extra.requirement: extra.requirement for extra in extras if not extra.rows}
        ticked = {extra.requirement for extra in extras}
        self.boxes = {name: widgets.check_box(name, checked=r in ticked) for name, r in self._requirements.items()}
        grid = QWidget()
        layout = QGridLayout(grid)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.setVerticalSpacing(2)
        for place, box in enumerate(self.boxes.values()):
            box.toggled.connect(self._announce)
            layout.addWidget(box, *divmod(place, 4))
        self.fill([widgets.form([(_("Run on"), widgets.row(self.device, packed=True)), (_("Also install"), grid)])])

    def _announce(self, _how: object) -> None:
        device, gpu = list(self._devices)[self.device.currentIndex()]
        extras = tuple(self._requirements[title] for title, box in self.boxes.items() if box.isChecked())
        self.changed.emit(Choices(device=device, gpu=gpu, extras=extras))


def version_options(current: Callable[[], Choices], machine: Machine, on_change: Callable[[Choices], None]) -> QWidget:
    catalog = load_catalog()
    builds = catalog.builds(machine.platform)
    pythons = {python.series for python in machine.pythons or ()} | set(catalog.table.preference.pythons)

    def picker(name: Message, field: str, values: list[str]) -> tuple[Message, QWidget]:
        given = getattr(current(), field)
        items = list(dict.fromkeys([None, *values, given]))
        texts = [item.path if isinstance(item, Interpreter) else item or _FOR_ME for item in items]

        def changed(place: int) -> None:
            choices = replace(current(), **{field: items[place]})
            if field == "variant" and choices.variant:
                on_cpu = choices.variant == "cpu"
                choices = replace(choices, device="cpu" if on_cpu else "gpu", gpu=None if on_cpu else choices.gpu)
            on_change(choices)

        return name, widgets.row(widgets.choice(name, texts, items.index(given), changed), packed=True)

    return widgets.form(
        [
            picker(_("Paddle release"), "paddle", sorted({b.version for b in builds}, key=numbers, reverse=True)),
            picker(_("Variant"), "variant", sorted({build.variant for build in builds}, reverse=True)),
            picker(
                _("Python"), "python", sorted((p for p in pythons if numbers(p) >= (3, 6)), key=numbers, reverse=True)
            ),
        ]
    )
