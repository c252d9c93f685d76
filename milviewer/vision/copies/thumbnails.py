"""The small grey picture in which copies are sought, less the padding that a rotation leaves."""

import numpy as np
from PIL import Image

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.vision.copies.filters import blurred

AREA = 96 * 96
PADDING = 0
"""The grey level that marks padding in a thumbnail."""

_LONGEST = 288
# Grey levels by which compression moves a flat colour.
_FLAT = 3
_LEAST_PADDING = 0.004
_LEAST_CONTENT = 0.3
_SMALLEST_BOX = 25


def thumbnail(grey: Image.Image) -> Ints:
    """uint8, of about `AREA` pixels, in the picture's own proportions."""
    rows = round((AREA * grey.height / grey.width) ** 0.5)
    rows = min(max(rows, AREA // _LONGEST), _LONGEST)
    small = np.asarray(grey.resize((AREA // rows, rows), Image.Resampling.BILINEAR))
    return np.where(_padding(small), PADDING, np.maximum(small, PADDING + 1)).astype(np.uint8)


def filled(small: Ints) -> Floats:
    """The thumbnail with its padding painted over, so that the padding has no edge."""
    grey, shown = small.astype(np.float32), small != PADDING
    if shown.all():
        return grey
    sums, weights = blurred(np.stack([grey, shown]), 3.0)
    return np.where(shown, grey, (sums + 1e-3 * grey[shown].mean()) / (weights + 1e-3))


def is_sparse(small: Ints) -> bool:
    """Whether nearly all the contrast lies in a few edges, as in a drawing."""
    grey = small.astype(np.float32)
    slopes = np.square(grey[1:, 1:] - grey[:-1, 1:]) + np.square(grey[1:, 1:] - grey[1:, :-1])
    slopes = slopes[(small[1:, 1:] != PADDING) & (small[:-1, :-1] != PADDING)]
    return bool(len(slopes) == 0 or np.quantile(slopes, 0.65) <= 0.012 * slopes.mean())


def _padding(small: Ints) -> Bools:
    """Flat corners and black boxes, as long as they leave one large piece of content."""
    from scipy import ndimage

    none, padding = np.zeros(small.shape, bool), _flat_corners(small) | _black_boxes(small)
    if not _LEAST_PADDING < padding.mean() < 1 - _LEAST_CONTENT:
        return none
    # Between scattered things, a flat ground is part of the picture.
    sizes = np.bincount(ndimage.label(~padding)[0].ravel())[1:]
    if sizes.max() < 0.95 * sizes.sum():
        return none
    grown: Bools = ndimage.binary_dilation(padding, iterations=2)
    return none if grown.all() else grown


def _flat_corners(small: Ints) -> Bools:
    """What reaches in from the rim in a colour that most corners have, or in black."""
    from scipy import ndimage

    levels = small[[0, 0, -1, -1], [0, -1, 0, -1]].astype(np.int16)
    votes = (abs(levels[:, None] - levels) <= _FLAT).sum(axis=1) + 2 * (levels <= _FLAT)
    if votes.max() < 3:
        return np.zeros(small.shape, bool)
    pieces, count = ndimage.label(abs(small - levels[votes.argmax()]) <= _FLAT)
    outer = np.zeros(count + 1, bool)
    outer[np.r_[pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]]] = True
    outer[0] = False
    reached: Bools = outer[pieces]
    # A smooth wall is not one level nearly throughout, as paint is.
    counts = np.bincount(small[reached])
    painted = counts.argmax() <= _FLAT or counts.max() > 0.6 * counts.sum()
    return reached if painted else np.zeros(small.shape, bool)


def _black_boxes(small: Ints) -> Bools:
    """The rectangles that an augmenter erased."""
    from scipy import ndimage

    black, boxes = small <= 3 * _FLAT, np.zeros(small.shape, bool)
    if black.sum() >= _SMALLEST_BOX:
        for box in ndimage.find_objects(ndimage.label(black)[0]):
            boxes[box] |= black[box].size >= _SMALLEST_BOX and black[box].mean() > 0.9
    return boxes
