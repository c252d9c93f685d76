"""How `extraction=original` merges DINOv2's tokens into regions. Saved models depend on it."""

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.vision.regions.merging import linked, unit
from milviewer.vision.regions.regions import Regions

VERSION = 3
DEFAULT_REGIONS = 16


def merge_tokens(
    class_token: Floats, patches: Floats, count: int | None = None, *, attention: Floats
) -> Regions:
    """Merge (rows, columns, features) patch tokens into at most ``count`` regions."""
    rows, columns, _ = patches.shape
    tokens = unit(patches.reshape(rows * columns, -1))
    labels, members = linked(tokens @ tokens.T, count or DEFAULT_REGIONS)
    means = unit(members @ tokens)
    weights = members @ attention.ravel() / np.sqrt(members.sum(axis=1))
    return Regions(
        vectors=unit(means - 0.5 * means.mean(axis=0)).astype(np.float16),
        map=labels.reshape(rows, columns).astype(np.uint8),
        context=unit(class_token).astype(np.float16),
        weights=np.maximum(weights, 1e-6).astype(np.float32),
    )
