"""Every image's distance to every pattern: what the classifier is given in place of pixels."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.patterns.catalogue import Catalogue
from milviewer.gui.pages.patterns.distances import DistanceMatrix
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.gui.widgets.text import label


class DistanceOverview(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._catalogue: Catalogue | None = None
        self._matrix: DistanceMatrix | None = None
        self._matrices = Latest(session.jobs, self._show_matrix)
        self.heat_map = HeatMap(session, "Distances to patterns")
        self.heat_map.cell_chosen.connect(self._choose)
        self._caption = label(role="muted", wrap=True)
        self.setLayout(column((self.heat_map, 1), self._caption, spacing=2))

    def show_catalogue(self, catalogue: Catalogue) -> None:
        if catalogue.study and catalogue is not self._catalogue:
            self.forget()
            self._catalogue, patterns = catalogue, np.concatenate(catalogue.orders)
            self._matrices.request(partial(DistanceMatrix.of, catalogue.study, patterns))
        self._mark()

    def forget(self) -> None:
        self._matrices.cancel()
        self._catalogue = self._matrix = None
        self.heat_map.clear()
        self._caption.setText("Measuring the distances…")

    def _show_matrix(self, matrix: DistanceMatrix) -> None:
        catalogue, self._matrix = self._catalogue, matrix
        if catalogue is None or catalogue.study is None:
            return
        labelling, names = catalogue.study.labelling, catalogue.study.dataset.names

        def hint(row: int, column: int) -> str:
            pattern = int(matrix.patterns[column])
            return (
                f"{names[matrix.images[row]]}\n"
                f"{catalogue.model.pattern_name(pattern)}, of {catalogue.class_of(pattern)}\n"
                f"distance {matrix.distances[row, column]:.3g}"
            )

        self.heat_map.show_matrix(
            matrix.closeness,
            [labelling.classes[own] for own in labelling.labels[matrix.images].tolist()],
            [catalogue.class_of(pattern) for pattern in matrix.patterns.tolist()],
            levels=(-0.5, 2.5),
            hint=hint,
            banded=True,
        )
        said = (
            f"A row for each {catalogue.noun}, a column for each pattern. The stronger the colour, "
            "the nearer they are."
        )
        if len(matrix.images) < len(labelling.usable):
            said += f" An even sample of {len(matrix.images):,} is shown."
        self._caption.setText(said)
        self.heat_map.save_action.explain(said, catalogue.model.classes)
        self._mark()

    def _mark(self) -> None:
        if (matrix := self._matrix) is not None:
            rows = np.flatnonzero(matrix.images == self._session.selection.current.image)
            columns = np.flatnonzero(matrix.patterns == self._session.selection.current.pattern)
            cell = (int(rows[0]), int(columns[0])) if len(rows) and len(columns) else (None, None)
            self.heat_map.set_current(*cell)

    def _choose(self, row: int, column: int) -> None:
        if self._matrix and self._catalogue and self._catalogue.fits(self._session.training.study):
            image, pattern = int(self._matrix.images[row]), int(self._matrix.patterns[column])
            self._session.selection.select(image=image, pattern=pattern, overlay=Overlay.MATCHES)
