"""Which points of the map are drawn, and how. No Qt: it runs in any thread."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.progress import Progress
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.learning.geometry import spans

MOST_DOTS = 12_000
"""More would hold up the window while they are placed."""
_LASSO_GRID = 1024


@dataclass(frozen=True, eq=False)
class Style:
    """One for each cluster or class, then one for no class and one for what is ignored."""

    by_class: bool
    colours: Pixels
    """(styles, 3)"""
    symbols: tuple[str, ...]

    def of(self, data: ClusterData, rows: Ints) -> Ints:
        own = (data.profiles.row_classes if self.by_class else data.study.clusters.labels)[rows]
        last = len(self.symbols) - 1
        return np.where(data.profiles.ignored_rows[rows], last, np.where(own < 0, last - 1, own))


@dataclass(frozen=True, eq=False)
class DotLayer:
    """Dots with their styles or, where they are too many, an RGBA image of ``box``."""

    data: ClusterData
    style: Style
    box: Floats
    """(2, 2): the least and the greatest corner."""
    points: Floats
    styles: Ints
    image: Pixels | None = None


def draw_layer(
    data: ClusterData, style: Style, box: Floats, size: tuple[int, int], progress: Progress
) -> DotLayer:
    """What lies in ``box``, for a view whose width and height are ``size``."""
    points = data.map.points
    rows, cells = _cells(points, box, size, progress)
    if len(rows) <= MOST_DOTS:
        # Mixed, so that no class is always drawn over the others.
        rows = np.random.default_rng(0).permutation(rows)
        return DotLayer(data, style, box, points[rows], style.of(data, rows))
    styles, count = style.of(data, rows), size[0] * size[1]
    totals = np.bincount(cells, minlength=count)
    filled = np.flatnonzero(totals)
    image = np.zeros((count, 4), np.uint8)
    for channel in range(3):
        sums = np.bincount(cells, style.colours[styles, channel], count)
        image[filled, channel] = sums[filled] / totals[filled]
    image[filled, 3] = 150 + 105 * np.minimum(totals[filled] / np.median(totals[filled]), 1)
    return DotLayer(data, style, box, points[:0], styles[:0], image.reshape(size[1], size[0], 4))


def enclosed_rows(points: Floats, corners: Floats, progress: Progress) -> Ints:
    """The rows whose points lie inside a polygon, mixed so that the first few are a fair sample."""
    box = np.stack([corners.min(axis=0), corners.max(axis=0) + 1e-6])
    mask = Image.new("1", (_LASSO_GRID, _LASSO_GRID))
    outline = (corners - box[0]) / (box[1] - box[0]) * _LASSO_GRID
    ImageDraw.Draw(mask).polygon(outline.ravel().tolist(), fill=1)
    rows, cells = _cells(points, box, mask.size, progress)
    return np.random.default_rng(0).permutation(rows[np.asarray(mask).ravel()[cells]])


def _cells(
    points: Floats, box: Floats, size: tuple[int, int], progress: Progress
) -> tuple[Ints, Ints]:
    """The rows within ``box``, and the cell of a grid over it that each falls in."""
    rows, cells = [], []
    for span in spans(len(points), 16):
        progress.check()
        x, y = np.floor((points[span] - box[0]) / (box[1] - box[0]) * size).T
        within = np.flatnonzero((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]))
        rows.append(span.start + within)
        cells.append((y[within] * size[0] + x[within]).astype(np.int64))
    return np.concatenate(rows), np.concatenate(cells)
