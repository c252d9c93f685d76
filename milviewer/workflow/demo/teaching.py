"""A small table of bags with two features, in which Algorithm 1 can be followed by eye.

Instances lie in three places far apart, and each class has its instances in two of them.
"""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.errors import MilviewerError
from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import write_csv
from milviewer.workflow.inputs.edits import Edits, Example, Kind
from milviewer.workflow.inputs.sources import Source
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.settings import Settings

# An equilateral triangle: both features get the same spread, so scaling them distorts nothing.
_PLACES = {"A": (0.0, 14.0), "B": (-12.1, -7.0), "C": (12.1, -7.0)}
_CLASSES = (("A", "B"), ("A", "C"), ("B", "C"))
# The first class's two instances at A in each bag. They were found by a search for two local
# minima with basins of like size, the lower one five iterations from the start.
_PUZZLE = np.array(
    [
        [(-0.4, 1.0), (1.2, -0.6)],
        [(-1.5, -0.9), (2.3, 0.6)],
        [(-0.8, 0.3), (-2.3, -1.7)],
        [(-2.3, 1.1), (0.9, -1.2)],
        [(-1.8, 0.9), (0.4, 1.7)],
        [(-2.3, -0.6), (1.9, -1.7)],
        [(-1.7, -1.6), (2.3, -0.4)],
        [(-2.1, -1.2), (1.1, 0.4)],
        [(-0.6, -0.7), (1.5, -0.9)],
        [(-2.1, 0.1), (-0.6, 1.7)],
    ]
)
_START = np.array([0.0, 1.1])
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def teaching_study(progress: Progress) -> Study:
    """Write the table into the cache folder, and open it with a cluster for each place."""
    path = cache_folder() / "teaching" / "2-D example.csv"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MilviewerError(
            f"Cannot write in {path.parent}: {error.strerror}. Set MILVIEWER_CACHE elsewhere."
        ) from error
    rows = []
    examples: dict[str, list[Example]] = {place: [] for place in _PLACES}
    for number, places in enumerate(_CLASSES):
        instances = np.concatenate([_instances(number, place) for place in places], axis=1)
        names = [str(number * len(_PUZZLE) + bag + 1) for bag in range(len(_PUZZLE))]
        for name, bag in zip(names, instances.round(2).tolist(), strict=True):
            rows += [(name, " and ".join(places), *instance) for instance in bag]
        for order, place in enumerate(places):
            examples[place] += [Example(name, 2 * order + n) for name in names for n in range(2)]
    write_csv(path, ("bag", "label", "x", "y"), rows)
    # Each run is kept to one place, so that the plot can show it large.
    settings = Settings().changed({"clusters": len(_PLACES), "context": False, "whole_bags": False})
    named = tuple(Kind(tuple(its), place) for place, its in examples.items())
    return replace(Study.open(Source(path), settings, progress), edits=Edits(named=named))


def _instances(number: int, place: str) -> Floats:
    """(bags, 2, 2): a class's instances in one place.

    The place's two classes lie either side of `_START`, which makes that its cluster's centre.
    """
    first = number == min(n for n, places in enumerate(_CLASSES) if place in places)
    if (number, place) == (0, "A"):
        offsets = _PUZZLE
    else:
        turns = np.arange(2 * len(_PUZZLE))
        angles = turns * _GOLDEN_ANGLE + number + _PLACES[place][0]
        spiral = 0.4 * np.sqrt(turns + 0.5)[:, None] * np.stack([np.cos(angles), np.sin(angles)], 1)
        shift = (_PUZZLE.mean(axis=(0, 1)) - _START) * (1 if first else -1)
        offsets = (spiral - spiral.mean(axis=0) + _START + shift).reshape(2, -1, 2).swapaxes(0, 1)
    return np.asarray(offsets + _PLACES[place])
