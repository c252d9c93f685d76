"""Classic features: the colour, texture, shape and position of each region."""

from functools import cache

import numpy as np

from milviewer.core.arrays import Floats, Pixels
from milviewer.vision.colour import lab_planes
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.segmentation import segment

VERSION = 1
"""Part of the extractor's identity: raised whenever the regions or their vectors change."""
DEFAULT_REGIONS = 36
SIDE = 120
CELLS = 30
"""Regions are made of cells, this many along each side."""
_LEVELS = 3
# Differences below this many Lab units are noise, and must not loom large in a logarithm.
_NOISE = 0.1


def classic_regions(pixels: Pixels, method: str, count: int, frame: tuple[slice, slice]) -> Regions:
    """Describe a (120, 120, 3) picture that covers ``frame``, in shares of the whole image."""
    lab = lab_planes(pixels)
    colours = _pooled(lab, CELLS)
    labels = segment(np.ascontiguousarray(colours.transpose(1, 2, 0)), method, count)
    members = (labels.ravel() == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
    areas = members.sum(axis=1)
    shares: Floats = (members / areas[:, None]).T

    def means(planes: Floats) -> Floats:
        return _pooled(planes, CELLS).reshape(len(planes), -1) @ shares

    colour = means(colours)
    features = [colour, _log(_deviation(means(lab * lab), colour))]
    for level in range(_LEVELS):
        features.append(_texture(means(_texture_planes(_pooled(lab, SIDE >> level)))))
    places = (np.indices((CELLS, CELLS), dtype=np.float32) + 0.5) / CELLS
    centre = means(places)
    features += [_deviation(means(places**2), centre), np.sqrt(areas)[None] / CELLS]
    features += [
        span.start + (span.stop - span.start) * centre[[axis]] for axis, span in enumerate(frame)
    ]
    return Regions(np.concatenate(features).T.astype(np.float32, order="C"), labels)


def _texture_planes(lab: Floats) -> Floats:
    """L's two gradients, and the size, square and cube of each channel's residual from a blur."""
    blur, slope = _filters(lab.shape[1])
    residual = lab - blur @ lab @ blur.T
    square = residual * residual
    gradients = np.abs([slope @ lab[0], lab[0] @ slope.T])
    return np.concatenate([gradients, np.abs(residual), square, square * residual])


def _texture(means: Floats) -> Floats:
    sizes, squares, cubes = np.split(means, [5, 8])
    # Skewness tells dark spots on a light ground from light spots on a dark one.
    return np.concatenate([_log(sizes), np.arcsinh(cubes / (squares + _NOISE**2) ** 1.5)])


@cache
def _filters(side: int) -> tuple[Floats, Floats]:
    """A three-point blur and slope as matrices: a product is quick, and releases the GIL."""
    rows = np.pad(np.eye(side, dtype=np.float32), ((1, 1), (0, 0)), mode="edge")
    return (rows[:-2] + rows[1:-1] + rows[2:]) / 3, (rows[2:] - rows[:-2]) / 2


def _pooled(planes: Floats, side: int) -> Floats:
    if planes.shape[1] == side:
        return planes
    pool = _pooling(planes.shape[1], side)
    return pool @ planes @ pool.T


@cache
def _pooling(before: int, after: int) -> Floats:
    return np.repeat(np.eye(after, dtype=np.float32), before // after, axis=1) / (before // after)


def _deviation(mean_square: Floats, mean: Floats) -> Floats:
    deviation: Floats = np.sqrt(np.maximum(mean_square - mean**2, 0))
    return deviation


def _log(sizes: Floats) -> Floats:
    logarithms: Floats = np.log(sizes + _NOISE)
    return logarithms
