"""The Clusters page: what is in the pictures, and what does the model lean on?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtWidgets import QCheckBox, QStackedWidget, QTabWidget

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.base import Computed, Page
from milviewer.gui.pages.classify.batches import bag_and_regions
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.pages.clusters.crops import Crops, RegionSet
from milviewer.gui.pages.clusters.layers import enclosed_rows
from milviewer.gui.pages.clusters.listing import ClusterList, FamilyList
from milviewer.gui.pages.clusters.profiles import similar_rows
from milviewer.gui.pages.clusters.region_map import RegionMapView
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, column, described, panel, row, splitter
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.pipeline.stages import Clustered, Trained

_SIMILAR = (24, 200)


class ClustersPage(Page[Clustered]):
    title = "Clusters"
    sentence = (
        "Alike regions form a cluster, and alike clusters a family. "
        "Bars show where each class's evidence lies."
    )
    awaited = "The clusters"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._followed: tuple[int | None, ...] = ()
        self._browsed = False
        """Whether anything was chosen. Until then, the page shows the first family."""
        self._data = Computed(session, self._show_data)
        self._searches = Latest(session.jobs, self._show_found)
        self.families, self.listing = FamilyList(session), ClusterList(session)
        self.map, self.crops = RegionMapView(session), Crops(session)
        hint = "Colour each dot by the class of its image, and not by its family"
        self._by_class = described(QCheckBox("Colour by class"), "Colour by class", hint)
        self._lay_out()
        self._connect()

    def _lay_out(self) -> None:
        whole = IconButton("fit-to-screen-outline", "Show the whole map", self.map.show_whole)
        hint = ElidedLabel("Scroll to zoom · drag to lasso · Shift-drag to pan", "muted")
        tools = row((hint, 1), self._by_class, whole)
        self.views = QTabWidget()
        self.views.setAccessibleName("Views of the clusters")
        self.views.addTab(self.families, "Families")
        self.views.addTab(self.listing, "Clusters")
        self.views.addTab(panel(column((self.map, 1), tools, margin=4, spacing=0)), "Cluster map")
        coming = label("Gathering the families…", "muted")
        coming.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._content = QStackedWidget()
        self._content.addWidget(coming)
        self._content.addWidget(splitter(Qt.Orientation.Vertical, (self.views, 7), (self.crops, 3)))
        self.body.setLayout(column(self._content))

    def _connect(self) -> None:
        self._by_class.toggled.connect(self._recolour)
        self.map.row_chosen.connect(self._choose_row)
        self.map.cluster_chosen.connect(self._choose_cluster)
        self.map.family_chosen.connect(self._choose_family)
        self.map.lassoed.connect(self._show_lassoed)
        self.families.table.chosen.connect(self._choose_family)
        self.families.table.several_chosen.connect(self._gather_families)
        self.families.table.activated.connect(self._open_row)
        self.listing.table.chosen.connect(self._choose_cluster)
        self.listing.table.several_chosen.connect(self._gather_clusters)
        self.crops.gallery.chosen.connect(self._choose_crop)
        self.crops.family_opened.connect(self._open_family)
        self.crops.search_requested.connect(self._find_similar)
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
        cluster, trained = None, self.session.training.reached(Trained)
        if before[:2] != self._followed[:2]:
            cluster = selection.cluster
            if cluster is None and selection.prototype is not None and trained:
                cluster = int(trained.model.learner.prototypes.clusters[selection.prototype])
        clusters, on_families = data.study.clusters, self.views.currentWidget() is self.families
        if cluster is not None:
            self._show(RegionSet.of_cluster(data, cluster))
            if on_families:
                self.views.setCurrentWidget(self.listing)
        elif picked is not None and before[2:] != (picked,):
            own = int(clusters.labels[picked])
            family = RegionSet.of_family(data, int(clusters.families[own]))
            self._show(family if on_families else RegionSet.of_cluster(data, own))
        self._mark(data)

    def chosen_clusters(self) -> list[int]:
        """Those that a command applies to: all that the page shows, or else the selected one."""
        shown, selected = self.crops.shown, self.session.selection.current.cluster
        if self.isVisible() and self._current() and shown is not None:
            return shown.clusters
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
        self.families.table.clear()
        self.map.show_data(None)
        self._content.setCurrentIndex(0)

    def _show_data(self, data: ClusterData) -> None:
        last = self.crops.shown
        self._content.setCurrentIndex(1)
        self._by_class.setEnabled(bool(data.profiles.classes))
        for view in (self.map, self.families, self.listing):
            view.show_data(data)
        first = int(self.families.table.items[0])
        if last is None or last.data.map is not data.map:
            self._followed, self._browsed = (), False
        if last is not None and self._browsed:
            self._show(replace(last, data=data))
        else:
            self._show(RegionSet.of_family(data, first))
            self._browsed = False
        self.refresh()

    def _recolour(self) -> None:
        self.map.by_class = self._by_class.isChecked()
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
        self._browsed, self.map.current = True, next(iter(shown.clusters), 0)
        if not shown.listed:
            self.families.table.set_current(shown.family)
            if shown.cluster is not None and shown.cluster not in self.listing.table.items:
                self.listing.show_family(None)
            self.listing.table.set_current(shown.cluster)

    def _mark(self, data: ClusterData) -> None:
        if (shown := self.crops.shown) is not None:
            picked, found = self._picked_row(data), bool(shown.how) and not shown.listed
            clusters, rows = ([], shown.rows) if found else (shown.clusters, shown.rows[:0])
            self.map.highlight(data, clusters, rows, picked)
            self.crops.gallery.mark_among(shown.rows, picked)
        self.crops.search.setEnabled(self._picked_vector(data) is not None)

    def _select(self, shown: RegionSet, picked: int) -> None:
        """Select a region and its cluster, and keep ``shown`` in the gallery."""
        cluster = int(shown.data.study.clusters.labels[picked])
        self._followed = (cluster, None, picked)
        self._show(shown)
        self.session.selection.select_row(
            picked, cluster=cluster, whole_family=shown.family is not None, overlay=Overlay.CLUSTERS
        )
        self._mark(shown.data)

    def _choose_family(self, family: int) -> None:
        if data := self._current():
            self._select(RegionSet.of_family(data, family), int(data.families.members[family][0]))

    def _choose_cluster(self, cluster: int) -> None:
        if data := self._current():
            self._choose_row(int(data.clusters.members[cluster][0]))

    def _choose_row(self, picked: int) -> None:
        if data := self._current():
            cluster = int(data.study.clusters.labels[picked])
            self._select(RegionSet.of_cluster(data, cluster), picked)

    def _open_row(self, index: QModelIndex) -> None:
        self._open_family(int(self.families.table.items[index.row()]))

    def _open_family(self, family: int) -> None:
        self.views.setCurrentWidget(self.listing)
        self.listing.show_family(family)
        self._choose_cluster(int(self.listing.table.items[0]))

    def _gather_families(self, families: Ints) -> None:
        if data := self._current():
            members = [data.families.members[family] for family in families]
            self._searches.request(lambda _: RegionSet.of_several(data, members, "families"))

    def _gather_clusters(self, clusters: Ints) -> None:
        if data := self._current():
            members = [data.clusters.members[cluster] for cluster in clusters]
            self._searches.request(lambda _: RegionSet.of_several(data, members, "clusters"))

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
            self._show(replace(shown, data=data))
            self._mark(data)
