"""The one selection, kept in the numbers of the study that is shown."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from milviewer.gui.state.selection import Selection
from milviewer.gui.state.training import TrainingController
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Clustered, Prepared, Trained


class SelectionModel(QObject):
    changed = Signal()
    """Emitted for the user's changes, and not when the selection is renumbered for a new study."""

    def __init__(self, training: TrainingController) -> None:
        super().__init__(training)
        self._training = training
        self._study: Study | None = None
        self._completed: Study | None = None
        self.current = Selection()
        self._overlay = self.current.overlay
        """The last one that was chosen for itself, and not to show a cluster or a pattern."""
        training.reset.connect(self._reset)
        training.study_changed.connect(self._renumber)
        training.results_changed.connect(self._drop_fold)

    def select(self, **changes: Any) -> None:
        """Change fields of the `Selection`. Those that only made sense with the old one reset."""
        reset: dict[str, Any] = {}
        if changes.keys() == {"overlay"}:
            self._overlay = changes["overlay"]
        if "image" in changes or "classification" in changes:
            image = changes.get("image")
            reset = {"image": None, "classification": None, "region": None, "fold": None}
            reset["marked"] = () if image is None else (image,)
            reset["overlay"] = self._overlay
        if not changes.keys().isdisjoint(("cluster", "pattern", "prototype")):
            reset |= {"cluster": None, "pattern": None, "prototype": None, "whole_family": False}
            reset.pop("overlay", None)
        selection = replace(self.current, **reset | changes)
        if selection != self.current:
            self.current = selection
            self.changed.emit()

    def select_row(self, row: int, **changes: Any) -> None:
        """Select the region that a row of the study's matrix describes, and its image."""
        if study := self._training.reached(Prepared):
            image, region = study.extraction.locate(row)
            self.select(image=image, region=region, **changes)

    def _reset(self) -> None:
        self._study = self._training.study
        self.current = Selection(image=0, marked=(0,)) if self._study else Selection()
        self._overlay = self.current.overlay

    def _renumber(self) -> None:
        old, new = self._study, self._training.study
        self._study = new
        if old is not None and new is not None:
            self.current = _carried(self.current, old, new)

    def _drop_fold(self) -> None:
        if self._training.completed is not self._completed:
            self._completed = self._training.completed
            self.current = replace(self.current, fold=None)


def _same_regions(old: Study, new: Study) -> bool:
    if not (isinstance(old, Prepared) and isinstance(new, Prepared)):
        return False
    if old.is_provisional:
        was, now = old.extraction, new.extraction
        return (was.identity, was.reading) == (now.identity, now.reading)
    return old.extraction is new.extraction


def _carried(selection: Selection, old: Study, new: Study) -> Selection:
    """The selection in the next study's numbers; what has no counterpart there is dropped."""
    if old.dataset.names != new.dataset.names and selection.image is not None:
        names, positions = old.dataset.names, new.dataset.positions
        marked = tuple(positions[names[one]] for one in selection.marked if names[one] in positions)
        image = positions.get(names[selection.image], marked[0] if marked else 0)
        selection = replace(selection, image=image, marked=marked or (image,))
    if selection.classification is None and not _same_regions(old, new):
        selection = replace(selection, region=None)
    if not (
        isinstance(old, Trained)
        and isinstance(new, Trained)
        and old.model.learner is new.model.learner
    ):
        selection = replace(selection, pattern=None, prototype=None)
    if not (
        isinstance(old, Clustered)
        and isinstance(new, Clustered)
        and np.array_equal(old.clusters.labels, new.clusters.labels)
    ):
        selection = replace(selection, cluster=None)
    return selection
