"""The window's one state. Pages read it, and change it only through its methods."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QUndoCommand, QUndoStack

from milviewer.core.arrays import Ints
from milviewer.core.errors import BackboneUnavailable, MilviewerError
from milviewer.core.progress import Progress
from milviewer.gui.app.look import Look
from milviewer.gui.app.theme import Theme
from milviewer.gui.background.jobs import Job, Jobs
from milviewer.gui.background.pixmaps import Pixmaps
from milviewer.gui.state.selection import ImageSet, Selection
from milviewer.gui.state.snapshot import Snapshot, snapshots
from milviewer.workflow.evaluation.cross_validation import Evaluation
from milviewer.workflow.evaluation.predictions import Answers
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.labelling import Labelling
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers
from milviewer.workflow.settings import Settings


class Session(QObject):
    opened = Signal()
    """Another dataset, or none, has taken the place of the last. ``changed`` follows."""
    changed = Signal()
    """Anything but the selection: the study, results, labels, settings, model or theme."""
    selection_changed = Signal()
    page_requested = Signal(str)
    images_requested = Signal(object)
    """An `ImageSet` for the Images page."""
    announced = Signal(str)
    """A passing message for the status bar."""

    def __init__(self, parent: QObject | None = None, workers: Workers = ALL_CORES) -> None:
        super().__init__(parent)
        self.workers = workers
        self.jobs = Jobs(self)
        self.pixmaps = Pixmaps(self.jobs, workers.cores, self)
        self.theme = Theme(self)
        self.theme.changed.connect(self.changed)
        self.undo_stack = QUndoStack(self)
        self.draft = Settings()
        """The settings in the panel. `train` applies them."""
        self.settings = Settings()
        self.loaded_model: Model | None = None
        self._opening: Job | None = None
        self._learning: Job | None = None
        self._forget()

    def _forget(self) -> None:
        self.edits = Edits()
        self.labelling: Labelling | None = None
        """With the latest edits, which ``study`` may not have learned from yet."""
        self.tested: Study | None = None
        """The latest study with an evaluation. It has the same images as ``study``."""
        self.before: Evaluation | None = None
        """The evaluation before ``tested``'s, if it was made in the same way."""
        self.answers: Answers | None = None
        self.problem: str | None = None
        """Why the last attempt to learn stopped short."""
        self.selection = Selection()
        self._shown: Snapshot | None = None
        self._newest: Study | None = None

    @property
    def study(self) -> Study | None:
        """What the pages show. After a change it stays until its successor has come as far."""
        return None if self._shown is None else self._shown.study

    @property
    def examples(self) -> Ints | None:
        """(prototypes, 6): rows of the regions that stand for each prototype of ``study.model``."""
        return None if self._shown is None else self._shown.examples

    @property
    def model(self) -> Model | None:
        """What classifies new images: a model opened from a file, or else the study's."""
        return self.loaded_model or (self.study.model if self.study else None)

    @property
    def explaining(self) -> Study | None:
        """``tested``, so that evidence stays out-of-fold, unless its regions are gone."""
        study, tested = self.study, self.tested
        return tested if study and tested and tested.extraction is study.extraction else study

    @property
    def learning(self) -> bool:
        return self._learning is not None and not self._learning.cancelled

    @property
    def noun(self) -> str:
        return "bag" if self.study and self.study.dataset.table is not None else "image"

    @property
    def look(self) -> Look:
        known = self.labelling.classes if self.labelling else ()
        names = dict.fromkeys((*known, *(self.model.classes if self.model else ())))
        return Look(self.theme.colours, tuple(names))

    def is_outdated(self, study: Study) -> bool:
        """Whether it was made with other settings or edits than those now in the window."""
        return study.settings != self.draft or study.edits is not self.edits

    def wanted(self) -> Study | None:
        """The study with the latest edits and applied settings, whether or not it has learned."""
        return self._newest and self._newest.changed(self.settings, self.edits)

    def colour(self, name: str | None) -> QColor:
        return self.look.colour(name)

    def open(
        self,
        read: Callable[[Progress], Study],
        then: Callable[[], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
        keep_edits: bool = False,
    ) -> None:
        """Read a dataset in the background and learn from it. If it fails, all stays as it was."""
        if self._opening is not None:
            self._opening.cancel()

        def begin(first: Snapshot) -> None:
            if keep_edits:
                first = Snapshot.of(replace(first.study, edits=self.edits))
            else:
                self.undo_stack.clear()
            self._replace_dataset(first)
            if then is not None:
                then()

        self._opening = self.jobs.start(
            lambda progress: Snapshot.of(read(progress)), begin, title="Opening", failed=failed
        )

    def close_dataset(self) -> None:
        self.loaded_model = None
        self.undo_stack.clear()
        self._replace_dataset(None)

    def use_model(self, model: Model | None) -> None:
        """Classify with a model from a file, or with None go back to the study's."""
        self.loaded_model = model
        self.changed.emit()

    def set_draft(self, settings: Settings) -> None:
        self.draft = settings
        self.changed.emit()

    def train(self) -> None:
        """Apply the panel's settings, learn, and evaluate."""
        self.settings = self.draft
        self._learn()

    def edit(self, text: str, edits: Edits) -> None:
        """Make an undoable correction, and learn from it. ``text`` names it in the Edit menu."""
        if edits != self.edits:
            self.undo_stack.push(_Edit(text, self._set_edits, self.edits, edits))

    def select(self, **changes: Any) -> None:
        """Change fields of the `Selection`. Those that only made sense with the old one reset."""
        reset: dict[str, Any] = {}
        if "image" in changes or "verdict" in changes:
            image = changes.get("image")
            reset = {"image": None, "verdict": None, "region": None, "fold": None}
            reset["marked"] = () if image is None else (image,)
        if not changes.keys().isdisjoint(("cluster", "pattern", "prototype")):
            reset |= {"cluster": None, "pattern": None, "prototype": None}
        selection = replace(self.selection, **reset | changes)
        if selection != self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def select_row(self, row: int, **changes: Any) -> None:
        """Select the region that a row of the study's matrix describes, and its image."""
        if self.study is not None and self.study.extraction is not None:
            image, region = self.study.extraction.locate(row)
            self.select(image=image, region=region, **changes)

    def show_images(self, title: str, images: Ints) -> None:
        self.images_requested.emit(ImageSet(title, images))
        self.page_requested.emit("Images")

    def close(self) -> None:
        self.jobs.close()
        self.undo_stack.blockSignals(True)  # It would signal once more while being destroyed.

    def _replace_dataset(self, first: Snapshot | None) -> None:
        self._stop_learning()
        self._forget()
        self.pixmaps.clear()
        if first is not None:
            study = self._newest = first.study
            self.draft = self.settings = study.settings
            self.edits, self.labelling = study.edits, study.labelling
            self._shown, self.answers = first, first.answers
            self.selection = Selection(image=0, marked=(0,))
        self.opened.emit()
        self._learn()
        self.selection_changed.emit()

    def _set_edits(self, edits: Edits) -> None:
        assert self.study is not None
        self.edits, self.labelling = edits, Labelling.of(self.study.dataset, edits)
        self._learn()

    def _stop_learning(self) -> None:
        if self._learning is not None:
            self._learning.cancel()
        self._learning = None

    def _learn(self) -> None:
        self._stop_learning()
        self.problem = None
        if (study := self.wanted()) is not None:
            work: Callable[[Progress], Iterator[Snapshot]]
            work = partial(snapshots, study, self._shown, self.workers)
            job = self._learning = self.jobs.stream(
                work,
                self._arrive,
                title="Learning",
                ended=lambda: self._learning_ended(job),
                failed=self._learning_failed,
            )
        self.changed.emit()

    def _arrive(self, snapshot: Snapshot) -> None:
        assert self._shown is not None
        study, old = snapshot.study, self._shown.study
        self._newest = study
        final = study.obstacle is not None and study.clusters is not None
        if snapshot.depth < self._shown.depth and not final:
            return
        if final or study.dataset.names != old.dataset.names:
            self.tested = None
        if study.evaluation is not None:
            last = self.tested.evaluation if self.tested else None
            if last is not None and last.key != study.evaluation.key:
                self.before = last if last.design.method == study.evaluation.design.method else None
            self.tested = study
        if self.tested is None or self.tested is study:
            self.answers = snapshot.answers
        self._shown, self.labelling = snapshot, study.labelling
        selection, self.selection = self.selection, _carried(self.selection, old, study)
        self.changed.emit()
        if selection != self.selection:
            self.selection_changed.emit()

    def _learning_failed(self, error: Exception) -> None:
        self.problem = str(error) or type(error).__name__
        if isinstance(error, BackboneUnavailable) or not isinstance(error, MilviewerError):
            self.jobs.failed.emit(error)

    def _learning_ended(self, job: Job) -> None:
        if job is self._learning:
            self._learning = None
            self.changed.emit()


class _Edit(QUndoCommand):
    def __init__(self, text: str, apply: Callable[[Edits], None], old: Edits, new: Edits) -> None:
        super().__init__(text.replace("\n", " "))
        self._apply, self._old, self._new = apply, old, new

    def redo(self) -> None:
        self._apply(self._new)

    def undo(self) -> None:
        self._apply(self._old)


def _carried(selection: Selection, old: Study, new: Study) -> Selection:
    """The selection in the next study's numbers; what has no counterpart there is dropped."""
    if old.dataset.names != new.dataset.names and selection.image is not None:
        name, names = old.dataset.names[selection.image], new.dataset.names
        image = names.index(name) if name in names else 0
        selection = replace(selection, image=image, marked=(image,))
    if old.extraction is not new.extraction and selection.verdict is None:
        selection = replace(selection, region=None)
    if not (old.model and new.model and old.model.learner is new.model.learner):
        selection = replace(selection, pattern=None, prototype=None)
    if not (
        old.clusters and new.clusters and np.array_equal(old.clusters.labels, new.clusters.labels)
    ):
        selection = replace(selection, cluster=None)
    return replace(selection, fold=None) if new.evaluation is not None else selection
