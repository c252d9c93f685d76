"""Turns a bag into numbers: its likeness to each pattern, and what it is like as a whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.batches import Batch
from milviewer.learning.clusters import Clustering
from milviewer.learning.corrections import IgnoredKinds
from milviewer.learning.geometry import CELLS, reduce_runs
from milviewer.learning.matching import Prototypes, bag_distances
from milviewer.learning.mining import Patterns
from milviewer.learning.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Description:
    """What a classifier may know of some bags, a row for each."""

    distances: Floats
    """To each pattern."""
    means: Floats
    """The mean instance."""
    context: Floats
    """The bag's own context vector, scaled; it has no columns where there is none."""
    summaries: Floats
    """The bag as one point, for comparing whole bags."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """Everything that is learned before the classifier."""

    clustering: Clustering
    ignored_kinds: IgnoredKinds | None
    prototypes: Prototypes
    patterns: Patterns
    context_scaling: Scaling | None

    def batches(self, bags: Bags, progress: Progress | None = None) -> Iterator[Batch]:
        expected = self.clustering.centres.shape[1]
        if bags.n_features != expected:
            raise MilviewerError(
                f"These bags have {bags.n_features} features, but the model learned from "
                f"{expected}: give it the same features."
            )
        for _, chunk in bags.chunks(max(1, CELLS // max(expected, len(self.prototypes), 256))):
            if progress is not None:
                progress.check()
            yield Batch.of(chunk, self.clustering.scaling, self.ignored_kinds)

    def describe(self, bags: Bags, progress: Progress | None = None) -> Description:
        parts = [self._describe(batch) for batch in self.batches(bags, progress)]
        return Description(*map(np.concatenate, zip(*parts, strict=True)))

    def _describe(self, batch: Batch) -> tuple[Floats, Floats, Floats, Floats]:
        distances = self.patterns.distances(bag_distances(batch, self.prototypes.vectors))
        means = reduce_runs(np.sum, batch.points * batch.shares[:, None], batch.bags.offsets)
        context = self._context(batch.bags)
        if self.clustering.scaling.spread is None:
            return distances, means, context, context if context.size else means
        # An ignored instance stands at the mean, where it is neither the least nor the greatest.
        points = np.where(batch.weights[:, None] > 0, batch.points, means[batch.bags.owners])
        ends = [reduce_runs(end, points, batch.bags.offsets) for end in (np.min, np.max)]
        return distances, means, context, np.hstack([means, *ends, context])

    def _context(self, bags: Bags) -> Floats:
        if self.context_scaling is None:
            return np.empty((len(bags), 0), np.float32)
        if bags.context is None or bags.context.shape[1] != len(self.context_scaling.centre):
            raise MilviewerError(
                "The model learned from a context vector for each bag, and these bags lack it: "
                "describe them as the training bags were described."
            )
        return self.context_scaling(bags.context)
