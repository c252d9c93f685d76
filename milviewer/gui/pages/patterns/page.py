"""The Patterns page: what makes this class this class?"""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QStackedWidget

from milviewer.gui.pages.base import Computed, Page
from milviewer.gui.pages.patterns.class_picker import ClassPicker
from milviewer.gui.pages.patterns.listing import PatternList, pattern_columns
from milviewer.gui.pages.patterns.matches import Matches
from milviewer.gui.pages.patterns.overview import DistanceOverview
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, row, splitter
from milviewer.gui.widgets.table import TableView
from milviewer.gui.widgets.text import label
from milviewer.workflow.inference.bag_previews import bars_key
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.stages import Trained

_LEAST_SIDE = 80
_NO_PATTERNS = "This class has no pattern: lower Rarest pattern in Settings, or ignore less."
_ONE_CLASS = "With one class, patterns only describe it. The score is the distance from normal."
_UNUSUAL = "What is unusual has no pattern: it is whatever lies far from the normal class."


class PatternsPage(Page[Trained | Model]):
    title = "Patterns"
    sentence = "What marks each class: clusters that its images often hold, alone or together."
    awaited = "The patterns"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._listing: PatternList | None = None
        self._class: int | None = None
        self._listings = Computed(session, self._show_listing)
        self.classes = ClassPicker(session)
        self.table = TableView(session, "Patterns", side=_LEAST_SIDE)
        self.matches, self.overview = Matches(session), DistanceOverview(session)
        hint = "Every image's distance to every pattern, as a heat map"
        self._matrix = button("Distance matrix", self.refresh, hint)
        self._matrix.setCheckable(True)
        self._note = label(role="muted", wrap=True)
        self._views = QStackedWidget()
        self._views.addWidget(self.table)
        self._views.addWidget(self.overview)
        self.matches.hide()
        sides = splitter(Qt.Orientation.Horizontal, (self._views, 4), (self.matches, 3))
        self.body.setLayout(column(row((self.classes, 1), self._matrix), self._note, (sides, 1)))
        self.classes.chosen.connect(self._choose_class)
        self.table.chosen.connect(self._choose_pattern)
        session.document.model_loaded.connect(self.refresh)

    def key(self) -> Trained | Model | None:
        return self.session.training.reached(Trained) or self.session.document.loaded_model

    def draw(self, key: Trained | Model) -> None:
        self._listings.request(partial(PatternList.of, key), key)

    def show_selection(self, key: Trained | Model) -> None:
        listing, selection = self._listing, self.session.selection.current
        if not (
            listing and (study := listing.study) and self.session.training.has_patterns_of(study)
        ):
            return
        pattern, prototype = selection.pattern, selection.prototype
        if pattern is None and prototype is not None:
            pattern = listing.best_with(prototype)
        if pattern is not None:
            self._show_class(listing, int(listing.model.learner.patterns.classes[pattern]))
        elif len(self.table.items):
            pattern = int(self.table.items[0]) if self.table.current is None else self.table.current
        self.table.set_current(pattern)
        self.table.viewport().update()
        self.matches.setVisible(pattern is not None)
        if pattern is not None:
            self.matches.show_pattern(study, listing, pattern, prototype)
        self._views.setCurrentIndex(self._matrix.isChecked())
        if self._matrix.isChecked():
            self.overview.show_patterns(study, np.concatenate(listing.orders))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.table.set_side(_LEAST_SIDE if self.width() < 1100 else 104)

    def forget(self) -> None:
        self._listing = self._class = None
        self.classes.show_classes(())
        self.matches.forget()

    def _show_listing(self, listing: PatternList) -> None:
        model, last, index = listing.model, self._listing, self._class
        if last is None or index is None:
            image, study = self.session.selection.current.image, self.session.training.study
            name = study.labelling.class_of(image) if study and image is not None else None
        else:
            name = last.model.classes[index]
        self._listing, self._class = listing, None
        if last is None or last.model.learner is not model.learner:
            self.table.set_current(None)
        self.classes.show_classes(model.classes)
        self._show_class(listing, model.classes.index(name) if name in model.classes else 0)
        comparable = listing.study is not None and len(model.learner.patterns) > 0
        self._matrix.setVisible(comparable)
        if not comparable:
            self._matrix.setChecked(False)
            self._views.setCurrentIndex(0)
            self.matches.hide()
        said = f"From {model.title}. Open the {listing.noun}s it learned from to see matches."
        said += " It was saved without crops." if model.crops is None else ""
        notes = [_ONE_CLASS] * model.knows_only_normal + [said] * (listing.study is None)
        if listing.study is not None and not model.kind.has_pictures:
            notes.append(bars_key(listing.study.dataset.feature_names))
        self._note.setText(" ".join(notes))
        self._note.setVisible(bool(notes))
        self.refresh()

    def _show_class(self, listing: PatternList, index: int) -> None:
        if index != self._class:
            self._class = index
            self.classes.set_current(index)
            columns = pattern_columns(self.session, listing, self.table)
            empty = _UNUSUAL if listing.model.knows_only_normal and index else _NO_PATTERNS
            self.table.show_rows(listing.orders[index], columns, empty)
            self.table.scrollToTop()

    def _choose_class(self, index: int) -> None:
        if (listing := self._listing) is None:
            return
        self._show_class(listing, index)
        if len(self.table.items):
            self._choose_pattern(int(self.table.items[0]))
        else:
            self.session.selection.select(pattern=None)
            self.refresh()

    def _choose_pattern(self, pattern: int) -> None:
        if self._listing and self.session.training.has_patterns_of(self._listing.study):
            self.session.selection.select(pattern=pattern, overlay=Overlay.MATCHES)
            self.matches.lead_to_best()
