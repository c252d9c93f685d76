"""The clusters as rows of crops, with those that best mark a class first."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import percent
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import offer_classes
from milviewer.gui.widgets.controls import chooser, column
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.gui.widgets.text import ElidedLabel

_CROPS = 8


class ClusterList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._data: ClusterData | None = None
        self.typical_of = chooser(
            "Typical of", "Put first the clusters that are common in this class and rare elsewhere"
        )
        self.typical_of.activated.connect(self._class_chosen)
        self.table = TableView(session, "Clusters", side=48)
        self.table.setSelectionMode(TableView.SelectionMode.ExtendedSelection)
        several = ElidedLabel("Ctrl or Shift selects several, to ignore together", "muted")
        self.setLayout(column(self.typical_of, self.table, several, spacing=4))

    def show_data(self, data: ClusterData) -> None:
        self._data, classes = data, data.profiles.classes
        offer_classes(
            self.typical_of, self._session, classes, "Typical of any one class", "Typical of "
        )
        self.typical_of.setVisible(len(classes) > 1)
        self._fill(data)

    def forget(self) -> None:
        self._data = None
        self.typical_of.clear()
        self.table.clear()

    def _class_chosen(self) -> None:
        if self._data is not None:
            self._fill(self._data)
            self.table.chosen.emit(int(self.table.items[0]))

    def _fill(self, data: ClusterData) -> None:
        profiles, place = data.profiles, self.typical_of.currentIndex()
        own = place - 1 if place else None
        columns = [TableColumn("Cluster", partial(_crops, data, self.table.picture_side))]
        if profiles.classes:
            hint = f"The share of a class's {data.whole}s that hold it. The bar is its class mix."
            shares = profiles.inside.max(axis=1) if own is None else profiles.inside[:, own]
            columns.append(
                TableColumn("Found in", partial(_mix, self._session, data, own), shares, 78, hint)
            )
        size, width = partial(_size, data), 18 + 8 * max(4, len(f"{profiles.sizes.max():,}"))
        columns.append(
            TableColumn("Size", size, profiles.sizes, width, f"How many {data.part}s it has")
        )
        self.table.show_rows(profiles.most_typical(own), columns)


def _crops(data: ClusterData, side: int, cluster: int) -> Cell:
    rows = data.map.members[cluster][:_CROPS].tolist()
    strip = Strip([crop(data.study, row, side) for row in rows], data.title(cluster))
    return Cell(strips=[strip], faded=cluster in data.profiles.ignored_by)


def _mix(session: Session, data: ClusterData, own: int | None, cluster: int) -> Cell:
    profiles = data.profiles
    if (own := profiles.main_class(cluster) if own is None else own) is None:
        return Cell("no class")
    shares, names = profiles.mix[cluster], profiles.classes
    largest = (-shares).argsort(kind="stable")[: min(6, np.count_nonzero(shares))]
    found_in = [f"{percent(profiles.inside[cluster, n])} of {names[n]}" for n in largest]
    return Cell(
        percent(profiles.inside[cluster, own]),
        names[own],
        [(shares[index], session.colour(names[index])) for index in largest],
        faded=cluster in profiles.ignored_by,
        hint="\n".join([data.occurrence(cluster, own), *found_in]),
    )


def _size(data: ClusterData, cluster: int) -> Cell:
    return Cell(f"{data.profiles.sizes[cluster]:,}", faded=cluster in data.profiles.ignored_by)
