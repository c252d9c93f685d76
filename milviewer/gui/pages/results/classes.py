"""The scores of each class, above the chosen class's mistakes."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import figure
from milviewer.gui.pages.results.baselines import interval_cell
from milviewer.gui.pages.results.trials import TrialGallery
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column, splitter
from milviewer.gui.widgets.table import Cell, TableColumn, TableView
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.metrics import CLASS_SCORE_HINTS, ClassScores, Score
from milviewer.workflow.pipeline.stages import Completed

_WIDEST_NAMES = 170
"""Longer names share the spare room with the words."""


class Classes(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Completed | None = None
        self._chosen: str | None = None
        self.table = TableView(session, "Scores of each class")
        self.table.chosen.connect(self._choose)
        self.trials = TrialGallery(session, "Mistakes of the chosen class")
        self.trials.setContentsMargins(0, 4, 0, 0)
        self.setLayout(column(splitter(Qt.Orientation.Vertical, (self.table, 1), (self.trials, 1))))

    def show_study(self, study: Completed) -> None:
        self._study, classes = study, study.evaluation.classes
        scores = study.evaluation.class_scores
        width = max(map(self.fontMetrics().horizontalAdvance, classes)) + 30
        columns = _columns(self._session, scores, width if width < _WIDEST_NAMES else 0)
        self.table.show_rows(np.arange(len(scores)), columns)
        self.table.setMaximumHeight(self.table.full_height)
        weakest = int(np.argmin([2 if one.f1 is None else one.f1 for one in scores]))
        self._choose(classes.index(self._chosen) if self._chosen in classes else weakest)

    def clear(self) -> None:
        self._study = self._chosen = None

    def _choose(self, index: int) -> None:
        if self._study is None:
            return
        self._chosen = self._study.evaluation.classes[index]
        self.table.set_current(index)
        find = partial(Evaluation.mistakes, involving=index)
        self.trials.show_trials(self._study, f"{self._chosen}: misses and false alarms", find)


def _columns(
    session: Session, scores: Sequence[ClassScores], names_width: int
) -> list[TableColumn]:
    def recall(index: int) -> Cell:
        one = scores[index]
        if one.recall is None or one.recall_interval is None:
            return Cell(figure(None))
        return interval_cell(Score(one.recall, *one.recall_interval), session.colour(one.name))

    def plain(title: str, values: Sequence[float | None], width: int) -> TableColumn:
        keys = np.array(values, float)
        return TableColumn(
            title, lambda i: Cell(figure(values[i])), keys, width, CLASS_SCORE_HINTS[title]
        )

    recalls = np.array([one.recall for one in scores], float)
    return [
        TableColumn("Class", lambda i: Cell(scores[i].name, scores[i].name), width=names_width),
        TableColumn("In words", lambda i: Cell(scores[i].words)),
        TableColumn("Recall", recall, recalls, 148, CLASS_SCORE_HINTS["Recall"]),
        plain("Precision", [one.precision for one in scores], 72),
        plain("F1", [one.f1 for one in scores], 50),
        plain("AUC", [one.auc for one in scores], 50),
    ]
