"""Each of many vectors' nearest neighbours, approximately, in time linear in their count."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress

_USUAL_CELL = 160
_LARGEST_CELL = 640
_MOST_BRANCHES = 256
_SAMPLES_FOR_A_CENTRE = 24
_CHUNK = 4096
_CELLS_AT_ONCE = 64


def nearest_neighbours(
    vectors: Floats | Ints, among: Ints, count: int, trees: int, progress: Progress, crowd: int = 0
) -> tuple[Ints, Floats]:
    """For the rows ``among`` vectors of one length, the ``count`` others with the largest products.

    Vectors are compared only within the cells of some k-means ``trees``, and alike vectors are
    likely to share one. -1 fills the places of neighbours not found. Also returned, for each
    vector, is its product with its ``crowd``-th nearest, or -inf.
    """
    found = np.full((len(vectors), count), -1, dtype=np.int32)
    likeness = np.full(found.shape, -np.inf, dtype=np.float16)
    usual = np.full(len(vectors), -np.inf, dtype=np.float16)
    for tree in range(trees if len(among) > _LARGEST_CELL else 1):
        cells = list(_cells(vectors, among, np.random.default_rng(tree), progress))
        for first in progress.track("Looking for copies", range(0, len(cells), _CELLS_AT_ONCE)):
            some = cells[first : first + _CELLS_AT_ONCE]
            nearest = in_parallel(partial(_nearest_within, vectors, count, crowd), some)
            members = np.concatenate(some)
            others, products, crowds = map(np.concatenate, zip(*nearest, strict=True))
            usual[members] = np.maximum(usual[members], crowds)
            known = found[members]
            # A neighbour met in an earlier tree must not take a second place.
            for column in known.T:
                products[others == column[:, None]] = -np.inf
            others, products = np.hstack([known, others]), np.hstack([likeness[members], products])
            best = np.argsort(-products, axis=1)[:, :count]
            found[members] = np.take_along_axis(others, best, axis=1)
            likeness[members] = np.take_along_axis(products, best, axis=1)
    found[~np.isfinite(likeness)] = -1
    return found, usual


def _nearest_within(
    vectors: Floats | Ints, count: int, crowd: int, members: Ints
) -> tuple[Ints, Floats, Floats]:
    block = vectors[members].astype(np.float32)
    products = block @ block.T.copy()
    np.fill_diagonal(products, -np.inf)
    rows = np.arange(len(members))
    best = np.empty((len(members), count), np.intp)
    heights = np.empty(best.shape, np.float32)
    # For a few places this is much faster than argpartition.
    for place in range(count):
        best[:, place] = chosen = products.argmax(axis=1)
        heights[:, place] = products[rows, chosen]
        products[rows, chosen] = -np.inf
    rank = min(max(crowd - count, 1), len(members))
    products.partition(-rank, axis=1)
    return members[best], heights, products[:, -rank].copy()


def _cells(
    vectors: Floats | Ints, members: Ints, random: np.random.Generator, progress: Progress
) -> Iterator[Ints]:
    if len(members) <= _LARGEST_CELL:
        yield members
        return
    branches = min(len(members) // _USUAL_CELL, _MOST_BRANCHES)
    sample = vectors[random.choice(members, branches * _SAMPLES_FOR_A_CENTRE, replace=False)]
    centres = _centres(sample.astype(np.float32), branches)

    def nearest(first: int) -> Ints:
        progress.check()
        products = vectors[members[first : first + _CHUNK]].astype(np.float32) @ centres.T
        chosen: Ints = products.argmax(axis=1).astype(np.uint8)
        return chosen

    chosen = np.concatenate(in_parallel(nearest, range(0, len(members), _CHUNK)))
    sizes = np.bincount(chosen)
    if sizes.max() > 0.9 * len(members):
        # No centres part equal vectors.
        parts = np.array_split(random.permutation(members), branches)
    else:
        parts = np.split(members[np.argsort(chosen, kind="stable")], np.cumsum(sizes)[:-1])
    for part in filter(len, parts):
        yield from _cells(vectors, part, random, progress)


def _centres(sample: Floats, count: int) -> Floats:
    """Unit vectors, by a few steps of spherical k-means."""
    centres = sample[:count]
    for _ in range(3):
        chosen = (sample @ centres.T).argmax(axis=1)
        centres = (chosen == np.arange(count)[:, None]).astype(np.float32) @ sample
        centres /= np.maximum(np.linalg.norm(centres, axis=1, keepdims=True), 1e-6)
    return centres
