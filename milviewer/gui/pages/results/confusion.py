"""The confusion matrix, beside the images of its chosen cell."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from milviewer.gui.pages.results.trials import TrialGallery
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, button, chooser, column, panel, row, splitter
from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.workflow.evaluation.confusion import Cells
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.pipeline.stages import Completed

_FEW_CLASSES = 6
"""These always fit, and need no zoom."""


class Confusion(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Completed | None = None
        self._chosen: tuple[str, str] | None = None
        """By name, so that it outlives a change to the classes."""
        self.matrix = HeatMap(session, "Confusion matrix")
        self.matrix.cell_chosen.connect(self._choose)
        self._unit = chooser("Numbers in the matrix", "Counts, or shares of each true class")
        self._unit.addItems(["Counts", "Row shares"])
        self._unit.currentIndexChanged.connect(self._draw)
        self._zooms = (
            IconButton("arrow-collapse-all", "Show the whole matrix", self.matrix.show_whole),
            IconButton("magnify-plus-outline", "Zoom in to read it", self.matrix.show_readable),
        )
        save = IconButton("download-outline", "Save as PNG or SVG", self.matrix.save_action.trigger)
        self.trials = TrialGallery(session, "Images of the chosen cell")
        self._back = IconButton("arrow-left", "Back to the worst mistakes", self._unchoose)
        self.trials.tools.insertWidget(0, self._back)
        hint = "Those whose label the model doubts most, in the Images page"
        suspects = button("Probably mislabelled", self._show_suspects, hint, "link")
        left = column(row(self._unit, *self._zooms, save, None, spacing=2), (self.matrix, 1))
        right = column((self.trials, 1), row(suspects, None), spacing=2)
        left.setContentsMargins(0, 8, 8, 0)
        right.setContentsMargins(10, 8, 0, 0)
        halves = splitter(Qt.Orientation.Horizontal, (panel(left), 3), (panel(right), 2))
        self.setLayout(column(halves))

    def show_study(self, study: Completed) -> None:
        self._study, classes = study, study.evaluation.classes
        shown = len(self.matrix.values)
        self._draw()
        if shown != len(classes):
            self.matrix.show_readable()
        for zoom in self._zooms:
            zoom.setVisible(len(classes) > _FEW_CLASSES)
        if self._chosen is not None and set(self._chosen) <= set(classes):
            self._choose(*map(classes.index, self._chosen))
        else:
            self._unchoose()

    def clear(self) -> None:
        self._study = self._chosen = None

    def _draw(self) -> None:
        if self._study is None:
            return
        cells = Cells.of(self._study.evaluation)
        self.matrix.show_matrix(
            cells.shades,
            cells.classes,
            cells.classes,
            levels=(0, 1),
            cell_text=cells.share_text if self._unit.currentIndex() else cells.count_text,
            hint=cells.words,
            titles=("True class", "Predicted class"),
            classes=(True, True),
            signed=True,
        )

    def _choose(self, truth: int, predicted: int) -> None:
        if self._study is None:
            return
        classes = self._study.evaluation.classes
        own, called = self._chosen = (classes[truth], classes[predicted])
        title = f"{own}, rightly" if own == called else f"{own} taken for {called}"
        self.matrix.set_current(truth, predicted)
        self._back.show()
        find = partial(Evaluation.in_cell, truth=truth, predicted=predicted)
        self.trials.show_trials(self._study, title, find)

    def _unchoose(self) -> None:
        if self._study is None:
            return
        self._chosen = None
        self.matrix.set_current(None)
        self._back.hide()
        self.trials.show_trials(self._study, "Worst mistakes", Evaluation.mistakes)

    def _show_suspects(self) -> None:
        if self._study is not None:
            suspects = self._study.evaluation.probably_mislabelled
            self._session.show_images("Probably mislabelled", suspects)
