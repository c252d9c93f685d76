"""From DINOv2's tokens to regions: alike neighbouring patches are merged."""

from functools import cache

import numpy as np
from scipy.sparse import coo_matrix
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph

from milviewer.core.arrays import Floats
from milviewer.vision.regions import Regions

VERSION = 1
"""Part of the extractor's identity: raised whenever the regions or their vectors change."""
DEFAULT_REGIONS = 16


def merge_tokens(class_token: Floats, patches: Floats, count: int | None = None) -> Regions:
    """Merge (rows, columns, features) patch tokens by Ward into ``count`` connected regions."""
    rows, columns, _ = patches.shape
    tokens = _unit(patches.reshape(rows * columns, -1))
    count = count or DEFAULT_REGIONS
    ward = AgglomerativeClustering(count, connectivity=_neighbours(rows, columns))
    labels = ward.fit_predict(tokens)
    members = (labels == np.arange(count)[:, None]).astype(np.float32)
    return Regions(
        vectors=_unit(members @ tokens).astype(np.float16),
        map=labels.reshape(rows, columns).astype(np.uint8),
        context=_unit(class_token).astype(np.float16),
    )


@cache
def _neighbours(rows: int, columns: int) -> coo_matrix:
    return grid_to_graph(rows, columns)


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return unit
