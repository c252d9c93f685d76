"""A model's normal class: its anomaly detector, and how that changes scores and answers."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.blend import Blend
from milviewer.learning.anomaly.detector import AnomalyDetector
from milviewer.learning.anomaly.scoring import bag_anomalies, detector_points, instance_anomalies
from milviewer.learning.classification.calibration import softmax
from milviewer.learning.classification.evidence import Evidence
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.patterns.embedding import Embedding

_LOWEST_ANOMALY = -5.0


@dataclass(frozen=True, eq=False)
class NormalClass:
    label: int
    detector: AnomalyDetector
    typical: float
    """The median anomaly score of held-out normal bags."""
    spread: float
    """The unit of standardised scores."""
    blend: Blend
    threshold: float | None
    """The log odds of not being normal from which a bag fails. With None the best class wins."""

    @property
    def is_alone(self) -> bool:
        """Whether training had no other class, so that the only other answer is "unusual"."""
        return self.blend.trust == 0

    def distances(self, embedding: Embedding, instances: Floats) -> Floats:
        """Each raw instance's distance from normal. A typical normal bag's farthest has 1."""
        distances = self.detector.distances(detector_points(embedding, instances))
        return np.asarray(distances / np.exp(self.typical))

    def anomalies(self, embedding: Embedding, bags: Bags, progress: Progress | None) -> Floats:
        """(bags,): the standardised anomaly scores."""
        return self._standardised(bag_anomalies(self.detector, embedding, bags, progress))

    def odds(self, scores: Floats) -> Floats:
        """The log odds of not being normal, from (..., classes) scores."""
        others = np.logaddexp.reduce(np.delete(scores, self.label, axis=-1), axis=-1)
        return np.asarray(others - scores[..., self.label])

    def blended(self, scores: Floats, anomalies: Floats) -> Floats:
        """The classifier's scores, moved towards the normal class or away from it."""
        odds = self.odds(scores)
        change = self.blend.odds(odds, anomalies) - odds
        return scores + np.multiply.outer(change, self._away(scores.shape[-1]))

    def answers(self, scores: Floats) -> Ints:
        """The predicted labels. A bag that fails as normal takes the best other class."""
        if self.threshold is None:
            return np.asarray(scores.argmax(axis=-1))
        others = np.where(np.arange(scores.shape[-1]) == self.label, -np.inf, scores)
        return np.where(self.odds(scores) >= self.threshold, others.argmax(axis=-1), self.label)

    def explained(self, found: Evidence, embedding: Embedding, batch: Batch) -> Evidence:
        """The classifier's evidence for a batch of one bag, blended, and still summing exactly."""
        anomalies = self._standardised(instance_anomalies(self.detector, embedding, batch))
        scores, away = self.blended(found.scores, anomalies.max()), self._away(len(found.scores))
        # The gradient of the odds tells what share of them each part of the scores has.
        gradient = np.insert(softmax(np.delete(found.scores, self.label)), self.label, -1)
        weight = self.blend.weight(self.odds(found.scores))
        shrink = np.eye(len(away)) + (weight - 1) * np.outer(gradient, away)
        rises = _shares_of_maximum(self.blend.rise(np.maximum(anomalies, 0)))
        by_anomaly = np.outer(rises, away)
        evidence = found.evidence @ shrink + by_anomaly
        baseline, missing = found.baseline + self.blend.offset * away, found.missing @ shrink
        return replace(
            found,
            scores=scores,
            probabilities=softmax(scores),
            label=int(self.answers(scores)),
            anomaly=float(anomalies.max()),
            evidence=evidence,
            by_anomaly=by_anomaly,
            baseline=baseline,
            missing=missing,
            whole=scores - baseline - missing - evidence.sum(axis=0),
        )

    def _standardised(self, anomalies: Floats) -> Floats:
        return np.maximum((anomalies - self.typical) / self.spread, _LOWEST_ANOMALY)

    def _away(self, classes: int) -> Floats:
        """The change of scores that adds 1 to the log odds."""
        return np.where(np.arange(classes) == self.label, -0.5, 0.5)


def _shares_of_maximum(values: Floats) -> Floats:
    """Shapley's split of the largest value: each step is shared by all that reach above it."""
    order = np.argsort(values, kind="stable")
    shares = np.empty(len(values))
    shares[order] = np.cumsum(np.diff(values[order], prepend=0) / np.arange(len(values), 0, -1))
    return shares
