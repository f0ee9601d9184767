"""Another source or proxy, offered in the review and where a download has failed."""

from urllib.parse import urlsplit

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit

from paddle_wizard.gui import widgets
from paddle_wizard.gui.translation import bind
from paddle_wizard.gui.widgets import Column, label
from paddle_wizard.model.errors import BadInput
from paddle_wizard.model.sources import NO_PROXY, SYSTEM_PROXY, Sources
from paddle_wizard.model.text import Message, _, hide_credentials
from paddle_wizard.net.source_settings import switched_sources

_PROXIES = {SYSTEM_PROXY: _("As the system is set"), NO_PROXY: _("None: connect directly")}


class SourceSwitcher(Column):
    """Keep one for as long as the window lives: it remembers the user's answers from one failure to the next."""

    chosen = Signal(object)  # the new Sources

    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self._given = sources
        mirrors = [urlsplit(mirror).netloc for mirror in sources.mirrors]
        self.source = widgets.choice(
            _("Packages from"), [_("Choose for me"), *mirrors, _("Another address")], 0, self._follow
        )
        self.address = _field(_("The package index's address"), "https://")
        named = list(_PROXIES).index(sources.proxy) if sources.proxy in _PROXIES else len(_PROXIES)
        self.proxy = widgets.choice(_("Proxy"), [*_PROXIES.values(), _("This one")], named, self._follow)
        self.proxy_address = _field(_("The proxy's address"), "http://127.0.0.1:7890")
        self.proxy_address.setText("" if sources.proxy in _PROXIES else hide_credentials(sources.proxy))
        self.paddle_index = _field(_("Paddle's GPU builds from"), "https://")
        self.python_mirror = _field(_("Python from"), "https://")
        self.models = _field(_("Models from"), "")
        bind(self.models, self.models.setPlaceholderText, _("The official hosts, or a folder or address of your own"))
        self._complaint = Column()
        main = [
            (_("Packages from"), widgets.row(self.source, self.address)),
            (_("Proxy"), widgets.row(self.proxy, self.proxy_address)),
            (_("Models from"), self.models),
        ]
        more = [(_("Paddle's GPU builds from"), self.paddle_index), (_("Python from"), self.python_mirror)]
        self.go_on = widgets.button(_("Continue with these settings"), self._announce)
        self.fill(
            [
                widgets.card(
                    widgets.hint(_("If a download fails or is slow, try another source or proxy. Nothing is lost.")),
                    widgets.form(main),
                    widgets.folded(_("More addresses"), widgets.form(more)),
                    self._complaint,
                    self.go_on,
                )
            ]
        )
        self._complaint.hide()
        self._follow()

    def _follow(self, _place: int = 0) -> None:
        """The last item of each list is the one that takes an address."""
        for box, field in ((self.source, self.address), (self.proxy, self.proxy_address)):
            field.setEnabled(box.currentIndex() == box.count() - 1)

    def _sources(self) -> Sources:
        mirrors, place = self._given.mirrors, self.source.currentIndex()
        return switched_sources(
            self._given,
            index=[None, *mirrors, self.address.text()][place],
            paddle_index=self.paddle_index.text().strip(),
            python_mirror=self.python_mirror.text().strip(),
            models=self.models.text().strip(),
            proxy=[*_PROXIES, self.proxy_address.text()][self.proxy.currentIndex()],
        )

    def _announce(self) -> None:
        try:
            sources = self._sources()
        except BadInput as error:
            self._complaint.fill([widgets.with_icon(widgets.ERROR, label(error.diagnosis.why))])
        else:
            self._complaint.fill([])
            self.chosen.emit(sources)


def _field(name: Message, example: str) -> QLineEdit:
    field = QLineEdit(placeholderText=example)
    bind(field, field.setAccessibleName, name)
    return field
