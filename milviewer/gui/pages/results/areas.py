"""How much of each picture its class covers, and how well the maps fit the data's masks."""

from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of, encodable, percent
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Job
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.base import Computed
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, row, splitter
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.gui.widgets.table import Cell, TableColumn, TableView
from milviewer.gui.widgets.text import label
from milviewer.workflow.evaluation.areas import MeasuredAreas
from milviewer.workflow.evaluation.maps import (
    MapScore,
    even_sample,
    masked_images,
    score_maps,
)
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import Workers

_MOST_SCORED = 200
_SIDE = 112


class Areas(QWidget):
    """It measures only while it is in sight."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Completed | None = None
        self._scores: dict[int, MapScore] = {}
        self._rows: Ints = np.empty(0, np.int64)
        self._chosen: str | None = None
        self._scoring: Job | None = None
        self._measuring = Computed(session, self._show_measures)
        self.note, self.verdict = label(role="muted", wrap=True), label(wrap=True)
        hint = "Compare each map, by a model that never saw the picture, with its mask"
        self.score = button("Score the maps", self._score, hint)
        self.table = TableView(session, "Areas of each class")
        self.table.chosen.connect(self._choose)
        self.gallery = Gallery(session, "Pictures by area", _SIDE, lines=2, whole_pictures=True)
        self.gallery.chosen.connect(self._select)
        halves = splitter(Qt.Orientation.Vertical, (self.table, 1), (self.gallery, 1))
        self.setLayout(
            column(self.note, row((self.verdict, 1), self.score), (halves, 1), spacing=4)
        )
        self.setContentsMargins(0, 8, 0, 0)

    def show_study(self, study: Completed) -> None:
        if study is not self._study:
            self._forget_scores()
            self._study = study
            self.score.setVisible(bool(study.dataset.masks))
            self.verdict.setVisible(bool(study.dataset.masks))
        self._measure()

    def clear(self) -> None:
        self._forget_scores()
        self._study = self._chosen = None

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._measure()

    def _measure(self) -> None:
        if (study := self._study) is None or not self.isVisible():
            return
        if self._measuring.request(partial(MeasuredAreas.of, study, self._session.workers), study):
            self.note.setText("Measuring the areas…")

    def _show_measures(self, measures: MeasuredAreas) -> None:
        study = measures.study
        self.note.setText(f"{measures.note} File › Export › Areas lists every picture.")
        classes = study.labelling.classes
        present = np.unique(study.labelling.labels[measures.images])
        self.table.show_rows(present, self._columns(measures))
        self.table.setMaximumHeight(self.table.full_height)
        others = [n for n in present.tolist() if n != study.normal] or present.tolist()
        kept = [n for n in present.tolist() if classes[n] == self._chosen]
        for index in (kept or others)[:1]:
            self._choose(index)

    def _columns(self, measures: MeasuredAreas) -> list[TableColumn]:
        labelling, session = measures.study.labelling, self._session
        classes = labelling.classes
        both = np.array([measures.quartiles(index) for index in range(len(classes))])
        quartiles, spots = both[:, 0], both[:, 1, 1]

        def area(index: int) -> Cell:
            low, middle, high = quartiles[index]
            bar = [(middle / (quartiles[:, 1].max() or 1), session.colour(classes[index]))]
            return Cell(f"{percent(middle, 1)} ({100 * low:.1f} to {100 * high:.1f})", bar=bar)

        def score(title: str, name: str, hint: str) -> TableColumn:
            def cell(index: int) -> Cell:
                own = (s for n, s in self._scores.items() if labelling.true_labels[n] == index)
                values = [getattr(one, name) for one in own]
                return Cell(percent(float(np.mean(values))) if values else "–")

            return TableColumn(title, cell, width=76, hint=hint)

        scores = [
            score("Precision", "average_precision", "The maps' mean average precision"),
            score("Overlap", "overlap", "The masks' mean intersection over union (IoU)"),
        ]
        return [
            TableColumn("Class", lambda n: Cell(classes[n], classes[n])),
            TableColumn("Area", area, quartiles[:, 1], hint="The median, and the middle half"),
            TableColumn("Spots", lambda n: Cell(f"{spots[n]:g}"), spots, 60, "The median count"),
            *(scores if self._scores else ()),
        ]

    def _choose(self, index: int) -> None:
        if measures := self._measuring.value:
            self._chosen = measures.study.labelling.classes[index]
            self._rows = measures.rows_of(index)
            self.table.set_current(index)
            self.gallery.show_tiles(len(self._rows), partial(_tile, measures, self._rows), "None.")

    def _select(self, position: int) -> None:
        if measures := self._measuring.value:
            image = int(measures.images[self._rows[position]])
            self._session.selection.select(image=image, overlay=Overlay.MAP)

    def _forget_scores(self) -> None:
        if self._scoring is not None:
            self._scoring.cancel()
        self._scores, self._scoring = {}, None
        self.verdict.setText("This data came with masks, which training never sees.")

    def _score(self) -> None:
        if (study := self._study) is not None:
            self._forget_scores()
            work = partial(_scored, study, self._session.workers)
            self._scoring = self._session.jobs.start(work, self._show_scores, title="Scoring maps")

    def _show_scores(self, scores: dict[int, MapScore]) -> None:
        self._scores = scores
        self.verdict.setText(_verdict(list(scores.values())))
        if (measures := self._measuring.value) and measures.study is self._study:
            self._show_measures(measures)


def _scored(study: Completed, workers: Workers, progress: Progress) -> dict[int, MapScore]:
    images = even_sample(masked_images(study), study.labelling.true_labels, _MOST_SCORED)
    return score_maps(study, images, workers, progress)


def _verdict(scores: list[MapScore]) -> str:
    if not scores:
        return "No tested picture has a mask with anything in it."
    precision, overlap, chance = np.mean(
        [(one.average_precision, one.overlap, one.chance) for one in scores], axis=0
    )
    return (
        f"On {count_of(len(scores), 'unseen picture')}, the maps' average precision is "
        f"{percent(precision)} (chance: {percent(chance)}), and their overlap with the masks "
        f"{percent(overlap)}."
    )


def _tile(measures: MeasuredAreas, rows: Ints, position: int, side: int) -> Tile:
    study, row = measures.study, rows[position]
    image = int(measures.images[row])
    return Tile(
        thumbnail(study, image, side, Overlay.MAP),
        title=encodable(PurePosixPath(study.dataset.names[image]).name),
        detail=count_of(int(measures.spots[row]), "spot"),
        figure=percent(measures.areas[row], 1),
        stand_in=thumbnail(study, image, side),
    )
