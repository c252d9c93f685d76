"""A band of text and colour keys below a saved picture."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from milviewer.core.arrays import Pixels

# Pillow's own font has little beyond ASCII. These come with Linux, Windows or macOS.
_FONTS = (
    "DejaVuSans.ttf",
    "segoeui.ttf",
    "Arial Unicode.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
    "malgun.ttf",
    "Nirmala.ttc",
)
_UNASSIGNED = "\U0010ffff"
_NARROWEST = 360
_PAPER, _INK, _SOFT_INK = (24, 26, 32), (245, 245, 245), (200, 203, 210)
_LONGEST_TEXT = 200

_Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def add_legend(pixels: Pixels, title: str, keys: Sequence[tuple[Pixels, str]]) -> Pixels:
    """The picture above its title and a line for each (swatch, meaning)."""
    rows, columns = pixels.shape[:2]
    width = max(columns, _NARROWEST)
    size = max(14, width // 42)
    line = round(1.55 * size)
    sheet = Image.new("RGB", (width, rows + line * (len(keys) + 1) + size), _PAPER)
    sheet.paste(Image.fromarray(pixels), ((width - columns) // 2, 0))
    font = _font_for(title + "".join(text for _, text in keys), size)
    draw = ImageDraw.Draw(sheet)
    middle = rows + (size + line) // 2
    draw.text((size, middle), _fitted(title, font, width - 2 * size), _INK, font, "lm")
    for swatch, text in keys:
        middle += line
        key = Image.fromarray(swatch).convert("RGBA").resize((line - 2, line - 2))
        sheet.paste(key, (size, middle - line // 2 + 1), key)
        draw.text((3 * size, middle), _fitted(text, font, width - 4 * size), _SOFT_INK, font, "lm")
    return np.array(sheet)


def _font_for(text: str, size: int) -> _Font:
    """The first font that has every letter of ``text``, or else the one that lacks fewest."""
    fonts: list[_Font] = []
    for name in _FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
            if not _lacking(fonts[-1], text):
                return fonts[-1]
    return min([*fonts, ImageFont.load_default(size)], key=lambda font: _lacking(font, text))


def _lacking(font: _Font, text: str) -> int:
    box = bytes(font.getmask(_UNASSIGNED))
    return sum(bytes(font.getmask(letter)) == box for letter in set(text) if not letter.isspace())


def _fitted(text: str, font: _Font, width: int) -> str:
    shown = kept = " ".join(text.split())[:_LONGEST_TEXT]
    while font.getlength(shown) > width:
        kept = kept[:-1]
        shown = kept + "…"
    return shown
