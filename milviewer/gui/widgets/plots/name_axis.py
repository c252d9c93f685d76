"""A heat map's axis. Unlike pyqtgraph's own, it wraps and slants names, and marks classes."""

import math
from collections.abc import Sequence
from itertools import groupby

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from milviewer.gui.app.theme import Look
from milviewer.gui.widgets.captions import fitted, paint_caption
from milviewer.gui.widgets.painting import SYMBOL_INDENT, paint_bullet

_GAP = 6
_LONGEST_NAME = 260
_MOST_WRAPPED = 8
_ALIGN = Qt.AlignmentFlag


class NameAxis(pg.AxisItem):  # type: ignore[misc]
    """At the left or the top. Name ``n`` labels the cells between ``n`` and ``n + 1``."""

    def __init__(self, side: str) -> None:
        super().__init__(side)
        self.slant = 0
        self.lit: int | None = None
        self.show_names((), "", classes=False, banded=False)

    def show_names(self, names: Sequence[str], title: str, *, classes: bool, banded: bool) -> None:
        self.names, self._indent = () if banded else names, SYMBOL_INDENT * classes
        self.bands: list[tuple[str, int, int]] = []
        """Each run of one class, with where it starts and stops."""
        for name, run in groupby(names if banded else ()):
            start = self.bands[-1][2] if self.bands else 0
            self.bands.append((name, start, start + len(list(run))))
        self.setLabel(title or None)

    def fit(self, font: QFont, most: float, column_width: float = 0) -> float:
        """Choose the slant for columns of this width. Returns the room needed, up to ``most``."""
        self.setFont(font)
        metrics = QFontMetricsF(font)
        line, widest = metrics.height(), max(map(metrics.horizontalAdvance, self.names), default=0)
        room = min(min(widest, _LONGEST_NAME) + self._indent + 4, most)
        self.slant = slant_for(self.names, font, column_width) if column_width else 0
        if not self.names:
            room = (line + 2) * bool(self.bands)
        elif column_width and not self.slant:
            room = line * (1 + (widest > column_width - 4) + bool(self._indent))
        elif self.slant == 45:
            room = (room + line) * math.sqrt(0.5)
        self._room = room
        return room + _GAP + (line + 4) * bool(self.label.isVisible())

    def boundingRect(self) -> QRectF:
        """Slanted names lean past the axis's end."""
        return QRectF(self.rect()).adjusted(-10, -10, 10 + self.height() * (self.slant == 45), 10)

    def paint(self, painter: QPainter, option: object, widget: object) -> None:
        look, top = self.getViewWidget().look, self.orientation == "top"
        (low, high), line = sorted(self.range), QFontMetricsF(self.font()).height()
        pitch = (self.width() if top else self.height()) / (high - low)
        painter.setFont(self.font())
        painter.setPen(QColor(look.colours.text))
        painter.translate(*((0, self.height() - _GAP) if top else (self.width() - _GAP, 0)))
        for name, start, stop in self.bands:
            first, last = (max(start, low) - low) * pitch, (min(stop, high) - low) * pitch
            if last - first > 1:
                painter.save()
                painter.rotate(0 if top else -90)
                band = QRectF(first if top else -last, 0, last - first - 1, 4)
                painter.fillRect(band, look.colour(name))
                paint_caption(painter, band.adjusted(0, -line, 0, -5), name, 1, _ALIGN.AlignHCenter)
                painter.restore()
        step, lit = math.ceil(0.9 * line / max(pitch, 1e-6)), self.lit
        seen = range(math.ceil(low - 0.5), min(math.floor(high + 0.5), len(self.names)))
        shown = [n for n in seen[-seen.start % step :: step] if lit is None or abs(n - lit) >= step]
        for index in [*shown, *([lit] if lit is not None and lit in seen else [])]:
            along = (index + 0.5 - low) * pitch
            painter.save()
            painter.translate(*((along, 0) if top else (0, along)))
            painter.setPen(QColor(look.colours.accent if index == lit else look.colours.text))
            self._paint_name(painter, look, self.names[index], pitch, line)
            painter.restore()

    def _paint_name(
        self, painter: QPainter, look: Look, name: str, pitch: float, line: float
    ) -> None:
        """The painter's origin is beside the cells. A class's symbol goes there, never turned."""
        top, indent = self.orientation == "top", self._indent
        if indent:
            x, y = (-4.5, -line + 4) if top else (-9, -line / 2)
            paint_bullet(painter, look, name, QRectF(x, y, indent, line))
        if self.slant:
            painter.translate(0, -indent)
            painter.rotate(-self.slant)
            length = self._room if self.slant == 90 else self._room * math.sqrt(2) - line
            paint_caption(painter, QRectF(0, -line / 2, length - indent, line), name)
            return
        width, most = (pitch - 3, 2) if top else (self._room - indent, 1 + (pitch >= 2 * line))
        rows = len(fitted(name, self.font(), width, most)[0])
        x, y = (-width / 2, -indent - rows * line) if top else (-self._room, -rows * line / 2)
        align = _ALIGN.AlignHCenter if top else _ALIGN.AlignRight
        paint_caption(painter, QRectF(x, y, width, line), name, rows, align)


def slant_for(names: Sequence[str], font: QFont, width: float) -> int:
    """The angle of the names of columns of this width: 0 if they fit or wrap, else 45 or 90."""
    widest = max(map(QFontMetricsF(font).horizontalAdvance, names), default=0)
    wrapped = ("".join(fitted(name, font, width - 3, 2)[0]) for name in names)
    wraps = len(names) <= _MOST_WRAPPED and not any("…" in name for name in wrapped)
    return 0 if width >= min(widest + 4, 76) or wraps else 45 if width >= 30 else 90
