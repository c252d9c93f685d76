"""Class-balanced ridge regression on a kernel, tuned by holding out whole groups."""

from collections.abc import Callable

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.learning.geometry import run_offsets, runs_by_length
from milviewer.learning.sampling import balanced_subset, class_weights, group_folds
from milviewer.learning.tuning import (
    OFFSET,
    STRENGTHS,
    Solution,
    can_be_judged,
    kernel_basis,
    targets_of,
)

_BAGS_AT_ONCE = 1000
_PIECES_AT_ONCE = 16
_MOST_JUDGED = 3000


def fit_ridge(kernel: Floats, labels: Ints, groups: Ints, progress: Progress) -> Solution:
    """One eigendecomposition gives every strength's fit, and each group's left-out scores."""
    roots = np.sqrt(class_weights(labels))[:, None]
    targets = targets_of(labels, int(labels.max()) + 1)
    values, vectors = np.linalg.eigh(roots * (kernel + OFFSET) * roots.T)
    projected = vectors.T @ (roots * targets)
    order = np.argsort(groups, kind="stable")
    members = [order[rows] for _, rows in runs_by_length(run_offsets(groups[order]))]
    bases = [vectors[bags] for bags in members]
    judged = can_be_judged(labels, groups)
    solutions = []
    for strength in STRENGTHS:
        progress.check()
        inverse = 1 / (np.maximum(values, 0) + strength)
        duals = vectors @ (inverse[:, None] * projected)
        errors = np.empty_like(targets)
        for bags, basis in zip(members, bases, strict=True):
            errors[bags] = np.linalg.solve((basis * inverse) @ basis.mT, duals[bags])
        duals *= roots
        held_out = (targets - errors / roots)[judged]
        intercept = OFFSET * duals.sum(axis=0)
        solutions.append(Solution(duals, intercept, strength, held_out, labels[judged]))
    return min(solutions, key=lambda solution: solution.error)


def fit_large_ridge(
    kernel: Floats,
    to_landmarks: Callable[[Ints], Floats],
    labels: Ints,
    groups: Ints,
    progress: Progress,
) -> Solution:
    """Fit to every bag within the span of the landmarks (Nyström), in one pass of fixed memory.

    ``to_landmarks`` gives any bags' kernel values. A fifth of the groups tunes, then joins in.
    """
    basis = kernel_basis(kernel + OFFSET)
    roots = np.sqrt(class_weights(labels), dtype=np.float32)
    classes, width = int(labels.max()) + 1, basis.shape[1]

    def features(bags: Ints) -> Floats:
        return (to_landmarks(bags) + OFFSET) @ basis

    def products(bags: Ints) -> Floats:
        rows = np.hstack([features(bags), targets_of(labels[bags], classes)], dtype=np.float32)
        rows *= roots[bags, None]
        progress.advance(len(bags))
        return rows.T @ rows

    def summed(bags: Ints) -> Floats:
        total, pieces = np.zeros((width + classes,) * 2), _pieces(bags)
        for first in range(0, len(pieces), _PIECES_AT_ONCE):
            for part in in_parallel(products, pieces[first : first + _PIECES_AT_ONCE]):
                total += part
        return total

    def solved(sums: Floats, strength: float) -> Floats:
        progress.check()
        penalised = sums[:width, :width] + strength * np.eye(width)
        return np.linalg.solve(penalised, sums[:width, width:])

    progress.start("Weighing patterns", len(labels))
    aside = group_folds(labels, groups, 5) == 0
    kept = summed(np.flatnonzero(~aside))
    judged = np.flatnonzero(aside & can_be_judged(labels, aside.astype(np.int64)))
    judged = judged[balanced_subset(labels[judged], _MOST_JUDGED)]
    seen = np.vstack([np.empty((0, width)), *in_parallel(features, _pieces(judged))])
    unused = np.empty(0)
    trials = in_parallel(
        lambda strength: Solution(
            unused, unused, strength, seen @ solved(kept, strength), labels[judged]
        ),
        STRENGTHS,
    )
    best = min(trials, key=lambda trial: trial.error)
    duals = basis @ solved(kept + summed(np.flatnonzero(aside)), best.strength)
    return Solution(duals, OFFSET * duals.sum(axis=0), best.strength, best.held_out, labels[judged])


def _pieces(bags: Ints) -> list[Ints]:
    return [bags[first : first + _BAGS_AT_ONCE] for first in range(0, len(bags), _BAGS_AT_ONCE)]
