"""The Clusters page: what kinds of region are there?"""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabWidget

from milviewer.core.arrays import Floats, Ints
from milviewer.core.phrases import percent
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.base import Computed, Page
from milviewer.gui.pages.classify.batches import bag_and_regions
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.pages.clusters.crops import Crops, RegionSet
from milviewer.gui.pages.clusters.layers import enclosed_rows
from milviewer.gui.pages.clusters.listing import ClusterList
from milviewer.gui.pages.clusters.profiles import similar_rows
from milviewer.gui.pages.clusters.region_map import RegionMapView
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import (
    IconButton,
    button,
    chooser,
    column,
    described,
    panel,
    row,
    splitter,
)
from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.pipeline.stages import Clustered, Trained

_SIMILAR = (24, 200)


class ClustersPage(Page[Clustered]):
    title = "Clusters"
    sentence = "Regions that look alike form a cluster: a disc on the map, with a dot for each."
    awaited = "The clusters"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._followed: tuple[int | None, ...] = ()
        self._data = Computed(session, self._show_data)
        self._searches = Latest(session.jobs, self._show_found)
        self.map, self.listing = RegionMapView(session), ClusterList(session)
        self.heat_map, self.crops = HeatMap(session, "Clusters by class"), Crops(session)
        self._colour_by = chooser("Colour by", "What the colour of a dot tells", 13)
        self._colour_by.addItems(["Colour by cluster", "Colour by class"])
        hint = "Mark each class's most typical place in a cluster, where it has one"
        self._marks = described(QCheckBox("Prototypes"), "Mark prototypes", hint)
        self._marks.setChecked(True)
        hint = "Search every image for the regions most like the selected one"
        self._find = button("Find regions like this one", self._find_similar, hint)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        self.crops.actions_row.insertWidget(0, self._find)
        whole = IconButton("fit-to-screen-outline", "Show the whole map", self.map.show_whole)
        hint = ElidedLabel("Drag to lasso · scroll to zoom · Shift-drag to pan", "muted")
        tools = row(self._colour_by, self._marks, None, whole)
        self.views = QTabWidget()
        self.views.setAccessibleName("Views of the clusters")
        self.views.addTab(panel(column(tools, (self.map, 1), hint, margin=4, spacing=0)), "Map")
        self.views.addTab(self.heat_map, "Clusters × classes")
        self.listing.setContentsMargins(8, 2, 0, 4)
        top = splitter(Qt.Orientation.Horizontal, (self.views, 11), (self.listing, 9))
        coming = label("Laying out the map…", "muted")
        coming.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._content = QStackedWidget()
        self._content.addWidget(coming)
        self._content.addWidget(splitter(Qt.Orientation.Vertical, (top, 13), (self.crops, 7)))
        self.body.setLayout(column(self._content))
        self.setTabOrder(self.listing.table, self._find)

    def _connect(self) -> None:
        self._colour_by.activated.connect(self._recolour)
        self._marks.toggled.connect(self.map.marks.setVisible)
        self.map.row_chosen.connect(self._choose_row)
        self.map.cluster_chosen.connect(self._choose_cluster)
        self.map.prototype_chosen.connect(self._choose_prototype)
        self.map.lassoed.connect(self._show_lassoed)
        self.listing.table.chosen.connect(self._choose_cluster)
        self.listing.table.several_chosen.connect(self._gather)
        self.heat_map.cell_chosen.connect(self._choose_cell)
        self.crops.gallery.chosen.connect(self._choose_crop)
        self.session.theme.changed.connect(self._recolour)

    def key(self) -> Clustered | None:
        return self.session.training.reached(Clustered)

    def draw(self, key: Clustered) -> None:
        if (last := self._data.value) and last.study.extraction is not key.extraction:
            self.forget()
        self._data.request(partial(ClusterData.of, key, self._data.value), key)

    def show_selection(self, key: Clustered) -> None:
        if (data := self._current()) is None:
            return
        selection, picked = self.session.selection.current, self._picked_row(data)
        before, self._followed = self._followed, (selection.cluster, selection.prototype, picked)
        cluster = None
        if before[:2] != self._followed[:2]:
            cluster = selection.cluster
            if cluster is None and selection.prototype is not None and data.model:
                cluster = int(data.model.learner.prototypes.clusters[selection.prototype])
        if cluster is None and picked is not None and before[2:] != (picked,):
            cluster = int(data.study.clusters.labels[picked])
        if cluster is not None:
            self._show(RegionSet.of_cluster(data, cluster))
        self._mark(data)

    def chosen_clusters(self) -> list[int]:
        """Those that a command applies to: the selected one, or several in the list in sight."""
        shown, selected = self.crops.shown, self.session.selection.current.cluster
        if self.isVisible() and self._current() and shown is not None and shown.gathered:
            return shown.ignorable
        return [] if selected is None else [selected]

    def _current(self) -> ClusterData | None:
        """The data, unless the clusters have been numbered anew and its successor is coming."""
        data = self._data.value
        return data if data and data.fits(self.session.training.study) else None

    def forget(self) -> None:
        self._data.clear()
        self._searches.cancel()
        self.crops.forget()
        self.listing.forget()
        self.heat_map.clear()
        self.map.show_data(None)
        self._content.setCurrentIndex(0)

    def _show_data(self, data: ClusterData) -> None:
        profiles, last = data.profiles, self.crops.shown
        self._content.setCurrentIndex(1)
        self._find.setText(f"Find {data.part}s like this one")
        self._colour_by.setEnabled(bool(profiles.classes))
        self._marks.setEnabled(data.model is not None)
        self.views.setTabVisible(1, bool(profiles.classes))
        self.map.show_data(data)
        self.listing.show_data(data)
        if profiles.classes:
            self._fill_heat_map(data)
        if last is None or last.data.map is not data.map:
            self._followed = ()
            self._show(RegionSet.of_cluster(data, int(self.listing.table.items[0])))
        elif last.cluster is not None:
            self._show(RegionSet.of_cluster(data, last.cluster))
        else:
            self._search(data, lambda _: last.rows, last.how)
        self.refresh()

    def _fill_heat_map(self, data: ClusterData) -> None:
        order, shares = data.profiles.by_class, data.profiles.inside
        self.heat_map.show_matrix(
            shares[order],
            [data.title(cluster) for cluster in order],
            data.profiles.classes,
            levels=(0, float(np.quantile(shares.max(axis=1), 0.95))),
            hint=lambda n, own: f"{data.title(order[n])}\n{data.occurrence(order[n], own)}",
            classes=(False, True),
            cell_text=lambda n, own: percent(share) if (share := shares[order[n], own]) else "",
        )
        said = f"The share of each class's {data.whole}s that hold each cluster."
        self.heat_map.save_action.explain(said)

    def _recolour(self) -> None:
        self.map.by_class = self._colour_by.currentIndex() == 1
        self.map.recolour()
        if data := self._current():
            self._mark(data)

    def _picked_row(self, data: ClusterData) -> int | None:
        image, region = self.session.selection.current.image, self.session.selection.current.region
        starts = data.study.extraction.bags.starts
        return None if image is None or region is None else int(starts[image]) + region

    def _picked_vector(self, data: ClusterData) -> Callable[[], Floats] | None:
        """What gives the selected region's, in the dataset or a new image; or the first crop's."""
        selection, instances = self.session.selection.current, data.study.extraction.bags.instances
        new, region, model = selection.classification, selection.region, self.session.model
        if new is not None and region is not None:
            # A model from a file may describe regions in another way than the study does.
            own = (data.study.extraction.identity, instances.shape[1])
            if model is None or (model.extractor, model.n_features) != own:
                return None
            return lambda: np.asarray(bag_and_regions(model, new)[0][0][region])
        shown, row = self.crops.shown, self._picked_row(data)
        if row is None and shown and len(shown.rows):
            row = int(shown.rows[0])
        return None if row is None else lambda: np.asarray(instances[row])

    def _show(self, shown: RegionSet) -> None:
        self._searches.cancel()
        self.crops.show_rows(shown)
        if not shown.gathered:
            self.listing.table.set_current(shown.cluster)
        self.map.current = shown.cluster or 0

    def _mark(self, data: ClusterData) -> None:
        if (shown := self.crops.shown) is not None:
            picked = self._picked_row(data)
            ringed = shown.rows if shown.cluster is None else shown.rows[:0]
            self.map.highlight(data, shown.cluster, ringed, picked)
            self.crops.gallery.mark_among(shown.rows, picked)
        self._find.setEnabled(self._picked_vector(data) is not None)

    def _select(self, shown: RegionSet, picked: int, prototype: int | None = None) -> None:
        """Select a region and its cluster, and keep ``shown`` in the gallery."""
        cluster = int(shown.data.study.clusters.labels[picked])
        self._followed = (cluster, prototype, picked)
        self._show(shown)
        overlay = Overlay.CLUSTERS if prototype is None else Overlay.MATCHES
        self.session.selection.select_row(
            picked, cluster=cluster, prototype=prototype, overlay=overlay
        )
        self._mark(shown.data)

    def _choose_cluster(self, cluster: int, class_index: int | None = None) -> None:
        if data := self._current():
            shown = RegionSet.of_cluster(data, cluster, class_index)
            rows = shown.rows if len(shown.rows) else data.map.members[cluster]
            self._select(shown, int(rows[0]))

    def _gather(self, clusters: Ints) -> None:
        if data := self._current():
            self._searches.request(lambda _: RegionSet.of_clusters(data, clusters))

    def _choose_cell(self, place: int, class_index: int) -> None:
        if data := self._current():
            self._choose_cluster(int(data.profiles.by_class[place]), class_index)

    def _choose_row(self, picked: int, prototype: int | None = None) -> None:
        if data := self._current():
            shown = RegionSet.of_cluster(data, int(data.study.clusters.labels[picked]))
            self._select(shown, picked, prototype)

    def _choose_prototype(self, prototype: int) -> None:
        study = self.session.training.reached(Trained)
        if (data := self._current()) and study is not None and data.study is study:
            self._choose_row(int(study.examples[prototype, 0]), prototype)

    def _choose_crop(self, position: int) -> None:
        if self._current() and (shown := self.crops.shown):
            self._select(shown, int(shown.rows[position]))

    def _show_lassoed(self, corners: Floats) -> None:
        if data := self._current():
            self._search(data, partial(enclosed_rows, data.map.points, corners), "in the lasso")

    def _find_similar(self) -> None:
        if (data := self._current()) and (vector := self._picked_vector(data)) is not None:
            count = int(np.clip(len(data.map.points) // 20, *_SIMILAR))
            how = "most like this one"
            self._search(data, lambda p: similar_rows(data.study, vector(), count, p), how)

    def _search(self, data: ClusterData, find: Callable[[Progress], Ints], how: str) -> None:
        self._searches.request(lambda progress: RegionSet.of_rows(data, find(progress), how))

    def _show_found(self, shown: RegionSet) -> None:
        if (data := self._current()) and data.map is shown.data.map:
            self._show(shown)
            self._mark(data)
