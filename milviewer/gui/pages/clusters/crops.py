"""The crops of a family, a cluster, a lasso or a search, and the buttons that act on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of, listing, percent
from milviewer.gui.app.commands import prompts
from milviewer.gui.background.renderers import crop
from milviewer.gui.pages.clusters.cluster_data import ClusterData, in_turns
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, button, column, described, row
from milviewer.gui.widgets.gallery import MOST_TILES, Gallery, Tile
from milviewer.gui.widgets.text import CONTROL_KEY, ElidedLabel


@dataclass(frozen=True, eq=False)
class RegionSet:
    data: ClusterData
    rows: Ints
    sentence: str
    clusters: list[int]
    """Those that lie mostly among the rows."""
    cluster: int | None = None
    family: int | None = None
    """The one cluster or family that the rows are, if any."""
    how: str = ""
    """Otherwise, how they were found."""
    listed: bool = False
    """Whether they are those of several rows that are selected in a list."""

    @property
    def title(self) -> str:
        if self.cluster is not None:
            return self.data.clusters.title(self.cluster)
        if self.family is not None:
            return self.data.families.title(self.family)
        return f"{count_of(len(self.rows), self.data.part)} {self.how}"

    @classmethod
    def of_cluster(cls, data: ClusterData, cluster: int) -> "RegionSet":
        rows = data.clusters.members[cluster]
        said = f"{count_of(len(rows), data.part)}. {data.occurrence(cluster)}"
        return cls(data, rows, said.strip(), [cluster], cluster)

    @classmethod
    def of_family(cls, data: ClusterData, family: int) -> "RegionSet":
        rows, clusters = data.families.members[family], data.study.clusters.of_families(family)
        said = (
            f"{count_of(len(rows), data.part)}, {percent(len(rows) / len(data.map.points))} of all."
        )
        return cls(data, rows, said, clusters.tolist(), family=family)

    @classmethod
    def of_several(cls, data: ClusterData, members: Sequence[Ints], nouns: str) -> "RegionSet":
        return cls.of_rows(data, in_turns(members), f"in {len(members)} {nouns}", listed=True)

    @classmethod
    def of_rows(cls, data: ClusterData, rows: Ints, how: str, listed: bool = False) -> "RegionSet":
        names, clusters = ("no class", *data.profiles.classes), data.study.clusters
        counts = np.bincount(data.profiles.row_classes[rows] + 1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        mix = listing([f"{percent(counts[n] / len(rows))} {names[n]}" for n in order], 4)
        inside = np.bincount(clusters.labels[rows], minlength=len(clusters.sizes))
        held = np.flatnonzero(2 * inside > clusters.sizes).tolist()
        return cls(data, rows, mix if data.profiles.classes else "", held, how=how, listed=listed)


class Crops(QWidget):
    family_opened = Signal(int)
    search_requested = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.shown: RegionSet | None = None
        self._title, self._sentence = ElidedLabel(role="title"), ElidedLabel(role="muted")
        self.gallery = Gallery(session, "Regions", side=64)
        several = f"{CONTROL_KEY} or Shift selects several in a list."
        hint = f"Learn again as if this were not there. {several}"
        self._ignore = button("Ignore", self._ignore_shown, hint)
        self._restore = button("Stop ignoring", self._stop_ignoring, "Let this count again")
        hint = f"Ignore everything else. {several}"
        self._only = button("Look only at this", self._look_only, hint)
        self._name = button("Name…", self._ask_name, "Give it a name, which is used everywhere")
        self._open = button("Open", self._open_family, "List the clusters of this family")
        self._images = IconButton("image-multiple-outline", "Show images", self._show_images)
        self.search = IconButton("image-search-outline", "Find", self.search_requested.emit)
        edits = (self._ignore, self._restore, self._only, self._name, self._open)
        actions = row(*edits, None, self.search, self._images, spacing=6)
        heading = row(self._title, (self._sentence, 1))
        self.setLayout(column(heading, actions, (self.gallery, 1), spacing=6))
        self.setContentsMargins(0, 8, 0, 0)

    def show_rows(self, shown: RegionSet) -> None:
        if self.shown is None or not np.array_equal(self.shown.rows[:8], shown.rows[:8]):
            self.gallery.scrollToTop()
        self.shown, data, count = shown, shown.data, min(len(shown.rows), MOST_TILES)
        self._title.setText(shown.title)
        more = f" The first {count:,} are shown." if count < len(shown.rows) else ""
        self._sentence.setText(shown.sentence + more)
        self.gallery.show_tiles(count, partial(_tile, shown), f"No {data.part}s here.")
        single = shown.cluster is not None or shown.family is not None
        ignored = [data.clusters.is_ignored(cluster) for cluster in shown.clusters]
        clusters = count_of(len(shown.clusters), "cluster")
        # A lasso acts on whole clusters, and not on just what it encloses.
        self._ignore.setText("Ignore" if single or shown.listed else f"Ignore {clusters}")
        self._ignore.setVisible(not all(ignored) or not ignored)
        self._restore.setVisible(bool((data.clusters.ignored[shown.clusters] > 0.5).any()))
        # What a mark ignores comes back when the mark goes.
        self._restore.setEnabled(bool(data.study.edits.ignored))
        for widget in (self._ignore, self._only):
            widget.setEnabled(bool(shown.clusters))
        self._name.setVisible(single)
        self._open.setVisible(shown.family is not None)
        self._open.setText(f"Open its {clusters}")
        self._images.setEnabled(bool(count))
        described(
            self._images, f"Show {data.whole}s", f"List their {data.whole}s on the Images page"
        )
        described(self.search, f"Find {data.part}s like this one")

    def forget(self) -> None:
        self.shown = None
        self.gallery.clear()

    def _current(self) -> RegionSet | None:
        """What is shown, unless the clusters have since been numbered anew."""
        shown = self.shown
        return shown if shown and shown.data.fits(self._session.training.study) else None

    def _ask_name(self) -> None:
        if (shown := self._current()) and shown.family is not None:
            prompts.name_family(self, self._session, shown.family)
        elif shown:
            prompts.name_cluster(self, self._session, shown.cluster)

    def _ignore_shown(self) -> None:
        if shown := self._current():
            corrections.ignore_clusters(self._session, shown.clusters)

    def _stop_ignoring(self) -> None:
        if shown := self._current():
            corrections.restore_clusters(self._session, shown.clusters)

    def _look_only(self) -> None:
        if shown := self._current():
            corrections.look_only_at(self._session, shown.clusters)

    def _open_family(self) -> None:
        if (shown := self._current()) and shown.family is not None:
            self.family_opened.emit(shown.family)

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
    hint = f"{name}\n{label or 'no class'}\n{data.place_of(number)}"
    picture = crop(data.study, number, side)
    short = PurePosixPath(name).stem if data.study.kind.has_pictures else name
    unlabelled = "no class" if data.profiles.classes else short
    return Tile(picture, label or unlabelled, label, faded=ignored, hint=hint)
