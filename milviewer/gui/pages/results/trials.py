"""Tested images, each with the evidence of the model that had not seen it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Ints
from milviewer.core.phrases import count_of, encodable, percent
from milviewer.gui.background.renderers import thumbnail
from milviewer.gui.pages.base import Computed
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, column, row
from milviewer.gui.widgets.gallery import Gallery, Tile
from milviewer.gui.widgets.text import ElidedLabel, label
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.pipeline.stages import Completed

_SIDE = 112
_LEGEND = "Numbered: for the answer. Dashed: against."


@dataclass(frozen=True, eq=False)
class _Listing:
    study: Completed
    title: str
    trials: Ints
    images: Ints
    folds: Ints


class TrialGallery(QWidget):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self._listing = Computed(session, self._show)
        self.heading, self._legend = label(role="heading", wrap=True), ElidedLabel(role="muted")
        self.gallery = Gallery(session, name, _SIDE, lines=2, whole_pictures=True)
        self.gallery.chosen.connect(self._select)
        session.training.reset.connect(self.heading.clear)
        self._open = IconButton("view-grid-outline", "Open these in Images", self._open_images)
        self.tools = row((self.heading, 1), self._open, spacing=2)
        self.setLayout(column(self.tools, self._legend, (self.gallery, 1), spacing=2))

    def show_trials(self, study: Completed, title: str, find: Callable[[Evaluation], Ints]) -> None:
        """``find`` runs in the background."""
        self._listing.request(lambda _: _listing_of(study, title, find))

    def show_selection(self) -> None:
        if listing := self._listing.value:
            # The surest stay in sight, whatever is selected.
            image = self._session.selection.current.image
            self.gallery.mark_among(listing.images, image, scroll=False)

    def _show(self, listing: _Listing) -> None:
        if not self.heading.text().startswith(f"{listing.title} · "):
            self.gallery.scrollToTop()
        self.heading.setText(
            f"{listing.title} · {count_of(len(listing.trials), listing.study.unit)}"
        )
        self._legend.setText(
            _LEGEND if listing.study.kind.has_pictures else "The surest answers come first."
        )
        self._open.setEnabled(len(listing.trials) > 0)
        self.gallery.show_tiles(len(listing.trials), partial(_tile, listing), "None.")
        self.show_selection()

    def _select(self, position: int) -> None:
        # Its numbers mean nothing once a newer evaluation has come.
        if (listing := self._listing.value) and listing.study is self._session.training.completed:
            image, fold = int(listing.images[position]), int(listing.folds[position])
            self._session.selection.select(image=image, fold=fold, overlay=Overlay.EVIDENCE)

    def _open_images(self) -> None:
        if listing := self._listing.value:
            self._session.show_images(listing.title, listing.images)


def _listing_of(study: Completed, title: str, find: Callable[[Evaluation], Ints]) -> _Listing:
    evaluation = study.evaluation
    trials = find(evaluation)
    images, folds = evaluation.shown_by[trials], evaluation.trial_folds[trials]
    return _Listing(study, title, trials, images, folds)


def _tile(listing: _Listing, position: int, side: int) -> Tile:
    study, evaluation, trial = listing.study, listing.study.evaluation, listing.trials[position]
    image, fold = int(listing.images[position]), int(listing.folds[position])
    truth = evaluation.classes[evaluation.trials.truth[trial]]
    called = evaluation.classes[evaluation.trials.predicted[trial]]
    sure = percent(float(evaluation.confidence[trial]))
    name = encodable(PurePosixPath(study.dataset.case_name(image)).name)
    return Tile(
        thumbnail(study, image, side, Overlay.EVIDENCE, fold=fold),
        title=truth,
        label=truth,
        detail=name if called == truth else f"→ {called}",
        figure=sure,
        warning=called != truth,
        hint=f"{name}\nLabelled {truth}, called {called} ({sure})",
        stand_in=thumbnail(study, image, side),
    )
