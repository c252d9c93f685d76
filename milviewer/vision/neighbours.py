"""Each of many vectors' nearest neighbours, approximately, in time linear in their count."""

from collections.abc import Iterator

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress

_BUCKETS_JOINED = 8
_USUAL_BUCKET = 384
_LARGEST_BUCKET = 1536
_MOST_BUCKETS = 4096
_CHUNK = 1024


def nearest_neighbours(vectors: Floats, count: int, progress: Progress) -> Ints:
    """(vectors, count): for each unit vector, the others with the largest products with it.

    Vectors are compared only within buckets, and alike vectors are likely to share one. A set
    that fits one bucket gets the exact answer. -1 fills the places of neighbours not found.
    """
    found = np.full((len(vectors), count), -1, dtype=np.int32)
    likeness = np.full(found.shape, -np.inf, dtype=np.float32)
    place = np.full(len(vectors) + 1, -1)
    for members in progress.track("Looking for copies", list(_buckets(vectors, progress))):
        block = vectors[members].astype(np.float32)
        products = block @ block.T
        np.fill_diagonal(products, -np.inf)
        # A neighbour met in an earlier bucket must not take a second place.
        place[members] = np.arange(len(members))
        known = place[found[members]]
        products[np.nonzero(known >= 0)[0], known[known >= 0]] = -np.inf
        place[members] = -1

        scores = np.hstack([likeness[members], products])
        best = np.argpartition(scores, -count, axis=1)[:, -count:]
        earlier = np.take_along_axis(found[members], best.clip(max=count - 1), axis=1)
        found[members] = np.where(best < count, earlier, members[(best - count).clip(0)])
        likeness[members] = np.take_along_axis(scores, best, axis=1)
    return np.where(np.isfinite(likeness), found, -1)


def _buckets(vectors: Floats, progress: Progress) -> Iterator[Ints]:
    """Each vector joins the buckets of the few random directions that it is nearest to."""
    if len(vectors) <= _LARGEST_BUCKET:
        yield np.arange(len(vectors))
        return
    count = min(len(vectors) * _BUCKETS_JOINED // _USUAL_BUCKET, _MOST_BUCKETS)
    random = np.random.default_rng(0)
    directions = random.standard_normal((vectors.shape[1], count), dtype=np.float32)
    chosen = np.empty((len(vectors), _BUCKETS_JOINED), dtype=np.int16)
    heights = np.empty(chosen.shape, dtype=np.float32)
    for first in range(0, len(vectors), _CHUNK):
        progress.check()
        span = slice(first, first + _CHUNK)
        products = vectors[span].astype(np.float32) @ directions
        chosen[span] = np.argpartition(products, -_BUCKETS_JOINED, axis=1)[:, -_BUCKETS_JOINED:]
        heights[span] = np.take_along_axis(products, chosen[span], axis=1)
    order = np.argsort(chosen, axis=None, kind="stable")
    for entries in np.split(order, np.cumsum(np.bincount(chosen.ravel()))[:-1]):
        if len(entries):
            # A crowded bucket is cut along its direction, which keeps close vectors together.
            members = entries[np.argsort(heights.ravel()[entries])] // _BUCKETS_JOINED
            yield from np.array_split(members, -(-len(members) // _LARGEST_BUCKET))
