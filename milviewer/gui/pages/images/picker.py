"""The box in which a cluster or a pattern is picked by its crops."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPixmap
from PySide6.QtWidgets import QComboBox, QListView

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.renderers import crop, selected_prototypes
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import described
from milviewer.gui.widgets.item_views import ListModel
from milviewer.gui.widgets.painting import paint_picture
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Trained

_CROPS, _SIDE = 2, 26
_ROWS_SEARCHED = 200_000


@dataclass(frozen=True, eq=False)
class _Choices:
    study: Clustered
    are_clusters: bool
    numbers: list[int]
    texts: list[str]
    rows: Ints
    """(choices, crops): the regions that stand for each, padded with -1."""


def _choices(study: Study, clusters: bool, progress: Progress) -> _Choices | None:
    if clusters and isinstance(study, Clustered):
        labels, numbers = study.clusters.labels, list(range(len(study.clusters.names)))
        step = -(-len(labels) // _ROWS_SEARCHED)
        rows = np.full((len(numbers), _CROPS), -1)
        for cluster in numbers:
            members = step * np.flatnonzero(labels[::step] == cluster)
            members = members[len(members) // 4 :: max(1, len(members) // _CROPS)][:_CROPS]
            rows[cluster, : len(members)] = members
        return _Choices(study, True, numbers, list(map(study.clusters.name, numbers)), rows)
    if not isinstance(study, Trained):
        return None
    model, classes = study.model, progress.track("Ranking", range(len(study.model.classes)))
    numbers = np.concatenate([distinct_patterns(model.learner, own) for own in classes]).tolist()
    owners = model.learner.patterns.classes
    texts = [f"{model.classes[owners[one]]}: {model.pattern_name(one)}" for one in numbers]
    prototypes = model.learner.patterns.members[numbers, :_CROPS]
    rows = np.where(prototypes < 0, -1, study.examples[prototypes, 0])
    return _Choices(study, False, numbers, texts, rows)


class Picker(QComboBox):
    """It follows the selection, and keeps its last cluster and pattern when that has none."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._entries = session, ListModel(self, self._describe)
        self._choices: _Choices | None = None
        self.cluster: int | None = None
        self.prototypes: tuple[int, ...] = ()
        self._pattern: int | None = None
        self._clustering: object = None
        self._learner: object = None
        self._listing: Latest[_Choices | None] = Latest(session.jobs, self._offer)
        described(self, "Cluster or pattern", "The cluster or the pattern to look for")
        self.setProperty("role", "long")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setIconSize(QSize(_CROPS * _SIDE, _SIDE))
        self.setView(QListView(uniformItemSizes=True))
        self.setModel(self._entries)
        self.activated.connect(self._pick)
        session.training.reset.connect(self.forget)
        session.pixmaps.arrived.connect(self.update)
        session.pixmaps.arrived.connect(self.view().viewport().update)

    def follow(self, study: Study) -> None:
        """Take up the selection. Numbers of an earlier model are forgotten."""
        selection = self._session.selection.current
        clustering = study.clusters.clustering if isinstance(study, Clustered) else None
        model = study.model if isinstance(study, Trained) else None
        learner = model and model.learner
        if clustering is not self._clustering:
            self._clustering, self.cluster = clustering, None
        if learner is not self._learner:
            self._learner, self._pattern, self.prototypes = learner, None, ()
        if selection.cluster is not None:
            self.cluster = selection.cluster
        if prototypes := selected_prototypes(model, selection):
            self.prototypes = prototypes
            self._pattern = selection.pattern if selection.prototype is None else None

    def offer(self, study: Study, clusters: bool) -> None:
        """List the study's clusters, or else its patterns."""
        self._listing.request(partial(_choices, study, clusters), (study, clusters))
        self._show_current()

    def forget(self) -> None:
        self._listing.cancel()
        self._offer(None)

    def _offer(self, choices: _Choices | None) -> None:
        self._choices = choices
        self._entries.reset_to(len(choices.numbers) if choices else 0)
        if choices and choices.numbers and not self._show_current():
            self._pick(0)

    def _current_choices(self) -> _Choices | None:
        choices = self._choices
        return choices if choices and choices.study is self._session.training.study else None

    def _show_current(self) -> bool:
        """Whether anything has been picked."""
        if (choices := self._current_choices()) is None:
            return False
        if (number := self.cluster if choices.are_clusters else self._pattern) is not None:
            self.setCurrentIndex(choices.numbers.index(number))
        elif self.prototypes and isinstance(choices.study, Trained) and not choices.are_clusters:
            name = choices.study.model.prototype_name(self.prototypes[0])
            self.setPlaceholderText(f"One prototype: {name}")
            self.setCurrentIndex(-1)
        else:
            return False
        return True

    def _pick(self, position: int) -> None:
        if (choices := self._current_choices()) is not None:
            field = "cluster" if choices.are_clusters else "pattern"
            self._session.selection.select(**{field: choices.numbers[position]})

    def _describe(self, position: int, role: int) -> str | QPixmap | None:
        if (choices := self._choices) is None or role != Qt.ItemDataRole.DecorationRole:
            return (
                choices.texts[position] if choices and role == Qt.ItemDataRole.DisplayRole else None
            )
        side = round(_SIDE * self.devicePixelRatioF())
        strip = QPixmap(_CROPS * side, side)
        strip.setDevicePixelRatio(self.devicePixelRatioF())
        strip.fill(Qt.GlobalColor.transparent)
        with QPainter(strip) as painter:
            for place, row in enumerate(choices.rows[position].tolist()):
                if row >= 0:
                    box = QRectF(place * _SIDE, 1, _SIDE - 2, _SIDE - 2)
                    paint_picture(painter, self._session, crop(choices.study, row, side), box)
        return strip
