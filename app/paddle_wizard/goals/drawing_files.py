"""The font that a toolkit draws its results with, and a picture to try it on. Both come with the wizard."""

import contextlib
import os
from pathlib import Path

from paddle_wizard.goals.model_folder import set_aside
from paddle_wizard.model.resources import resource
from paddle_wizard.system.files import write_atomically

FONT, SAMPLE = "ocr/NotoSansSC-GBK.otf", "ocr/sample.png"
# PaddleX downloads these unless they are in its cache. Ours, which is free to pass on, stands in for both.
FONT_NAMES = ("simfang.ttf", "PingFang-SC-Regular.ttf")
_FONT_STARTS = (b"\0\1\0\0", b"OTTO", b"true", b"ttcf")


def font_in(cache: Path) -> Path:
    return cache / "fonts" / FONT_NAMES[0]


def sample_in(cache: Path) -> Path:
    return cache / "paddle-wizard-sample.png"


def lacking_fonts(cache: Path) -> list[Path]:
    return [path for name in FONT_NAMES if not _is_font(path := cache / "fonts" / name)]


def supply_drawing_files(cache: Path, font: Path | None = None) -> None:
    """A file in a font's place that is no font, such as a sign-in page, is kept under another name."""
    for path in lacking_fonts(cache):
        if os.path.lexists(path):
            set_aside(path)
        write_atomically(path, (font or resource(FONT)).read_bytes())
    if not os.path.lexists(sample_in(cache)):
        write_atomically(sample_in(cache), resource(SAMPLE).read_bytes())


def _is_font(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(4) in _FONT_STARTS
    return False
