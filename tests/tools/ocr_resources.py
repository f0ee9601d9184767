"""Makes the font and the test page in resources/ocr/, from Debian's fonts-noto-cjk. It needs fonttools too."""

import contextlib
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from paddle_wizard.model.resources import resource

NOTO = Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc")
SIMPLIFIED_CHINESE = 2


def make_font(target):
    """GBK, which is what the font that it stands in for covers, and the Latin letters with accents."""
    characters = set(map(chr, range(0x20, 0x180)))
    for code in range(0x8140, 0xFEFF):
        with contextlib.suppress(UnicodeDecodeError):
            characters.update(code.to_bytes(2).decode("gbk"))
    font = TTFont(NOTO, fontNumber=SIMPLIFIED_CHINESE)
    subsetter = subset.Subsetter(subset.Options(hinting=False, layout_features=[], name_IDs=["*"]))
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    font.save(target)


def make_page(lines, font, target):
    """Laid out as a page, with wide margins: the default pipeline judges its orientation and flattens it first."""
    page = Image.new("L", (960, 800), "white")
    for number, line in enumerate(lines):
        ImageDraw.Draw(page).text((130, 120 + 80 * number), line, "black", ImageFont.truetype(font, 38))
    page.save(target, optimize=True)


if __name__ == "__main__":
    make_font(resource("ocr/NotoSansSC-GBK.otf"))
    known = resource("ocr/sample.txt").read_text(encoding="utf-8").splitlines()
    make_page(known, resource("ocr/NotoSansSC-GBK.otf"), resource("ocr/sample.png"))
