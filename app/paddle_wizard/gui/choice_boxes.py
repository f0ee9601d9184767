"""The choices that the pages offer: goal and device on Check, versions on Review."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QAbstractButton, QButtonGroup, QFileDialog, QGridLayout, QLineEdit, QWidget

from paddle_wizard.gui import widgets
from paddle_wizard.gui.translation import bind
from paddle_wizard.gui.widgets import Column
from paddle_wizard.model.machine import Gpu, Interpreter, Machine
from paddle_wizard.model.plan import Choices, Device
from paddle_wizard.model.text import Message, _
from paddle_wizard.views.choice_lists import (
    PROJECT_OFFER,
    Offer,
    main_goal,
    main_goals,
    other_toolkits,
    versions,
    with_goals,
)

_FOR_ME = _("Choose for me")
NAME_WIDTH = 205


class ChoiceBoxes(Column):
    changed = Signal(object)  # the fields of Choices, by name

    def __init__(self, choices: Choices, gpus: Sequence[Gpu] = ()) -> None:
        super().__init__(spacing=6)
        self._devices: dict[tuple[Device, int | None], Message] = {("auto", None): _FOR_ME}
        if choices.device == "gpu":
            self._devices["gpu", choices.gpu] = _("GPU")
        for index, gpu in enumerate(gpus):
            self._devices["gpu", index] = _("GPU {number}: {name}", number=index, name=gpu.name or "NVIDIA")
        self._devices["cpu", None] = _("CPU only")
        current = list(self._devices).index((choices.device, choices.gpu))
        self.device = widgets.choice(_("Run on"), list(self._devices.values()), current, self._announce)

        self._given, offers = choices, main_goals()
        self.goals = {goal: widgets.radio_button(offer.title) for goal, offer in offers.items()}
        self.project_button, self._projects = widgets.radio_button(PROJECT_OFFER.title), choices.projects
        (self.project_button if choices.projects else self.goals[main_goal(choices)]).setChecked(True)
        self.project_field = QLineEdit(", ".join(map(str, choices.projects)))
        bind(self.project_field, self.project_field.setAccessibleName, _("The project"))
        bind(self.project_field, self.project_field.setPlaceholderText, _("Its folder, or its list of requirements"))
        self.project_field.setAcceptDrops(False)  # The page takes them.
        self.project_field.textEdited.connect(self._project_typed)
        pickers = [widgets.button(_("Folder..."), self._pick_folder), widgets.button(_("File..."), self._pick_file)]
        self._project_row = widgets.row(self.project_field, *pickers)
        group = QButtonGroup(self)
        for button in (*self.goals.values(), self.project_button):
            group.addButton(button)
        group.buttonToggled.connect(lambda _button, checked: self._announce(None) if checked else None)
        self._others = {offer.title: offer for offer in other_toolkits(choices)}
        self.boxes = {title: widgets.check_box(title, checked=offer.chosen) for title, offer in self._others.items()}
        for box in self.boxes.values():
            box.toggled.connect(self._announce)
        others = _described(zip(self.boxes.values(), self._others.values(), strict=True))
        self.fill(
            [
                widgets.label(_("What is it for?"), bold=True, scale=1.1),
                _described(
                    [*zip(self.goals.values(), offers.values(), strict=True), (self.project_button, PROJECT_OFFER)]
                ),
                self._project_row,
                widgets.folded(_("Other toolkits"), others, is_open=any(o.chosen for o in self._others.values())),
                widgets.form([(_("Run on"), widgets.row(self.device, packed=True))]),
            ]
        )
        self._project_row.setVisible(bool(choices.projects))

    @property
    def lacks_project(self) -> bool:
        return self.project_button.isChecked() and not self._projects

    def take_focus(self) -> None:
        next(button for button in (*self.goals.values(), self.project_button) if button.isChecked()).setFocus()

    def open_project(self, paths: Sequence[Path]) -> None:
        self._projects = tuple(paths)
        self.project_field.setText(", ".join(map(str, paths)))
        self.project_button.setChecked(True)
        self._announce(None)

    def _project_typed(self) -> None:
        self._projects = tuple(filter(None, [widgets.path_in(self.project_field)]))
        self._announce(None)

    def _pick_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, str(_("The project"))):
            self.open_project([Path(name)])

    def _pick_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, str(_("The project")), "", "*.txt *.toml *.yml *.yaml;;*")[0]:
            self.open_project([Path(name)])

    def _announce(self, _how: object) -> None:
        device, gpu = list(self._devices)[self.device.currentIndex()]
        goal = next((goal for goal, button in self.goals.items() if button.isChecked()), None)
        others = [self._others[title].requirement for title, box in self.boxes.items() if box.isChecked()]
        self._project_row.setVisible(self.project_button.isChecked())
        projects = self._projects if self.project_button.isChecked() else ()
        self.changed.emit({"device": device, "gpu": gpu, "projects": projects, **with_goals(self._given, goal, others)})


def _described(offers: Iterable[tuple[QAbstractButton, Offer]]) -> QWidget:
    """Each with its sentence beside it."""
    grid = QWidget()
    layout = QGridLayout(grid)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setColumnMinimumWidth(0, NAME_WIDTH)
    layout.setColumnStretch(1, 1)
    for place, (button, offer) in enumerate(offers):
        bind(button, button.setAccessibleDescription, offer.about)
        layout.addWidget(button, place, 0)
        layout.addWidget(widgets.hint(offer.about), place, 1)
    return grid


def version_options(
    current: Callable[[], Choices], machine: Machine | None, on_change: Callable[[Choices], None]
) -> QWidget:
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
