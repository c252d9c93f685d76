"""A trained model: arrays and numbers alone, so that it can be saved as it is."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.normal_class import NormalClass
from milviewer.learning.classification.calibration import softmax
from milviewer.learning.classification.classifier import Classifier
from milviewer.learning.classification.evidence import Evidence, weigh_evidence
from milviewer.learning.classification.novelty import NoveltyDetector
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.geometry import spans
from milviewer.learning.patterns.embedding import EmbeddedBags, Embedding
from milviewer.learning.patterns.matching import (
    BestMatches,
    Prototypes,
    best_matches,
)
from milviewer.learning.patterns.mining import Patterns


@dataclass(frozen=True, eq=False)
class Predictions:
    scores: Floats
    """(bags, classes)"""
    probabilities: Floats
    labels: Ints
    """The answers, as `Evidence.label`."""
    unfamiliar: Bools


@dataclass(frozen=True, eq=False)
class PatternModel:
    embedding: Embedding
    classifier: Classifier
    novelty: NoveltyDetector
    normal: NormalClass | None = None

    @property
    def clustering(self) -> Clustering:
        return self.embedding.clustering

    @property
    def prototypes(self) -> Prototypes:
        return self.embedding.prototypes

    @property
    def patterns(self) -> Patterns:
        return self.embedding.patterns

    @property
    def ignored_kinds(self) -> IgnoredKinds | None:
        return self.embedding.ignored_kinds

    @property
    def pattern_weights(self) -> Floats:
        """(patterns,): how much a full match of each adds to its own class's score."""
        count, rates = len(self.patterns), len(self.classifier.features.rates)
        columns = np.arange(count * rates).reshape(rates, count)
        weights: Floats = self.classifier.weights[columns, self.patterns.classes].sum(axis=0)
        return weights

    def ignored(self, instances: Floats) -> Bools:
        """Which of these raw instances are of a kind that the model ignores."""
        if (kinds := self.ignored_kinds) is None:
            return np.zeros(len(instances), bool)
        steps = spans(len(instances), max(kinds.centres.shape))
        return np.concatenate([kinds.covers(self.clustering.scaled(instances[s])) for s in steps])

    def match(self, bags: Bags, prototypes: Ints | None = None) -> BestMatches:
        """Each bag's nearest instance to each of these prototypes, or to all."""
        chosen = self.prototypes if prototypes is None else self.prototypes.take(prototypes)
        parts = self.embedding.map_batches(lambda batch: best_matches(batch, chosen), bags)
        return BestMatches(
            np.concatenate([part.distances for part in parts]),
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.found for part in parts]),
        )

    def pattern_distances(self, bags: Bags, patterns: Ints | None = None) -> Floats:
        """(bags, patterns): the mean, over a pattern's prototypes, of their squared distances."""
        chosen = slice(None) if patterns is None else patterns
        return np.concatenate(self.embedding.map_embedded(lambda e: e.distances[:, chosen], bags))

    def predict(self, bags: Bags, progress: Progress | None = None) -> Predictions:
        def answers(embedded: EmbeddedBags) -> tuple[Floats, Bools]:
            return self.classifier.scores(embedded), self._unfamiliar(embedded)

        parts = self.embedding.map_embedded(answers, bags, progress)
        scores, unfamiliar = map(np.concatenate, zip(*parts, strict=True))
        if (normal := self.normal) is None:
            return Predictions(scores, softmax(scores), scores.argmax(axis=1), unfamiliar)
        scores = normal.blended(scores, normal.anomalies(self.embedding, bags, progress))
        return Predictions(scores, softmax(scores), normal.answers(scores), unfamiliar)

    def shares(self, bags: Bags) -> dict[str, float]:
        """The share of these bags' scores that "patterns", the "mean" and the "whole" carry.

        Each is the mean absolute contribution of its block, over the sum of the three.
        """
        parts = self.embedding.map_embedded(self.classifier.parts, bags)
        sizes = np.abs(np.concatenate(parts, axis=1)).sum(axis=(1, 2))
        shares = (sizes / (sizes.sum() or 1)).tolist()
        return dict(zip(("patterns", "mean", "whole"), shares, strict=True))

    @single_threaded_blas()
    def explain(self, bag: Bags) -> Evidence:
        """Why one bag got its scores."""
        if len(bag) != 1:
            raise MilviewerError(f"{len(bag)} bags cannot be explained at once: give one.")
        (batch,) = self.embedding.map_batches(lambda batch: batch, bag)
        embedded = self.embedding.embed(bag)
        unfamiliar = bool(self._unfamiliar(embedded)[0])
        found = weigh_evidence(self.embedding, self.classifier, batch, embedded, unfamiliar)
        return found if self.normal is None else self.normal.explained(found, self.embedding, batch)

    def _unfamiliar(self, embedded: EmbeddedBags) -> Bools:
        """Novelty detection, which also flags a bag whose instances are all ignored.

        A bag that is wholly ignored lies at the origin, and so would seem the most usual of all.
        Its answer rests on nothing, unless training had such bags too.
        """
        novelty, features, kinds = self.novelty, embedded.global_features, self.ignored_kinds
        unfamiliar = novelty.unfamiliar(features)
        if kinds is not None and kinds.flags_wholly_ignored:
            is_rare = (~novelty.references.any(axis=1)).sum() < novelty.neighbours
            unfamiliar |= is_rare & ~features.any(axis=1)
        return unfamiliar
