"""The model beside simpler methods, and its score in each fold."""

from typing import Any

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import percent, span
from milviewer.gui.pages.base import Computed
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.table import Cell, TableColumn, TableView
from milviewer.gui.widgets.text import label
from milviewer.workflow.evaluation.metrics import Score
from milviewer.workflow.export.summaries import comparison, methods_of
from milviewer.workflow.pipeline.stages import Completed

_SCORES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy"}
_WIDTH = 200


class Baselines(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._scoring = Computed(session, self._show_folds)
        self._comparison = label(wrap=True)
        self.table = TableView(session, "The model and its baselines")
        self.folds = TableView(session, "Scores of each fold")
        layout = column(
            self._comparison,
            self.table,
            label("Fold by fold", "heading"),
            (self.folds, 1),
            spacing=4,
        )
        layout.setContentsMargins(0, 10, 0, 0)
        self.setLayout(layout)

    def show_study(self, study: Completed) -> None:
        evaluation, methods, theme = study.evaluation, methods_of(study), self._session.theme

        def scores(name: str) -> TableColumn:
            def cell(row: int) -> Cell:
                colour = theme.colours.muted if row else theme.colours.accent
                return interval_cell(methods[row].scores[name], QColor(colour))

            return TableColumn(_SCORES[name], cell, width=_WIDTH, hint="With its 95 % interval")

        names = TableColumn("Method", lambda row: Cell(methods[row].name, hint=methods[row].hint))
        self._comparison.setText(comparison(evaluation))
        self.table.show_rows(np.arange(len(methods)), [names, *map(scores, _SCORES)])
        self.table.setMaximumHeight(self.table.full_height)
        self._scoring.request(lambda _: evaluation.fold_scores())

    def _show_folds(self, folds: list[dict[str, Any]]) -> None:
        theme = self._session.theme

        def scores(name: str) -> TableColumn:
            shares = np.array([fold[name] for fold in folds])

            def cell(row: int) -> Cell:
                bar = [(shares[row], QColor(theme.colours.accent))]
                return Cell(percent(shares[row], 1), bar=bar)

            return TableColumn(_SCORES[name], cell, shares, _WIDTH)

        columns = [
            TableColumn("Fold", lambda row: Cell(str(row + 1))),
            TableColumn("Learned from", lambda row: Cell(f"{folds[row]['train']:,}")),
            TableColumn("Tested on", lambda row: Cell(f"{folds[row]['test']:,}")),
        ]
        self.folds.show_rows(np.arange(len(folds)), [*columns, *map(scores, _SCORES)])


def interval_cell(score: Score, colour: QColor) -> Cell:
    """The bar is solid as far as the score surely reaches, and pale across its interval."""
    pale = QColor(colour)
    pale.setAlpha(110)
    return Cell(
        f"{percent(score.value, 1)} ({span(score.low, score.high)})",
        bar=((score.low, colour), (score.high - score.low, pale)),
    )
