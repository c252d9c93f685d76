"""The images that match a pattern or one of its prototypes, and the buttons that act on it."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from milviewer.core.arrays import Ints
from milviewer.gui.app.commands import prompts
from milviewer.gui.background.renderers import Picture, crop, match_colour, thumbnail
from milviewer.gui.pages.base import Computed
from milviewer.gui.pages.patterns.distances import Ranking
from milviewer.gui.pages.patterns.histogram import Histogram
from milviewer.gui.pages.patterns.listing import PatternList
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, chooser, column, row, splitter
from milviewer.gui.widgets.gallery import MOST_TILES, Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel, label, unmnemonic
from milviewer.learning.inspection.ranking import telling_prototypes
from milviewer.workflow.pipeline.stages import Trained

_LEAST_SIDE = 80


class Matches(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: Trained | None = None
        self._prototypes: list[int] = []
        self._pattern, self._lead = 0, False
        self._ranking = Computed(session, self._show_ranking)
        self.part = chooser("Pattern or prototype", "Match the whole pattern, or one part of it")
        self.part.activated.connect(self._choose_part)
        self._title = ElidedLabel(role="title")
        self._support = label(role="muted", wrap=True)
        self.best = Gallery(session, "Best matches", side=_LEAST_SIDE, lines=0)
        self.others = Gallery(session, "Closest of other classes", side=_LEAST_SIDE)
        self.best.chosen.connect(partial(self._choose, False))
        self.others.chosen.connect(partial(self._choose, True))
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Matches")
        self.tabs.addTab(self.best, "Best matches")
        self.tabs.addTab(self.others, "In other classes")
        self.histogram = Histogram(session)
        self.histogram.span_chosen.connect(self._show_span)
        self._names = QMenu(self)
        self._name = button("Name…", self._ask_name, "Give this cluster a name of your own")
        actions = row(
            button("How it was found", self._replay, "See how this was found, step by step"),
            self._name,
            button("Switch off", self._switch_off, "Learn again without this pattern"),
            None,
            spacing=4,
        )
        below = splitter(Qt.Orientation.Vertical, (self.tabs, 3), (self.histogram, 1))
        self.setLayout(
            column(self._title, self.part, self._support, actions, (below, 1), spacing=6)
        )
        self.setContentsMargins(10, 0, 0, 0)
        session.theme.changed.connect(self._draw_histogram)

    def show_pattern(
        self, study: Trained, listing: PatternList, pattern: int, prototype: int | None
    ) -> None:
        model, self._shown, self._pattern = study.model, study, pattern
        members = model.learner.patterns.prototypes_of(pattern).tolist()
        self._prototypes = members if prototype is None else [prototype]
        work = partial(Ranking.of, study, self._prototypes)
        if self._ranking.request(work, (study, pattern, prototype)):
            self._ranking.value, self._lead = None, False
            self.histogram.forget()
            for gallery in (self.best, self.others):
                gallery.clear("Measuring distances…")
            self._support.setText(listing.support(pattern))
            self._title.setText(listing.title(pattern))
            self.part.setVisible(len(members) > 1)
            self.part.clear()
            self.part.addItem(model.pattern_name(pattern))
            for place, member in enumerate(members):
                self.part.addItem(_swatch(place), f"Only {model.prototype_name(member)}", member)
            self.part.setCurrentIndex(max(0, self.part.findData(prototype)))
        self._mark()

    def lead_to_best(self) -> None:
        """Select the best match, now or once it is known."""
        self._lead = self._ranking.value is None
        self._choose(self.tabs.currentWidget() is self.others, 0)

    def forget(self) -> None:
        self._shown = None
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for gallery in (self.best, self.others):
            gallery.set_side(_LEAST_SIDE if self.width() < 450 else 128)

    def _study(self) -> Trained | None:
        """The one that is shown, unless the patterns have since been numbered anew."""
        return self._shown if self._session.training.has_patterns_of(self._shown) else None

    def _show_ranking(self, ranking: Ranking) -> None:
        for gallery, images in ((self.best, ranking.inside), (self.others, ranking.outside)):
            gallery.whole_pictures = len(ranking.prototypes) > 1
            make = partial(_tile, ranking, images, gallery is self.others)
            gallery.show_tiles(min(len(images), MOST_TILES), make)
        if max(len(ranking.inside), len(ranking.outside)) > MOST_TILES:
            self._support.setText(f"{self._support.text()} The closest {MOST_TILES:,} are shown.")
        self._draw_histogram()
        if self._lead:
            self.lead_to_best()
        self._mark(scroll=False)

    def _draw_histogram(self) -> None:
        if ranking := self._ranking.value:
            self.histogram.show_ranking(ranking, self.part.currentText())

    def _mark(self, scroll: bool = True) -> None:
        if self._study() and (ranking := self._ranking.value):
            image = self._session.selection.current.image
            self.histogram.mark(np.nan if image is None else float(ranking.distances[image]))
            self.best.mark_among(ranking.inside, image, scroll)
            self.others.mark_among(ranking.outside, image, scroll)

    def _select(self, **more: int) -> None:
        chosen = {"pattern": self._pattern, "prototype": self.part.currentData()}
        self._session.selection.select(**chosen, **more, overlay=Overlay.MATCHES)

    def _choose_part(self) -> None:
        if self._study():
            self._select()
            self.lead_to_best()

    def _choose(self, outside: bool, position: int) -> None:
        if self._study() and (ranking := self._ranking.value):
            for image in (ranking.outside if outside else ranking.inside)[position : position + 1]:
                self._select(image=int(image))

    def _show_span(self, low: float, high: float) -> None:
        if self._study() and (ranking := self._ranking.value):
            title = f"{low:.3g} to {high:.3g} from {self.part.currentText()}"
            self._session.show_images(title, ranking.between(low, high))

    def _replay(self) -> None:
        if study := self._study():
            learner = study.model.learner
            order = telling_prototypes(learner, int(learner.patterns.classes[self._pattern]))
            first = int(order[np.isin(order, self._prototypes)][0])
            self._session.selection.select(pattern=self._pattern, prototype=first)
            self._session.page_requested.emit("Prototypes")

    def _ask_name(self) -> None:
        if (study := self._study()) and len(self._prototypes) == 1:
            self._name_part(study, self._prototypes[0])
        elif study:
            self._names.clear()
            for place, one in enumerate(self._prototypes):
                text = unmnemonic(f"{study.model.prototype_name(one)}…")
                self._names.addAction(_swatch(place), text, partial(self._name_part, study, one))
            self._names.popup(self._name.mapToGlobal(self._name.rect().bottomLeft()))

    def _name_part(self, study: Trained, prototype: int) -> None:
        if self._session.training.has_patterns_of(study):
            cluster = int(study.model.learner.prototypes.clusters[prototype])
            prompts.name_cluster(self, self._session, cluster)

    def _switch_off(self) -> None:
        if self._study():
            corrections.switch_off_pattern(self._session, self._pattern)


def _swatch(place: int) -> QIcon:
    square = QPixmap(12, 12)
    square.fill(QColor(*match_colour(place)))
    return QIcon(square)


def _tile(ranking: Ranking, images: Ints, named: bool, position: int, side: int) -> Tile:
    study, image = ranking.study, int(images[position])
    label, found = study.labelling.class_of(image), ranking.found[image]
    state = "found" if found.all() else "in part" if found.any() else "not found"
    distance = f"{ranking.distances[image]:.3g}"
    picture = thumbnail(study, image, side, Overlay.MATCHES, prototypes=ranking.prototypes)
    stand_in: Picture | None = thumbnail(study, image, side)
    if len(ranking.prototypes) == 1 and study.kind.has_pictures:
        # One region is too small to see in a thumbnail. Only a combination needs the whole picture.
        picture, stand_in = crop(study, int(ranking.rows[image, 0]), side), None
    return Tile(
        picture,
        (label or "no class") if named else state,
        label,
        figure=f"#{position + 1}" if found.all() else state,
        hint=f"{study.dataset.names[image]}\n{label or 'no class'}\ndistance {distance}: {state}",
        stand_in=stand_in,
    )
