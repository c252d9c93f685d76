"""Laying out and painting a heat map. Only the cells in sight are read, so any size is quick."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.gui.app.look import Look
from milviewer.gui.background.pixmaps import as_image
from milviewer.gui.widgets.captions import fitted
from milviewer.gui.widgets.painting import SYMBOL_INDENT, SYMBOL_SIDE, paint_class

Cell = tuple[int, int]

_GAP = 6
_SMALLEST_TYPE = 10
_LONGEST_LABEL = 260
_LARGEST_CELL = QSizeF(170, 150)
_LABELS_MEASURED = 200
_MOST_WRAPPED = 8
_ROWS_AT_ONCE = 128
"""Qt holds the GIL while it scales an image, or compresses one for an SVG file."""
_SYMBOL_BOX = QRectF(-SYMBOL_SIDE / 2, -SYMBOL_SIDE / 2, SYMBOL_SIDE, SYMBOL_SIDE)
_SINGLE = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine


@dataclass(frozen=True, eq=False)
class Matrix:
    values: Floats
    row_labels: Sequence[str] | None
    column_labels: Sequence[str] | None
    levels: tuple[float, float]
    cell_text: Callable[[int, int], str] | None = None
    titles: tuple[str, str] = ("", "")
    classes: tuple[bool, bool] = (False, False)
    signed: bool = False


@dataclass(frozen=True, eq=False)
class Sheet:
    """A matrix in a rectangle: its labels stay in place while its cells scroll."""

    matrix: Matrix
    font: QFont
    area: QRectF
    """Where cells are seen."""
    cell: QSizeF
    scroll: QPointF
    size: QSizeF
    """Of the labels and the cells in sight, together."""
    slant: int
    """The angle of the columns' labels: the narrower the columns, the steeper."""

    @classmethod
    def fitted(cls, matrix: Matrix, font: QFont, size: QSizeF, least: float = 0) -> "Sheet":
        """All of the matrix in ``size``, unless that makes cells smaller than ``least``."""
        metrics, (rows, columns) = QFontMetricsF(font), matrix.values.shape
        left, top = (_GAP + (metrics.height() + 2) * bool(title) for title in matrix.titles)
        left += min(_label_width(matrix, 0, metrics), 0.3 * size.width())
        names = _label_width(matrix, 1, metrics)
        across = max(least, min((size.width() - left - _GAP) / columns, _LARGEST_CELL.width()))
        upright = across >= min(names, 76) or _wrap_into(matrix.column_labels, font, across - 3)
        slant = 0 if upright else 45 if across >= 30 else 90
        reach = min(names, 0.26 * size.height(), _LONGEST_LABEL) * math.sin(math.radians(slant))
        top += reach + (metrics.height() + 2 if slant < 90 else _GAP) * bool(names)
        # Upright names may take a second row, and their symbols go under them.
        top += metrics.height() * upright * ((names > across) + matrix.classes[1])
        margins = QSizeF(left + max(_GAP, reach * (slant == 45)), top + _GAP)
        room = (size - margins).expandedTo(QSizeF(1, 1))
        cell = QSizeF(room.width() / columns, room.height() / rows).boundedTo(_LARGEST_CELL)
        cell = cell.expandedTo(QSizeF(least, least))
        room = room.boundedTo(QSizeF(cell.width() * columns, cell.height() * rows))
        area = QRectF(QPointF(left, top), room)
        return cls(matrix, font, area, cell, QPointF(), room + margins, slant)

    @property
    def whole(self) -> QSizeF:
        rows, columns = self.matrix.values.shape
        return QSizeF(self.cell.width() * columns, self.cell.height() * rows)

    def scrolled_to(self, scroll: QPointF) -> "Sheet":
        spare = self.whole - self.area.size()
        x, y = min(scroll.x(), spare.width()), min(scroll.y(), spare.height())
        return replace(self, scroll=QPointF(max(0, x), max(0, y)))

    def box(self, row: float, column: float) -> QRectF:
        corner = QPointF(column * self.cell.width(), row * self.cell.height())
        return QRectF(self.area.topLeft() + corner - self.scroll, self.cell)

    def place(self, point: QPointF) -> tuple[float, float]:
        """A point as a fractional row and column."""
        point = point - self.area.topLeft() + self.scroll
        return point.y() / self.cell.height(), point.x() / self.cell.width()

    def cell_at(self, point: QPointF) -> Cell | None:
        (row, column), (rows, columns) = self.place(point), self.matrix.values.shape
        inside = self.area.contains(point) and row < rows and column < columns
        return (int(row), int(column)) if inside else None

    def paint(self, painter: QPainter, look: Look, marked: Sequence[Cell | None] = ()) -> None:
        """``marked`` holds the current cell, and the one under the pointer."""
        colours = look.colours
        painter.save()
        painter.setClipRect(self.area)
        self._paint_cells(painter, look)
        painter.setClipRect(self.area.adjusted(-2, -2, 2, 2))
        for cell, pen in zip(marked, ((colours.text, 2), (colours.muted, 1)), strict=False):
            if cell is not None:
                painter.setPen(QPen(QColor(pen[0]), pen[1]))
                painter.drawRect(self.box(*cell))
        painter.restore()
        lit = next((cell for cell in reversed(marked) if cell is not None), None)
        for axis in (0, 1):
            self._paint_labels(painter, look, axis, None if lit is None else lit[axis])
        self._paint_frame(painter, QColor(colours.muted))

    def _in_sight(self, axis: int) -> range:
        first, last = (self.place(p)[axis] for p in (self.area.topLeft(), self.area.bottomRight()))
        return range(int(first), min(math.ceil(last - 1e-6), self.matrix.values.shape[axis]))

    def _paint_cells(self, painter: QPainter, look: Look) -> None:
        rows, columns = self._in_sight(0), self._in_sight(1)
        down, across = _thinned(rows, self.area.height()), _thinned(columns, self.area.width())
        pixels = _coloured(self.matrix, self.matrix.values[np.ix_(down, across)], look)
        seen = self.box(rows.start, columns.start).united(self.box(rows[-1], columns[-1]))
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, False)
        pitch = seen.height() / len(pixels)
        for first in range(0, len(pixels), _ROWS_AT_ONCE):
            # Bands overlap by a row, so that no seam shows.
            band = pixels[first : first + _ROWS_AT_ONCE + 1]
            box = QRectF(seen.left(), seen.top() + first * pitch, seen.width(), len(band) * pitch)
            painter.drawImage(box, as_image(band))
        if min(self.cell.width(), self.cell.height()) < 7:
            return
        gap, surface = 1 + (self.cell.height() > 30), QColor(look.colours.surface)
        for y in (self.box(row, 0).top() for row in rows[1:]):
            painter.fillRect(QRectF(seen.left(), round(y - gap / 2), seen.width(), gap), surface)
        for x in (self.box(0, column).left() for column in columns[1:]):
            painter.fillRect(QRectF(round(x - gap / 2), seen.top(), gap, seen.height()), surface)
        if self.matrix.cell_text is not None and min(self.cell.toSize().toTuple()) >= 13:
            self._paint_texts(painter, self.matrix.cell_text, pixels @ (0.3, 0.59, 0.11) < 140)

    def _paint_texts(
        self, painter: QPainter, text_of: Callable[[int, int], str], dark: np.ndarray
    ) -> None:
        font = QFont(self.font)
        size = min(0.34 * self.cell.height(), 0.24 * self.cell.width(), 17)
        font.setPixelSize(round(max(_SMALLEST_TYPE, size)))
        painter.setFont(font)
        metrics = QFontMetricsF(font)
        for down, row in enumerate(self._in_sight(0)):
            for across, column in enumerate(self._in_sight(1)):
                text = text_of(row, column)
                if text and metrics.horizontalAdvance(text) <= self.cell.width():
                    painter.setPen(QColor("white" if dark[down, across] else "black"))
                    painter.drawText(self.box(row, column), Qt.AlignmentFlag.AlignCenter, text)

    def _paint_labels(self, painter: QPainter, look: Look, axis: int, lit: int | None) -> None:
        if (labels := (self.matrix.row_labels, self.matrix.column_labels)[axis]) is None:
            return
        line, colours = QFontMetricsF(self.font).height(), look.colours
        pitch = self.cell.width() if axis else self.cell.height()
        step, seen = math.ceil(0.9 * line / pitch), self._in_sight(axis)
        shown = [n for n in seen[-seen.start % step :: step] if lit is None or abs(n - lit) >= step]
        title = (line + 2) * bool(self.matrix.titles[axis])
        for index in [*shown, *([lit] if lit is not None and lit in seen else [])]:
            middle = self.box(index, index).center()
            painter.save()
            painter.setFont(self.font)
            painter.setPen(QColor(colours.accent if index == lit else colours.text))
            if axis == 0:
                painter.translate(self.area.left() - _GAP, middle.y())
                room = self.area.left() - _GAP - title
            elif self.slant:
                painter.translate(middle.x(), self.area.top() - _GAP)
                painter.rotate(-self.slant)
                room = self.area.top() - title - _GAP
                room = room if self.slant == 90 else (room - line / 2) * math.sqrt(2)
            else:
                painter.translate(middle.x(), self.area.top() - line / 2 - 3)
                room = self.cell.width() - 4
            at = (middle.y() - self.area.top(), middle.x() - self.area.left())[axis]
            if 0 <= at <= (self.area.height(), self.area.width())[axis]:
                if axis and not self.slant:
                    self._paint_upright(painter, look, labels[index], room)
                else:
                    self._paint_label(painter, look, axis, labels[index], room)
            painter.restore()

    def _paint_label(
        self, painter: QPainter, look: Look, axis: int, name: str, room: float
    ) -> None:
        """A row's label ends at the painter's origin, and a slanted one starts there."""
        line, indent = QFontMetricsF(self.font).height(), SYMBOL_INDENT * self.matrix.classes[axis]
        roomy = axis == 0 and self.cell.height() >= 2 * line
        texts, font = fitted(name, self.font, room - indent + 1, 1 + roomy)
        width = max(map(QFontMetricsF(font).horizontalAdvance, texts))
        # A class's symbol goes at the end that touches the cells.
        symbol, words = (-SYMBOL_SIDE, -width - indent) if axis == 0 else (0, indent)
        top = -len(texts) * line / 2
        painter.setFont(font)
        for number, text in enumerate(texts):
            painter.drawText(QRectF(words, top + number * line, width + 2, line), _SINGLE, text)
        if indent:
            painter.translate(symbol + SYMBOL_SIDE / 2, 0)
            painter.rotate(self.slant * axis)  # A turned triangle is another class's symbol.
            paint_class(painter, look, name, _SYMBOL_BOX)

    def _paint_upright(self, painter: QPainter, look: Look, name: str, room: float) -> None:
        line, has_symbol = QFontMetricsF(self.font).height(), self.matrix.classes[1]
        texts, font = fitted(name, self.font, room + 1, 2)
        painter.setFont(font)
        for up, text in enumerate(reversed(texts), start=has_symbol):
            box = QRectF(-room, -(up + 0.5) * line, 2 * room, line)
            painter.drawText(box, _SINGLE | Qt.AlignmentFlag.AlignHCenter, text)
        if has_symbol:
            paint_class(painter, look, name, _SYMBOL_BOX)

    def _paint_frame(self, painter: QPainter, colour: QColor) -> None:
        """The titles of the axes, and bars that tell how much is out of sight."""
        area, whole, line = self.area, self.whole, QFontMetricsF(self.font).height()
        painter.save()
        if (share := area.height() / whole.height()) < 0.999:
            top = area.top() + share * self.scroll.y()
            painter.fillRect(
                QRectF(area.right() + 2, top, 3, max(4, share * area.height())), colour
            )
        if (share := area.width() / whole.width()) < 0.999:
            left = area.left() + share * self.scroll.x()
            painter.fillRect(
                QRectF(left, area.bottom() + 2, max(4, share * area.width()), 3), colour
            )
        painter.setFont(self.font)
        painter.setPen(colour)
        centred = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip
        painter.drawText(QRectF(area.left(), 2, area.width(), line), centred, self.matrix.titles[1])
        painter.rotate(-90)
        beside = QRectF(-area.bottom(), 0, area.height(), line)
        painter.drawText(beside, centred, self.matrix.titles[0])
        painter.restore()


