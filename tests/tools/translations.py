"""Brings each .po file in line with the source: adds new text untranslated, and drops what is gone."""

import ast
import tomllib

import polib

from paddle_wizard.model.resources import PACKAGE, resource
from paddle_wizard.model.text import LANGUAGES

# The keys under which the data files hold text for users.
TEXT_KEYS = {
    "rules/*.toml": ("title", "why", "fixes", "text"),
    "faults.toml": ("message", "way_out"),
    "goals.toml": ("title", "about", "proof"),
    "packages.toml": ("loss",),
}


def message_calls():
    for path in sorted(PACKAGE.rglob("*.py")):
        nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "_"]
        yield from (
            (path.relative_to(PACKAGE).as_posix(), call) for call in sorted(calls, key=lambda call: call.lineno)
        )


def all_text():
    """Each message, with the first file that uses it."""
    found = {}
    for file, call in message_calls():
        found.setdefault(call.args[0].value, file)
    for pattern, keys in TEXT_KEYS.items():
        for path in sorted(resource("data").glob(pattern)):
            for text in _strings(tomllib.loads(path.read_text(encoding="utf-8")), keys):
                found.setdefault(text, path.relative_to(resource("")).as_posix())
    return found


def _strings(value, keys, is_text=False):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _strings(item, keys, key in keys)
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, keys, is_text)
    elif is_text:
        yield value


def update(language):
    path = str(resource(f"locale/{language}.po"))
    known = {entry.msgid: entry.msgstr for entry in polib.pofile(path)}
    catalog = polib.POFile(wrapwidth=0)
    catalog.header = "Model-written. Corrections from native speakers are welcome."
    catalog.metadata = {"Language": language, "Content-Type": "text/plain; charset=UTF-8"}
    for text, file in all_text().items():
        catalog.append(polib.POEntry(msgid=text, msgstr=known.get(text, ""), occurrences=[(file, "")]))
    catalog.save(path)
    print(f"{path}: {len(catalog.untranslated_entries())} of {len(catalog)} to translate")


if __name__ == "__main__":
    for name in LANGUAGES[1:]:
        update(name)
