"""What the classifiers share: their solution, and how it is judged on bags it did not see."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.learning.sampling import class_weights

STRENGTHS = (0.6, 0.02, 0.06, 0.2, 2.0, 6.0)
"""Of the penalty, for a kernel whose diagonal is about 1. The first wins where none is better."""
OFFSET = 1.0
"""Added to the kernel, it stands for an intercept."""


@dataclass(frozen=True, eq=False)
class Solution:
    """Scores are ``kernel @ duals + intercept``."""

    duals: Floats
    intercept: Floats
    strength: float
    held_out: Floats
    """Scores for some training bags, from fits that saw nothing of their groups."""
    held_out_labels: Ints

    @property
    def error(self) -> float:
        """The class-balanced squared error of the held-out scores."""
        labels, scores = self.held_out_labels, self.held_out
        errors = np.square(scores - targets_of(labels, scores.shape[1])).sum(axis=1)
        return float(errors @ class_weights(labels))


def targets_of(labels: Ints, classes: int) -> Floats:
    return np.eye(classes)[labels] - 1 / classes


def can_be_judged(labels: Ints, parts: Ints) -> Bools:
    """Which bags leave some of their class behind when their group or fold is held out."""
    some_part = np.zeros(labels.max(initial=0) + 1, parts.dtype)
    some_part[labels] = parts
    return np.bincount(labels, parts != some_part[labels])[labels] > 0


def kernel_basis(kernel: Floats) -> Floats:
    """Turns kernel values into ordinary features whose products are the kernel."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values >= 1e-3
    kept[-1] = True
    basis: Floats = vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-3))
    return basis
