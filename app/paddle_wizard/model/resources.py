"""Finds and loads the files under resources/."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")

PACKAGE = Path(__file__).resolve().parent.parent


class Data(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a data file, in which a mistyped key is an error."""


def resource(relative: str) -> Path:
    # An editable install runs from the checkout, where the folder is not inside the package.
    packaged = PACKAGE / "_resources"
    return (packaged if packaged.is_dir() else PACKAGE.parent.parent / "resources") / relative


def load_data(name: str, shape: type[T]) -> T:
    """Read resources/data/<name>.toml and validate it against `shape`."""
    with resource(f"data/{name}.toml").open("rb") as file:
        return msgspec.convert(tomllib.load(file), shape)
