"""The crops of a cluster, a lasso or a search, and the buttons that act on them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of, listing, percent
from milviewer.gui.app import prompts
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, row
from milviewer.gui.widgets.gallery import MOST_TILES, Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel


@dataclass(frozen=True, eq=False)
class RegionSet:
    data: ClusterData
    rows: Ints
    title: str
    sentence: str
    ignorable: list[int]
    """The clusters that lie mostly among the rows, and still count."""
    cluster: int | None = None
    """None for rows that a lasso or a search found."""
    how: str = ""
    gathered: bool = False
    """Whether the rows are those of several clusters that are selected in the list."""

    @classmethod
    def of_cluster(
        cls, data: ClusterData, cluster: int, class_index: int | None = None
    ) -> "RegionSet":
        """All its regions, or those in one class's images."""
        rows = data.map.members[cluster]
        among = ""
        if class_index is not None:
            rows = rows[data.profiles.row_classes[rows] == class_index]
            among = f" of {data.profiles.classes[class_index]}"
        said = f"{count_of(len(rows), data.part)}{among}. {data.occurrence(cluster, class_index)}"
        return cls(data, rows, data.title(cluster), said.strip(), [cluster], cluster)

    @classmethod
    def of_clusters(cls, data: ClusterData, clusters: Ints) -> "RegionSet":
        """The clusters take turns, so that the first crops show all of them."""
        members = [data.map.members[cluster] for cluster in clusters]
        turns = np.concatenate([np.arange(len(rows)) for rows in members])
        rows = np.concatenate(members)[np.argsort(turns, kind="stable")]
        return replace(cls.of_rows(data, rows, f"in {len(clusters)} clusters"), gathered=True)

    @classmethod
    def of_rows(cls, data: ClusterData, rows: Ints, how: str) -> "RegionSet":
        names = ("no class", *data.profiles.classes)
        counts = np.bincount(data.profiles.row_classes[rows] + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        mix = listing([f"{percent(counts[n] / len(rows))} {names[n]}" for n in order], 4)
        title = f"{count_of(len(rows), data.part)} {how}"
        sizes, ignored = data.profiles.sizes, data.profiles.ignored_by
        held = 2 * np.bincount(data.study.clusters.labels[rows], minlength=len(sizes)) > sizes
        ignorable = [one for one in np.flatnonzero(held).tolist() if one not in ignored]
        return cls(data, rows, title, mix if data.profiles.classes else "", ignorable, how=how)


class Crops(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.shown: RegionSet | None = None
        self._title, self._sentence = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.gallery = Gallery(session, "Regions", side=76)
        self._name = button("Name…", self._ask_name, "Give this cluster a name, used everywhere")
        self._ignore = button("Ignore", self._toggle_ignoring)
        self._images = button("Show images", self._show_images, "List them on the Images page")
        self.actions_row = row(self._name, self._ignore, self._images, None, spacing=6)
        heading = row(self._title, (self._sentence, 1))
        self.setLayout(column(heading, self.actions_row, (self.gallery, 1), spacing=6))
        self.setContentsMargins(0, 8, 0, 0)

    def show_rows(self, shown: RegionSet) -> None:
        if self.shown is None or not np.array_equal(self.shown.rows[:8], shown.rows[:8]):
            self.gallery.scrollToTop()
        self.shown, data, count = shown, shown.data, min(len(shown.rows), MOST_TILES)
        self._title.setText(shown.title)
        more = f" The first {count:,} are shown." if count < len(shown.rows) else ""
        self._sentence.setText(shown.sentence + more)
        self.gallery.show_tiles(count, partial(_tile, shown), f"No {data.part}s here.")
        text, hint = "Ignore", f"Learn again as if this kind of {data.part} were not there"
        if shown.cluster in data.profiles.ignored_by:
            text, hint = "Stop ignoring", f"Let this kind of {data.part} count again"
        elif shown.cluster is None and shown.ignorable:
            text = f"Ignore {count_of(len(shown.ignorable), 'cluster')}"
            hint = f"Learn again without the clusters that lie mostly among these {data.part}s"
        described(self._ignore, text, hint).setText(text)
        self._images.setText(f"Show {data.whole}s")
        self._images.setEnabled(bool(count))
        self._name.setEnabled(shown.cluster is not None)
        self._ignore.setEnabled(bool(shown.ignorable))

    def forget(self) -> None:
        self.shown = None
        self.gallery.clear()

    def _current(self) -> RegionSet | None:
        """What is shown, unless the clusters have since been numbered anew."""
        shown = self.shown
        return shown if shown and shown.data.fits(self._session.training.study) else None

    def _ask_name(self) -> None:
        if (shown := self._current()) and shown.cluster is not None:
            prompts.name_cluster(self, self._session, shown.cluster)

    def _toggle_ignoring(self) -> None:
        if (shown := self._current()) is None:
            return
        if shown.cluster in (kinds := shown.data.profiles.ignored_by):
            corrections.stop_ignoring(self._session, kinds[shown.cluster])
        else:
            corrections.ignore_cluster(self._session, *shown.ignorable)

    def _show_images(self) -> None:
        if shown := self._current():
            send = partial(self._send_images, shown)
            self._session.jobs.start(lambda _: shown.data.images_of(shown.rows), send)

    def _send_images(self, shown: RegionSet, images: Ints) -> None:
        if shown.data.fits(self._session.training.study):
            self._session.show_images(f"With {shown.title}", images)


def _tile(shown: RegionSet, position: int, side: int) -> Tile:
    data, number = shown.data, int(shown.rows[position])
    label, ignored = data.class_of(number), bool(data.profiles.ignored_rows[number])
    name = data.study.dataset.names[data.study.extraction.locate(number)[0]]
    cluster = data.study.clusters.name(int(data.study.clusters.labels[number]))
    hint = f"{name}\n{label or 'no class'}\n{cluster}{' (ignored)' if ignored else ''}"
    picture = crop(data.study, number, side)
    short = PurePosixPath(name).stem if data.study.kind.has_pictures else name
    return Tile(picture, label or short, label, faded=ignored, hint=hint)
