"""Fitting a coarse label map to the edges of its picture."""

from itertools import pairwise

import numpy as np
import scipy
from PIL import Image

from milviewer.core.arrays import Bools, Floats, Ints, Pixels

Point = tuple[float, float]
"""Down and across, as shares of the picture."""

_REACH = 2
_OFFSETS = np.indices((2 * _REACH + 1,) * 2).reshape(2, -1).T
# How unlike two colours may be, in RGB units, and how far apart two cells, and still agree.
_COLOUR_SPREAD = 28.0
_PLACE_SPREAD = 1.1
# Past this many pixels for each cell of the map, borders are only smoothed: colour is then texture.
_FINEST_GUIDE = 16
_CHUNK = 8192


def fit_outlines(map: Ints, pixels: Pixels, only: int | None = None) -> Ints:
    """The map at the size of ``pixels``, with its borders moved onto the picture's edges.

    The map is doubled until it is large enough. Each time, a pixel near a border takes the
    region that the nearby coarser cells of its own colour vote for. No region vanishes, where
    the picture has as many pixels as the map. With ``only``, just the borders near that region
    move, which is several times quicker.
    """
    shape = np.array(pixels.shape[:2])
    if _is_grid(map):
        ys, xs = (
            _places(old, new).astype(np.intp) for old, new in zip(map.shape, shape, strict=True)
        )
        return map[ys][:, xs]
    sizes = [shape]
    while (sizes[-1] > 2.5 * np.array(map.shape)).any():
        sizes.append(np.maximum((sizes[-1] + 1) // 2, np.minimum(map.shape, shape)))
    pictures = [Image.fromarray(pixels)]
    for rows, columns in [*sizes[1:], np.array(map.shape)]:
        pictures.append(pictures[-1].resize((columns, rows), Image.Resampling.BOX))
    colours = [np.asarray(picture) for picture in reversed(pictures)]

    labels = map
    for coarse, fine in pairwise(colours):
        guided = labels.size <= map.size * _FINEST_GUIDE**2 / 4
        labels = _voted(labels, coarse, fine, guided, only)
    return _voted(labels, pixels, pixels, False, only)


def borders(labels: Ints | Bools) -> Bools:
    """The pixels on either side of a border between regions."""
    edge = np.zeros(labels.shape, dtype=bool)
    down, across = labels[1:] != labels[:-1], labels[:, 1:] != labels[:, :-1]
    edge[1:] |= down
    edge[:-1] |= down
    edge[:, 1:] |= across
    edge[:, :-1] |= across
    return edge


def heart_of(map: Ints, region: int) -> Point:
    """The middle of a region's largest piece: it has several where the picture looks alike."""
    pieces, count = scipy.ndimage.label(map == region, np.ones((3, 3)))
    largest = np.bincount(pieces[pieces > 0]).argmax() if count else 0
    cells = np.argwhere(pieces == largest) + 0.5
    down, across = cells[np.square(cells - cells.mean(axis=0)).sum(axis=1).argmin()] / map.shape
    return float(down), float(across)


def piece_at(inside: Bools, point: Point) -> Bools:
    """The connected piece that lies nearest to a point."""
    pieces, count = scipy.ndimage.label(inside, np.ones((3, 3)))
    if count < 2:
        return inside
    gaps = np.square(np.argwhere(inside) + 0.5 - np.multiply(point, inside.shape)).sum(axis=1)
    return np.asarray(pieces == pieces[inside][gaps.argmin()])


def _voted(labels: Ints, coarse: Pixels, fine: Pixels, guided: bool, only: int | None) -> Ints:
    """``labels``, which belong to the colours ``coarse``, at the size of ``fine``."""
    ys, xs = (_places(old, new) for old, new in zip(labels.shape, fine.shape, strict=False))
    cell_ys, cell_xs = ys.astype(np.intp), xs.astype(np.intp)
    plain = labels[cell_ys][:, cell_xs]
    result = plain.copy()
    edge = borders(labels)
    if only is not None:
        edge &= scipy.ndimage.maximum_filter(labels == only, 2 * _REACH + 1)
    open_ys, open_xs = np.divmod(np.flatnonzero(edge[cell_ys][:, cell_xs]), len(xs))

    width = labels.shape[1] + 2 * _REACH
    voters = np.pad(labels, _REACH, mode="edge").ravel()
    planes = [np.pad(coarse[..., c], _REACH, mode="edge").ravel() for c in range(3 * guided)]
    down, across = _nearness(ys), _nearness(xs)
    for first in range(0, len(open_ys), _CHUNK):
        y, x = open_ys[first : first + _CHUNK], open_xs[first : first + _CHUNK]
        cells = (_OFFSETS @ [width, 1])[:, None] + (cell_ys[y] * width + cell_xs[x])
        weights = (down[:, None, y] * across[None, :, x]).reshape(cells.shape)
        if guided:
            own = fine[y, x].astype(np.float32).T
            gaps = sum(
                (plane[cells] - value) ** 2 for plane, value in zip(planes, own, strict=True)
            )
            weights /= (1 + gaps / _COLOUR_SPREAD**2) ** 2
        result[y, x] = _winners(voters[cells], weights, plain[y, x])
    return _with_small_regions_kept(result, plain)


def _is_grid(map: Ints) -> bool:
    """Whether every border runs straight across the map. A grid owes nothing to edges."""
    down, across = map[1:] != map[:-1], map[:, 1:] != map[:, :-1]
    straight = (down == down[:, :1]).all() and (across == across[:1]).all()
    return bool(straight and down.any() and across.any())


def _places(old: int, new: int) -> Floats:
    """Where the middle of each of ``new`` pixels lies among ``old`` cells."""
    return ((np.arange(new) + 0.5) * old / new).astype(np.float32)


def _nearness(places: Floats) -> Floats:
    """(neighbours, places): the weight of each cell around each place, along one axis."""
    gaps = np.arange(-_REACH, _REACH + 1, dtype=np.float32)[:, None] + 0.5 - places % 1
    return np.exp(-0.5 * (gaps / _PLACE_SPREAD) ** 2)


def _winners(votes: Ints, weights: Floats, present: Ints) -> Ints:
    """Each pixel's label: its present one, unless the strongest other voter's has more weight."""
    own = votes == present
    others = votes[np.where(own, 0, weights).argmax(axis=0), np.arange(len(present))]
    beaten = (weights * (votes == others)).sum(axis=0) > (weights * own).sum(axis=0)
    return np.where(beaten, others, present)


def _with_small_regions_kept(voted: Ints, plain: Ints) -> Ints:
    """Undo the vote for a region that it left with under half of its pixels."""
    before = np.bincount(plain.ravel(), minlength=int(voted.max()) + 1)
    shrunk = np.zeros(len(before), dtype=bool)
    while (more := 2 * np.bincount(voted.ravel(), minlength=len(before)) < before).any():
        shrunk |= more
        voted = np.where(shrunk[plain], plain, voted)
    return voted
