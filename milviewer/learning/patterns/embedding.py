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
from milviewer.learning.geometry import CELLS, reduce_runs, spans, squared_norms
from milviewer.learning.patterns.attention import Attention
from milviewer.learning.patterns.matching import Prototypes, bag_distances, best_matches
from milviewer.learning.patterns.mining import Patterns

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class EmbeddedBags:
    """Bags as the classifier's input vectors, a row for each."""

    distances: Floats
    """(bags, patterns)"""
    means: Floats
    """(bags, features): the mean instance, weighted by attention where there is any."""
    context: Floats
    """The bag's own context vector, scaled; it has no columns where there is none."""
    summaries: Floats
    """The bag as one point, for the RBF kernel. It begins with the mean, without attention."""
    global_features: Floats
    """What novelty is measured on: the context vector, or else the mean instance."""


@dataclass(frozen=True, eq=False)
class Embedding:
    """Everything that is learned before the classifier."""

    clustering: Clustering
    ignored_kinds: IgnoredKinds | None
    prototypes: Prototypes
    patterns: Patterns
    context_scaling: Scaling | None
    attention: Attention | None
    """Without it, a bag's distance to a prototype is that of its nearest instance."""
    whole_bags: bool
    """How Algorithm 1 was run, for its replay."""

    def without_patterns(self) -> "Embedding":
        """The embedding for a linear probe: with no patterns, prototypes or attention."""
        nothing = np.empty(0, np.int64)
        prototypes = self.prototypes.take(nothing)
        return replace(
            self, patterns=self.patterns.take(nothing), prototypes=prototypes, attention=None
        )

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

    def contributions(self, batch: Batch) -> tuple[Floats, Floats]:
        """For one bag: each instance's share of the mean, and of each prototype's match."""
        if self.attention is None:
            nearest = best_matches(batch, self.prototypes).rows[0] - batch.bags.starts[0]
            return batch.shares, (np.arange(len(batch.points))[:, None] == nearest).astype(float)
        shares, terms = self.attention.matches(batch, self.prototypes.vectors)
        terms = terms.astype(np.float64)
        return shares, terms / np.maximum(terms.sum(axis=0), 1e-300)

    def _embed(self, batch: Batch) -> tuple[Floats, ...]:
        def mean_by(shares: Floats) -> Floats:
            return reduce_runs(np.sum, batch.points * shares[:, None], batch.bags.offsets)

        means = attended = mean_by(shares := batch.shares)
        if self.attention is None:
            to_prototypes = bag_distances(batch, self.prototypes.vectors)
        else:
            shares, terms = self.attention.matches(batch, self.prototypes.vectors)
            attended, to_prototypes = mean_by(shares), self.attention.distances(batch, terms)
        distances, context = self.patterns.distances(to_prototypes), self._context(batch.bags)
        whole = context if context.shape[1] else means
        if batch.bags.parts is not None:
            context, whole = self._of_parts(batch, shares)
        if self.clustering.scaling.spread is None:
            return distances, attended, context, np.hstack([means, context]), whole
        # An ignored instance stands at the mean, where it is neither the least nor the greatest.
        points = np.where(batch.weights[:, None] > 0, batch.points, means[batch.bags.owners])
        ends = [reduce_runs(end, points, batch.bags.offsets) for end in (np.min, np.max)]
        return distances, attended, context, np.hstack([means, *ends, context]), whole

    def _of_parts(self, batch: Batch, shares: Floats) -> tuple[Floats, Floats]:
        """Merged bags' contexts, each part's counting by its share; and their global features.

        Those are one part's, since a mean of many would make every small bag unfamiliar: the part
        with most attention or, without any, a middling one.
        """
        parts, offsets = batch.bags.unmerged()
        contexts, weights = self._context(parts), reduce_runs(np.sum, shares, parts.offsets)
        wholes = contexts
        if not contexts.shape[1]:
            own = Batch(parts, batch.points, batch.weights).shares
            wholes = reduce_runs(np.sum, batch.points * own[:, None], parts.offsets)
        counts = np.diff(offsets)
        keys, ranks = (-weights, 0) if self.attention else (squared_norms(wholes), counts // 2)
        order = np.lexsort((keys, np.repeat(np.arange(len(counts)), counts)))
        pooled = reduce_runs(np.sum, contexts * weights[:, None], offsets)
        return pooled, wholes[order[offsets[:-1] + ranks]]

    def _context(self, bags: Bags) -> Floats:
        if self.context_scaling is None:
            return np.empty((len(bags), 0), np.float32)
        if bags.context is None or bags.context.shape[1] != len(self.context_scaling.centre):
            raise MilviewerError(
                "The model learned from a context vector for each bag, and these bags lack it: "
                "describe them as the training bags were described."
            )
        return self.context_scaling(bags.context)
