"""Fitting the normal class, and measuring it on normal bags that are held out."""

from functools import partial

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.detector import AnomalyDetector, fit_detector
from milviewer.learning.anomaly.normal_class import NormalClass, bag_anomalies
from milviewer.learning.anomaly.points import detector_points
from milviewer.learning.groups import group_folds, group_numbers
from milviewer.learning.patterns.embedding import Embedding

_FOLDS = 4
_MOST_INSTANCES = 6000
_MOST_HELD_OUT_INSTANCES = 12_000
_FEWEST_HELD_OUT = 100
_LEAST_SPREAD = 0.01


@single_threaded_blas()
def fit_normal_class(
    embedding: Embedding, bags: Bags, labels: Ints, label: int, progress: Progress
) -> NormalClass:
    normal = bags.take(labels == label)
    random = np.random.default_rng(0)
    chosen = random.permutation(len(normal.rows))[:_MOST_INSTANCES]
    points = detector_points(embedding, normal.instances[normal.rows[chosen]])
    folds = group_folds(np.zeros(len(normal), np.int64), group_numbers(normal), _FOLDS)
    most = max(_FEWEST_HELD_OUT, int(_MOST_HELD_OUT_INSTANCES / normal.sizes.mean()))
    tested = random.permutation(len(normal))[:most]

    def scores(detector: AnomalyDetector, some: Ints) -> Floats:
        score = partial(bag_anomalies, detector, embedding)
        return np.concatenate(embedding.map_batches(score, normal.take(some), progress))

    def held_out(fold: int) -> Floats:
        rest = points[folds[normal.owners[chosen]] != fold]
        return scores(fit_detector(rest if len(rest) else points), tested[folds[tested] == fold])

    held = np.concatenate(in_parallel(held_out, np.unique(folds[tested]).tolist()))
    held = held[np.isfinite(held)] if np.isfinite(held).any() else np.zeros(1)
    spread = max(float(held.std()), _LEAST_SPREAD)
    return NormalClass(label, fit_detector(points), float(np.median(held)), spread)
