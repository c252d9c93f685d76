"""Instances as the anomaly detector sees them."""

from dataclasses import replace

from milviewer.core.arrays import Floats
from milviewer.learning.patterns.embedding import Embedding


def detector_points(embedding: Embedding, instances: Floats) -> Floats:
    """Raw instances in the model's scaled space, less the traces of what it ignores.

    They keep their lengths, since the distance from the centre is much of what is unusual.
    """
    points = replace(embedding.clustering.scaling, directional=False)(instances)
    kinds = embedding.ignored_kinds
    return points if kinds is None else kinds.projected(points)
