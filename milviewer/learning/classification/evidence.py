"""Splits a bag's scores, exactly, among its instances."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.learning.classification.calibration import softmax
from milviewer.learning.classification.classifier import Classifier
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.patterns.embedding import EmbeddedBags, Embedding


@dataclass(frozen=True, eq=False)
class Evidence:
    """``scores == baseline + unplaced + evidence.sum(axis=0)``, with a column for each class."""

    scores: Floats
    probabilities: Floats
    label: int
    """The answer. It is the best class, unless the bag fails or passes as normal by a threshold."""
    anomaly: float
    """The standardised anomaly score; 0 with no normal class."""
    unfamiliar: bool
    evidence: Floats
    """(instances, classes)"""
    by_anomaly: Floats
    """(instances, classes): the part of ``evidence`` that is for being unlike the normal class."""
    baseline: Floats
    """The intercept, which is the same for every bag."""
    missing: Floats
    """The score from the patterns that the bag matches less than training bags do."""
    whole: Floats
    """The score from the bag as a whole."""
    elsewhere: Floats | float = 0.0
    """For one picture of a case: the evidence in the others."""

    @property
    def unplaced(self) -> Floats:
        return self.missing + self.whole + self.elsewhere


def weigh_evidence(
    embedding: Embedding,
    classifier: Classifier,
    batch: Batch,
    embedded: EmbeddedBags,
    unfamiliar: bool,
) -> Evidence:
    """Explain a batch of one bag."""
    features, patterns = classifier.features, embedding.patterns
    values = features.linear(embedded)[0].astype(np.float64)
    parts = values[:, None] * classifier.weights
    shape = len(features.rates), len(patterns), parts.shape[1]
    ends = features.block_ends(embedded)
    by_rate = parts[: ends[0]].reshape(shape)
    above = values[: ends[0]].reshape(*shape[:2], 1) > 0
    placed = (by_rate * above).sum(axis=0)

    owners, places = np.nonzero(patterns.members >= 0)
    by_prototype = np.zeros((len(embedding.prototypes), shape[2]))
    equal_shares = placed[owners] / np.bincount(owners)[owners, None]
    np.add.at(by_prototype, patterns.members[owners, places], equal_shares)
    shares, of_matches = embedding.contributions(batch)
    evidence = of_matches @ by_prototype

    mean = slice(*ends)
    own = (batch.points - features.centre[mean]).astype(np.float64) @ classifier.weights[mean]
    evidence += shares.astype(np.float64)[:, None] * own
    rbf = features.rbf(embedded)[0].astype(np.float64) @ classifier.landmark_weights
    whole = parts[ends[1] if batch.shares.any() else ends[0] :].sum(axis=0) + rbf
    missing = (by_rate * ~above).sum(axis=(0, 1))
    # The same terms as the classifier adds, in double precision.
    scores = classifier.intercept + parts.sum(axis=0) + rbf
    return Evidence(
        scores=scores,
        probabilities=softmax(scores),
        label=int(scores.argmax()),
        anomaly=0.0,
        unfamiliar=unfamiliar,
        evidence=evidence,
        by_anomaly=np.zeros_like(evidence),
        baseline=classifier.intercept,
        missing=missing,
        whole=whole,
    )
