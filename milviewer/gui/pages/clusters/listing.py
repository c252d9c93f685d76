"""The families and the clusters as rows of crops, with each class's evidence on them."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Floats, Ints
from milviewer.core.phrases import count_of, listing, percent
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.cluster_data import ClusterData, Groups
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.captions import least_width
from milviewer.gui.widgets.controls import button, chooser, column
from milviewer.gui.widgets.table import Cell, Strip, TableColumn, TableView
from milviewer.gui.widgets.text import label

_CROPS, _SIDE = 16, 60
_NAME_WIDTHS = (84, 150)
_MOST_CLASS_COLUMNS = 6
_VISIBLE_SHARE = 0.005


class GroupTable(TableView):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__(session, name, side=_SIDE)
        # The name has a column of its own, so the crops need no line beneath them.
        self.verticalHeader().setDefaultSectionSize(_SIDE + 8)
        self.setSelectionMode(TableView.SelectionMode.ExtendedSelection)

    def show_groups(self, data: ClusterData, groups: Groups, items: Ints, noun: str) -> None:
        sizes = np.array([len(rows) for rows in groups.members])
        longest = max((groups.names[n] for n in items.tolist()), key=len)
        width = int(np.clip(self.fontMetrics().horizontalAdvance(longest) + 16, *_NAME_WIDTHS))
        order = "Looks like" if groups.evidence is None else "Looks like (most evidence first)"
        columns = [
            TableColumn(noun, partial(_name, data, groups), sizes, width, "Sort by size"),
            TableColumn(order, partial(self._crops, data, groups)),
        ]
        if data.evidence is None or groups.evidence is None:
            hint = f"How many {data.part}s it has"
            columns.append(TableColumn("Size", lambda n: Cell(f"{sizes[n]:,}"), sizes, 80, hint))
        else:
            columns += self._evidence_columns(groups, groups.evidence, data.evidence.classes)
        self.show_rows(items, columns)

    def _evidence_columns(
        self, groups: Groups, shares: Floats, classes: tuple[str, ...]
    ) -> list[TableColumn]:
        last = shares if groups.last_counted is None else groups.last_counted

        def cell(own: int, group: int) -> Cell:
            share, was, name = float(shares[group, own]), float(last[group, own]), classes[own]
            text = percent(share if share > 0 else 0)
            hint = f"{text} of the evidence for {name}"
            if share < -_VISIBLE_SHARE:
                hint += ": on balance, it speaks against that class"
            if groups.is_ignored(group) and was >= _VISIBLE_SHARE > share:
                text, hint = f"was {percent(was)}", f"{hint}; {percent(was)} before it was ignored"
            bar = [(max(share, 0), self._session.colour(name))]
            return Cell(text, bar=bar, faded=groups.is_ignored(group) and text[0] == "0", hint=hint)

        def strongest(group: int) -> Cell:
            order = np.argsort(-last[group], kind="stable")[:_MOST_CLASS_COLUMNS].tolist()
            first, name = cell(order[0], group), classes[order[0]]
            hint = "\n".join(cell(own, group).hint for own in order)
            return Cell(f"{first.text} of {name}", name, first.bar, faded=first.faded, hint=hint)

        if len(classes) > _MOST_CLASS_COLUMNS:
            hint = "The class that leans on it most, and the share of that class's evidence"
            return [TableColumn("Most evidence", strongest, shares.max(axis=1), 190, hint)]
        needed = max(least_width(name, self.font()) for name in classes) + 11
        width = int(np.clip(max(needed, 260 / len(classes)), 58, min(100, 420 / len(classes))))
        return [
            TableColumn(
                name, partial(cell, n), shares[:, n], width, f"The share of the evidence for {name}"
            )
            for n, name in enumerate(classes)
        ]

    def _crops(self, data: ClusterData, groups: Groups, group: int) -> Cell:
        rows = groups.members[group][:_CROPS].tolist()
        strip = Strip([crop(data.study, row, self.picture_side) for row in rows])
        return Cell(strips=[strip], faded=groups.is_ignored(group), hint=groups.title(group))


def _name(data: ClusterData, groups: Groups, group: int) -> Cell:
    size = len(groups.members[group])
    return Cell(
        groups.names[group],
        detail=groups.state(group) or f"{percent(size / len(data.map.points))} of all",
        hint=f"{groups.title(group)}\n{count_of(size, data.part)}",
    )


class FamilyList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._emptied_images: Ints = np.empty(0, np.int64)
        self.table = GroupTable(session, "Families")
        self._unplaced = label(role="muted", wrap=True)
        hint = "Their answers rest on nothing but the lack of what is kept. Click to list them."
        self._emptied = button("Wholly ignored", self._show_emptied, hint, "link")
        self.setLayout(column((self.table, 1), self._unplaced, self._emptied, margin=4, spacing=4))

    def show_data(self, data: ClusterData) -> None:
        self.table.show_groups(data, data.families, data.families.order, "Family")
        self._unplaced.setVisible(data.evidence is not None)
        if (found := data.evidence) is not None:
            shares = found.unplaced.clip(0)
            order = np.argsort(-shares) if shares[_MOST_CLASS_COLUMNS:].size else range(len(shares))
            each = [f"{found.classes[n]} {percent(shares[n])}" for n in order]
            self._unplaced.setText(
                f"The rest comes from each {data.study.unit} as a whole, and from what it lacks: "
                f"{listing(each, _MOST_CLASS_COLUMNS)}."
            )
        emptied = self._emptied_images = data.profiles.emptied
        self._emptied.setVisible(bool(len(emptied)))
        self._emptied.setText(f"Nothing is left of {count_of(len(emptied), data.whole)}")

    def _show_emptied(self) -> None:
        self._session.show_images("Wholly ignored", self._emptied_images)


class ClusterList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._data: ClusterData | None = None
        self.family = chooser("Family", "List only the clusters of one family")
        self.family.activated.connect(self._family_chosen)
        self.table = GroupTable(session, "Clusters")
        self.setLayout(column(self.family, self.table, margin=4, spacing=4))

    def show_data(self, data: ClusterData) -> None:
        same = self._data is not None and self._data.map is data.map
        chosen, self._data = self.family.currentIndex() if same else 0, data
        self.family.clear()
        self.family.addItem("All clusters")
        for family in np.sort(data.families.order).tolist():
            self.family.addItem(f"Clusters of {data.families.title(family)}", family)
        self.family.setCurrentIndex(chosen)
        self._fill(data)

    def show_family(self, family: int | None) -> None:
        self.family.setCurrentIndex(max(0, self.family.findData(family)))
        if self._data is not None:
            self._fill(self._data)

    def forget(self) -> None:
        self._data = None
        self.family.clear()
        self.table.clear()

    def _family_chosen(self) -> None:
        if self._data is not None:
            self._fill(self._data)
            self.table.chosen.emit(int(self.table.items[0]))

    def _fill(self, data: ClusterData) -> None:
        items = data.clusters.order
        if (family := self.family.currentData()) is not None:
            items = items[data.study.clusters.families[items] == family]
        self.table.show_groups(data, data.clusters, items, "Cluster")
