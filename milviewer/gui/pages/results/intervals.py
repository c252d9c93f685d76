"""A share and its interval as a table's cell."""

from PySide6.QtGui import QColor

from milviewer.core.phrases import percent, span
from milviewer.gui.widgets.table import Cell
from milviewer.workflow.evaluation.metrics import Score


def interval_cell(score: Score, colour: QColor) -> Cell:
    """The bar is solid as far as the score surely reaches, and pale across its interval."""
    pale = QColor(colour)
    pale.setAlpha(110)
    return Cell(
        f"{percent(score.value, 1)} ({span(score.low, score.high)})",
        bar=((score.low, colour), (score.high - score.low, pale)),
    )
