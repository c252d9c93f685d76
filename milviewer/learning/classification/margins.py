"""Logistic regression and a linear SVM, in place of ridge."""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from milviewer.core.arrays import Floats, Ints
from milviewer.core.progress import Progress
from milviewer.learning.classification.ridge import Solution
from milviewer.learning.clustering.sampling import class_weights
from milviewer.learning.groups import can_be_held_out, group_folds

_FOLDS = 3


def fit_margins(
    kind: str,
    features: Floats,
    labels: Ints,
    groups: Ints,
    penalty: float,
    progress: Progress,
) -> Solution:
    """Weights for (bags, features), under the penalty that was best for ridge."""
    classes = int(labels.max()) + 1
    # Each loss's curvature near the boundary turns ridge's penalty into its own C.
    if kind == "logistic":
        estimator = LogisticRegression(C=16 / penalty, max_iter=300, tol=1e-3)
    else:
        estimator = LinearSVC(C=0.5 / penalty, dual=False, tol=1e-3)

    def fitted(bags: Ints) -> tuple[Floats, Floats]:
        """One-vs-rest by hand, so that the job can be cancelled between classes."""
        weights, intercept = np.zeros((features.shape[1], classes)), np.zeros(classes)
        rows, balance = features[bags], class_weights(labels[bags])
        for label in range(classes):
            progress.check()
            own = labels[bags] == label
            if own.all() or not own.any():
                intercept[label] = 1 if own.any() else -1
                continue
            estimator.fit(rows, own, sample_weight=balance)
            weights[:, label], intercept[label] = estimator.coef_[0], estimator.intercept_[0]
        return weights - weights.mean(axis=1, keepdims=True), intercept - intercept.mean()

    folds = group_folds(labels, groups, _FOLDS)
    held_out = np.zeros((len(labels), classes))
    for fold in np.unique(folds):
        weights, intercept = fitted(np.flatnonzero(folds != fold))
        held_out[folds == fold] = features[folds == fold] @ weights + intercept
    validation = can_be_held_out(labels, folds)
    return Solution(
        *fitted(np.arange(len(labels))), penalty, held_out[validation], labels[validation]
    )
