"""A white sheet of pictures and text, measured in points from its top left, drawn by matplotlib."""

import io
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import matplotlib.style
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from milviewer.core.arrays import Pixels
from milviewer.vision.drawing.palette import Colour

WIDTH = 180 / 25.4 * 72
"""Two columns of a journal: 180 mm."""
INK, SOFT_INK = "#000000", "#50545c"
LEADING = 1.28

_FONTS = ("Arial", "Helvetica", "Liberation Sans", "DejaVu Sans")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "milviewer",
    "image.composite_image": False,
    "text.hinting": "none",
    "text.parse_math": False,
}
_DRAWING = threading.Lock()
"""matplotlib's settings are global."""


@contextmanager
def new_sheet() -> Iterator["Sheet"]:
    with _DRAWING, matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `Sheet.lacking` has them.
        # It would say of each font that has no bold that it takes the nearest weight.
        (log := logging.getLogger(font_manager.__name__)).addFilter(quiet := logging.Filter("none"))
        try:
            yield Sheet()
        finally:
            log.removeFilter(quiet)


class Sheet:
    def __init__(self) -> None:
        self._figure = Figure(facecolor="white")
        self._axes = self._figure.add_axes((0, 0, 1, 1))
        self._axes.set_axis_off()
        installed = font_manager.fontManager.get_font_names()
        self._fonts = [name for name in _FONTS if name in installed]
        self.lacking: set[str] = set()
        """The letters that no font on this machine has."""

    def picture(self, pixels: Pixels, x: float, y: float, width: float) -> None:
        extent = (x, x + width, y + width * pixels.shape[0] / pixels.shape[1], y)
        self._axes.imshow(pixels, extent=extent, aspect="auto", interpolation="lanczos")

    def dot(self, colour: Colour, x: float, y: float, size: float) -> float:
        """Before a line of text of that size. Gives the room that it takes."""
        middle = (x + 0.4 * size, y + 0.6 * size)
        self._axes.plot(*middle, "o", ms=0.75 * size, mew=0, color=f"#{bytes(colour).hex()}")
        return 1.15 * size

    def rule(self, colour: Colour, x: float, y: float, width: float) -> None:
        self._axes.hlines(y, x, x + width, f"#{bytes(colour).hex()}", linewidth=0.8)

    def text(
        self,
        text: str,
        x: float,
        y: float,
        width: float,
        size: float,
        lines: int = 1,
        *,
        bold: bool = False,
        colour: str = INK,
        centred: bool = False,
    ) -> float:
        """Wrapped, and cut in the middle of its last line if it is too long. Gives its height."""
        text = "".join(one if one.isprintable() else "�" for one in " ".join(text.split()))
        fonts = self._fonts_for(text)
        widths = [size * _advance(letter, fonts, bold) for letter in text]
        wrapped = _wrapped(text, widths, width, lines, size * _advance("…", fonts, bold))
        for number, line in enumerate(wrapped):
            self._axes.text(
                x + centred * width / 2,
                y + size * (0.95 + LEADING * number),
                line,
                color=colour,
                ha="center" if centred else "left",
                fontproperties=_font((*fonts, "sans-serif"), bold, size),
            )
        return LEADING * size * len(wrapped)

    def saved(self, height: float, kind: str, dpi: float) -> bytes:
        self._figure.set_size_inches(WIDTH / 72, height / 72)
        self._axes.set(xlim=(0, WIDTH), ylim=(height, 0))
        undated = {"Date": None} if kind == "svg" else {}
        self._figure.savefig(file := io.BytesIO(), format=kind, dpi=dpi, metadata=undated)
        return file.getvalue()

    def _fonts_for(self, text: str) -> tuple[str, ...]:
        """The usual ones, and then any that has a letter which they lack."""
        fonts = list(self._fonts)
        for letter in sorted(set(text)):
            if not any(_has(font, letter) for font in fonts):
                if (other := _font_with(letter)) is None:
                    self.lacking.add(letter)
                else:
                    fonts.append(other)
        return tuple(fonts)


def _wrapped(text: str, widths: list[float], room: float, most: int, dots: float) -> list[str]:
    def fitting(some: list[float], room: float) -> int:
        return next((n for n in range(len(some)) if sum(some[: n + 1]) > room), len(some))

    lines: list[str] = []
    while (end := max(1, fitting(widths, room))) < len(text):
        if len(lines) == most - 1:  # Long names often differ only at their ends.
            head, tail = (fitting(side, (room - dots) / 2) for side in (widths, widths[::-1]))
            return [*lines, f"{text[:head]}…{text[len(text) - tail :]}"]
        # A per cent sign stays with its number.
        if (space := text.replace(" %", "%%").rfind(" ", 0, end + 1)) > end // 3:
            end = space + 1
        lines.append(text[:end].rstrip())
        text, widths = text[end:], widths[end:]
    return [*lines, text] if text else lines


def _font(fonts: tuple[str, ...], bold: bool, size: float) -> FontProperties:
    return FontProperties(family=list(fonts), weight="bold" if bold else "normal", size=size)


@cache
def _advance(letter: str, fonts: tuple[str, ...], bold: bool) -> float:
    """A letter's width at size 1. It is measured between two others, since a space has no ink."""
    font = _font(fonts, bold, 1)
    wide, bare = (
        text_to_path.get_text_width_height_descent(text, font, False)[0]
        for text in (f"|{letter}|", "||")
    )
    return float(wide - bare)


@cache
def _has(font: str, letter: str) -> bool:
    found = font_manager.get_font(font_manager.findfont(FontProperties(family=[font])))
    return bool(found.get_char_index(ord(letter)))


@cache
def _font_with(letter: str) -> str | None:
    names = sorted(font_manager.fontManager.get_font_names(), key=lambda n: ("Sans" not in n, n))
    # Those fonts have a placeholder for every letter.
    real = (name for name in names if "lastresort" not in name.lower().replace(" ", ""))
    return next((name for name in real if _has(name, letter)), None)