def readable_side(matrix: Matrix, font: QFont) -> float:
    """The smallest cell with room for its label, and for numbers like those on the diagonal."""
    small = QFont(font)
    small.setPixelSize(_SMALLEST_TYPE)
    diagonal = _thinned(range(min(matrix.values.shape)), _LABELS_MEASURED).tolist()
    texts = map(matrix.cell_text, diagonal, diagonal) if matrix.cell_text else ()
    widest = max(map(QFontMetricsF(small).horizontalAdvance, texts), default=0)
    return max(QFontMetricsF(font).height() + 2, widest + 4)


def _label_width(matrix: Matrix, axis: int, metrics: QFontMetricsF) -> float:
    if (labels := (matrix.row_labels, matrix.column_labels)[axis]) is None:
        return 0
    some = (labels[int(index)] for index in _thinned(range(len(labels)), _LABELS_MEASURED))
    longest = max(map(metrics.horizontalAdvance, some), default=0)
    return min(longest, _LONGEST_LABEL) + SYMBOL_INDENT * matrix.classes[axis] + 4


def _wrap_into(labels: Sequence[str] | None, font: QFont, width: float) -> bool:
    """Whether each of a few labels fits whole in two rows."""
    if labels is None or len(labels) > _MOST_WRAPPED:
        return False
    return not any("…" in "".join(fitted(one, font, width, 2)[0]) for one in labels)


def _thinned(indices: range, at_most: float) -> Ints:
    count = min(len(indices), math.ceil(at_most))
    return indices.start + np.arange(count) * len(indices) // max(1, count)


def _coloured(matrix: Matrix, values: Floats, look: Look) -> Pixels:
    colours, (low, high) = look.colours, matrix.levels
    none, full, wrong = (
        np.array(list(bytes.fromhex(name[1:])))
        for name in (colours.window, colours.accent, colours.bad)
    )
    steps = np.linspace(0, 1, 128)[:, None]
    table = np.concatenate([(none + steps * (wrong - none))[:0:-1], none + steps * (full - none)])
    shares = np.nan_to_num((values.astype(np.float32) - low) / ((high - low) or 1))
    places = 127 + np.rint(127 * shares.clip(-1 if matrix.signed else 0, 1)).astype(np.intp)
    return np.asarray(table.astype(np.uint8).take(places, axis=0))
