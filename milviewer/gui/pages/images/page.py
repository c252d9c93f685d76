"""The Images page."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.images.browsing import Arrangement, ImageData, Order, Subset, arrange
from milviewer.gui.pages.images.filters import Filters
from milviewer.gui.pages.images.grid import Grid
from milviewer.gui.pages.images.marked import MarkedBar
from milviewer.gui.pages.images.notes import BAG_NOTE, NOTES, why_empty
from milviewer.gui.pages.images.tiles import image_tile
from milviewer.gui.state import corrections
from milviewer.gui.state.selection import ImageSet, Overlay, Selection
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, described, panel, row
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.evaluation.predictions import UNANSWERED

_TELLING_OVERLAYS = {
    Subset.MISJUDGED: Overlay.EVIDENCE,
    Subset.CLUSTER: Overlay.CLUSTERS,
    Subset.PATTERN: Overlay.MATCHES,
}
"""What the inspector turns to with each view."""
_SIDE_STEP = 16


class ImagesPage(Page[ImageData]):
    title = "Images"
    sentence = "Select one to see why it gets its class, or double-click to see it large."
    awaited = "Your pictures"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.shown: Arrangement | None = None
        self._sent: ImageSet | None = None
        self._filtered_at: Selection | None = None
        """The selection when a filter was changed, until that filter has listed something."""
        self._arranging: Latest[Arrangement] = Latest(session.jobs, self._arrive)
        self.filters = Filters(session)
        self.sizes = described(QSlider(Qt.Orientation.Horizontal), "Thumbnail size")
        self.sizes.setRange(4, 20)
        self.sizes.setPageStep(2)
        self.sizes.setValue(8)
        self.sizes.setFixedWidth(80)
        self.count = ElidedLabel(role="muted")
        self.grid = Grid(session, self.sizes.value() * _SIDE_STEP)
        self.bar = MarkedBar(session)
        self.note = label(wrap=True)
        self.show_all = button("Show all", self._show_set, "Leave this set, and clear the filters")
        self.accept_all = button(
            "Accept all", self._accept_all, "Label all these as predicted, except the unfamiliar"
        )
        noted = row((self.note, 1), self.accept_all, self.show_all)
        noted.setContentsMargins(10, 5, 5, 5)
        self._noted = panel(noted, "card")
        self._noted.hide()
        below = row(self.sizes, (self.count, 1), self.bar, spacing=12)
        self.body.setLayout(column(self.filters, self._noted, (self.grid, 1), below, spacing=6))
        self.filters.changed.connect(self._filter_anew)
        self.filters.view_chosen.connect(self._enter_view)
        self.sizes.valueChanged.connect(lambda steps: self.grid.set_side(steps * _SIDE_STEP))
        self.grid.marked.connect(self._mark)
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.grid.customContextMenuRequested.connect(
            lambda at: self.bar.show_menu(self.grid.viewport().mapToGlobal(at))
        )
        session.images_requested.connect(self._show_set)
        session.training.renumbered.connect(self._clear)
        session.training.labels_changed.connect(self.refresh)
        session.training.results_changed.connect(self.refresh)

    def key(self) -> ImageData | None:
        training = self.session.training
        if training.study is None or training.labelling is None or training.predictions is None:
            return None
        evaluation = training.completed.evaluation if training.completed else None
        return ImageData(training.study, training.labelling, training.predictions, evaluation)

    def show_selection(self, key: ImageData) -> None:
        # The query holds the selected cluster or pattern.
        query, among = self.filters.query(key.study), self._sent.images if self._sent else None
        self._arranging.request(partial(arrange, key, query, among), (key, query, self._sent))
        self._show_marked()

    def _show_marked(self) -> bool:
        """Whether all of several selected images are seen to be so."""
        selection, images = self.session.selection.current, self._images()
        marked = selection.marked_array
        positions = np.flatnonzero(np.isin(images, marked))
        current = np.flatnonzero(images == selection.image)
        fits = self.grid.mark(positions, int(current[0]) if len(current) else None)
        self.bar.follow(marked)
        self.count.setText(self._counted(len(marked)))
        return len(marked) <= 1 or (fits and len(positions) == len(marked))

    def _counted(self, marked: int) -> str:
        if self.shown is None:
            return ""
        if marked > 1:
            return f"{count_of(marked, self.session.kind.bag)} selected"
        total, count = len(self.shown.data.study.dataset), len(self.shown.images)
        of_all = count_of(total, self.session.kind.bag)
        return of_all if count == total else f"{count:,} of {of_all}"

    def chosen_images(self) -> tuple[int, ...]:
        """Those that a command applies to. On other pages, only the inspected one is seen."""
        selection = self.session.selection.current
        return (
            selection.marked if self.isVisible() or selection.image is None else (selection.image,)
        )

    def _images(self) -> Ints:
        return np.empty(0, np.int64) if self.shown is None else self.shown.images

    def _clear(self) -> None:
        if self._sent is not None:
            self.filters.reset(Order.NAME)
        self._arranging.cancel()
        self.shown = self._sent = self._filtered_at = None
        self.grid.clear()

    def forget(self) -> None:
        self._clear()
        self.filters.reset(Order.NAME)

    def _show_set(self, images: ImageSet | None = None) -> None:
        self.filters.reset(Order.NAME if images is None else Order.GIVEN)
        self._sent = images
        self._filter_anew()

    def _enter_view(self) -> None:
        self._sent = None
        if overlay := _TELLING_OVERLAYS.get(self.filters.chosen_view):
            self.session.selection.select(overlay=overlay)

    def _filter_anew(self) -> None:
        self._filtered_at = self.session.selection.current
        self._arranging.cancel()
        self.refresh()

    def _arrive(self, shown: Arrangement) -> None:
        if shown.data.study is not self.session.training.study:
            return
        before, self.shown = self.shown, shown
        overlay = self.filters.overlay
        drawn_from = self.session.training.explainer if overlay is Overlay.EVIDENCE else None
        make = partial(image_tile, shown, drawn_from or shown.data.study, overlay)
        self.grid.show_tiles(len(shown.images), make, why_empty(shown))
        self._describe(shown)
        if self.isVisible() and self._filtered_at is not None and len(shown.images):
            self._start_at_top(before, shown.images, self._filtered_at)
        elif self.isVisible() and before is not None:
            self._give_way(before, shown)
        # A correction must never reach images that the user cannot see to be selected.
        if not self._show_marked():
            self.session.selection.select(image=self.session.selection.current.image)

    def _start_at_top(self, before: Arrangement | None, now: Ints, filtered_at: Selection) -> None:
        """A new list's first image is selected only if the user's is not in that list."""
        selection, self._filtered_at = self.session.selection.current, None
        if before is not None and np.array_equal(before.images, now):
            return
        is_listed = selection.image is not None and selection.image in now
        if selection.has_picture_of(filtered_at) and not is_listed:
            self.session.selection.select(image=int(now[0]))
        self.grid.setAutoScroll(False)
        self._show_marked()
        self.grid.setAutoScroll(True)
        self.grid.scrollToTop()

    def _give_way(self, before: Arrangement, shown: Arrangement) -> None:
        """An image that a correction takes off the list gives way to the next.

        One that leaves it because the model has learned again stays selected.
        """
        image, old, now = self.session.selection.current.image, before.images, shown.images
        if image is None or not len(now) or image not in old or image in now:
            return
        labellings = before.data.labelling, shown.data.labelling
        if len({(one.class_of(image), bool(one.excluded[image])) for one in labellings}) > 1:
            later = old[np.flatnonzero(old == image)[0] :]
            self.session.selection.select(
                image=int(np.append(later[np.isin(later, now)], now[-1])[0])
            )

    def _describe(self, shown: Arrangement) -> None:
        count = len(shown.images)
        self.filters.show_counts(shown.counts)
        note = NOTES.get(shown.query.view, "") if self._sent is None else self._sent.title
        self.show_all.setVisible(bool(note) or self._sent is not None)
        note = note or ("" if shown.data.study.kind.has_pictures else BAG_NOTE)
        self.note.setText(note)
        self._noted.setVisible(self._sent is not None or bool(note and count))
        acceptable = len(self._acceptable())
        self.accept_all.setVisible(acceptable > 0)
        self.accept_all.setText(f"Accept {count_of(acceptable, 'prediction')}")

    def _acceptable(self) -> Ints:
        if self.shown is None or self.shown.query.view is not Subset.UNLABELLED:
            return np.empty(0, np.int64)
        answers, images = self.shown.data.answers, self.shown.images
        trusted = (answers.predicted != UNANSWERED) & ~answers.unfamiliar
        return np.compress(trusted[images], images)

    def _accept_all(self) -> None:
        corrections.accept_predictions(self.session, self._acceptable().tolist())

    def _mark(self) -> None:
        positions, current = self.grid.positions(), self.grid.currentIndex().row()
        if not len(positions):
            self.session.selection.select(image=None)
            return
        images = self._images()
        image = images[current if current in positions else positions[0]]
        self.session.selection.select(image=int(image), marked=tuple(images[positions].tolist()))
        if not self._show_marked():
            self.session.selection.select(image=int(image))
