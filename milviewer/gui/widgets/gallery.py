"""A grid of pictures with captions, for any number of them: only those in sight are made."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import (
    QItemSelectionModel,
    QModelIndex,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QListView, QStyle, QStyleOptionViewItem

from milviewer.core.arrays import Ints
from milviewer.gui.background.renderers import Picture
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import paint_caption, rows_needed
from milviewer.gui.widgets.item_views import Delegate, Index, ListModel
from milviewer.gui.widgets.painting import (
    SYMBOL_INDENT,
    paint_badge,
    paint_bullet,
    paint_note,
    paint_picture,
)
from milviewer.gui.widgets.text import tip
from milviewer.workflow.extraction.extraction import ImageExtraction
from milviewer.workflow.pipeline.stages import Prepared

MOST_TILES = 20_000
"""For a ranked list, whose far end nobody scrolls to."""

_PAD = 5
_WIDE = (1.3, 2.0)
"""The least ratio of width to height that reshapes the cells, and the most that they follow."""
_BADGE_CORNER = Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight


@dataclass(frozen=True)
class Tile:
    picture: Picture | None
    title: str = ""
    label: str | None = None
    """The class whose symbol goes before the title."""
    detail: str = ""
    """The second line."""
    warning: bool = False
    """Shows ``detail`` in the colour of mistakes."""
    faded: bool = False
    frame: QColor | None = None
    hint: str = ""
    stand_in: Picture | None = None
    """Shown until ``picture`` has come, if at hand: the photo without its overlay."""
    figure: str = ""
    """A badge in the picture's corner."""
    message: str = ""
    """Stands where the picture would."""
    footnote: str = ""
    """The third line."""


TileMaker = Callable[[int, int], Tile]
"""Gives the tile at a position, with its picture at a side in device pixels."""


