"""The real crops of a cluster, a lasso or a search, with what can be done about them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of, listing, percent
from milviewer.gui.app import prompts
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.chart import Chart
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, row
from milviewer.gui.widgets.gallery import MOST_TILES, Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel


@dataclass(frozen=True, eq=False)
class Shown:
    chart: Chart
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
    def of_cluster(cls, chart: Chart, cluster: int, class_index: int | None = None) -> "Shown":
        """All its regions, or those in one class's images."""
        rows = chart.map.members[cluster]
        among = ""
        if class_index is not None:
            rows = rows[chart.profiles.row_classes[rows] == class_index]
            among = f" of {chart.profiles.classes[class_index]}"
        said = f"{count_of(len(rows), chart.part)}{among}. {chart.occurrence(cluster, class_index)}"
        return cls(chart, rows, chart.title(cluster), said.strip(), [cluster], cluster)

    @classmethod
    def of_clusters(cls, chart: Chart, clusters: Ints) -> "Shown":
        """The clusters take turns, so that the first crops show all of them."""
        members = [chart.map.members[cluster] for cluster in clusters]
        turns = np.concatenate([np.arange(len(rows)) for rows in members])
        rows = np.concatenate(members)[np.argsort(turns, kind="stable")]
        return replace(cls.of_rows(chart, rows, f"in {len(clusters)} clusters"), gathered=True)

    @classmethod
    def of_rows(cls, chart: Chart, rows: Ints, how: str) -> "Shown":
        names = ("no class", *chart.profiles.classes)
        counts = np.bincount(chart.profiles.row_classes[rows] + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        mix = listing([f"{percent(counts[n] / len(rows))} {names[n]}" for n in order], 4)
        title = f"{count_of(len(rows), chart.part)} {how}"
        sizes, ignored = chart.profiles.sizes, chart.profiles.ignored_by
        held = 2 * np.bincount(chart.study.clusters.labels[rows], minlength=len(sizes)) > sizes
        ignorable = [one for one in np.flatnonzero(held).tolist() if one not in ignored]
        return cls(chart, rows, title, mix if chart.profiles.classes else "", ignorable, how=how)


class Crops(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.shown: Shown | None = None
        self._title, self._sentence = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.gallery = Gallery(session, "Regions", side=76)
        self._name = button("Name…", self._ask_name, "Give this cluster a name, used everywhere")
        self._ignore = button("Ignore", self._toggle_ignoring)
        self._images = button("Show images", self._show_images, "List them on the Images page")
        self.actions_row = row(self._name, self._ignore, self._images, None, spacing=6)
        heading = row(self._title, (self._sentence, 1))
        self.setLayout(column(heading, self.actions_row, (self.gallery, 1), spacing=6))
        self.setContentsMargins(0, 8, 0, 0)

    def show_rows(self, shown: Shown) -> None:
        if self.shown is None or not np.array_equal(self.shown.rows[:8], shown.rows[:8]):
            self.gallery.scrollToTop()
        self.shown, chart, count = shown, shown.chart, min(len(shown.rows), MOST_TILES)
        self._title.setText(shown.title)
        more = f" The first {count:,} are shown." if count < len(shown.rows) else ""
        self._sentence.setText(shown.sentence + more)
        self.gallery.show_tiles(count, partial(_tile, shown), f"No {chart.part}s here.")
        text, hint = "Ignore", f"Learn again as if this kind of {chart.part} were not there"
        if shown.cluster in chart.profiles.ignored_by:
            text, hint = "Stop ignoring", f"Let this kind of {chart.part} count again"
        elif shown.cluster is None and shown.ignorable:
            text = f"Ignore {count_of(len(shown.ignorable), 'cluster')}"
            hint = f"Learn again without the clusters that lie mostly among these {chart.part}s"
        described(self._ignore, text, hint).setText(text)
        self._images.setText(f"Show {chart.whole}s")
        self._images.setEnabled(bool(count))
        self._name.setEnabled(shown.cluster is not None)
        self._ignore.setEnabled(bool(shown.ignorable))

    def forget(self) -> None:
        self.shown = None
        self.gallery.clear()

    def _current(self) -> Shown | None:
        """What is shown, unless the clusters have since been numbered anew."""
        shown = self.shown
        return shown if shown and shown.chart.fits(self._session.training.study) else None

    def _ask_name(self) -> None:
        if (shown := self._current()) and shown.cluster is not None:
            prompts.name_cluster(self, self._session, shown.cluster)

    def _toggle_ignoring(self) -> None:
        if (shown := self._current()) is None:
            return
        if shown.cluster in (kinds := shown.chart.profiles.ignored_by):
            corrections.stop_ignoring(self._session, kinds[shown.cluster])
        else:
            corrections.ignore_cluster(self._session, *shown.ignorable)

    def _show_images(self) -> None:
        if shown := self._current():
            send = partial(self._send_images, shown)
            self._session.jobs.start(lambda _: shown.chart.images_of(shown.rows), send)

    def _send_images(self, shown: Shown, images: Ints) -> None:
        if shown.chart.fits(self._session.training.study):
            self._session.show_images(f"With {shown.title}", images)


def _tile(shown: Shown, position: int, side: int) -> Tile:
    chart, number = shown.chart, int(shown.rows[position])
    label, ignored = chart.class_of(number), bool(chart.profiles.ignored_rows[number])
    name = chart.study.dataset.names[chart.study.extraction.locate(number)[0]]
    cluster = chart.study.clusters.name(int(chart.study.clusters.labels[number]))
    hint = f"{name}\n{label or 'no class'}\n{cluster}{' (ignored)' if ignored else ''}"
    picture = crop(chart.study, number, side)
    short = PurePosixPath(name).stem if chart.study.kind.has_pictures else name
    return Tile(picture, label or short, label, faded=ignored, hint=hint)
