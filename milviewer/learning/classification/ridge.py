"""Class-balanced ridge regression on a kernel, tuned by holding out whole groups."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel, usable_cores
from milviewer.core.progress import Progress
from milviewer.learning.clustering.sampling import balanced_subset, class_weights
from milviewer.learning.geometry import run_offsets, runs_by_length
from milviewer.learning.groups import can_be_held_out, group_folds

_PENALTIES = (0.6, 0.02, 0.06, 0.2, 2.0, 6.0)
"""The penalties to try, for a kernel whose diagonal is about 1. The first wins a tie."""
_OFFSET = 1.0
"""A constant added to the kernel, which acts as an intercept."""
_SMALL_MATRIX = 48
_BAGS_AT_ONCE = 500
_MOST_VALIDATION_BAGS = 3000


@dataclass(frozen=True, eq=False)
class Solution:
    """Scores are ``kernel @ duals + intercept``."""

    duals: Floats
    """(landmarks, classes)"""
    intercept: Floats
    penalty: float
    held_out: Floats
    """(some training bags, classes): scores from fits that saw nothing of their groups."""
    held_out_labels: Ints


def fit_ridge(kernel: Floats, labels: Ints, groups: Ints, progress: Progress) -> Solution:
    """Exact kernel ridge. One inverse a penalty gives the fit and leave-one-group-out scores."""
    roots = np.sqrt(class_weights(labels))[:, None]
    targets = _targets(labels, int(labels.max()) + 1)
    order = np.argsort(groups, kind="stable")
    members = [order[rows] for _, rows in runs_by_length(run_offsets(groups[order]))]
    validation = can_be_held_out(labels, groups)

    def solution(weighted: Floats, penalty: float) -> Solution:
        progress.check()
        factor = _inverse_factor(weighted, penalty)
        duals = factor @ (factor.T @ (roots * targets))
        errors = np.empty_like(targets)
        for bags in members:
            basis = factor[bags]
            errors[bags] = np.linalg.solve(basis @ basis.mT, duals[bags])
        duals *= roots
        held_out = (targets - errors / roots)[validation]
        return Solution(duals, _OFFSET * duals.sum(axis=0), penalty, held_out, labels[validation])

    weighted = roots * (kernel + _OFFSET) * roots.T
    try:
        solutions = in_parallel(partial(solution, weighted), _PENALTIES)
    except np.linalg.LinAlgError:
        # Among nearly identical bags, rounding can give the kernel negative eigenvalues.
        values, vectors = np.linalg.eigh(weighted)
        clipped = vectors * np.maximum(values, 0) @ vectors.T
        solutions = in_parallel(partial(solution, clipped), _PENALTIES)
    return min(solutions, key=lambda solution: _error(solution.held_out, labels[validation]))


def _inverse_factor(matrix: Floats, penalty: float) -> Floats:
    """The upper triangular U for which U @ U.T is the inverse of the matrix plus the penalty.

    By halves, since NumPy has no triangular inverse, and SciPy's holds the GIL.
    """
    if len(matrix) <= _SMALL_MATRIX:
        upper = np.linalg.cholesky(matrix + penalty * np.eye(len(matrix)), upper=True)
        return np.asarray(np.linalg.inv(upper))
    half, factor = len(matrix) // 2, np.zeros_like(matrix)
    factor[:half, :half] = first = _inverse_factor(matrix[:half, :half], penalty)
    across = first.T @ matrix[:half, half:]
    factor[half:, half:] = last = _inverse_factor(matrix[half:, half:] - across.T @ across, penalty)
    factor[:half, half:] = -(first @ across) @ last
    return factor


def fit_large_ridges(
    kernels: Floats,
    to_landmarks: Callable[[Ints], Floats],
    labels: Ints,
    groups: Ints,
    progress: Progress,
) -> list[Solution]:
    """Fit to every bag within the span of the landmarks (Nyström), in one pass of fixed memory.

    There is a fit for each of ``kernels``, and ``to_landmarks`` gives any bags' values in each.
    A fifth of the groups is held out to choose the penalty, and then added for the final fit.
    """
    roots = np.sqrt(class_weights(labels), dtype=np.float32)
    classes = int(labels.max()) + 1

    def basis_of(kernel: Floats) -> Floats:
        progress.check()
        return kernel_basis(kernel + _OFFSET)

    def features(bags: Ints) -> list[Floats]:
        values = to_landmarks(bags)
        values += _OFFSET
        progress.advance(len(bags))
        return list(map(np.matmul, values, bases))

    def products(bags: Ints, seen: Floats) -> Floats:
        rows = np.hstack([seen, _targets(labels[bags], classes)], dtype=np.float32)
        rows *= roots[bags, None]
        return rows.T @ rows

    def all_products(bags: Ints) -> list[Floats]:
        return [products(bags, seen) for seen in features(bags)]

    def summed(bags: Ints) -> list[Floats]:
        totals = [np.zeros((basis.shape[1] + classes,) * 2) for basis in bases]
        pieces, at_once = _pieces(bags), 2 * usable_cores()
        for first in range(0, len(pieces), at_once):
            for parts in in_parallel(all_products, pieces[first : first + at_once]):
                for total, part in zip(totals, parts, strict=True):
                    total += part
        return totals

    def solved(sums: Floats, penalty: float) -> Floats:
        progress.check()
        penalised = sums[:-classes, :-classes].copy()
        penalised[np.diag_indices_from(penalised)] += penalty
        return np.linalg.solve(penalised, sums[:-classes, -classes:])

    def solution(basis: Floats, kept: Floats, rest: Floats, *pieces: Floats) -> Solution:
        seen = np.vstack([basis[:0], *pieces])
        held_out = in_parallel(lambda penalty: seen @ solved(kept, penalty), _PENALTIES)
        best = np.argmin([_error(scores, labels[validation]) for scores in held_out])
        duals = basis @ solved(kept + rest + products(validation, seen), _PENALTIES[best])
        intercept = _OFFSET * duals.sum(axis=0)
        return Solution(duals, intercept, _PENALTIES[best], held_out[best], labels[validation])

    progress.start("Weighing patterns", len(labels))
    bases = in_parallel(basis_of, kernels)
    aside = group_folds(labels, groups, 5) == 0
    validation = np.flatnonzero(aside & can_be_held_out(labels, aside.astype(np.int64)))
    validation = validation[balanced_subset(labels[validation], _MOST_VALIDATION_BAGS)]
    kept = summed(np.flatnonzero(~aside))
    aside[validation] = False
    rest = summed(np.flatnonzero(aside))
    return list(map(solution, bases, kept, rest, *in_parallel(features, _pieces(validation))))


def kernel_basis(kernel: Floats) -> Floats:
    """(landmarks, features): the Nyström map, from kernel values to explicit features."""
    values, vectors = np.linalg.eigh(kernel)
    kept = values >= 1e-3
    kept[-1] = True
    basis: Floats = vectors[:, kept] / np.sqrt(np.maximum(values[kept], 1e-3))
    return basis


def _targets(labels: Ints, classes: int) -> Floats:
    return np.eye(classes)[labels] - 1 / classes


def _error(scores: Floats, labels: Ints) -> float:
    """The class-balanced squared error of (bags, classes) scores."""
    errors = np.square(scores - _targets(labels, scores.shape[1])).sum(axis=1)
    return float(errors @ class_weights(labels))


def _pieces(bags: Ints) -> list[Ints]:
    return [bags[first : first + _BAGS_AT_ONCE] for first in range(0, len(bags), _BAGS_AT_ONCE)]
