"""Squared distances between rows, and reductions over runs of rows."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress

CELLS = 2_000_000
"""How many numbers one step works on: few enough to stay in cache, and to stop promptly."""


def squared_norms(points: Floats) -> Floats:
    norms: Floats = np.einsum("ij,ij->i", points, points)
    return norms


def squared_distances(points: Floats, others: Floats) -> Floats:
    """(points, others): the pairwise squared Euclidean distances."""
    distances: Floats = points @ (-2 * others).T
    distances += squared_norms(others)
    distances += squared_norms(points)[:, None]
    return np.maximum(distances, 0, out=distances)


def nearest(points: Floats, others: Floats) -> Ints:
    """The index in ``others`` of each point's nearest."""
    closeness = points @ others.T
    closeness -= squared_norms(others) / 2
    indices: Ints = closeness.argmax(axis=1)
    return indices


def nearest_of_many(points: Floats, others: Floats, progress: Progress) -> Ints:
    """`nearest`, in bounded memory and on all cores."""

    def some(span: slice) -> Ints:
        progress.check()
        return nearest(points[span], others)

    return np.concatenate(in_parallel(some, spans(len(points), max(others.shape))))


def spans(count: int, width: int) -> Iterator[slice]:
    """Cut ``count`` rows of ``width`` numbers into steps of about `CELLS` numbers."""
    step = max(1, CELLS // max(1, width))
    return (slice(first, first + step) for first in range(0, max(count, 1), step))


def run_offsets(keys: Ints) -> Ints:
    """(runs + 1,): where each run of equal, non-negative keys begins."""
    return np.flatnonzero(np.diff(keys, prepend=-1, append=-1))


def runs_by_length(offsets: Ints) -> Iterator[tuple[Ints, Ints]]:
    """For each length, the runs of that length, and their rows as (runs, length)."""
    lengths = np.diff(offsets)
    for length in np.unique(lengths):
        runs = np.flatnonzero(lengths == length)
        yield runs, offsets[runs, None] + np.arange(length)


def reduce_runs(reduce: Callable[..., Any], values: Floats, offsets: Ints) -> NDArray[Any]:
    """Apply ``reduce``, such as `np.min`, to each run of rows: faster than ``reduceat``."""
    count, length = len(offsets) - 1, max(1, int(np.diff(offsets).max(initial=0)))
    if count * length == len(values):
        return np.asarray(reduce(values.reshape(count, length, *values.shape[1:]), axis=1))
    runs, parts = zip(
        *((runs, reduce(values[rows], axis=1)) for runs, rows in runs_by_length(offsets)),
        strict=True,
    )
    return np.concatenate(parts)[np.argsort(np.concatenate(runs))]


def run_means(values: Floats, offsets: Ints) -> Floats:
    """The mean row of each run."""
    means: Floats = reduce_runs(np.sum, values, offsets)
    return means / np.diff(offsets)[:, None].astype(values.dtype)
