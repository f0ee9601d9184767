"""Whether the system is set up for mainland China. It is read from settings, never from the network."""

import contextlib
import os
import re
import sys
from pathlib import Path

from paddle_wizard.system import windows_registry

_ZONES = re.compile(r"Asia/(Shanghai|Chongqing|Chungking|Harbin|Urumqi)|\bPRC\b")
_WINDOWS_NATION = "45"


def is_in_china() -> bool:
    if sys.platform == "win32":
        return windows_registry.values("HKCU", r"Control Panel\International\Geo").get("nation") == _WINDOWS_NATION
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LANG"))), "")
    return bool(re.match(r"[a-z]+_CN\b", locale) or _ZONES.search(_time_zone()))


def _time_zone() -> str:
    with contextlib.suppress(OSError):
        return os.environ.get("TZ") or str(Path("/etc/localtime").readlink())
    return ""
