"""The stage cache: the latest results of each stage, by the key of what they were made from."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from milviewer.core.arrays import Ints
from milviewer.core.progress import Progress
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.model import PatternModel, Predictions
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.pipeline.extraction import Extraction, ImageExtraction
from milviewer.workflow.pipeline.kinds import Kinds
from milviewer.workflow.pipeline.stages import Prepared

T = TypeVar("T")

_POLL_SECONDS = 0.05


class Memo(Generic[T]):
    """The last few results of one stage. Threads that want the same one compute it once."""

    def __init__(self, capacity: int = 1) -> None:
        self._capacity = capacity
        self._results: dict[Hashable, T] = {}
        self._computing = threading.Lock()

    def peek(self, key: Hashable) -> T | None:
        return self._results.get(key)

    def put(self, key: Hashable, result: T) -> T:
        # A new dictionary, since other threads read the old one without the lock.
        self._results = dict([*self._results.items(), (key, result)][-self._capacity :])
        return result

    def clear(self) -> None:
        self._results = {}

    def get(self, key: Hashable, compute: Callable[[], T], progress: Progress) -> T:
        while (result := self.peek(key)) is None:
            progress.check()
            if self._computing.acquire(timeout=_POLL_SECONDS):
                try:
                    result = self.peek(key)
                    return self.put(key, compute()) if result is None else result
                finally:
                    self._computing.release()
        return result


@dataclass(frozen=True, eq=False)
class Results:
    """What a project keeps of a run. Either may be missing, if it was saved while learning."""

    learner: PatternModel | None = None
    evaluation: Evaluation | None = None


@dataclass(eq=False)
class StageCache:
    """It serves one reading of one dataset, under any settings and edits."""

    digests: Memo[tuple[str | None, ...]] = field(default_factory=Memo)
    extractions: Memo[tuple[Extraction, Kinds]] = field(default_factory=Memo)
    prepared: Memo[Prepared] = field(default_factory=Memo)
    rescaled: Memo[tuple[Extraction, Kinds]] = field(default_factory=lambda: Memo(4))
    clusterings: Memo[Clustering] = field(default_factory=Memo)
    assignments: Memo[Ints] = field(default_factory=Memo)
    learners: Memo[PatternModel] = field(default_factory=lambda: Memo(2))
    predictions: Memo[tuple[Predictions, Ints]] = field(default_factory=Memo)
    examples: Memo[Ints] = field(default_factory=Memo)
    evaluations: Memo[Evaluation] = field(default_factory=lambda: Memo(2))
    fold_learners: Memo[PatternModel] = field(default_factory=lambda: Memo(16))
    saved: Memo[Results] = field(default_factory=Memo)
    """A project's results. Another release may have made them, so they hold only together."""
    provisional: "Memo[tuple[ImageExtraction, StageCache]]" = field(default_factory=Memo)
    """The first pictures, with their own cache, so that nothing above is ever provisional."""

    def clear(self) -> None:
        for memo in vars(self).values():
            memo.clear()
