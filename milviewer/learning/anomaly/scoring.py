"""Anomaly scores of instances and bags, in a model's own space."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.detector import AnomalyDetector
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.geometry import reduce_runs
from milviewer.learning.patterns.embedding import Embedding

_FULL_AREA = 8
_AREA_POWER = 0.05


def detector_points(embedding: Embedding, instances: Floats) -> Floats:
    """Raw instances in the model's scaled space, less the traces of what it ignores.

    They keep their lengths, since the distance from the centre is much of what is unusual.
    """
    points = replace(embedding.clustering.scaling, directional=False)(instances)
    kinds = embedding.ignored_kinds
    return points if kinds is None else kinds.projected(points)


def instance_anomalies(detector: AnomalyDetector, embedding: Embedding, batch: Batch) -> Floats:
    """The logarithm of each instance's distance from normal; minus infinity if it is ignored."""
    bags = batch.bags
    distances = detector.distances(detector_points(embedding, bags.instances[bags.rows]))
    scores = np.log(distances, dtype=float)
    if bags.areas is not None:
        # A region of a few patches is noisier than a large one, so it must lie farther off.
        scores += _AREA_POWER * np.log(np.minimum(bags.areas[bags.rows] / _FULL_AREA, 1))
    return np.where(batch.weights > 0, scores, -np.inf)


def bag_anomalies(
    detector: AnomalyDetector, embedding: Embedding, bags: Bags, progress: Progress | None
) -> Floats:
    """Each bag's score is that of its most unusual instance."""

    def highest(batch: Batch) -> Floats:
        scores = instance_anomalies(detector, embedding, batch)
        return reduce_runs(np.max, scores, batch.bags.offsets)

    return np.concatenate(embedding.map_batches(highest, bags, progress)) if bags else np.empty(0)
