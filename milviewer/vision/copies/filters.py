"""Blurring and sampling small grey pictures, several times faster than `scipy.ndimage` does."""

from functools import lru_cache

import numpy as np

from milviewer.core.arrays import Floats


@lru_cache(maxsize=512)
def blur_matrix(length: int, spread: float, places: int | None = None) -> Floats:
    """A matrix that blurs along one axis, and samples it at so many even ``places``."""
    places = places or length
    centres = (np.arange(places) + 0.5) * length / places - 0.5
    weights = np.exp(-0.5 * ((centres[:, None] - np.arange(length)) / spread) ** 2)
    # Far tails would be denormal numbers, which slow every product.
    weights[weights < 1e-4] = 0
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares.astype(np.float32)


def blurred(grey: Floats, spread: float, step: int = 1) -> Floats:
    """A Gaussian blur of the last two axes, sampled about every ``step`` pixels."""
    down, across = (blur_matrix(length, spread, length // step) for length in grey.shape[-2:])
    return down @ grey @ across.T


def sampled(grey: Floats, x: Floats, y: Floats, layer: Floats | int = 0) -> Floats:
    """Bilinear samples of a picture, or of a stack's ``layer``. The edge continues outwards."""
    rows, columns = grey.shape[-2:]
    x, y = x.clip(0, columns - 1.001), y.clip(0, rows - 1.001)
    left, top = np.floor(x), np.floor(y)
    first = ((layer * rows + top) * columns + left).astype(np.intp)
    flat, across = grey.ravel(), x - left
    upper, lower = flat.take(first), flat[columns:].take(first)
    upper += across * (flat[1:].take(first) - upper)
    lower += across * (flat[columns + 1 :].take(first) - lower)
    values: Floats = upper + (y - top) * (lower - upper)
    return values
