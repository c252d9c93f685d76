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
_FARTHEST = 10
_ROUNDING = 1e-3


def detector_points(embedding: Embedding, instances: Floats) -> Floats:
    """Raw instances in the model's scaled space, less the traces of what it ignores.

    That space evens out lengths, clips extremes and drops constant features. Here they stay, since
    they are much of what is unusual.
    """
    scaling, kinds = embedding.clustering.scaling, embedding.ignored_kinds
    if scaling.spread is None:
        points = replace(scaling, directional=False)(instances)
    else:
        scaled = (instances - scaling.centre) / scaling.spread
        constant = np.isinf(scaling.spread)
        same = np.isclose(instances[:, constant], scaling.centre[constant], _ROUNDING, _ROUNDING)
        scaled[:, constant] = _FARTHEST * ~same
        points = scaled.clip(-_FARTHEST, _FARTHEST).astype(np.float32)
        points = points if scaling.whitening is None else points @ scaling.whitening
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
