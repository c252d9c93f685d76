"""What a model knows of its normal class."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.learning.anomaly.detector import AnomalyDetector
from milviewer.learning.anomaly.points import detector_points
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.geometry import reduce_runs
from milviewer.learning.patterns.embedding import Embedding

_FULL_AREA = 8
_AREA_POWER = 0.05


@dataclass(frozen=True, eq=False)
class NormalClass:
    label: int
    detector: AnomalyDetector
    typical: float
    """The median anomaly score of held-out normal bags."""
    spread: float
    """Their standard deviation."""

    def distances(self, embedding: Embedding, instances: Floats) -> Floats:
        """Each raw instance's distance from normal. A typical normal bag's farthest has 1."""
        distances = self.detector.distances(detector_points(embedding, instances))
        return np.asarray(distances / np.exp(self.typical))


def instance_anomalies(detector: AnomalyDetector, embedding: Embedding, batch: Batch) -> Floats:
    """The logarithm of each instance's distance from normal; minus infinity if it is ignored."""
    bags = batch.bags
    scores = np.log(detector.distances(detector_points(embedding, bags.instances[bags.rows])))
    if bags.areas is not None:
        # A region of a few patches is noisier than a large one, so it must lie farther off.
        scores += _AREA_POWER * np.log(np.minimum(bags.areas[bags.rows] / _FULL_AREA, 1))
    return np.where(batch.weights > 0, scores, -np.inf)


def bag_anomalies(detector: AnomalyDetector, embedding: Embedding, batch: Batch) -> Floats:
    """Each bag's anomaly score: that of its most unusual instance."""
    return reduce_runs(np.max, instance_anomalies(detector, embedding, batch), batch.bags.offsets)
