"""The answers as a grid, with its filters above and its corrections below."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.gui.pages.classify.browsing import Arrangement, arrange
from milviewer.gui.pages.classify.correcting import CorrectionBar
from milviewer.gui.pages.classify.filters import Filters
from milviewer.gui.pages.classify.queue import ClassificationQueue
from milviewer.gui.pages.classify.tiles import answer_tile
from milviewer.gui.pages.images.grid import Grid
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column, described
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.workflow.inference.classifying import Classification

_TILE_SIDE = 156
_IN_SIGHT, _TOP_ROW = 48, 4
_NONE: Ints = np.empty(0, np.int64)


class Board(QWidget):
    arranged = Signal()

    def __init__(
        self, session: Session, queue: ClassificationQueue, pasted: Collection[Path]
    ) -> None:
        super().__init__()
        self._session, self._queue = session, queue
        self._shown: Arrangement | None = None
        self._marked = _NONE
        """The selected answers, by their positions in the queue."""
        self.chosen: Sequence[Classification] = ()
        """Those of them that have a class."""
        self._answers, self._version = queue.answers, 0
        self._asked: object = None
        self._is_arranging = self._was_taught = False
        self._scrolled = 0
        """Where the grid is to scroll back to, once it is laid out that far."""
        self.summary = ElidedLabel(role="muted")
        hint = "Draw on each thumbnail what speaks for its class"
        self.evidence = described(QCheckBox("Evidence"), "Evidence on thumbnails", hint)
        self.evidence.setChecked(True)
        self.filters = Filters(session)
        self.grid = Grid(session, _TILE_SIDE, "Answers", lines=3)
        self.bar = CorrectionBar(session, pasted)
        self.setLayout(column(self.filters, (self.grid, 1), self.bar, spacing=6))
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(
            lambda at: self.bar.show_menu(self.grid.viewport().mapToGlobal(at))
        )
        self.grid.marked.connect(self._mark)
        self.grid.verticalScrollBar().rangeChanged.connect(self._scroll_back)
        self.filters.changed.connect(self.refresh)
        self.evidence.toggled.connect(self._outdate)
        self.bar.taught.connect(self._expect_move)
        queue.changed.connect(self._outdate)
        queue.first_answered.connect(self._show_first)
        session.training.reset.connect(self._outdate)
        session.training.study_changed.connect(self.refresh)

    def in_sight(self) -> list[int]:
        """The positions of the selected answer, and of those from the top of the view on."""
        top = max(0, self.grid.indexAt(QPoint(_TILE_SIDE // 2, _TILE_SIDE // 2)).row())
        return [*self._marked[:1].tolist(), *self._positions()[top : top + _IN_SIGHT].tolist()]

    def refresh(self) -> None:
        """An arrangement under way is finished first, so that a stream of answers starves none."""
        queue = self._queue
        if self._answers is not queue.answers:
            self._answers, self._shown, self._marked = queue.answers, None, _NONE
            self._asked = None
            self.grid.clear()
        query, training = self.filters.query, self.bar.training
        asked = (self._version, query, training, self._session.theme.colours)
        if queue.inputs and asked != self._asked and not self._is_arranging:
            self._asked, self._is_arranging = asked, True
            work = partial(arrange, list(queue.answers), query, training)
            arrive = partial(self._arrive, queue.answers)
            self._session.jobs.start(work, arrive, ended=self._arranging_ended)
        self._show_marked()

    def _outdate(self) -> None:
        self._version += 1
        self.refresh()

    def _arranging_ended(self) -> None:
        self._is_arranging = False
        self.refresh()

    def _positions(self) -> Ints:
        return _NONE if self._shown is None else self._shown.shown

    def _arrive(self, answers: object, shown: Arrangement) -> None:
        queue = self._queue
        if answers is not queue.answers or (model := queue.model) is None:
            return
        old, self._shown = self._shown, shown
        place, bar = self.grid.currentIndex().row(), self.grid.verticalScrollBar()
        is_refiltered = old is not None and old.query != shown.query
        scrolled = 0 if is_refiltered else self._scrolled or bar.value()
        empty = "No answer fits. Choose All, or another folder or name."
        if not shown.answers:
            empty = "Classifying…" if queue.busy else "Pictures appear here as they arrive."
        self.grid.setAutoScroll(False)
        self.grid.show_tiles(
            len(shown.shown), partial(answer_tile, shown, self.evidence.isChecked()), empty
        )
        self.filters.follow(shown, model.classes)
        noun = "bag" if not model.kind.has_pictures else "case" if model.by_case else "picture"
        to_go = f", {len(queue.pending):,} to go" * bool(queue.pending)
        self.summary.setText(f"{count_of(shown.answered, noun)} classified{to_go}")
        is_at_top = np.isin(self._marked, shown.shown[:_TOP_ROW]).any()
        # A corrected answer that moves away gives its place to the next.
        if self._was_taught and old is not None and old.learned != shown.learned:
            self._was_taught = False
            if place >= 0 and len(self._marked) == 1 and len(shown.shown):
                self._select(int(shown.shown[min(place, len(shown.shown) - 1)]))
        elif is_refiltered and len(shown.shown) and self.isVisible() and not is_at_top:
            self._select(int(shown.shown[0]))
        self._show_marked()
        self.grid.setAutoScroll(True)
        bar.setValue(scrolled)
        self._scrolled = scrolled if old is not None and len(old.shown) != len(shown.shown) else 0
        self.arranged.emit()

    def _scroll_back(self) -> None:
        bar, last = self.grid.verticalScrollBar(), self.grid.model().index(len(self.grid) - 1, 0)
        if self._scrolled and (
            bar.maximum() >= self._scrolled or self.grid.visualRect(last).isValid()
        ):
            bar.setValue(self._scrolled)
            self._scrolled = 0

    def _expect_move(self) -> None:
        self._was_taught = True

    def _show_marked(self) -> None:
        """A correction must never reach answers that the user cannot see to be selected."""
        current = self._queue.position_of(self._session.selection.current.classification)
        if current is None or current not in self._marked:
            self._marked = _NONE if current is None else np.array([current])
        positions = self._positions()
        places = np.flatnonzero(np.isin(positions, self._marked))
        at = np.flatnonzero(positions == current)
        if not self.grid.mark(places, int(at[0]) if len(at) else None):
            self._marked, places = positions[at], at
            self.grid.mark(at, int(at[0]) if len(at) else None)
        chosen, new = [], []
        if (shown := self._shown) is not None:
            for position in positions[places].tolist():
                if (one := shown.answers[position].classification).label is not None:
                    chosen.append(one)
                    new += [one] * (shown.learned[position] is None)
        self.chosen = chosen
        self.bar.follow(chosen, new)

    def _mark(self) -> None:
        places, current = self.grid.positions(), self.grid.currentIndex().row()
        self._was_taught, self._marked = False, self._positions()[places]
        if len(places):
            self._select(int(self._positions()[current if current in places else places[0]]))
            self._show_marked()
        else:
            self._session.selection.select(image=None)

    def _select(self, position: int) -> None:
        """Coming from the dataset, the inspector turns to the evidence; after that it stays."""
        selection, chosen = self._session.selection, self._queue.answers[position].classification
        overlay = (
            selection.current.overlay if selection.current.classification else Overlay.EVIDENCE
        )
        selection.select(classification=chosen, overlay=overlay)

    def _show_first(self, position: int) -> None:
        """The user may have gone on to another page, whose selection must then stay."""
        if self.isVisible() or self._session.selection.current.classification is not None:
            self._select(position)
