"""The images that match a pattern, or one prototype of it, and what can be done about it."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPixmap, QResizeEvent
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from milviewer.core.arrays import Ints
from milviewer.gui.app import prompts
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.renderers import match_colour, thumbnail
from milviewer.gui.pages.patterns.catalogue import Catalogue
from milviewer.gui.pages.patterns.distances import Ranking
from milviewer.gui.pages.patterns.histogram import Histogram
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, chooser, column, row, splitter
from milviewer.gui.widgets.gallery import MOST_TILES, Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel, label, unmnemonic
from milviewer.workflow.pipeline.stages import Trained

_LEAST_SIDE = 80


class Matches(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._catalogue: Catalogue | None = None
        self._ranking: Ranking | None = None
        self._pattern, self._lead = 0, False
        self._prototype: int | None = None
        self._rankings = Latest(session.jobs, self._show_ranking)
        self.part = chooser("Pattern or prototype", "Match the whole pattern, or one part of it")
        self.part.activated.connect(self._choose_part)
        self._title = ElidedLabel(role="title")
        self._support = label(role="muted", wrap=True)
        self.best = Gallery(session, "Best matches", side=_LEAST_SIDE, classes=False)
        self.others = Gallery(session, "Closest of other classes", side=_LEAST_SIDE, lines=2)
        self.best.chosen.connect(self._choose_best)
        self.others.chosen.connect(self._choose_other)
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Matches")
        self.tabs.addTab(self.best, "Best matches")
        self.tabs.addTab(self.others, "In other classes")
        self.histogram = Histogram(session)
        self.histogram.span_chosen.connect(self._show_span)
        self._names = QMenu(self)
        self._name = button("Name…", self._ask_name, "Give this kind of region a name of your own")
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

    def show_pattern(self, catalogue: Catalogue, pattern: int, prototype: int | None) -> None:
        if catalogue.study and (catalogue, pattern, prototype) != (
            self._catalogue,
            self._pattern,
            self._prototype,
        ):
            self.forget()
            self._catalogue, self._pattern, self._prototype = catalogue, pattern, prototype
            self._list_parts(catalogue)
            self._support.setText(catalogue.support(pattern))
            chosen = self._chosen_prototypes(catalogue)
            self._rankings.request(partial(Ranking.of, catalogue.study, chosen))
        self._mark()

    def lead_to_best(self) -> None:
        """Select the best match, now or once it is known."""
        self._lead = self._ranking is None
        (self._choose_other if self.tabs.currentIndex() else self._choose_best)(0)

    def forget(self) -> None:
        self._rankings.cancel()
        self._catalogue, self._ranking, self._lead = None, None, False
        self.histogram.forget()
        for gallery in (self.best, self.others):
            gallery.clear("Measuring distances…")

    def resizeEvent(self, event: QResizeEvent) -> None:
        for gallery in (self.best, self.others):
            gallery.set_side(_LEAST_SIDE if self.width() < 450 else 128)

    def _current(self) -> Catalogue | None:
        """What is shown, unless the patterns have since been numbered anew."""
        catalogue = self._catalogue
        return catalogue if catalogue and catalogue.fits(self._session.training.study) else None

    def _list_parts(self, catalogue: Catalogue) -> None:
        model, members = catalogue.model, catalogue.prototypes_of(self._pattern)
        self._title.setText(model.pattern_name(self._pattern))
        self._title.setVisible(len(members) == 1)
        self.part.setVisible(len(members) > 1)
        self.part.clear()
        self.part.addItem(model.pattern_name(self._pattern))
        for member in members:
            self.part.addItem(f"Only {model.prototype_name(member)}", member)
        self.part.setCurrentIndex(max(0, self.part.findData(self._prototype)))

    def _show_ranking(self, ranking: Ranking) -> None:
        catalogue, self._ranking = self._catalogue, ranking
        if catalogue is None or catalogue.study is None:
            return
        drawn = self._chosen_prototypes(catalogue)
        for gallery, images in ((self.best, ranking.inside), (self.others, ranking.outside)):
            make = partial(_tile, catalogue.study, ranking, drawn, images, gallery is self.others)
            gallery.show_tiles(min(len(images), MOST_TILES), make)
        if max(len(ranking.inside), len(ranking.outside)) > MOST_TILES:
            said = f"{catalogue.support(self._pattern)} The closest {MOST_TILES:,} are shown."
            self._support.setText(said)
        self._draw_histogram()
        if self._lead:
            self.lead_to_best()
        self._mark(scroll=False)

    def _draw_histogram(self) -> None:
        if self._ranking and self._catalogue and (study := self._catalogue.study):
            self.histogram.show_ranking(
                self._ranking, study.labelling.classes, self.part.currentText()
            )

    def _mark(self, scroll: bool = True) -> None:
        if (ranking := self._ranking) is None or not self._current():
            return
        image = self._session.selection.current.image
        self.histogram.mark(np.nan if image is None else float(ranking.distances[image]))
        for gallery, images in ((self.best, ranking.inside), (self.others, ranking.outside)):
            gallery.mark_among(images, image, scroll)

    def _choose_part(self) -> None:
        if self._current():
            chosen = {"pattern": self._pattern, "prototype": self.part.currentData()}
            self._session.selection.select(**chosen, overlay=Overlay.MATCHES)
            self.lead_to_best()

    def _choose_best(self, position: int) -> None:
        if self._ranking is not None:
            self._choose_first(self._ranking.inside[position:])

    def _choose_other(self, position: int) -> None:
        if self._ranking is not None:
            self._choose_first(self._ranking.outside[position:])

    def _choose_first(self, images: Ints) -> None:
        if self._current() and len(images):
            chosen = {"pattern": self._pattern, "prototype": self._prototype}
            self._session.selection.select(image=int(images[0]), **chosen, overlay=Overlay.MATCHES)

    def _show_span(self, low: float, high: float) -> None:
        if (catalogue := self._current()) and self._ranking is not None:
            title = f"{low:.3g} to {high:.3g} from {catalogue.model.pattern_name(self._pattern)}"
            self._session.show_images(title, self._ranking.between(low, high))

    def _chosen_prototypes(self, catalogue: Catalogue) -> list[int]:
        one = self._prototype
        return catalogue.prototypes_of(self._pattern) if one is None else [one]

    def _replay(self) -> None:
        if catalogue := self._current():
            moves = catalogue.model.learner.prototypes.iterations
            longest = max(self._chosen_prototypes(catalogue), key=lambda one: int(moves[one]))
            self._session.selection.select(pattern=self._pattern, prototype=longest)
            self._session.page_requested.emit("Prototypes")

    def _ask_name(self) -> None:
        if (catalogue := self._current()) is None:
            return
        chosen = self._chosen_prototypes(catalogue)
        if len(chosen) == 1:
            self._name_part(catalogue, chosen[0])
            return
        self._names.clear()
        for place, one in enumerate(chosen):
            text = unmnemonic(f"{catalogue.model.prototype_name(one)}…")
            self._names.addAction(_swatch(place), text, partial(self._name_part, catalogue, one))
        self._names.popup(self._name.mapToGlobal(self._name.rect().bottomLeft()))

    def _name_part(self, catalogue: Catalogue, prototype: int) -> None:
        if catalogue.fits(self._session.training.study):
            cluster = int(catalogue.model.learner.prototypes.clusters[prototype])
            prompts.name_cluster(self, self._session, cluster)

    def _switch_off(self) -> None:
        if self._current():
            corrections.switch_off_pattern(self._session, self._pattern)


def _swatch(place: int) -> QIcon:
    square = QPixmap(12, 12)
    square.fill(QColor(*match_colour(place)))
    return QIcon(square)


def _tile(
    study: Trained,
    ranking: Ranking,
    drawn: list[int],
    images: Ints,
    named: bool,
    position: int,
    side: int,
) -> Tile:
    image = int(images[position])
    label, found = study.labelling.class_of(image), ranking.found[image]
    state = "found" if found.all() else "in part" if found.any() else "not found"
    distance = f"{ranking.distances[image]:.3g}"
    return Tile(
        thumbnail(study, image, side, Overlay.MATCHES, prototypes=drawn),
        (label or "no class") if named else state,
        label,
        state,
        figure=f"#{position + 1}",
        hint=f"{study.dataset.names[image]}\n{label or 'no class'}\ndistance {distance}: {state}",
        stand_in=thumbnail(study, image, side),
    )
