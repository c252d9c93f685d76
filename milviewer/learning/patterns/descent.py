"""Algorithm 1, for many prototypes at once.

Each seeks the vector whose summed squared distance to the nearest point of each bag is least.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.geometry import squared_norms

# Exact arithmetic always ends; this stops a cycle that rounding might make.
MOST_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class HalfStep:
    """The state after a match or a move. The next half-step overwrites its arrays."""

    vectors: Floats
    """(problems, features)"""
    matches: Ints
    """(problems, bags): the point picked in each bag, or -1 where the bag offers none."""
    distances: Floats
    """(problems, bags): from that point to the problem's vector, squared, or else 0."""
    running: Bools
    """(problems,): which problems took this half-step."""

    @property
    def objectives(self) -> Floats:
        """(problems,)"""
        sums: Floats = self.distances.sum(axis=1, dtype=np.float64)
        return sums


def half_steps(points: Floats, offsets: Ints, offered: Bools, starts: Floats) -> Iterator[HalfStep]:
    """Match, move, match, … until each problem's matches stop changing.

    ``offsets`` cuts ``points`` into bags. ``offered`` is (problems, points): what each may pick.
    """
    vectors, running = starts.astype(points.dtype), np.ones(len(starts), bool)
    sizes = np.diff(offsets)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    taking_part = np.logical_or.reduceat(offered, offsets[:-1], axis=1)
    matches = np.full(taking_part.shape, -1)
    distances = np.zeros(taking_part.shape, points.dtype)
    lengths = np.where(offered, squared_norms(points), np.inf)

    def gaps() -> Floats:
        """(running problems, points): the squared distances, less the vector's squared length."""
        values: Floats = -2 * vectors[running] @ points.T
        values += lengths[running]
        return values

    def picked(values: Floats) -> Floats:
        return np.take_along_axis(values, matches[running], axis=1)

    def state(to_matches: Floats) -> HalfStep:
        squared = np.maximum(to_matches + squared_norms(vectors[running])[:, None], 0)
        distances[running] = np.where(taking_part[running], squared, 0)
        return HalfStep(vectors, matches, distances, running)

    def match(values: Floats, present: Floats | float) -> tuple[Floats, Bools]:
        """Replace each match that a nearer point beats. Gives the least gaps, and who changed."""
        least = np.minimum.reduceat(values, offsets[:-1], axis=1)
        better = (least < present) & taking_part[running]
        wanted = np.repeat(np.where(better, least, np.nan), sizes, axis=1)
        problems, rows = np.divmod(np.flatnonzero(values == wanted)[::-1], len(points))
        matches[np.flatnonzero(running)[problems], owners[rows]] = rows
        changed = running.copy()
        changed[running] = better.any(axis=1)
        return least, changed

    yield state(match(gaps(), np.inf)[0])
    for _ in range(MOST_ITERATIONS):
        if not running.any():
            return
        chosen = taking_part[running]
        counts = chosen.sum(axis=1)
        sums = np.add.reduceat(points[matches[running][chosen]], np.cumsum(counts) - counts)
        vectors[running] = sums / counts[:, None]
        values = gaps()
        yield state(present := picked(values))
        least, changed = match(values, present)
        yield state(least)
        running = changed
