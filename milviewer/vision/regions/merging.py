"""From DINOv2's tokens to regions: alike patches are merged, wherever they lie."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from milviewer.core.arrays import Floats
from milviewer.vision.regions.regions import Regions

VERSION = 3
"""Part of the extractor's identity: raised whenever the regions or their vectors change."""
DEFAULT_REGIONS = 16

# Every token also describes the whole picture. Without half of that, a spot matches other spots
# and not other regions of a similar picture.
_SHARED_PART_REMOVED = 0.5
_LEAST_WEIGHT = 1e-6


def merge_tokens(
    class_token: Floats, patches: Floats, count: int | None = None, *, attention: Floats
) -> Regions:
    """Merge (rows, columns, features) patch tokens into at most ``count`` regions.

    ``attention`` is the class token's on each patch, and gives the regions their weights.
    """
    rows, columns, _ = patches.shape
    tokens = _unit(patches.reshape(rows * columns, -1))
    distances = squareform(np.maximum(1 - tokens @ tokens.T, 0), checks=False)
    # Average linkage lets one odd patch stay a region of its own, where Ward's swallows it.
    labels = fcluster(linkage(distances, "average"), count or DEFAULT_REGIONS, "maxclust") - 1
    members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    means = _unit(members @ tokens)
    # Between the total and the mean attention, so that neither large nor small regions dominate.
    weights = members @ attention.ravel() / np.sqrt(members.sum(axis=1))
    return Regions(
        vectors=_unit(means - _SHARED_PART_REMOVED * means.mean(axis=0)).astype(np.float16),
        map=labels.reshape(rows, columns).astype(np.uint8),
        context=_unit(class_token).astype(np.float16),
        weights=np.maximum(weights, _LEAST_WEIGHT).astype(np.float32),
    )


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
