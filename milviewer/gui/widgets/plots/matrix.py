"""A heat map of any size, whose cells can be chosen with the pointer or the keyboard."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetricsF,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QWheelEvent,
)

from milviewer.core.arrays import Floats
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.navigation import ARROW_KEYS, ZOOM_KEYS, wheel_zoom
from milviewer.gui.widgets.plots.name_axis import NameAxis
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.text import tip

Cell = tuple[int, int]

_STEPS: dict[int, tuple[int, int]] = {
    **{key: (down, across) for key, (across, down) in ARROW_KEYS.items()},
    Qt.Key.Key_PageUp: (-10, 0),
    Qt.Key.Key_PageDown: (10, 0),
    Qt.Key.Key_Home: (0, -(2**31)),
    Qt.Key.Key_End: (0, 2**31),
    **dict.fromkeys((Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space), (0, 0)),
}
_LARGEST_CELL = (170, 150)
_LARGEST_ZOOM = 48
_SMALLEST_TYPE = 10
_READABLE_WHEN_SAVED = 150
"""With more rows or columns than this, a saved picture is an overview."""


class _Cells(pg.ImageItem):  # type: ignore[misc]
    """The cells in sight, a pixel each, with gaps and text where they are drawn large enough."""

    def __init__(self) -> None:
        super().__init__()
        self.text: Callable[[int, int], str] | None = None
        self.first: Cell = (0, 0)

    def paint(self, painter: QPainter, *options: object) -> None:
        super().paint(painter, *options)
        placed, widget = painter.transform(), self.getViewWidget()
        if self.image is None or (side := min(placed.m11(), placed.m22())) < 7:
            return
        rows, columns = self.image.shape[:2]
        painter.setPen(widget.pen(widget.look.colours.surface, 1 + (side > 30)))
        for row in range(1, rows):
            painter.drawLine(0, row, columns, row)
        for column in range(1, columns):
            painter.drawLine(column, 0, column, rows)
        if self.text is None or side < 13:
            return
        font, dark = widget.font(), self.image @ (0.3, 0.59, 0.11) < 140
        font.setPixelSize(
            round(np.clip(min(placed.m22() / 3, placed.m11() / 4), _SMALLEST_TYPE, 17))
        )
        painter.resetTransform()
        painter.setFont(font)
        for row, column in product(range(rows), range(columns)):
            text = self.text(self.first[0] + row, self.first[1] + column)
            if text and painter.fontMetrics().horizontalAdvance(text) <= placed.m11():
                painter.setPen(QColor("white" if dark[row, column] else "black"))
                box = placed.mapRect(QRectF(column, row, 1, 1))
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)


class HeatMap(Plot):
    """The wheel scrolls, or zooms with Ctrl; dragging pans. Labels stay in sight."""

    cell_chosen = Signal(int, int)
    values: Floats = np.empty((0, 0))

    def __init__(self, session: Session, name: str) -> None:
        rows, columns = NameAxis("left"), NameAxis("top")
        super().__init__(session, name, left=rows, top=columns)
        del self.clear  # pyqtgraph sets one on each instance, which would hide this class's.
        self.rows, self.columns, self.cells = rows, columns, _Cells()
        self.current: Cell | None = None
        self._least_side = 0.0
        self._frames = pg.PlotCurveItem(antialias=False), pg.PlotCurveItem(antialias=False)
        for item in (self.cells, *self._frames):
            self.view.addItem(item)
        self.hideAxis("bottom")
        self.showAxis("top")
        self.view.invertY()
        self.setMouseEnabled(True, True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.addAction("Show it whole", self.show_whole)
        self.addAction("Zoom to read", self.show_readable)
        self.clear()
        session.training.reset.connect(self.clear)
        self.view.sigRangeChanged.connect(self.redraw)
        self.scene().sigMouseClicked.connect(self._click)

    def show_matrix(
        self,
        values: Floats,
        row_labels: Sequence[str] = (),
        column_labels: Sequence[str] = (),
        *,
        levels: tuple[float, float] = (0, 1),
        cell_text: Callable[[int, int], str] | None = None,
        hint: Callable[[int, int], str] | None = None,
        titles: tuple[str, str] = ("", ""),
        classes: tuple[bool, bool] = (False, False),
        banded: bool = False,
        signed: bool = False,
    ) -> None:
        """With the same shape as before, the zoom and the current cell stay.

        ``levels`` are the values of no colour and of full colour. With ``signed``, values below
        the first take the colour of mistakes. ``titles`` name the rows and the columns, and
        ``classes`` says which of their labels get a class's symbol. With ``banded``, each run of
        one class gets a band in place of its labels.
        """
        if self.values.shape != values.shape:
            self.current, self._least_side = None, 0
        self.values, self._levels, self._signed = values, levels, signed
        self.cells.text, self._hint = cell_text, hint
        self.rows.show_names(row_labels, titles[0], classes=classes[0], banded=banded)
        self.columns.show_names(column_labels, titles[1], classes=classes[1], banded=banded)
        self.plotItem.setVisible(bool(values.size))
        self._lay_out(self.size())

    def clear(self) -> None:
        self.show_matrix(np.empty((0, 0)))

    def set_current(self, row: int | None, column: int | None = None) -> None:
        """Mark a cell, or none, and bring it into sight, without `cell_chosen`."""
        self.current = None
        if self.values.size and row is not None and column is not None:
            self.current, place = (row, column), np.array([column, row])
            low, high = np.transpose(self.view.viewRange())
            self.view.translateBy(np.minimum(place - low, 0) + np.maximum(place + 1 - high, 0))
        self.setAccessibleDescription(self.hint_at(*self.current) if self.current else "")
        self._mark(None)

    def show_whole(self) -> None:
        self._zoom_to(0)

    def show_readable(self) -> None:
        """Make the cells large enough for their labels and numbers; the rest scrolls."""
        self._zoom_to(self._readable_side())
        self.set_current(*(self.current or (None, None)))

    def cell_box(self, row: int, column: int) -> QRectF:
        """Where a cell lies in the widget."""
        return QRectF(self.view.mapViewToScene(QRectF(column, row, 1, 1)).boundingRect())

    def hint_at(self, row: int, column: int) -> str:
        if self._hint is not None:
            return self._hint(row, column)
        names = [*self.rows.names[row : row + 1], *self.columns.names[column : column + 1]]
        return "\n".join([*names, f"{self.values[row, column]:.3g}"])

    def redraw(self) -> None:
        """Only the cells in sight are read, and one for each pixel at most."""
        if not self.values.size:
            return
        colours, (none, full) = self.look.colours, self._levels
        seen = self.view.viewRect().toAlignedRect() & QRectF(0, 0, *self._counts).toRect()
        down, across = (
            np.linspace(first, first + count, min(count, math.ceil(pixels)), False).astype(int)
            for first, count, pixels in (
                (seen.top(), seen.height(), max(1, self.view.height())),
                (seen.left(), seen.width(), max(1, self.view.width())),
            )
        )
        shares = np.nan_to_num((self.values[np.ix_(down, across)] - none) / (full - none or 1))
        below = colours.bad if self._signed else colours.window
        table = pg.ColorMap(None, [below, colours.window, colours.accent]).getLookupTable(nPts=255)
        self.cells.first = (seen.top(), seen.left())
        pixels = table.take(np.rint(127 + 127 * shares.clip(-1, 1)).astype(np.uint8), axis=0)
        self.cells.setImage(pixels, levels=None, autoLevels=False, rect=QRectF(seen))
        self._mark(None)

    @contextmanager
    def laid_out_for_saving(self) -> Iterator[QSize]:
        """The whole matrix, large enough to read, with no cell marked."""
        side = self._readable_side() + 4
        width, height = (side * n if n <= _READABLE_WHEN_SAVED else 800 for n in self._counts)
        kept, corner = (self.current, self._least_side), self.view.viewRect().topLeft()
        self.current, self._least_side = None, 0
        try:
            yield self._lay_out(QSize(round(width) + 520, round(height) + 400))
        finally:
            self.current, self._least_side = kept
            self._lay_out(self.size())
            self.view.translateBy(corner - self.view.viewRect().topLeft())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out(self.size())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        self._mark(cell := self._cell_at(event.position()))
        self.view.setToolTip(tip(self.hint_at(*cell)) if cell else "")

    def leaveEvent(self, event: QEvent) -> None:
        self._mark(None)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = QPointF(event.angleDelta())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom(wheel_zoom(event), event.position())
        else:
            sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not turn.x()
            pixels = (QPointF(turn.y(), 0) if sideways else turn) / 2
            self.view.translateBy(self.to_data(QPointF()) - self.to_data(pixels))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if (key := event.key()) in ZOOM_KEYS:
            self._zoom(ZOOM_KEYS[key], self.cell_box(*(self.current or (0, 0))).center())
        elif key in _STEPS and self.values.size:
            wanted = np.add(self.current, _STEPS[key]) if self.current else np.zeros(2, int)
            self._choose(*np.clip(wanted, 0, np.array(self.values.shape) - 1).tolist())
        else:
            event.ignore()

    @property
    def _counts(self) -> tuple[int, int]:
        """The number of columns and of rows."""
        return self.values.shape[1], self.values.shape[0]

    def _lay_out(self, size: QSize) -> QSize:
        """Fit the axes and the cells into ``size``. Returns the part of it that they take."""
        if not self.values.size:
            return size
        counts, least, font = np.array(self._counts), self._least_side, self.font()
        left = self.rows.fit(font, 0.3 * size.width())
        column_width = np.clip(
            (size.width() - left - 4) / counts[0], max(least, 1), _LARGEST_CELL[0]
        )
        top = self.columns.fit(font, 0.26 * size.height(), column_width)
        right = max(4, (top - 20) * (self.columns.slant == 45))
        margins = np.array([left + right, top + 4])
        room = np.clip(size.toTuple() - margins, 1, counts * _LARGEST_CELL)
        self.rows.setWidth(left)
        self.columns.setHeight(top)
        self.plotItem.layout.setContentsMargins(0, 0, right, 4)
        self.plotItem.layout.activate()
        self.plotItem.resize(*(room + margins))
        self.plotItem.layout.activate()
        self.view.setLimits(xMin=0, yMin=0, xMax=counts[0], yMax=counts[1])
        spans = np.minimum(counts, room / max(least, 1e-9))
        self.view.setRange(QRectF(*self.view.viewRect().topLeft().toTuple(), *spans), padding=0)
        self.redraw()
        return QSize(*np.ceil(room + margins).astype(int).tolist())

    def _readable_side(self) -> float:
        """The smallest cell with room for its label, and for numbers like those on the diagonal."""
        small, diagonal = self.font(), range(min(self._counts))
        small.setPixelSize(_SMALLEST_TYPE)
        texts = map(self.cells.text, diagonal, diagonal) if self.cells.text else ()
        widest = max(map(QFontMetricsF(small).horizontalAdvance, texts), default=0)
        return float(max(self.fontMetrics().height() + 2, widest + 4))

    def _zoom_to(self, least_side: float) -> None:
        self._least_side = least_side
        self._lay_out(self.size())

    def _zoom(self, factor: float, about: QPointF) -> None:
        anchor, cell = self.to_data(about), self.cell_box(0, 0)
        self._zoom_to(min(factor * min(cell.width(), cell.height()), _LARGEST_ZOOM))
        self.view.translateBy(anchor - self.to_data(about))

    def _mark(self, hovered: Cell | None) -> None:
        """Frame the current and the hovered cell, and light their labels."""
        pens = self.pen(self.look.colours.text, 2), self.pen(self.look.colours.muted)
        for frame, cell, pen in zip(self._frames, (self.current, hovered), pens, strict=True):
            row, column = cell or (0, 0)
            x, y = np.add(column, [0, 1, 1, 0, 0]), np.add(row, [0, 0, 1, 1, 0])
            frame.setData(x, y, pen=pen)
            frame.setVisible(cell is not None)
        for axis, lit in zip(
            (self.rows, self.columns), hovered or self.current or (None, None), strict=True
        ):
            axis.lit = lit
            axis.update()

    def _cell_at(self, pixel: QPointF) -> Cell | None:
        column, row = self.to_data(pixel)
        seen = self.view.viewRect().contains(column, row)
        inside = seen and row < self.values.shape[0] and column < self.values.shape[1]
        return (int(row), int(column)) if inside else None

    def _click(self, event: MouseClickEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (
            cell := self._cell_at(event.scenePos())
        ):
            self._choose(*cell)

    def _choose(self, row: int, column: int) -> None:
        self.set_current(row, column)
        self.cell_chosen.emit(row, column)
