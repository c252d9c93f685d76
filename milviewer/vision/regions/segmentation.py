"""Cutting a small picture into regions by colour, or by a grid."""

import math

import numpy as np

from milviewer.core.arrays import Floats, Ints


def segment(lab: Floats, method: str, count: int) -> Ints:
    """A label map of about ``count`` connected regions for a square (side, side, 3) Lab picture."""
    if method == "grid":
        return _grid(len(lab), count)
    labels = _slic(lab, count) if method == "slic" else _felzenszwalb(lab, count)
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape)


def _grid(side: int, count: int) -> Ints:
    rows = round(math.sqrt(count))
    columns = round(count / rows)
    steps = np.arange(side)
    return (steps * rows // side)[:, None] * columns + steps * columns // side


def _slic(lab: Floats, count: int) -> Ints:
    from skimage.segmentation import slic

    # slic rescales colours to 0..1. Undoing that keeps a plain picture from being cut by its noise.
    compactness = 20 / max(float(np.ptp(lab)), 1.0)
    labels: Ints = slic(
        lab, count, compactness, max_num_iter=4, convert2lab=False, min_size_factor=0.25
    )
    return labels


def _felzenszwalb(lab: Floats, count: int) -> Ints:
    from skimage.segmentation import felzenszwalb

    smallest = max(1, round(lab[..., 0].size / count / 2.5))
    labels: Ints = felzenszwalb(lab / 100, scale=10, sigma=0.4, min_size=smallest)
    return labels
