"""Fitting a name into little room: it wraps, then shrinks, and is cut only as a last resort."""

import re

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontInfo, QFontMetricsF, QPainter

_SHRINKAGE = 2
"""How many pixels smaller the type may become."""
_BREAK = re.compile(r"[\s_/-]+")


def fitted(text: str, font: QFont, width: float, rows: int = 1) -> tuple[list[str], QFont]:
    """The lines to draw, in one row or two, and the font to draw them in."""
    for less in range(_SHRINKAGE + 1):
        metrics = QFontMetricsF(used := _smaller(font, less))
        lines = [text]
        if rows > 1 and metrics.horizontalAdvance(text) > width:
            lines = _halves(text, metrics)
        if max(map(metrics.horizontalAdvance, lines)) <= width:
            return lines, used
    # Long names often differ only at their ends.
    return [metrics.elidedText(one, Qt.TextElideMode.ElideMiddle, width) for one in lines], used


def rows_needed(longest: str, font: QFont, width: float) -> int:
    return 1 if fitted(longest, font, width)[0] == [longest] else 2


def least_width(text: str, font: QFont) -> float:
    """The narrowest that two rows can be and cut nothing off."""
    metrics = QFontMetricsF(_smaller(font, _SHRINKAGE))
    return max(map(metrics.horizontalAdvance, _halves(text, metrics)))


def paint_caption(
    painter: QPainter,
    line: QRectF,
    text: str,
    rows: int = 1,
    align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
) -> int:
    """Draw in ``line`` and, if ``rows`` allows, under it. Gives the number of rows taken."""
    font = painter.font()
    lines, used = fitted(text, font, line.width(), rows)
    painter.setFont(used)
    flags = align | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine
    flags |= Qt.TextFlag.TextDontClip
    for number, one in enumerate(lines):
        painter.drawText(line.translated(0, number * line.height()), flags, one)
    painter.setFont(font)
    return len(lines)


def _smaller(font: QFont, pixels: int) -> QFont:
    made = QFont(font)
    if pixels:
        made.setPixelSize(QFontInfo(font).pixelSize() - pixels)
    return made


def _halves(text: str, metrics: QFontMetricsF) -> list[str]:
    cuts = [found.end() for found in _BREAK.finditer(text) if found.end() < len(text)]
    pairs = ([text[:cut].rstrip(), text[cut:]] for cut in cuts)
    return min(pairs, key=lambda pair: max(map(metrics.horizontalAdvance, pair)), default=[text])
