"""The side of the window: the steps, the other tasks, the language and the look."""

from collections.abc import Callable, Mapping, Sequence
from typing import get_args

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QFrame, QLabel, QVBoxLayout

from paddle_wizard.gui import widgets
from paddle_wizard.gui.marks import Mark
from paddle_wizard.gui.theme import apply_theme
from paddle_wizard.gui.translation import LANGUAGE_NAMES, switch_language
from paddle_wizard.gui.widgets import Column, hint, label
from paddle_wizard.model.text import Message, _, current_language
from paddle_wizard.system.settings import Theme, load_settings, remember

WIDTH = 232
_THEME_NAMES = (_("Automatic"), _("Light"), _("Dark"))


class Sidebar(QFrame):
    def __init__(self, icon: QIcon, tasks: Mapping[Message, Callable[[], object]]) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        self.setFixedWidth(WIDTH)
        logo = QLabel()
        logo.setPixmap(icon.pixmap(34))
        logo.setFixedWidth(38)
        self._steps = Column(spacing=12)
        self._tasks = {action: widgets.button(name, action) for name, action in tasks.items()}
        for task in self._tasks.values():
            task.setObjectName("task")

        languages, themes = list(LANGUAGE_NAMES), get_args(Theme)
        self.language = widgets.choice(
            _("Language"), list(LANGUAGE_NAMES.values()), languages.index(current_language()), self._language_chosen
        )
        self.theme = widgets.choice(
            _("Light or dark"), _THEME_NAMES, themes.index(load_settings().theme), self._theme_chosen
        )

        layout = QVBoxLayout(self)
        layout.setContentsMargins(16, 16, 12, 12)
        layout.addWidget(widgets.row(logo, label(_("Paddle Wizard"), bold=True, scale=1.2)))
        layout.addSpacing(18)
        layout.addWidget(self._steps)
        layout.addStretch()
        layout.addWidget(Column(hint(_("Other tasks")), *self._tasks.values(), spacing=1))
        layout.addSpacing(10)
        layout.addWidget(widgets.row(self.language, self.theme))
        layout.addWidget(hint(_("An independent tool, not from Baidu or NVIDIA. It uses Qt, under the LGPL 3.")))

    def show_steps(self, names: Sequence[Message], current: int, *, failed: bool) -> None:
        def mark(place: int) -> Mark:
            if place == current:
                return Mark.CURRENT
            if place > current:
                return Mark.WAITING
            return Mark.WARNING if failed and place == current - 1 else Mark.GOOD

        self._steps.fill(
            widgets.with_icon(mark(place), label(name, bold=place == current, scale=1.08), size=20)
            for place, name in enumerate(names)
        )

    def allow_only(self, allowed: Callable[[], object] | None) -> None:
        """None allows every task."""
        for action, button in self._tasks.items():
            button.setEnabled(allowed in (None, action))

    def _language_chosen(self, place: int) -> None:
        language = list(LANGUAGE_NAMES)[place]
        switch_language(language)
        remember(language=language)

    def _theme_chosen(self, place: int) -> None:
        theme = get_args(Theme)[place]
        remember(theme=theme)
        apply_theme(theme)
