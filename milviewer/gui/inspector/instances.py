"""A table's bag, which has no picture, as a row for each instance."""

import numpy as np
from PySide6.QtGui import QColor

from milviewer.core.arrays import Floats
from milviewer.core.phrases import signed
from milviewer.gui.background.renderers import Colour
from milviewer.gui.inspector.crops import instance_picture
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.vision.drawing.evidence import FULL_EVIDENCE


def show_instances(
    table: TableView,
    found: Inspection,
    evidence: Floats | None,
    matched: dict[int, Colour],
    ink: QColor,
) -> None:
    """The strongest evidence comes first. ``matched`` instances are framed in their colours."""
    count, side = 0 if found.bag is None else len(found.bag[0]), table.picture_side

    def features(instance: int) -> Cell:
        pictures = list(filter(None, [instance_picture(found, instance, side)]))
        frame = QColor(*matched[instance]) if instance in matched else None
        return Cell(strips=[Strip(pictures, found.region_name(instance), frame)])

    order = np.arange(count)
    columns = [
        TableColumn("No.", lambda instance: Cell(str(instance + 1)), order, 56),
        TableColumn(
            "Instance", features, found.clusters, hint="A bar for each feature; its cluster"
        ),
    ]
    if evidence is not None:
        order = np.argsort(-evidence, kind="stable")
        columns.append(_evidence_column(evidence, ink))
    table.show_rows(order, columns)


def _evidence_column(evidence: Floats, ink: QColor) -> TableColumn:
    faint = QColor(ink.red(), ink.green(), ink.blue(), 90)

    def cell(instance: int) -> Cell:
        value = float(evidence[instance])
        return Cell(signed(value), bar=[(abs(value) / FULL_EVIDENCE, ink if value > 0 else faint)])

    return TableColumn("Evidence", cell, evidence, 100, "What it adds to the class's score")
