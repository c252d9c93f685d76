"""A sortable table whose cells are text, bars or crops. Only the rows in sight are made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    QSignalBlocker,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QStyle, QStyleOptionViewItem, QTableView

from milviewer.core.arrays import Floats, Ints
from milviewer.gui.background.renderers import Picture
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import fitted, paint_caption
from milviewer.gui.widgets.item_views import Delegate, Index
from milviewer.gui.widgets.painting import paint_bar, paint_bullet, paint_note, paint_picture
from milviewer.gui.widgets.text import tip

_PAD, _GAP, _JOIN = 6, 4, 16
_BAR = 5
_FADED = 0.35
_SQUEEZE = 0.4


@dataclass(frozen=True)
class Strip:
    """Pictures of one thing: as many are shown as fit."""

    pictures: Sequence[Picture]
    caption: str = ""
    frame: QColor | None = None


@dataclass(frozen=True)
class Cell:
    text: str = ""
    label: str | None = None
    """The class whose symbol goes before the text."""
    bar: Sequence[tuple[float, QColor]] = ()
    """Under the text: shares of the cell's width, end to end."""
    strips: Sequence[Strip] = ()
    """In place of text and bar. Several are joined by plus signs."""
    faded: bool = False
    hint: str = ""
    detail: str = ""
    """A muted line under the text, in place of a bar."""


@dataclass(frozen=True, eq=False)
class TableColumn:
    title: str
    cell: Callable[[int], Cell]
    """Gives an item's cell."""
    keys: Floats | Ints | None = None
    """What to sort by, indexed by item. Without them, the column restores the given order."""
    width: int = 0
    """Columns of width 0 share the room that is left."""
    hint: str = ""


class _Rows(QAbstractTableModel):
    def __init__(self, table: "TableView") -> None:
        super().__init__(table)
        self._font = table.font()
        self.items: Ints = np.empty(0, np.int64)
        self.columns: Sequence[TableColumn] = ()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.items)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.columns)

    def cell(self, row: int, column: int) -> Cell:
        return self.columns[column].cell(int(self.items[row]))

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return None
        cell = self.cell(index.row(), index.column())
        text = cell.hint or cell.text or " + ".join(strip.caption for strip in cell.strips)
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | QFont | Qt.SortOrder | None:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        column = self.columns[section]
        lines, font = [column.title], self._font
        if column.width:
            lines, font = fitted(column.title, font, column.width - _PAD - _GAP, rows=2)
        answers: dict[int, str | QFont | Qt.SortOrder] = {
            Qt.ItemDataRole.DisplayRole: "\n".join(lines),
            Qt.ItemDataRole.FontRole: font,
            Qt.ItemDataRole.ToolTipRole: tip(column.hint),
            Qt.ItemDataRole.InitialSortOrderRole: Qt.SortOrder.DescendingOrder,
        }
        return answers.get(role)


