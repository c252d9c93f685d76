"""Each of many vectors' nearest neighbours, approximately, in time linear in their count."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress

_BUCKETS_JOINED = 8
_USUAL_BUCKET = 384
_LARGEST_BUCKET = 1536
_MOST_BUCKETS = 4096
_CHUNK = 1024
_BUCKETS_AT_ONCE = 64


def nearest_neighbours(vectors: Floats, count: int, progress: Progress) -> Ints:
    """(vectors, count): for each unit vector, the others with the largest products with it.

    Vectors are compared only within buckets, and alike vectors are likely to share one. A set
    that fits one bucket gets the exact answer. -1 fills the places of neighbours not found.
    """
    found = np.full((len(vectors), count), -1, dtype=np.int32)
    likeness = np.full(found.shape, -np.inf, dtype=np.float32)
    buckets = list(_buckets(vectors, progress))
    for first in progress.track("Looking for copies", range(0, len(buckets), _BUCKETS_AT_ONCE)):
        some = buckets[first : first + _BUCKETS_AT_ONCE]
        nearest = in_parallel(partial(_nearest_within, vectors, count), some)
        for members, (others, products) in zip(some, nearest, strict=True):
            known = found[members]
            # A neighbour met in an earlier bucket must not take a second place.
            products[(others[:, :, None] == known[:, None, :]).any(axis=2)] = -np.inf
            found[members], likeness[members] = _best(
                np.hstack([known, others]), np.hstack([likeness[members], products]), count
            )
    return np.where(np.isfinite(likeness), found, -1)


def _nearest_within(vectors: Floats, count: int, members: Ints) -> tuple[Ints, Floats]:
    block = vectors[members].astype(np.float32)
    products = block @ block.T
    np.fill_diagonal(products, -np.inf)
    others = np.broadcast_to(members.astype(np.int32), products.shape)
    return _best(others, products, min(count, len(members)))


def _best(others: Ints, products: Floats, count: int) -> tuple[Ints, Floats]:
    """Of each row, the ``count`` largest products, and whose they are."""
    best = np.argpartition(products, -count, axis=1)[:, -count:]
    return np.take_along_axis(others, best, axis=1), np.take_along_axis(products, best, axis=1)


def _buckets(vectors: Floats, progress: Progress) -> Iterator[Ints]:
    """Each vector joins the buckets of the few random directions that it is nearest to."""
    if len(vectors) <= _LARGEST_BUCKET:
        yield np.arange(len(vectors))
        return
    count = min(len(vectors) * _BUCKETS_JOINED // _USUAL_BUCKET, _MOST_BUCKETS)
    random = np.random.default_rng(0)
    directions = random.standard_normal((vectors.shape[1], count), dtype=np.float32)
    numbers = np.arange(count, dtype=np.int16)

    def joined(first: int) -> tuple[Ints, Floats]:
        progress.check()
        products = vectors[first : first + _CHUNK].astype(np.float32) @ directions
        return _best(np.broadcast_to(numbers, products.shape), products, _BUCKETS_JOINED)

    parts = in_parallel(joined, range(0, len(vectors), _CHUNK))
    chosen, heights = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(chosen, axis=None, kind="stable")
    for entries in np.split(order, np.cumsum(np.bincount(chosen.ravel()))[:-1]):
        if len(entries):
            # A crowded bucket is cut along its direction, which keeps close vectors together.
            members = entries[np.argsort(heights.ravel()[entries])] // _BUCKETS_JOINED
            yield from np.array_split(members, -(-len(members) // _LARGEST_BUCKET))
