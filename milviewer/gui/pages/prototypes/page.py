"""The Prototypes page: choose a prototype, and watch Algorithm 1 find it."""

from functools import partial

import numpy as np
from PySide6.QtGui import QResizeEvent

from milviewer.core.arrays import Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.gui.app.theme import Colours
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.prototypes.catalogue import Catalogue
from milviewer.gui.pages.prototypes.overview import ObjectiveOverview
from milviewer.gui.pages.prototypes.player import Player
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column, panel, row
from milviewer.gui.widgets.text import ElidedLabel
from milviewer.learning.inspection.overview import ObjectiveCurves, longest_first, objective_curves
from milviewer.learning.model import PatternModel
from milviewer.workflow.pipeline.study import Study

_WIDTH_FOR_A_COLUMN = 560


class PrototypesPage(Page):
    title = "Prototypes"
    sentence = "How each prototype, a class's typical example of one kind of region, was found."
    awaited = "The prototypes"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._drawn: tuple[Study, Colours] | None = None
        self._learner: PatternModel | None = None
        self._descents: ObjectiveCurves | None = None
        self._prototype: int | None = None
        self._followed: tuple[int | None, ...] = ()
        self._curves: Latest[ObjectiveCurves] = Latest(session.jobs, self._show_descents)
        self.catalogue, self.overview = Catalogue(session), ObjectiveOverview(session)
        heading = ElidedLabel("All prototypes", "heading")
        self.player = Player(session, panel(column(heading, (self.overview, 1), spacing=0)))
        self.body.setLayout(row(self.catalogue, (self.player, 1), spacing=12))
        self.catalogue.chosen.connect(self._choose)
        self.overview.chosen.connect(self._choose)
        session.changed.connect(self._drop_older_model)

    def shown_study(self) -> Study | None:
        study = self.session.study
        return study if study and study.model and len(study.model.learner.prototypes) else None

    def waits_for(self) -> str | None:
        study = self.session.study
        if study and study.model and self.shown_study() is None and not self.session.learning:
            return "This model has no patterns, and so no prototypes: lower “Rarest pattern”."
        return super().waits_for()

    def refresh(self) -> None:
        study, examples = self.shown_study(), self.session.examples
        assert study is not None
        assert study.model is not None
        assert examples is not None
        self._drop_older_model()
        if self._drawn == (study, self.session.theme.colours):
            return
        self._drawn = (study, self.session.theme.colours)
        self.catalogue.show_prototypes(study, examples)
        if self._learner is None:
            self._learner = study.model.learner
            self._curves.request(partial(_descents, study))
        self._show_descents(self._descents)
        if self._prototype is not None:
            self.player.show_prototype(study, self._prototype)

    def show_selection(self) -> None:
        selection = self.session.selection
        pointed = (selection.prototype, selection.pattern, selection.cluster)
        if pointed == self._followed:
            return
        self._followed = pointed
        candidates = self._selected_prototypes()
        if self._prototype is None or self._prototype not in candidates:
            assert self._learner is not None
            order = longest_first(self._learner)
            self._open(int(order[np.isin(order, candidates)][0]))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.catalogue.set_columns(max(1, self.width() // _WIDTH_FOR_A_COLUMN))

    def _selected_prototypes(self) -> Ints:
        """Those that the selection points to, or else all."""
        assert self._learner is not None
        selection, prototypes = self.session.selection, self._learner.prototypes
        if selection.prototype is not None:
            return np.array([selection.prototype])
        if selection.pattern is not None:
            return self._learner.patterns.prototypes_of(selection.pattern)
        of_cluster = np.flatnonzero(prototypes.clusters == selection.cluster)
        return of_cluster if len(of_cluster) else np.arange(len(prototypes))

    def _open(self, prototype: int) -> None:
        assert self._drawn is not None
        self._prototype = prototype
        self.catalogue.set_current(prototype)
        self.overview.set_current(prototype)
        self.player.show_prototype(self._drawn[0], prototype)

    def _choose(self, prototype: int) -> None:
        if (examples := self.session.examples) is not None:
            nearest = int(examples[prototype, 0])
            self.session.select_row(nearest, prototype=prototype, overlay=Overlay.MATCHES)

    def _show_descents(self, descents: ObjectiveCurves | None) -> None:
        self._descents = descents
        model = self._drawn[0].model if self._drawn else None
        self.overview.show_descents((model, descents) if model and descents else None)
        if self._prototype is not None:
            self.overview.set_current(self._prototype)

    def _drop_older_model(self) -> None:
        """Even while hidden: its numbers mean nothing now, and it holds a whole dataset."""
        study = self.shown_study()
        if self._learner is None or (
            study and study.model and study.model.learner is self._learner
        ):
            return
        self._drawn = self._learner = self._prototype = None
        self._followed = ()
        self._curves.cancel()
        self._show_descents(None)
        self.catalogue.clear()
        self.player.clear()


@single_threaded_blas()
def _descents(study: Study, progress: Progress) -> ObjectiveCurves:
    assert study.model is not None
    return ObjectiveCurves.of(objective_curves(study.model.learner, *study.training_bags()))
