"""Everything that was given to classify, and its answers from the present model."""

import itertools
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from milviewer.gui.background.jobs import Job
from milviewer.gui.pages.classify.batches import classification_batches, is_blank
from milviewer.gui.state.session import Session
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model

_EDITIONS = itertools.count()


@dataclass
class _Drop:
    unseen: bool
    """Whether the user still waits to be shown something of it."""
    first_failure: int | None = None


class ClassificationQueue(QObject):
    changed = Signal()
    first_answered = Signal(int)
    """The position of the first answer to a drop, or of a new answer to the selected one."""

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.inputs: dict[Path, None] = {}
        """In the order that they came."""
        self.model: Model | None = None
        """What gave the classifications."""
        self._jobs: list[Job] = []
        self._afterwards: list[Callable[[], object]] = []
        self._came_early = False
        self._forget_answers()
        session.training.status_changed.connect(self._call_waiters)

    def _forget_answers(self) -> None:
        for job in self._jobs:
            job.cancel()
        self.classifications: list[Classification] = []
        self.edition = next(_EDITIONS)
        """Another number for each set of answers."""
        self.tally = dict.fromkeys(("waiting", "failed", "unfamiliar", "familiar"), 0)
        self._positions: dict[str, int] = {}

    @property
    def busy(self) -> bool:
        return any(not job.cancelled for job in self._jobs)

    @property
    def stopped_short(self) -> bool:
        unanswered = self.tally["waiting"] > 0 or not self.classifications
        return bool(self.inputs) and self.model is not None and unanswered and not self.busy

    def position_of(self, classification: Classification | None) -> int | None:
        return None if classification is None else self._positions.get(classification.name)

    def add(self, paths: Collection[Path]) -> None:
        """What is there already is read again, and keeps its place."""
        self.catch_up()
        self.inputs.update(dict.fromkeys(paths))
        self._start(paths, _Drop(unseen=True))

    def catch_up(self) -> None:
        """Classify everything again if the model has changed."""
        if self._is_stale():
            self.restart()
        self.model = self._session.model

    def restart(self) -> None:
        self._forget_answers()
        self.model = self._session.model
        self._start(self.inputs, _Drop(unseen=self._came_early))

    def clear(self) -> None:
        self.inputs.clear()
        self._afterwards.clear()
        self.restart()

    def when_answered(self, then: Callable[[], object]) -> None:
        """Call ``then`` once the model of the latest edits has answered, or was stopped."""
        self._afterwards.append(then)
        self._call_waiters()

    def _is_stale(self) -> bool:
        old, new = self.model, self._session.model
        if old is None or new is None:
            return old is not new
        return old.learner is not new.learner or old.classes != new.classes

    def _start(self, paths: Collection[Path], drop: _Drop) -> None:
        self._came_early = self.model is None and drop.unseen and bool(paths)
        if self.model is not None and paths:
            work = partial(classification_batches, self.model, list(paths), self._session.workers)
            job = self._session.jobs.stream(
                work,
                partial(self._take, drop),
                title="Classifying",
                ended=lambda: self._ended(job, drop),
            )
            self._jobs.append(job)
        self.changed.emit()

    def _take(self, drop: _Drop, batch: list[Classification]) -> None:
        selected, to_show = self._session.selection.current.classification, None
        for classification in batch:
            position = self._positions.setdefault(classification.name, len(self.classifications))
            if position < len(self.classifications):
                self.tally[_state(self.classifications[position])] -= 1
            self.classifications[position : position + 1] = [classification]
            self.tally[_state(classification)] += 1
            if classification.problem is not None and drop.first_failure is None:
                drop.first_failure = position
            if drop.unseen and classification.label is not None:
                drop.unseen, to_show, selected = False, position, None
            elif (
                selected is not None
                and selected.name == classification.name
                and not is_blank(classification)
            ):
                to_show = position
        self.changed.emit()
        if to_show is not None:
            self.first_answered.emit(to_show)

    def _ended(self, job: Job, drop: _Drop) -> None:
        self._jobs.remove(job)
        self.changed.emit()
        if drop.unseen and drop.first_failure is not None and not job.cancelled:
            self.first_answered.emit(drop.first_failure)
        self._call_waiters()

    def _call_waiters(self) -> None:
        learning = self._session.training.running and not self._session.document.loaded_model
        if self._afterwards and not learning:
            self.catch_up()
        while self._afterwards and not learning and not self.busy:
            self._afterwards.pop(0)()


def _state(classification: Classification) -> str:
    if classification.label is None:
        return "waiting" if classification.problem is None else "failed"
    return "unfamiliar" if classification.unfamiliar else "familiar"
