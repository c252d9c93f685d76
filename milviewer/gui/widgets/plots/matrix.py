"""A heat map of any size, whose cells can be chosen with the pointer or the keyboard."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSizeF, Qt, Signal
from PySide6.QtGui import QAction, QHelpEvent, QKeyEvent, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip

from milviewer.core.arrays import Floats
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.canvas import Canvas
from milviewer.gui.widgets.plots.matrix_sheet import Cell, Matrix, Sheet, readable_side
from milviewer.gui.widgets.plots.plot_files import Drawing
from milviewer.gui.widgets.steering import ARROW_KEYS, ZOOM_KEYS, wheel_zoom
from milviewer.gui.widgets.text import tip

_STEPS: dict[int, tuple[int, int]] = {
    **{key: (down, across) for key, (across, down) in ARROW_KEYS.items()},
    Qt.Key.Key_PageUp: (-10, 0),
    Qt.Key.Key_PageDown: (10, 0),
    Qt.Key.Key_Home: (0, -(2**31)),
    Qt.Key.Key_End: (0, 2**31),
    **dict.fromkeys((Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space), (0, 0)),
}
_LARGEST_ZOOM = 48
_READABLE_WHEN_SAVED = 150
"""With more rows or columns than this, a saved picture is an overview."""


class HeatMap(Canvas):
    """The wheel scrolls, or zooms with Ctrl; dragging pans. Labels stay in sight."""

    cell_chosen = Signal(int, int)

    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name)
        self.matrix: Matrix | None = None
        self.current: Cell | None = None
        self._hovered: Cell | None = None
        self._hint: Callable[[int, int], str] | None = None
        self._least, self._scroll = 0.0, QPointF()
        self._press: tuple[QPointF, QPointF] | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        for text, slot in (
            ("Show it whole", self.show_whole),
            ("Zoom to read", self.show_readable),
        ):
            action = QAction(text, self)
            action.triggered.connect(slot)
            self.addAction(action)

    def show_matrix(
        self,
        values: Floats,
        row_labels: Sequence[str] | None,
        column_labels: Sequence[str] | None,
        *,
        levels: tuple[float, float] | None = None,
        cell_text: Callable[[int, int], str] | None = None,
        hint: Callable[[int, int], str] | None = None,
        titles: tuple[str, str] = ("", ""),
        classes: tuple[bool, bool] = (False, False),
        signed: bool = False,
    ) -> None:
        """With the same shape as before, the zoom and the current cell stay.

        ``levels`` are the values of no colour and of full colour, in either order. With ``signed``,
        values beyond the first level take the colour of mistakes. ``titles`` name the rows and the
        columns, and ``classes`` says which of their labels are classes, and so get a symbol.
        """
        if self.matrix is None or self.matrix.values.shape != values.shape:
            self.current = self._hovered = None
            self._least, self._scroll = 0.0, QPointF()
        self.matrix, self._hint = None, hint
        if values.size:
            levels = levels or _range_of(values)
            self.matrix = Matrix(
                values, row_labels, column_labels, levels, cell_text, titles, classes, signed
            )
        self.update()

    def clear(self) -> None:
        self.show_matrix(np.empty((0, 0)), None, None)

    def set_current(self, row: int | None, column: int | None = None) -> None:
        """Mark a cell, or none, and bring it into sight, without `cell_chosen`."""
        self.current = None
        if self.matrix is not None and row is not None and column is not None:
            self.current = (row, column)
            sheet = self._sheet()
            box, area = sheet.box(row, column), sheet.area
            x = min(0, box.left() - area.left()) + max(0, box.right() - area.right())
            y = min(0, box.top() - area.top()) + max(0, box.bottom() - area.bottom())
            self._scroll = sheet.scroll + QPointF(x, y)
        self.setAccessibleDescription(self.hint_at(*self.current) if self.current else "")
        self.update()

    def show_whole(self) -> None:
        self._least = 0
        self.update()

    def show_readable(self) -> None:
        """Make the cells large enough for their labels and numbers; the rest scrolls."""
        self._least = 0 if self.matrix is None else readable_side(self.matrix, self.font())
        self.set_current(*(self.current or (None, None)))

    def cell_box(self, row: int, column: int) -> QRectF:
        """Where a cell lies in the widget."""
        return self._sheet().box(row, column)

    def hint_at(self, row: int, column: int) -> str:
        assert self.matrix is not None
        if self._hint is not None:
            return self._hint(row, column)
        axes = ((self.matrix.row_labels, row), (self.matrix.column_labels, column))
        names = [labels[index] for labels, index in axes if labels is not None]
        return "\n".join([*names, f"{self.matrix.values[row, column]:.3g}"])

    def drawing(self) -> Drawing:
        if self.matrix is None:
            return Drawing(self.size())
        sheet = self._saved_sheet(self.matrix)
        return Drawing(sheet.size.toSize(), partial(sheet.paint, look=self.session.look))

    def paint_on_screen(self, painter: QPainter) -> None:
        if self.matrix is not None:
            self._sheet().paint(painter, self.session.look, (self.current, self._hovered))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            cell = self._cell_at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), tip(self.hint_at(*cell)) if cell else "", self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.matrix is not None:
            self._press = (event.position(), self._sheet().scroll)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press is not None and event.buttons() & Qt.MouseButton.LeftButton:
            self._scroll = self._press[1] + self._press[0] - event.position()
        elif self._hovered == self._cell_at(event.position()):
            return
        self._hovered = self._cell_at(event.position())
        self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        press, self._press = self._press, None
        if press is None or (cell := self._cell_at(event.position())) is None:
            return
        if (event.position() - press[0]).manhattanLength() < QApplication.startDragDistance():
            self._choose(*cell)

    def leaveEvent(self, event: QEvent) -> None:
        self._hovered = None
        self.update()

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.matrix is None:
            return
        turn = QPointF(event.angleDelta())
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._zoom(wheel_zoom(event), event.position())
        else:
            sideways = event.modifiers() & Qt.KeyboardModifier.ShiftModifier and not turn.x()
            self._scroll = self._sheet().scroll - (QPointF(turn.y(), 0) if sideways else turn) / 2
        self._hovered = self._cell_at(event.position())
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        if self.matrix is None:
            event.ignore()
        elif key in ZOOM_KEYS:
            self._zoom(ZOOM_KEYS[key], self.cell_box(*(self.current or (0, 0))).center())
            self.update()
        elif key in _STEPS:
            wanted = np.add(self.current, _STEPS[key]) if self.current else np.zeros(2)
            row, column = np.clip(wanted, 0, np.array(self.matrix.values.shape) - 1)
            self._hovered = None
            self._choose(int(row), int(column))
        else:
            event.ignore()

    def _sheet(self) -> Sheet:
        assert self.matrix is not None
        sheet = Sheet.fitted(self.matrix, self.font(), QSizeF(self.size()), self._least)
        return sheet.scrolled_to(self._scroll)

    def _saved_sheet(self, matrix: Matrix) -> Sheet:
        height, width = (
            (readable_side(matrix, self.font()) + 4) * count
            if count <= _READABLE_WHEN_SAVED
            else 800
            for count in matrix.values.shape
        )
        return Sheet.fitted(matrix, self.font(), QSizeF(width + 520, height + 400))

    def _cell_at(self, point: QPointF) -> Cell | None:
        return None if self.matrix is None else self._sheet().cell_at(point)

    def _choose(self, row: int, column: int) -> None:
        self.set_current(row, column)
        self.cell_chosen.emit(row, column)

    def _zoom(self, factor: float, about: QPointF) -> None:
        before = self._sheet()
        self._least = min(factor * min(before.cell.width(), before.cell.height()), _LARGEST_ZOOM)
        after = replace(self._sheet(), scroll=QPointF())
        self._scroll = after.box(*before.place(about)).topLeft() - about


def _range_of(values: Floats) -> tuple[float, float]:
    """Of a large matrix, a sample's."""
    sample = values[:: 1 + len(values) // 512, :: 1 + values.shape[1] // 512]
    finite = sample[np.isfinite(sample)]
    return (float(finite.min()), float(finite.max())) if len(finite) else (0, 1)
