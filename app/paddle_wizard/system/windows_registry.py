"""Reads the Windows registry. A key that is missing, or any other system, gives nothing."""

import contextlib
import sys
from typing import Literal

Hive = Literal["HKLM", "HKCU"]


def subkeys(hive: Hive, path: str) -> list[str]:
    return _read(hive, path)[0]


def values(hive: Hive, path: str) -> dict[str, object]:
    """By name in lower case; the key's default value has the empty name."""
    return _read(hive, path)[1]


def _read(hive: Hive, path: str) -> tuple[list[str], dict[str, object]]:
    names: list[str] = []
    found: dict[str, object] = {}
    if sys.platform == "win32":
        import winreg

        root = winreg.HKEY_LOCAL_MACHINE if hive == "HKLM" else winreg.HKEY_CURRENT_USER
        with contextlib.suppress(OSError), winreg.OpenKey(root, path) as key:
            key_count, value_count, _changed = winreg.QueryInfoKey(key)
            names = [winreg.EnumKey(key, index) for index in range(key_count)]
            entries = [winreg.EnumValue(key, index) for index in range(value_count)]
            found = {name.lower(): value for name, value, _kind in entries}
    return names, found
