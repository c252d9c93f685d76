"""One class's prototypes to choose from, as crops, the most telling first."""

from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.gui.background.renderers import crop
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import offer_classes
from milviewer.gui.widgets.controls import chooser, column
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.learning.inspection.ranking import telling_prototypes
from milviewer.workflow.inference.examples import varied_examples
from milviewer.workflow.pipeline.stages import Trained

_SIDE = 90


class PrototypeList(QWidget):
    chosen = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: Trained | None = None
        self._listed: Ints = np.empty(0, np.int64)
        self._current: int | None = None
        self._classes = chooser("Class", "List the prototypes of one class", characters=6)
        self._classes.currentIndexChanged.connect(self._filter)
        self._gallery = Gallery(
            session, "Prototypes, the most telling first", _SIDE, lines=1, classes=False
        )
        self._gallery.chosen.connect(self._choose)
        self.setLayout(column(self._classes, (self._gallery, 1), spacing=6))
        self.set_columns(1)

    def set_columns(self, count: int) -> None:
        bar = self._gallery.verticalScrollBar().sizeHint().width()
        self.setFixedWidth(count * (_SIDE + 12) + bar + 2)

    def show_prototypes(self, study: Trained) -> None:
        self._shown = study
        offer_classes(self._classes, self._session, study.model.classes)
        self._list()

    def clear(self) -> None:
        self._shown = self._current = None
        self._listed = np.empty(0, np.int64)
        self._gallery.clear()

    def set_current(self, prototype: int) -> None:
        self._current = prototype
        if self._shown is not None and prototype not in self._listed:
            with QSignalBlocker(self._classes):
                self._classes.setCurrentIndex(
                    int(self._shown.model.learner.prototypes.classes[prototype])
                )
            self._list()
        self._gallery.mark_among(self._listed, self._current)

    def _list(self) -> None:
        if (study := self._shown) is None:
            return
        self._listed = telling_prototypes(study.model.learner, self._classes.currentIndex())
        make = partial(_tile, study, self._listed, varied_examples(study, self._listed, 1))
        self._gallery.show_tiles(len(self._listed), make, "No prototypes")
        self._gallery.mark_among(self._listed, self._current)

    def _filter(self) -> None:
        self._list()
        if len(self._listed) and self._current not in self._listed:
            self._choose(0)

    def _choose(self, position: int) -> None:
        self.chosen.emit(int(self._listed[position]))


def _tile(study: Trained, listed: Ints, examples: Ints, position: int, side: int) -> Tile:
    model, prototype = study.model, int(listed[position])
    name = model.prototype_name(prototype)
    label = model.classes[model.learner.prototypes.classes[prototype]]
    length = count_of(int(model.learner.prototypes.iterations[prototype]), "iteration")
    picture = crop(study, int(examples[prototype, 0]), side)
    return Tile(picture, name, hint=f"{label}: {name}\n{length}")