class TableView(QTableView):
    """Each row shows an *item*: a number that means something to whoever fills the table."""

    chosen = Signal(int)
    """The user clicked this item's row, or moved to it with the keyboard."""
    several_chosen = Signal(object)
    """The items, where the selection mode allows more than one."""

    def __init__(self, session: Session, name: str, side: int = 0) -> None:
        """``side`` is that of the crops; 0 makes rows for text and bars alone."""
        super().__init__()
        self._session, self._side, self._rows = session, side, _Rows(self)
        self._given, self._empty_text = self._rows.items, ""
        self.setAccessibleName(name)
        self.setModel(self._rows)
        self.setItemDelegate(Delegate(self, self._paint_cell))
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.set_side(side)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setSortIndicator(-1, Qt.SortOrder.DescendingOrder)
        header.setSortIndicatorShown(True)
        header.sortIndicatorChanged.connect(self._sort_anew)
        self.clicked.connect(self._choose)
        self.selectionModel().selectionChanged.connect(self._choose)
        session.pixmaps.arrived.connect(self.viewport().update)
        session.training.reset.connect(self.clear)

    @property
    def items(self) -> Ints:
        """From the top row down."""
        return self._rows.items

    @property
    def current(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return int(self.items[rows[0].row()]) if rows else None

    @property
    def picture_side(self) -> int:
        """The side to ask crops for, in device pixels."""
        return round(self._side * self.devicePixelRatioF())

    @property
    def full_height(self) -> int:
        """That at which every row is in sight."""
        header = self.horizontalHeader()
        above = 0 if header.isHidden() else header.sizeHint().height()
        return above + self.verticalHeader().length() + _GAP

    def cell(self, row: int, column: int) -> Cell:
        return self._rows.cell(row, column)

    def set_side(self, side: int) -> None:
        self._side = side
        height = self.fontMetrics().height() + (side or _BAR) + 2 * _PAD
        self.verticalHeader().setDefaultSectionSize(height)

    def show_rows(self, items: Ints, columns: Sequence[TableColumn], empty_text: str = "") -> None:
        """With as many rows and columns as before, the scroll position stays."""
        rows, header = self._rows, self.horizontalHeader()
        reshaped = (len(items), len(columns)) != (len(rows.items), len(rows.columns))
        current, before = self.current, rows.items
        if reshaped:
            rows.beginResetModel()
        self._given, self._empty_text, rows.columns = items, empty_text, columns
        rows.items = self._sorted()
        if reshaped:
            rows.endResetModel()
        for number, column in enumerate(columns):
            mode = QHeaderView.ResizeMode.Fixed if column.width else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(number, mode)
            if column.width:
                header.resizeSection(number, column.width)
        # Where no row has moved, a selection of several stays whole.
        if reshaped or not np.array_equal(before, rows.items):
            self.set_current(current, scroll=False)
        if columns:
            rows.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(columns) - 1)
        self.viewport().update()

    def clear(self) -> None:
        self.show_rows(np.empty(0, np.int64), ())

    def set_current(self, item: int | None, scroll: bool = True) -> None:
        """Mark an item's row, or none, without `chosen`."""
        rows, flag = np.flatnonzero(self.items == item), QItemSelectionModel.SelectionFlag
        index = self._rows.index(int(rows[0]) if len(rows) else -1, 0)
        self.setAutoScroll(scroll)
        with QSignalBlocker(self):
            self.selectionModel().setCurrentIndex(index, flag.ClearAndSelect | flag.Rows)
        self.setAutoScroll(True)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and not event.modifiers():
            event.ignore()  # It is for the window, which opens the large viewer.
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self.items):
            paint_note(self.viewport(), self._session, self._empty_text)

    def _paint_cell(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        cell, colours = self.cell(index.row(), index.column()), self._session.theme.colours
        painter.setClipRect(option.rect)
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.selected))
            if index.column() == 0 and self.hasFocus():
                edge = QRectF(option.rect.x(), option.rect.y(), 3, option.rect.height())
                painter.fillRect(edge, QColor(colours.accent))
        painter.setOpacity(_FADED if cell.faded else 1)
        box = QRectF(option.rect).adjusted(_PAD + 2, _PAD, -_PAD, -_PAD + 2)
        (self._paint_strips if cell.strips else self._paint_figure)(painter, cell, box)

    def _paint_strips(self, painter: QPainter, cell: Cell, box: QRectF) -> None:
        room = (box.width() + _JOIN) / len(cell.strips) - _JOIN
        side, left = min(self._side, max(8, room)), box.left()
        # Where most of one more picture fits, all shrink a little to let it in.
        most = max(len(strip.pictures) for strip in cell.strips)
        fitting = max(1, min(most, int((room + _GAP) / (side + _GAP) + _SQUEEZE)))
        side = min(side, max(8, (room + _GAP) // fitting - _GAP))
        for number, strip in enumerate(cell.strips):
            pictures = strip.pictures[:fitting]
            width = len(pictures) * (side + _GAP) - _GAP
            if number:
                painter.setPen(QColor(self._session.theme.colours.text))
                join = QRectF(left - _JOIN, box.top(), _JOIN, side)
                painter.drawText(join, Qt.AlignmentFlag.AlignCenter, "+")
            painter.setOpacity(_FADED if cell.faded else 1)
            for place, picture in enumerate(pictures):
                square = QRectF(left + place * (side + _GAP), box.top(), side, side)
                paint_picture(painter, self._session, picture, square, strip.frame)
            line = QRectF(left, box.top() + side + 2, width, self.fontMetrics().height())
            painter.setOpacity(1)
            last = number == len(cell.strips) - 1
            line.setRight(box.right() + _PAD if last else line.right() + _JOIN - _GAP)
            self._paint_text(painter, strip.caption, line, self._session.theme.colours.muted)
            left += width + _JOIN

    def _paint_figure(self, painter: QPainter, cell: Cell, box: QRectF) -> None:
        height, colours = self.fontMetrics().height(), self._session.theme.colours
        below = _BAR + 2 if cell.bar else height if cell.detail else 0
        top = round(box.center().y() - (height + below) / 2)
        line = QRectF(box.left(), top, box.width() + _PAD, height)
        if cell.label is not None:
            line = paint_bullet(painter, self._session.look, cell.label, line)
        self._paint_text(painter, cell.text, line, colours.text)
        if cell.detail:
            self._paint_text(painter, cell.detail, line.translated(0, height), colours.muted)
        if cell.bar:
            track = QRectF(box.left(), line.bottom() + 2, box.width(), _BAR)
            paint_bar(painter, track, cell.bar, QColor(colours.border))

    def _paint_text(self, painter: QPainter, text: str, line: QRectF, colour: str) -> None:
        painter.setPen(QColor(colour))
        paint_caption(painter, line, text)

    def _sorted(self) -> Ints:
        header, columns = self.horizontalHeader(), self._rows.columns
        section = header.sortIndicatorSection()
        keys = columns[section].keys if 0 <= section < len(columns) else None
        if keys is None:
            return self._given
        sign = 1.0 if header.sortIndicatorOrder() == Qt.SortOrder.AscendingOrder else -1.0
        return self._given[np.argsort(sign * keys[self._given], kind="stable")]

    def _sort_anew(self) -> None:
        self.show_rows(self._given, self._rows.columns, self._empty_text)
        self.scrollToTop()

    def _choose(self) -> None:
        items = self.items[[index.row() for index in self.selectionModel().selectedRows()]]
        if len(items) == 1:
            self.chosen.emit(int(items[0]))
        elif len(items):
            self.several_chosen.emit(items)
