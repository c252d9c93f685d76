"""The Prototypes page: choose a prototype, and watch Algorithm 1 find it."""

from functools import partial

import numpy as np
from PySide6.QtGui import QResizeEvent

from milviewer.core.arrays import Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.gui.pages.base import Computed, Page
from milviewer.gui.pages.prototypes.curves import AttentionLoss, ObjectiveOverview
from milviewer.gui.pages.prototypes.listing import PrototypeList
from milviewer.gui.pages.prototypes.player import Player
from milviewer.gui.state.selection import Overlay, Selection
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import row
from milviewer.learning.inspection.overview import ObjectiveCurves, objective_curves
from milviewer.learning.inspection.ranking import telling_prototypes
from milviewer.learning.model import PatternModel
from milviewer.workflow.pipeline.stages import Trained

_WIDTH_FOR_A_COLUMN = 560


class PrototypesPage(Page[Trained]):
    title = "Prototypes"
    sentence = "How a prototype was found: it moves until its matches all show one thing."
    awaited = "The prototypes"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._study: Trained | None = None
        self._prototype: int | None = None
        self._followed: tuple[int | None, ...] = ()
        self._curves = Computed(session, self._show_curves)
        self.listing, self.overview = PrototypeList(session), ObjectiveOverview(session)
        self.loss = AttentionLoss(session)
        self.player = Player(session)
        for plot, name, hint in (
            (self.overview, "All", "How Algorithm 1's objective fell for every prototype"),
            (self.loss, "Attention", "Then the model learned where to look, and this loss fell"),
        ):
            self.player.curves.setTabToolTip(self.player.curves.addTab(plot, name), hint)
        self.body.setLayout(row(self.listing, (self.player, 1), spacing=12))
        self.listing.chosen.connect(self._choose)
        self.overview.chosen.connect(self._choose)
        session.training.study_changed.connect(self._drop_older_model)

    def key(self) -> Trained | None:
        study = self.session.training.reached(Trained)
        return study if study and len(study.model.learner.prototypes) else None

    def waits_for(self) -> str:
        if self.session.training.reached(Trained) and not self.session.training.running:
            return "This model has no patterns, and so no prototypes: lower “Rarest pattern”."
        return super().waits_for()

    def draw(self, key: Trained) -> None:
        self._drop_older_model()
        self._study = key
        self.listing.show_prototypes(key)
        attention = key.model.learner.embedding.attention
        curves = self.player.curves
        curves.setTabVisible(curves.indexOf(self.loss), attention is not None)
        if attention is not None:
            self.loss.show_losses(attention)
        self._curves.request(partial(_curves_of, key), key.model.learner)
        self._show_curves(self._curves.value)
        if self._prototype is not None:
            self.player.show_prototype(key, self._prototype)

    def show_selection(self, key: Trained) -> None:
        selection, learner = self.session.selection.current, key.model.learner
        label = _class_in_view(selection, key)
        pointed = (selection.prototype, selection.pattern, selection.cluster, label)
        if pointed == self._followed:
            return
        self._followed, candidates = pointed, _pointed_to(selection, learner)
        classes = learner.prototypes.classes[candidates]
        if label in classes:
            candidates = candidates[classes == label]
        if self._prototype is None or self._prototype not in candidates:
            prototype = self._prototype = _most_telling(learner, candidates)
            self.listing.set_current(prototype)
            self.overview.set_current(prototype)
            self.player.show_prototype(key, prototype)

    def forget(self) -> None:
        self._study = self._prototype = None
        self._followed = ()
        self._curves.clear()
        self._show_curves(None)
        self.listing.clear()
        self.player.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.listing.set_columns(max(1, self.width() // _WIDTH_FOR_A_COLUMN))

    def _choose(self, prototype: int) -> None:
        if self._study is not None:
            nearest = int(self._study.examples[prototype, 0])
            self.session.selection.select_row(nearest, prototype=prototype, overlay=Overlay.MATCHES)

    def _show_curves(self, curves: ObjectiveCurves | None) -> None:
        study = self._study
        self.overview.show_curves((study.model, curves) if study and curves else None)
        if self._prototype is not None:
            self.overview.set_current(self._prototype)

    def _drop_older_model(self) -> None:
        """Even while hidden: its numbers mean nothing now, and it holds a whole dataset."""
        old, new = self._study, self.key()
        if old is not None and (new is None or new.model.learner is not old.model.learner):
            self.forget()


def _pointed_to(selection: Selection, learner: PatternModel) -> Ints:
    """The prototypes that the selection points to, or else all."""
    if selection.prototype is not None:
        return np.array([selection.prototype])
    if selection.pattern is not None:
        return learner.patterns.prototypes_of(selection.pattern)
    of_cluster = np.flatnonzero(learner.prototypes.clusters == selection.cluster)
    return of_cluster if len(of_cluster) else np.arange(len(learner.prototypes))


def _class_in_view(selection: Selection, study: Trained) -> int | None:
    """The selected image's, unless that is the normal class, in which nothing is to be found."""
    name = None if selection.image is None else study.labelling.class_of(selection.image)
    classes = study.model.classes
    return classes.index(name) if name in classes and name != study.model.normal else None


def _most_telling(learner: PatternModel, candidates: Ints) -> int:
    """Of the first class that has any. The normal class comes last."""
    normal = learner.normal and learner.normal.label
    classes = np.unique(learner.prototypes.classes[candidates]).tolist()
    order = telling_prototypes(learner, min(classes, key=lambda label: label == normal))
    return int(order[np.isin(order, candidates)][0])


@single_threaded_blas()
def _curves_of(study: Trained, progress: Progress) -> ObjectiveCurves:
    return ObjectiveCurves.of(objective_curves(study.model.learner, *study.training_bags()))
