"""The gallery of the dataset's images, in which many can be selected."""

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QSignalBlocker, Signal
from PySide6.QtGui import QRegion

from milviewer.core.arrays import Ints
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.gallery import Gallery

_MOST_RUNS = 500
"""Qt takes quadratic time over a selection that is more scattered than this."""


class Grid(Gallery):
    marked = Signal()
    """The user changed which tiles are selected."""

    def __init__(self, session: Session, side: int, name: str = "Images", lines: int = 2) -> None:
        super().__init__(session, name, side, lines, whole_pictures=True)
        self.setSelectionMode(Gallery.SelectionMode.ExtendedSelection)
        self.selectionModel().selectionChanged.connect(self.marked)

    def positions(self) -> Ints:
        """Those of the selected tiles, in order."""
        selection = self.selectionModel().selection()
        selected = np.zeros(len(self), bool)
        for run in map(selection.at, range(selection.count())):
            selected[run.top() : run.bottom() + 1] = True
        return np.flatnonzero(selected)

    def mark(self, positions: Ints, current: int | None) -> bool:
        """Select tiles without `marked`. False, with none selected, if they are too scattered."""
        model, flag = self.selectionModel(), QItemSelectionModel.SelectionFlag
        breaks = np.flatnonzero(np.diff(positions) != 1) + 1
        manageable = len(breaks) < _MOST_RUNS
        with QSignalBlocker(self):
            if not np.array_equal(positions, self.positions()):
                selection = QItemSelection()
                for run in np.split(positions, breaks) if manageable and len(positions) else ():
                    selection.select(self._model.index(run[0]), self._model.index(run[-1]))
                model.select(selection, flag.ClearAndSelect)
            model.setCurrentIndex(
                self._model.index(-1 if current is None else current), flag.NoUpdate
            )
        return manageable

    # Qt's own versions of these three visit every tile, which stalls at 100,000.

    def selectAll(self) -> None:
        self._select_span(0, len(self) - 1, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def setSelection(self, rect: QRect, command: QItemSelectionModel.SelectionFlag) -> None:
        ends = sorted(self.indexAt(corner).row() for corner in (rect.topLeft(), rect.bottomRight()))
        if ends[0] < 0 or self.state() == Gallery.State.DragSelectingState:
            super().setSelection(rect, command)
        else:
            self._select_span(ends[0], ends[1], command)

    def visualRegionForSelection(self, selection: QItemSelection) -> QRegion:
        return QRegion(self.viewport().rect())

    def _select_span(self, first: int, last: int, how: QItemSelectionModel.SelectionFlag) -> None:
        span = QItemSelection(self.model().index(first, 0), self.model().index(last, 0))
        self.selectionModel().select(span, how)
