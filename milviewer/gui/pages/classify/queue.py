"""Everything that was given to classify, and its answers from the present model."""

import itertools
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Job
from milviewer.gui.pages.classify.batches import (
    classification_batches,
    is_blank,
    renewed_batches,
    watched_batches,
)
from milviewer.gui.pages.classify.browsing import Answer
from milviewer.gui.state.session import Session
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.watching import FolderWatch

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
        self.edition = next(_EDITIONS)
        self.answers: list[Answer] = []
        """Each keeps its position until the page is cleared, or the model takes other inputs."""
        self.pending: set[int] = set()
        """The positions that the present model has still to answer."""
        self.watch: FolderWatch | None = None
        self._positions: dict[str, int] = {}
        self._readable: set[int] = set()
        """Those that any model has answered. One whose file is away is tried by the next again."""
        self._arrivals = itertools.count()
        self._unlisted: dict[Path, None] = {}
        self._jobs: list[Job] = []
        self._afterwards: list[Callable[[], object]] = []
        self._came_early = False
        self._watching: Job | None = None
        self._watched = _Drop(unseen=False)
        self._next_step = QTimer(self, singleShot=True)
        self._next_step.timeout.connect(self._step)
        session.training.status_changed.connect(self._call_waiters)

    @property
    def busy(self) -> bool:
        return any(not job.cancelled for job in self._jobs)

    @property
    def stopped_short(self) -> bool:
        return bool(self.pending or self._unlisted) and self.model is not None and not self.busy

    def position_of(self, classification: Classification | None) -> int | None:
        return None if classification is None else self._positions.get(classification.name)

    def add(self, paths: Collection[Path]) -> None:
        """What is there already is read again, and keeps its place."""
        self.catch_up()
        self.inputs.update(dict.fromkeys(paths))
        self._list(paths, _Drop(unseen=True))

    def start_watching(self, folder: Path) -> None:
        """In place of any other folder."""
        self.stop_watching()
        self.inputs[folder] = None
        self.watch, self._watched = FolderWatch([folder]), _Drop(unseen=True)
        self._step()
        self.changed.emit()

    def stop_watching(self) -> None:
        self._next_step.stop()
        if self._watching is not None:
            self._watching.cancel()
        self.watch = self._watching = None
        self.changed.emit()

    def catch_up(self, first: Iterable[int] = ()) -> None:
        """Classify everything again if the model has changed, beginning at these positions."""
        old, new = self.model, self._session.model
        self.model = new
        if old is new or (
            old and new and old.learner is new.learner and old.classes == new.classes
        ):
            return
        self.edition = next(_EDITIONS)
        if old and new and _takes_the_same(old, new):
            self.pending |= self._readable
        else:
            self._forget_answers()
            self._unlisted = dict(self.inputs)
            if self.watch is not None:
                del self._unlisted[self.watch.roots[0]]
                self.start_watching(self.watch.roots[0])
        self.resume(first)

    def resume(self, first: Iterable[int] = ()) -> None:
        """Answer all that the present model has not."""
        for job in self._jobs:
            job.cancel()
        self._renew(
            [n for n in dict.fromkeys((*first, *sorted(self.pending))) if n in self.pending]
        )
        self._list(list(self._unlisted), _Drop(unseen=self._came_early))

    def clear(self) -> None:
        for job in self._jobs:
            job.cancel()
        self.inputs, self._unlisted, self._afterwards = {}, {}, []
        self._forget_answers()
        self.stop_watching()

    def when_answered(self, then: Callable[[], object]) -> None:
        """Call ``then`` once the model of the latest edits has answered, or was stopped."""
        self._afterwards.append(then)
        self._call_waiters()

    def _forget_answers(self) -> None:
        self.answers, self.pending, self._readable, self._positions = [], set(), set(), {}

    def _list(self, paths: Collection[Path], drop: _Drop) -> None:
        self._unlisted.update(dict.fromkeys(paths))
        self._came_early = self.model is None and drop.unseen and bool(paths)
        if self.model is not None and paths:
            work = partial(classification_batches, self.model, list(paths), self._session.workers)
            self._start(work, self.model, drop, paths)
        self.changed.emit()

    def _renew(self, positions: list[int]) -> None:
        if self.model is not None and positions:
            old = [self.answers[n].classification for n in positions]
            work = partial(renewed_batches, self.model, old, self._session.workers)
            self._start(work, self.model, _Drop(unseen=False))

    def _start(
        self,
        work: Callable[[Progress], Iterator[list[Classification]]],
        model: Model,
        drop: _Drop,
        paths: Collection[Path] = (),
    ) -> None:
        edition, unlisted = self.edition, list(paths)

        def take(batch: list[Classification]) -> None:
            while unlisted and not batch:
                self._unlisted.pop(unlisted.pop(), None)
            self._take(drop, model, edition, False, batch)

        job = self._session.jobs.stream(
            work, take, title="Classifying", ended=lambda: self._ended(job, drop)
        )
        self._jobs.append(job)

    def _step(self) -> None:
        self.catch_up()
        if (watch := self.watch) is None or self._watching is not None:
            return
        if (model := self.model) is None or not model.kind.has_pictures:
            self._next_step.start(round(1000 * max(watch.rest, 0.5)))
            return
        before = (watch.waiting, watch.missing)

        def ended() -> None:
            if job is self._watching:
                self._watching = None
                self._next_step.start(round(1000 * watch.rest))
                if (watch.waiting, watch.missing) != before:
                    self.changed.emit()

        def failed(error: Exception) -> None:
            self.stop_watching()
            self._session.jobs.failed.emit(error)

        job = self._watching = self._session.jobs.stream(
            partial(watched_batches, watch, model, self._session.workers),
            partial(self._take, self._watched, model, self.edition, True),
            ended=ended,
            failed=failed,
        )

    def _take(
        self, drop: _Drop, model: Model, edition: int, are_new: bool, batch: list[Classification]
    ) -> None:
        selected, to_show = self._session.selection.current.classification, None
        outdated = []
        for one in batch:
            position = self._positions.setdefault(one.name, len(self.answers))
            known = position < len(self.answers) and not are_new
            arrival = self.answers[position].arrival if known else next(self._arrivals)
            answer = Answer(one, model, edition, arrival, one.name.rpartition(os.sep)[0])
            self.answers[position : position + 1] = [answer]
            if one.label is not None:
                self._readable.add(position)
                outdated += [position] * (edition != self.edition)
            (self.pending.add if is_blank(one) else self.pending.discard)(position)
            if one.problem is not None and drop.first_failure is None:
                drop.first_failure = position
            if drop.unseen and one.label is not None:
                drop.unseen, to_show, selected = False, position, None
            elif selected is not None and selected.name == one.name and not is_blank(one):
                to_show = position
        # A watch's step is never cancelled for a new model, since it would not be taken again.
        self.pending.update(outdated)
        self._renew(outdated)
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


def _takes_the_same(old: Model, new: Model) -> bool:
    """Whether both would list the same pictures, and fail on the same."""
    reading = [(m.settings.layout, m.settings.reading, len(m.scale.channels)) for m in (old, new)]
    return old.kind.has_pictures and new.kind.has_pictures and reading[0] == reading[1]
