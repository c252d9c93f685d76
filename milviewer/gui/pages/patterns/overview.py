"""Every image's distance to every pattern: what the classifier is given in place of pixels."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.gui.pages.base import Computed
from milviewer.gui.pages.patterns.distances import DistanceMatrix
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.gui.widgets.text import label
from milviewer.workflow.pipeline.stages import Trained


class DistanceOverview(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._matrix = Computed(session, self._show_matrix)
        self.heat_map = HeatMap(session, "Distances to patterns")
        self.heat_map.cell_chosen.connect(self._choose)
        self._caption = label(role="muted", wrap=True)
        self.setLayout(column((self.heat_map, 1), self._caption, spacing=2))

    def show_patterns(self, study: Trained, patterns: Ints) -> None:
        if self._matrix.request(partial(DistanceMatrix.of, study, patterns), study):
            self._matrix.value = None
            self.heat_map.clear()
            self._caption.setText("Measuring the distances…")
        self._mark()

    def _show_matrix(self, matrix: DistanceMatrix) -> None:
        study, model, labelling = matrix.study, matrix.study.model, matrix.study.labelling
        owners = [model.classes[own] for own in model.learner.patterns.classes[matrix.patterns]]

        def hint(row: int, column: int) -> str:
            return (
                f"{study.dataset.names[matrix.images[row]]}\n"
                f"{model.pattern_name(int(matrix.patterns[column]))}, of {owners[column]}\n"
                f"distance {matrix.distances[row, column]:.3g}"
            )

        rows = [labelling.classes[own] for own in labelling.labels[matrix.images].tolist()]
        self.heat_map.show_matrix(
            matrix.closeness, rows, owners, levels=(-0.5, 2.5), hint=hint, banded=True
        )
        said = (
            f"A row for each {study.kind.bag}, a column for each pattern. The stronger the colour, "
            "the nearer they are."
        )
        if len(matrix.images) < len(labelling.usable):
            said += f" An even sample of {len(matrix.images):,} is shown."
        self._caption.setText(said)
        self.heat_map.save_action.explain(said, model.classes)
        self._mark()

    def _mark(self) -> None:
        if matrix := self._matrix.value:
            rows = np.flatnonzero(matrix.images == self._session.selection.current.image)
            columns = np.flatnonzero(matrix.patterns == self._session.selection.current.pattern)
            cell = (int(rows[0]), int(columns[0])) if len(rows) and len(columns) else (None, None)
            self.heat_map.set_current(*cell)

    def _choose(self, row: int, column: int) -> None:
        if (matrix := self._matrix.value) and self._session.training.has_patterns_of(matrix.study):
            image, pattern = int(matrix.images[row]), int(matrix.patterns[column])
            self._session.selection.select(image=image, pattern=pattern, overlay=Overlay.MATCHES)
