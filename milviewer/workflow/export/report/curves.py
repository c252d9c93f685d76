"""Each class's falling objectives, as lines in a unit square."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.progress import Progress
from milviewer.learning.inspection.overview import objective_curves
from milviewer.workflow.pipeline.stages import Trained

_MOST_CURVES = 1200
_MOST_OF_A_CLASS = 40


@dataclass(frozen=True)
class Curves:
    """All classes share their axes, so that they can be compared."""

    lines: dict[str, list[str]]
    """For each class, SVG points with x and y from 0 to 100; the longest run first."""
    iterations: int
    """At the right edge."""


def class_curves(study: Trained, classes: Sequence[int], progress: Progress) -> Curves:
    model = study.model
    curves = objective_curves(model.learner, *study.training_bags())
    progress.check()
    most = min(_MOST_OF_A_CLASS, _MOST_CURVES // len(classes))
    shown = {}
    for index in classes:
        own = [curves[one] for one in np.flatnonzero(model.learner.prototypes.classes == index)]
        own = sorted((curve / curve[0] for curve in own if curve[0] > 0), key=len, reverse=True)
        shown[model.classes[index]] = own[:most]
    drawn = [curve for own in shown.values() for curve in own]
    iterations = max(1, max(map(len, drawn), default=0) // 2)
    lines = {name: [_points(c, iterations) for c in own] for name, own in shown.items()}
    return Curves(lines, iterations)


def _points(curve: Floats, iterations: int) -> str:
    across, down = 50 * np.arange(len(curve)) / iterations, 100 * (1 - curve)
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
