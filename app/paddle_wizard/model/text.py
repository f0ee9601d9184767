"""Text for users. The engine builds messages; a front end renders them in the current language."""

import functools
import re
from collections.abc import Iterable

from paddle_wizard.model.resources import resource

LANGUAGES = ("en", "zh_CN")

_LOGIN = re.compile(r"""(?<=://)[^/\s]+@|(?<![^\s'"=(])[\w.%+-]{1,64}[:：](?![:/\\])\S{1,200}[@＠](?=[\w\[])""")

_language = "en"
_translations: dict[str, str] = {}


class Message:
    """An English template with its values, translated each time it is turned into a string."""

    __slots__ = ("template", "values")

    def __init__(self, template: str, /, **values: object) -> None:
        self.template = template
        self.values = values

    def __str__(self) -> str:
        return _translations.get(self.template, self.template).format(**self.values)

    def __repr__(self) -> str:
        return f"Message({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Message) and (self.template, self.values) == (other.template, other.values)

    def __hash__(self) -> int:
        return hash(self.template)


# The name that gettext's tools look for.
_ = Message


def joined(sentences: Iterable[Message]) -> Message:
    """Several sentences as one message."""
    return functools.reduce(lambda first, second: _("{first} {second}", first=first, second=second), sentences)


def current_language() -> str:
    return _language


def set_language(language: str) -> None:
    global _language
    _language = language
    _translations.clear()
    if language != "en":
        import polib  # English needs no catalog, and starts faster without this import.

        entries = polib.pofile(str(resource(f"locale/{language}.po"))).translated_entries()
        _translations.update((entry.msgid, entry.msgstr) for entry in entries)


def format_size(size: float) -> str:
    if size >= 999.5e6:
        return f"{size / 1e9:.1f} GB"
    if size >= 999.5e3:
        return f"{size / 1e6:.0f} MB" if size >= 10e6 else f"{size / 1e6:.1f} MB"
    return f"{size / 1e3:.0f} kB" if size >= 1000 else f"{size:.0f} B"


def hide_credentials(text: str) -> str:
    """Mask the login of every address in running text. What a user typed needs `without_credentials`."""
    return _LOGIN.sub("****@", text)
