"""From DINOv2's tokens to regions: alike patches are merged, wherever they lie."""

from functools import cache

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from milviewer.core.arrays import Floats, Ints
from milviewer.vision.regions.regions import Regions

VERSION = 4
"""Part of the extractor's identity: raised whenever the regions or their vectors change."""
DEFAULT_REGIONS = 32

# Every token also describes the whole picture. Without half of that, a spot matches other spots
# and not other regions of a similar picture.
_SHARED_PART_REMOVED = 0.5
# A token also tells where it lies. Regions would be spent on cutting a plain ground into pieces.
_TREND_REMOVED = 0.5
_TREND_WAVES = 3
_DENSITY_SHARPNESS = 10
_LEAST_WEIGHT = 1e-6


def merge_tokens(
    class_token: Floats, patches: Floats, count: int | None = None, *, attention: Floats
) -> Regions:
    """Merge (rows, columns, features) patch tokens into at most ``count`` regions.

    ``attention`` is the class token's on each patch. A patch weighs more if it draws attention,
    and if few are like it. A region's weight is their sum, so it hardly matters where a cut falls.
    """
    rows, columns, _ = patches.shape
    tokens = unit(patches.reshape(rows * columns, -1))
    waves = _smooth_waves(rows, columns)
    level = unit(tokens - _TREND_REMOVED * waves @ (waves.T @ tokens))
    cosines = level @ level.T
    labels, members = linked(cosines, count or DEFAULT_REGIONS)
    densities = np.exp(_DENSITY_SHARPNESS * (cosines - 1)).sum(axis=1)
    weights = members @ (np.sqrt(attention.ravel()) / densities)
    vectors = unit(members @ tokens) - _SHARED_PART_REMOVED * tokens.mean(axis=0)
    return Regions(
        vectors=unit(vectors).astype(np.float16),
        map=labels.reshape(rows, columns).astype(np.uint8),
        context=unit(class_token).astype(np.float16),
        weights=np.maximum(weights, _LEAST_WEIGHT).astype(np.float32),
    )


def merge_across_tiles(regions: Regions) -> Regions:
    """Half as many regions: alike ones are joined, so that a region can cross a seam."""
    vectors = regions.vectors.astype(np.float32)
    labels, members = linked(vectors @ vectors.T, len(vectors) // 2)
    areas = np.bincount(regions.map.ravel()).astype(np.float32)
    return Regions(
        unit(members * areas @ vectors).astype(np.float16),
        labels[regions.map].astype(np.min_scalar_type(len(members))),
        regions.context,
        None if regions.weights is None else members @ regions.weights,
    )


def linked(cosines: Floats, count: int) -> tuple[Ints, Floats]:
    """Each vector's label among at most ``count``, and the (labels, vectors) memberships."""
    distances = squareform(np.maximum(1 - cosines, 0), checks=False)
    # Average linkage lets one odd patch stay a region of its own, where Ward's swallows it.
    labels = fcluster(linkage(distances, "average"), count, "maxclust") - 1
    return labels, (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


@cache
def _smooth_waves(rows: int, columns: int) -> Floats:
    """(patches, waves): an orthonormal basis of the slowest changes across the grid."""
    down, across = (
        np.cos(np.pi * np.outer(np.arange(size) + 0.5, np.arange(_TREND_WAVES)) / size)
        for size in (rows, columns)
    )
    return unit(np.kron(down, across).astype(np.float32).T[1:]).T
