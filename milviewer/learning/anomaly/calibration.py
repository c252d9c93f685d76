"""Fits the detector, and measures it on normal bags that are held out and on all others."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.blend import LIMIT, fit_blend
from milviewer.learning.anomaly.detector import fit_detector
from milviewer.learning.anomaly.normal_class import NormalClass
from milviewer.learning.anomaly.scoring import bag_anomalies, detector_points
from milviewer.learning.anomaly.thresholds import normal_limit
from milviewer.learning.groups import group_folds, group_numbers
from milviewer.learning.patterns.embedding import Embedding

_FOLDS = 4
_MOST_INSTANCES = 6000
_HELD_OUT_INSTANCES = 10_000
_FEWEST_HELD_OUT = 100
_MOST_OTHERS = 60
_LEAST_SPREAD = 0.01


@single_threaded_blas()
def fit_normal_class(
    embedding: Embedding, bags: Bags, labels: Ints, label: int, progress: Progress
) -> NormalClass:
    normal, random = bags.take(labels == label), np.random.default_rng(0)
    chosen = random.permutation(len(normal.rows))[:_MOST_INSTANCES]
    points = detector_points(embedding, normal.instances[normal.rows[chosen]])
    parts, offsets = normal.unmerged()
    owners = np.repeat(np.arange(len(normal)), np.diff(offsets))
    groups = group_numbers(normal)
    groups = (groups if groups.any() else np.arange(len(normal)))[owners]
    if normal.parts is not None and normal.groups is None:
        # Such bags may share parts, which would look too normal to a detector that had seen them.
        groups = np.unique(parts.instances[parts.starts], axis=0, return_inverse=True)[1].ravel()
    folds = group_folds(np.zeros_like(groups), groups, _FOLDS)
    most = max(_FEWEST_HELD_OUT, int(_HELD_OUT_INSTANCES / normal.sizes.mean()))
    tested = np.isin(owners, random.permutation(len(normal))[:most])

    def held_out(fold: int) -> Floats:
        rest, own = points[folds[parts.owners[chosen]] != fold], tested & (folds == fold)
        scores = np.full(len(parts), -np.inf)
        if len(rest) and own.any():
            scores[own] = bag_anomalies(fit_detector(rest), embedding, parts.take(own), progress)
        return scores

    each = np.max(in_parallel(held_out, range(min(_FOLDS, groups.max() + 1))), axis=0)
    held = np.maximum.reduceat(each, offsets[:-1])
    # With no bag to hold out, nothing is known of how normal ones vary, and nothing is unusual.
    typical, spread = 0.0, 1e6
    if len(held := held[np.isfinite(held)]) > 1:
        typical = float(np.median(held))
        spread = max((normal_limit(held) - typical) / LIMIT, _LEAST_SPREAD)
    alone = fit_blend(np.empty(0), len(normal))
    fitted = NormalClass(label, fit_detector(points), typical, spread, alone, 0.0)
    others = bags.take(random.permutation(np.flatnonzero(labels != label))[:_MOST_OTHERS])
    blend = fit_blend(fitted.anomalies(embedding, others, progress), len(normal))
    return replace(fitted, blend=blend, threshold=None if blend.trust == 1 else 0.0)
