"""The choices that the pages offer: device and toolkits on Check, versions on Review."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.widgets import Column
from paddle_wizard.model.machine import Gpu, Interpreter, Machine
from paddle_wizard.model.plan import Choices, Device
from paddle_wizard.model.text import Message, _
from paddle_wizard.views.choice_lists import toolkit_boxes, versions

_FOR_ME = _("Choose for me")


class ChoiceBoxes(Column):
    changed = Signal(object)  # the fields of Choices, by name

    def __init__(self, choices: Choices, gpus: Sequence[Gpu] = ()) -> None:
        super().__init__()
        self._devices: dict[tuple[Device, int | None], Message] = {("auto", None): _FOR_ME}
        if choices.device == "gpu":
            self._devices["gpu", choices.gpu] = _("GPU")
        for index, gpu in enumerate(gpus):
            self._devices["gpu", index] = _("GPU {number}: {name}", number=index, name=gpu.name or "NVIDIA")
        self._devices["cpu", None] = _("CPU only")
        current = list(self._devices).index((choices.device, choices.gpu))
        self.device = widgets.choice(_("Run on"), list(self._devices.values()), current, self._announce)

        self._toolkits = toolkit_boxes(choices.extras)
        self.boxes = {
            title: widgets.check_box(title, checked=chosen) for title, (_line, chosen) in self._toolkits.items()
        }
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
        extras = tuple(self._toolkits[title][0] for title, box in self.boxes.items() if box.isChecked())
        self.changed.emit({"device": device, "gpu": gpu, "extras": extras})


def version_options(current: Callable[[], Choices], machine: Machine, on_change: Callable[[Choices], None]) -> QWidget:
    offered = versions(machine)

    def picker(name: Message, field: str) -> tuple[Message, QWidget]:
        given = getattr(current(), field)
        items = list(dict.fromkeys([None, *offered[field], given]))
        texts = [item.path if isinstance(item, Interpreter) else item or _FOR_ME for item in items]

        def changed(place: int) -> None:
            on_change(current().changed(**{field: items[place]}))

        return name, widgets.row(widgets.choice(name, texts, items.index(given), changed), packed=True)

    return widgets.form(
        [picker(_("Paddle release"), "paddle"), picker(_("Variant"), "variant"), picker(_("Python"), "python")]
    )
