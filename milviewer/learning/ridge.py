"""Class-balanced ridge regression on a kernel, tuned by leaving out whole groups."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress
from milviewer.learning.geometry import run_offsets, runs_by_length
from milviewer.learning.sampling import class_weights

STRENGTHS = (0.02, 0.06, 0.2, 0.6, 2.0, 6.0)
"""For a kernel whose diagonal is about 1."""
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


def targets_of(labels: Ints, classes: int) -> Floats:
    return np.eye(classes)[labels] - 1 / classes


def squared_error(scores: Floats, labels: Ints) -> float:
    errors = np.square(scores - targets_of(labels, scores.shape[1])).sum(axis=1)
    return float(errors @ class_weights(labels))


def fit_ridge(kernel: Floats, labels: Ints, groups: Ints, progress: Progress) -> Solution:
    """One eigendecomposition gives every strength's fit, and its left-out scores."""
    roots = np.sqrt(class_weights(labels))[:, None]
    targets = targets_of(labels, int(labels.max()) + 1)
    values, vectors = np.linalg.eigh(roots * (kernel + OFFSET) * roots.T)
    projected = vectors.T @ (roots * targets)
    order = np.argsort(groups, kind="stable")
    members = [order[rows] for _, rows in runs_by_length(run_offsets(groups[order]))]
    bases = [vectors[bags] for bags in members]
    solutions = []
    for strength in STRENGTHS:
        progress.check()
        inverse = 1 / (np.maximum(values, 0) + strength)
        duals = vectors @ (inverse[:, None] * projected)
        errors = np.empty_like(targets)
        for bags, basis in zip(members, bases, strict=True):
            errors[bags] = np.linalg.solve((basis * inverse) @ basis.mT, duals[bags])
        duals *= roots
        held_out = targets - errors / roots
        solutions.append(Solution(duals, OFFSET * duals.sum(axis=0), strength, held_out, labels))
    return min(solutions, key=lambda solution: squared_error(solution.held_out, labels))
