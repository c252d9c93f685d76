"""Which dots and crops of the map are drawn, and how. No Qt: it runs in any thread."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.progress import Progress
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.learning.geometry import spans, squared_distances

MOST_DOTS = 5000
"""More would hold up the window while they are drawn."""
CROP_PIXELS = 56
"""The side of the largest crop."""
_CROP_SHARE = 0.8
"""Of the side of its cell. The dots show in the rest."""
_LEVELS_TO_DOUBLE = 2
_BIN_PIXELS = 1.5
_CALM = ((112, 150, 190), (205, 165, 105), (120, 172, 140), (178, 135, 180), (200, 130, 125))
_LASSO_GRID = 1024


@dataclass(frozen=True, eq=False)
class Style:
    """One for each family or class, then one for no class and one for what is ignored."""

    by_class: bool
    colours: Pixels
    """(styles, 3)"""
    symbols: tuple[str, ...]

    def of(self, data: ClusterData, rows: Ints) -> Ints:
        clusters = data.study.clusters
        own = data.profiles.row_classes[rows]
        if not self.by_class:
            own = clusters.families[clusters.labels[rows]]
        last = len(self.symbols) - 1
        return np.where(data.profiles.ignored_rows[rows], last, np.where(own < 0, last - 1, own))


@dataclass(frozen=True, eq=False)
class CropGrid:
    rows: Ints
    places: Floats
    """(rows, 2): the middle of each one's square."""
    side: float

    def between_rows(self, height: float) -> float:
        """The nearest height at which a name covers least of any crop."""
        cell = self.side / _CROP_SHARE
        return (height // cell + 0.5) * cell if len(self.rows) else height


@dataclass(frozen=True, eq=False)
class Layer:
    """Dots with their styles or, where they are too many, an RGBA image of ``box``."""

    data: ClusterData
    style: Style
    box: Floats
    """(2, 2): the least and the greatest corner."""
    crops: CropGrid
    points: Floats
    styles: Ints
    image: Pixels | None = None


def family_colours(data: ClusterData) -> list[tuple[int, int, int]]:
    """A few colours serve all families: each takes the one whose bearers lie farthest from it."""
    families, centres = data.study.clusters.families, data.map.centres
    chosen = np.full(len(families), -1)
    for family in range(families.max() + 1):
        gaps = squared_distances(centres[families == family], centres).min(axis=0)
        nearest = [gaps[chosen == colour].min(initial=np.inf) for colour in range(len(_CALM))]
        chosen[families == family] = np.argmax(nearest)
    return [_CALM[colour] for colour in chosen[np.unique(families, return_index=True)[1]]]


def draw_layer(
    data: ClusterData,
    style: Style,
    box: Floats,
    pixels: tuple[float, float],
    progress: Progress,
) -> Layer:
    """What lies in ``box``, for a view of that many pixels."""
    points = data.map.points
    size = max(1, int(pixels[0] / _BIN_PIXELS)), max(1, int(pixels[1] / _BIN_PIXELS))
    rows, cells = _cells(points, box, size, progress)
    largest = CROP_PIXELS * float(box[1, 0] - box[0, 0]) / max(1, pixels[0])
    crops = _crop_grid(data, rows if data.study.kind.has_pictures else rows[:0], largest, box)
    if len(rows) <= MOST_DOTS:
        # Mixed, so that no class is always drawn over the others.
        rows = np.random.default_rng(0).permutation(rows)
        return Layer(data, style, box, crops, points[rows], style.of(data, rows))
    styles, count = style.of(data, rows), size[0] * size[1]
    totals = np.bincount(cells, minlength=count)
    filled = np.flatnonzero(totals)
    image = np.zeros((count, 4), np.uint8)
    for channel in range(3):
        sums = np.bincount(cells, style.colours[styles, channel], count)
        image[filled, channel] = sums[filled] / totals[filled]
    image[filled, 3] = 150 + 105 * np.minimum(totals[filled] / np.median(totals[filled]), 1)
    return Layer(data, style, box, crops, points[:0], styles[:0], image.reshape(*size[::-1], 4))


def _crop_grid(data: ClusterData, rows: Ints, largest: float, box: Floats) -> CropGrid:
    """The most typical region of each cell of a grid, which is fixed so that panning moves none."""
    level = np.floor(_LEVELS_TO_DOUBLE * np.log2(largest / _CROP_SHARE))
    cell = float(2 ** (level / _LEVELS_TO_DOUBLE))
    points, side = data.map.points[rows], _CROP_SHARE * cell
    places = np.round(points / cell) * cell
    offsets = np.abs(points - places).max(axis=1) / side
    # A crop covers its own dot, and is of a cluster under its middle if there is one.
    order = np.argsort(data.map.oddness[rows] / 4 + offsets, kind="stable")
    order = order[offsets[order] < 0.5]
    order = order[np.unique(places[order] @ np.array([1, 1j]), return_index=True)[1]]
    order = order[(np.abs(places[order] - box.mean(axis=0)) < (box[1] - box[0] - side) / 2).all(1)]
    return CropGrid(rows[order], places[order], side)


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
