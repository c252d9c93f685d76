"""Laying one thumbnail over another, and measuring where their detail agrees."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.vision.copies.filters import blurred, sampled
from milviewer.vision.copies.thumbnails import PADDING, filled

_LARGEST_ZOOM = 3.2
_LARGEST_STRETCH = 2.2
_LEAST_OVERLAP = 0.1
_REFINEMENTS = 3
# The correlation below which the closer look is spared.
_HOPELESS = 0.55
_CELL = 6
# Detail counts from this share of the picture's mean, and from this variance in grey levels.
_FAINT_SHARE = 0.04
_FAINT = 0.04


@dataclass(frozen=True)
class Agreement:
    overlap: float = 0
    """The share of the smaller view that both pictures show."""
    share: float = 0
    """How much of the detail in the overlap is the same, up to 1."""
    conflict: float = 1
    """How much detail differs in the worst place, up to about 1."""
    shifted: bool = False
    """Whether the map neither turns nor mirrors nor scales."""


def compare(first: Ints, second: Ints, affine: Floats) -> Agreement:
    """``affine`` is (2, 3), and takes the first's pixels roughly to the second's."""
    longer, shorter = np.linalg.svd(affine[:, :2], compute_uv=False)
    zoom = float(np.sqrt(longer * shorter))
    if longer > _LARGEST_STRETCH * shorter or not 1 / _LARGEST_ZOOM < zoom < _LARGEST_ZOOM:
        return Agreement()
    matrix = np.vstack([affine, [0, 0, 1]])
    if zoom < 1:
        # They are compared in the pixels of the wider view, which has less detail.
        first, second, matrix, zoom = second, first, np.linalg.inv(matrix), 1 / zoom
    scale = round(zoom * 4) / 4
    wide, close = blurred(filled(first), 0.8), blurred(filled(second), 0.9 * scale - 0.1)
    y, x = np.indices(first.shape, np.float32)
    points = np.stack([x, y, np.ones_like(x)])
    shown, other_shown = _inside(first, 1.0), _inside(second, scale)

    def laid(points: Floats) -> tuple[Floats, Floats, Bools]:
        x, y = (matrix[:2].astype(np.float32) @ points.reshape(3, -1)).reshape(2, *points.shape[1:])
        rows, columns = (np.rint(y).astype(int), np.rint(x).astype(int))
        rows, columns = rows.clip(0, len(second) - 1), columns.clip(0, second.shape[1] - 1)
        return x, y, other_shown.take(rows * second.shape[1] + columns)

    fixed, moving = _evened(wide, 1.0), _evened(close, scale)
    some = (shown & laid(points)[2])[::2, ::2]
    if 4 * some.sum() < _LEAST_OVERLAP * first.size / zoom**2:
        return Agreement()
    few, values = points[:, ::2, ::2][:, some], fixed[::2, ::2][some]
    slopes = _slopes(fixed)[:, ::2, ::2][:, some]
    jacobian = (slopes[:, None] * few).reshape(6, -1)
    for _ in range(_REFINEMENTS):
        at_x, at_y = matrix[:2].astype(np.float32) @ few
        seen = sampled(moving, at_x, at_y)
        errors = seen - values
        weighted = jacobian / (1 + 2 * errors * errors)
        step = np.linalg.solve(weighted @ jacobian.T + np.eye(6), weighted @ errors)
        matrix = matrix @ (np.eye(3) - 1.3 * np.vstack([step.reshape(2, 3), np.zeros(3)]))
    if seen @ values < _HOPELESS * np.linalg.norm(seen) * np.linalg.norm(values):
        return Agreement()

    other_x, other_y, reached = laid(points)
    both = shown & reached
    cover, detail, same = _cells(_slopes(wide), _slopes(sampled(close, other_x, other_y)), both)
    if not detail.any():
        return Agreement()
    return Agreement(
        both.sum() / max(min(shown.sum(), other_shown.sum() / zoom**2), 1),
        (same * cover).sum() / (detail * cover).sum(),
        ((detail - same) * cover).max(),
        abs(matrix[:2, :2] - np.eye(2)).max() < 0.02,
    )


def _inside(small: Ints, scale: float) -> Bools:
    """The pixels that neither padding nor the picture's edge disturbs."""
    inside: Bools = small != PADDING
    if not inside.all():
        inside = blurred(inside.astype(np.float32), scale) > 0.9
    rim = round(2 * scale)
    inside[:rim] = inside[-rim:] = inside[:, :rim] = inside[:, -rim:] = False
    return inside


def _evened(grey: Floats, scale: float) -> Floats:
    """The detail alone, at about the same contrast everywhere."""
    fine = grey - blurred(grey, 3 * scale)
    energy = blurred(fine * fine, 5 * scale)
    evened: Floats = fine / np.sqrt(energy + 0.1 * energy.mean() + _FAINT)
    return evened


def _slopes(grey: Floats) -> Floats:
    slopes = np.zeros((2, *grey.shape), np.float32)
    slopes[0, :, 1:-1] = grey[:, 2:] - grey[:, :-2]
    slopes[1, 1:-1] = grey[2:] - grey[:-2]
    return slopes / 2


def _cells(one: Floats, other: Floats, both: Bools) -> tuple[Floats, Floats, Floats]:
    """For each cell of a grid: the share in the overlap, its detail, and the detail that agrees.

    Slopes are whitened by their covariance in the cell. So an edge or a streak, which unrelated
    pictures share by chance, counts no more than the faint detail along it.
    """
    slopes = np.concatenate([one, other, np.ones_like(one[:1])]) * both
    rows, columns = np.triu_indices(5)
    moments = np.empty((5, 5, *(length // _CELL for length in both.shape)))
    pooled = blurred(slopes[rows] * slopes[columns], 3.5, _CELL)
    moments[rows, columns] = moments[columns, rows] = pooled
    cover = moments[4, 4]
    moments = moments / np.maximum(cover, 1e-3)
    spread = moments[:4, :4] - moments[4, :4, None] * moments[4, None, :4]
    energies = np.stack([spread[0, 0] + spread[1, 1], spread[2, 2] + spread[3, 3]]).clip(0)
    means = (energies * cover).sum(axis=(1, 2), keepdims=True) / max(cover.sum(), 1e-3)
    faint = _FAINT_SHARE * means + _FAINT
    gains = 1 / (energies + faint)
    own = (spread[:2, :2] * gains[0] + spread[2:, 2:] * gains[1]) / 2
    shared = spread[:2, 2:] * np.sqrt(gains[0] * gains[1])
    floor = (faint * gains).mean(axis=0) / 2 + 0.01
    xx, yy, xy = own[0, 0] + floor, own[1, 1] + floor, own[0, 1]
    whitening = np.array([[yy, -xy], [-xy, xx]]) / (2 * (xx * yy - xy * xy))
    return cover, (whitening * own).sum(axis=(0, 1)), (whitening * shared).sum(axis=(0, 1))
