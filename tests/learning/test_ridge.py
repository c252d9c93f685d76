import numpy as np
import pytest

from milviewer.core.progress import Progress
from milviewer.learning.classification.ridge import fit_ridge

LABELS, GROUPS = np.arange(120) % 2, np.arange(120) // 3


def test_held_out_scores_are_those_of_a_fit_without_the_group():
    points = np.random.default_rng(0).normal(0, 0.3, (120, 10)) + 0.2 * LABELS[:, None]
    kernel, targets = points @ points.T + 1, np.eye(2)[LABELS] - 0.5
    found = fit_ridge(kernel - 1, LABELS, GROUPS, Progress())
    ridged = kernel + found.penalty * np.eye(120)
    assert found.duals == pytest.approx(np.linalg.solve(ridged, targets))
    scores = kernel[:3, 3:] @ np.linalg.solve(ridged[3:, 3:], targets[3:])
    assert found.held_out[:3] == pytest.approx(scores)


def test_negative_eigenvalues_count_as_zero():
    signs = 2.0 * LABELS - 1
    found = fit_ridge(-np.outer(signs, signs), LABELS, GROUPS, Progress())
    assert found.duals == pytest.approx(
        fit_ridge(np.zeros((120, 120)), LABELS, GROUPS, Progress()).duals
    )