class Gallery(QListView):
    chosen = Signal(int)
    """The user clicked this position, or moved to it with the keyboard."""
    moved = Signal()
    """Another tile is the current one, for whatever reason, or their number has changed."""

    def __init__(
        self,
        session: Session,
        name: str,
        side: int = 96,
        lines: int = 1,
        *,
        classes: bool = True,
        whole_pictures: bool = False,
    ) -> None:
        """``lines`` of caption go under each picture: up to 3.

        If they name ``classes``, each gets a second row where the longest name needs one.
        """
        super().__init__()
        self._session, self._side, self._lines = session, side, lines
        self._names_classes, self._rows = classes, 1
        self.whole_pictures = whole_pictures
        """Their cells follow the shape of the study's pictures. Those of crops are square."""
        self._box = QSize(side, side)
        self._model = ListModel(self, self._describe)
        self.setAccessibleName(name)
        self.setModel(self._model)
        self.setItemDelegate(Delegate(self, self._paint_tile))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setLayoutMode(QListView.LayoutMode.Batched)
        self.setBatchSize(400)
        self.setUniformItemSizes(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(self._choose)
        self.doubleClicked.connect(self._enlarge)
        self.selectionModel().currentChanged.connect(self._choose)
        # Queued, since the gallery's own signals are blocked while a page marks a tile.
        for signal in (self.selectionModel().currentChanged, self._model.modelReset):
            signal.connect(self.moved, Qt.ConnectionType.QueuedConnection)
        self._unrevealed = False
        self.verticalScrollBar().rangeChanged.connect(self._reveal)
        session.pixmaps.arrived.connect(self.viewport().update)
        session.training.reset.connect(self.clear)
        self.clear()

    def __len__(self) -> int:
        return self._model.count

    def __bool__(self) -> bool:
        return True

    @property
    def picture_side(self) -> int:
        """The side to ask pictures for, in device pixels."""
        return round(self._box.width() * self.devicePixelRatioF())

    @property
    def position(self) -> int | None:
        """That of the current tile."""
        return self.currentIndex().row() if self.currentIndex().isValid() else None

    def tile(self, position: int) -> Tile:
        return self._make(position, self.picture_side)

    def show_tiles(self, count: int, make: TileMaker, empty_text: str = "") -> None:
        """With the same count as before, the scroll position and the current tile stay."""
        self._make, self._empty_text = make, empty_text
        if count != self._model.count:
            self._model.reset_to(count)
        self._fit_cells()
        self.viewport().update()

    def clear(self, empty_text: str = "") -> None:
        self.show_tiles(0, lambda position, side: Tile(None), empty_text)

    def set_side(self, side: int) -> None:
        self._side = side
        self._fit_cells()

    def choose(self, position: int | None) -> None:
        """Go to a tile as the user would."""
        index = self._model.index(-1 if position is None else position)
        flags = QItemSelectionModel.SelectionFlag.ClearAndSelect
        self.selectionModel().setCurrentIndex(index, flags)

    def set_current(self, position: int | None) -> None:
        """Mark a tile, or none, without `chosen`."""
        with QSignalBlocker(self):
            self.choose(position)

    def mark_among(self, items: Ints, item: int | None, scroll: bool = True) -> None:
        """Mark the tile that shows ``item``, where the tiles show ``items`` in order."""
        places = np.flatnonzero(items[: len(self)] == item)
        self.setAutoScroll(scroll)
        self.set_current(int(places[0]) if len(places) else None)
        self.setAutoScroll(True)

    def cell_size(self) -> QSize:
        """Cells share the spare width, so that the grid has no ragged edge."""
        least, room = self._box.width() + 2 * _PAD, self.viewport().width() - 1
        width = max(least, room // max(1, room // least)) if self.isWrapping() else least
        caption = self._lines * self._rows * self.fontMetrics().height() + (3 if self._lines else 0)
        return QSize(width, self._box.height() + 2 * _PAD + caption)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Space or event.modifiers():
            super().keyPressEvent(event)
        elif len(self) and not event.isAutoRepeat():
            self._enlarge(self._model.index(self.position or 0))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_cells()
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not len(self):
            paint_note(self.viewport(), self._session, self._empty_text)

    def _describe(self, position: int, role: int) -> QSize | str | None:
        if role not in (Qt.ItemDataRole.AccessibleTextRole, Qt.ItemDataRole.ToolTipRole):
            return self.cell_size() if role == Qt.ItemDataRole.SizeHintRole else None
        tile = self.tile(position)
        text = tile.hint or "\n".join(filter(None, (tile.title, tile.detail, tile.figure)))
        return tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def _paint_tile(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        session, tile, colours = self._session, self.tile(index.row()), self._session.theme.colours
        cell = QRectF(option.rect)
        left = round(cell.center().x() - self._box.width() / 2)
        box = QRectF(left, cell.top() + _PAD, self._box.width(), self._box.height())
        selected = bool(option.state & QStyle.StateFlag.State_Selected)
        if selected or option.state & (
            QStyle.StateFlag.State_MouseOver | QStyle.StateFlag.State_HasFocus
        ):
            painter.setPen(QColor(colours.accent if selected else colours.raised))
            painter.setBrush(QColor(colours.selected if selected else colours.raised))
            back = QRectF(left - _PAD, cell.top(), box.width() + 2 * _PAD, cell.height())
            painter.drawRoundedRect(back.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
        painter.setOpacity(0.35 if tile.faded else 1)
        filled = paint_picture(painter, session, tile.picture, box, tile.frame, tile.stand_in)
        painter.setOpacity(1)
        painter.setPen(QColor(colours.muted))
        wrapped = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
        painter.drawText(box.adjusted(_PAD, _PAD, -_PAD, -_PAD), wrapped, tile.message)
        paint_badge(
            painter, tile.figure, QRectF(box.topLeft(), filled.bottomRight()), _BADGE_CORNER
        )
        self._paint_captions(painter, tile, box)

    def _paint_captions(self, painter: QPainter, tile: Tile, box: QRectF) -> None:
        if not self._lines:
            return
        colours = self._session.theme.colours
        line = QRectF(
            box.left(), box.bottom() + 3, self._caption_width, self.fontMetrics().height()
        )
        look = self._session.look
        own = line if tile.label is None else paint_bullet(painter, look, tile.label, line)
        painter.setPen(QColor(colours.text))
        taken = paint_caption(painter, own, tile.title, self._rows)
        if self._lines > 1:
            painter.setPen(QColor(colours.bad if tile.warning else colours.muted))
            line.translate(0, taken * line.height())
            taken = paint_caption(painter, line, tile.detail, self._rows)
        if self._lines > 2:
            painter.setPen(QColor(colours.muted))
            paint_caption(painter, line.translated(0, taken * line.height()), tile.footnote)

    @property
    def _caption_width(self) -> int:
        return self._box.width() + _PAD - 1

    def _fit_cells(self) -> None:
        study = self._session.training.reached(Prepared)
        stretch = _aspect(study) ** 0.5 if self.whole_pictures else 1
        self._box = QSize(round(self._side * stretch), round(self._side / stretch))
        named = self._session.training.labelling or self._session.model
        if self._names_classes and named:
            longest = max(named.classes, key=len, default="")
            self._rows = rows_needed(longest, self.font(), self._caption_width - SYMBOL_INDENT)
        if self.gridSize() != self.cell_size():
            self.setGridSize(self.cell_size())
            self.itemDelegate().sizeHintChanged.emit(QModelIndex())
        self.verticalScrollBar().setSingleStep(24)

    def _reveal(self) -> None:
        """A tile far down cannot be scrolled to until its batch has been laid out."""
        if self._unrevealed and self.visualRect(self.currentIndex()).isValid():
            self._unrevealed = False
            self.scrollTo(self.currentIndex())

    def _enlarge(self, index: QModelIndex) -> None:
        selection = self._session.selection
        before = selection.current
        if not self.selectionModel().isSelected(index):
            self.choose(index.row())
        self.chosen.emit(index.row())
        now = selection.current
        if now.has_picture_of(before) and now.overlay is not before.overlay:
            selection.select(overlay=before.overlay)
        self._session.enlarge_requested.emit(self)

    def _choose(self, index: QModelIndex) -> None:
        unplaced = index.isValid() and not self.visualRect(index).isValid()
        self._unrevealed = unplaced and self.hasAutoScroll()
        if index.isValid():
            self.chosen.emit(index.row())


def _aspect(study: Prepared | None) -> float:
    """Width over height, where nearly all of the pictures are wide; otherwise 1."""
    if study is None or not isinstance(seen := study.extraction, ImageExtraction):
        return 1
    heights, widths = seen.shapes[seen.described[:: len(seen.described) // 100 + 1]].T
    usual = float(np.quantile(widths / heights, 0.1))
    return min(usual, _WIDE[1]) if usual >= _WIDE[0] else 1
