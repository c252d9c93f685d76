"""Algorithm 1, for many prototypes at once.

Each seeks the vector whose summed squared distance to the nearest point of each bag is least.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.geometry import run_means, run_offsets, squared_norms

# Exact arithmetic always ends; this stops a cycle that rounding might make.
_MOST_ITERATIONS = 100


@dataclass(frozen=True, eq=False)
class HalfStep:
    """The state after a match or a move. The next half-step overwrites its arrays."""

    vectors: Floats
    """(problems, features)"""
    matches: Ints
    """(bags,): the point picked in each bag."""
    distances: Floats
    """(bags,): from that point to its problem's vector, squared."""
    running: Bools
    """(problems,): which problems took this half-step."""
    objectives: Floats
    """(problems,)"""


def half_steps(points: Floats, offsets: Ints, problems: Ints, starts: Floats) -> Iterator[HalfStep]:
    """Match, move, match, … until each problem's matches stop changing.

    ``offsets`` cuts ``points`` into bags, and the sorted ``problems`` gives each bag's problem.
    """
    vectors = starts.astype(points.dtype)
    bags = np.repeat(np.arange(len(problems)), np.diff(offsets))
    distances = np.empty(len(points), points.dtype)
    running = np.ones(len(vectors), bool)

    def measure() -> None:
        rows = np.flatnonzero(running[problems[bags]])
        gaps = vectors[problems[bags[rows]]]
        gaps -= points if running.all() else points[rows]
        distances[rows] = squared_norms(gaps)

    def state() -> HalfStep:
        objectives = np.bincount(problems, distances[matches], len(vectors)).astype(np.float64)
        return HalfStep(vectors, matches, distances[matches], running, objectives)

    measure()
    matches = np.lexsort((distances, bags))[offsets[:-1]]
    yield state()
    for _ in range(_MOST_ITERATIONS):
        if not running.any():
            return
        moving = running[problems]
        vectors[running] = run_means(points[matches[moving]], run_offsets(problems[moving]))
        measure()
        yield state()
        closest = np.lexsort((distances, bags))[offsets[:-1]]
        changed = distances[closest] < distances[matches]
        matches = np.where(changed, closest, matches)
        yield state()
        running = np.bincount(problems[changed], minlength=len(vectors)) > 0
