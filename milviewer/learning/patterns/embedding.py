"""Embeds a bag: its distance to each pattern, and statistics of the bag as a whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.clustering.scaling import Scaling
from milviewer.learning.geometry import CELLS, reduce_runs, spans
from milviewer.learning.patterns.matching import Prototypes, bag_distances
from milviewer.learning.patterns.mining import Patterns

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class EmbeddedBags:
    """Bags as the classifier's input vectors, a row for each."""

    distances: Floats
    """(bags, patterns)"""
    means: Floats
    """(bags, features): the weighted mean instance."""
    context: Floats
    """The bag's own context vector, scaled; it has no columns where there is none."""
    summaries: Floats
    """The bag as one point, for the RBF kernel."""

    @property
    def global_features(self) -> Floats:
        """The context vector, or else the mean instance: what novelty is measured on."""
        return self.context if self.context.shape[1] else self.means


@dataclass(frozen=True, eq=False)
class Embedding:
    """Everything that is learned before the classifier."""

    clustering: Clustering
    ignored_kinds: IgnoredKinds | None
    prototypes: Prototypes
    patterns: Patterns
    context_scaling: Scaling | None

    def without_patterns(self) -> "Embedding":
        """A quicker embedding, for a classifier that gives the patterns no weight."""
        nothing = np.empty(0, np.int64)
        prototypes = self.prototypes.take(nothing)
        return replace(self, patterns=self.patterns.take(nothing), prototypes=prototypes)

    def map_batches(
        self, work: Callable[[Batch], T], bags: Bags, progress: Progress | None = None
    ) -> list[T]:
        """Scale the bags a few at a time, on all cores, and give each batch to ``work``."""
        expected = self.clustering.centres.shape[1]
        if bags.n_features != expected:
            raise MilviewerError(
                f"These bags have {bags.n_features} features, but the model learned from "
                f"{expected}: give it the same features."
            )

        def worked(span: slice) -> T:
            if progress is not None:
                progress.check()
            return work(Batch.of(bags.take(span), self.clustering.scaling, self.ignored_kinds))

        patterns_an_instance = len(self.patterns) * len(bags) // max(1, int(bags.offsets[-1]))
        rows = max(1, CELLS // max(expected, patterns_an_instance, 256))
        return in_parallel(worked, [span for span, _ in bags.chunks(rows)] or [slice(0)])

    def embed(self, bags: Bags, progress: Progress | None = None) -> EmbeddedBags:
        parts = self.map_batches(self._embed, bags, progress)
        return EmbeddedBags(*map(np.concatenate, zip(*parts, strict=True)))

    def map_embedded(
        self, work: Callable[[EmbeddedBags], T], bags: Bags, progress: Progress | None = None
    ) -> list[T]:
        """Embed any number of bags a few hundred at a time, and give each chunk to ``work``."""
        steps = spans(len(bags), max(4000, 3 * len(self.patterns)))
        return in_parallel(lambda step: work(self.embed(bags.take(step), progress)), steps)

    def _embed(self, batch: Batch) -> tuple[Floats, Floats, Floats, Floats]:
        distances = self.patterns.distances(bag_distances(batch, self.prototypes.vectors))
        means = reduce_runs(np.sum, batch.points * batch.shares[:, None], batch.bags.offsets)
        context = self._context(batch.bags)
        if self.clustering.scaling.spread is None:
            return distances, means, context, np.hstack([means, context])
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
                "describe them as the training bags were embedded."
            )
        return self.context_scaling(bags.context)
