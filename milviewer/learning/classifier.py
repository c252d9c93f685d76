"""The last step: a calibrated linear classifier on the embedded bags."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.calibration import fit_calibration
from milviewer.learning.embedding import Description, Embedding
from milviewer.learning.features import Features, Kernel, Mix, fit_kernel
from milviewer.learning.geometry import spans
from milviewer.learning.groups import group_numbers
from milviewer.learning.ridge import Solution, fit_large_ridge, fit_ridge, kernel_basis
from milviewer.learning.sampling import balanced_subset, class_weights

_MOST_EXACT = 1500
_LANDMARKS = 1200
_MOST_FOR_MARGINS = 5000


@dataclass(frozen=True, eq=False)
class Classifier:
    """Its scores are log-odds: their softmax gives the probabilities."""

    features: Features
    weights: Floats
    """(linear features, classes)"""
    landmark_weights: Floats
    """(landmarks, classes): on the likeness. It has no rows where that is left out."""
    baseline: Floats
    """(classes,)"""

    def times(self, factor: float) -> "Classifier":
        """The same choices, with other confidence."""
        weights, landmark_weights = factor * self.weights, factor * self.landmark_weights
        return Classifier(self.features, weights, landmark_weights, factor * self.baseline)

    def parts(self, described: Description) -> Floats:
        """(3, bags, classes): from the patterns, the mean instance, and the bag as a whole."""
        ends = self.features.block_ends(described)
        blocks = np.split(self.features.linear(described), ends, axis=1)
        parts = np.stack(list(map(np.matmul, blocks, np.split(self.weights, ends))), dtype=float)
        parts[-1] += self.features.likeness(described) @ self.landmark_weights
        return parts

    def scores(self, described: Description) -> Floats:
        """(bags, classes)"""
        scores: Floats = self.baseline + self.parts(described).sum(axis=0)
        return scores


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training bags, with a description of the landmarks: all of them, unless very many."""

    embedding: Embedding
    bags: Bags
    labels: Ints
    landmarks: Ints
    described: Description

    @classmethod
    def of(
        cls, embedding: Embedding, bags: Bags, labels: Ints, progress: Progress
    ) -> "TrainingSet":
        landmarks = balanced_subset(labels, _LANDMARKS if len(bags) > _MOST_EXACT else len(bags))
        described = embedding.describe(bags.take(landmarks), progress)
        return cls(embedding, bags, labels, landmarks, described)


def fit_classifier(
    training: TrainingSet, mix: Mix, kind: str, progress: Progress
) -> tuple[Classifier, float]:
    """The classifier, and its skill on held-out bags: 0 for guessing, 1 for no mistake."""
    kernel = fit_kernel(training.described, mix)
    progress.check()
    solution = _solve(training, kernel, kind, progress)
    sharpness, shifts = fit_calibration(solution.held_out, solution.held_out_labels)
    duals = (sharpness * solution.duals).astype(np.float32)
    classifier = Classifier(
        kernel.features,
        kernel.weighted.T @ duals,
        kernel.importance * duals[: len(kernel.features.landmarks)],
        sharpness * solution.intercept + shifts,
    )
    right = (sharpness * solution.held_out + shifts).argmax(axis=1) == solution.held_out_labels
    hits = class_weights(solution.held_out_labels) @ right / max(1, len(right))
    return classifier, float((hits * len(shifts) - 1) / (len(shifts) - 1))


def _solve(training: TrainingSet, kernel: Kernel, kind: str, progress: Progress) -> Solution:
    labels, landmarks, groups = training.labels, training.landmarks, group_numbers(training.bags)

    def to_landmarks(bags: Ints) -> Floats:
        return kernel(training.embedding.describe(training.bags.take(bags), progress))

    if kind == "ridge" and len(landmarks) < len(labels):
        return fit_large_ridge(kernel.own, to_landmarks, labels, groups, progress)
    ridge = fit_ridge(kernel.own, labels[landmarks], groups[landmarks], progress)
    if kind == "ridge":
        return ridge
    from milviewer.learning.margins import fit_margins

    bags, basis = balanced_subset(labels, _MOST_FOR_MARGINS), kernel_basis(kernel.own)
    steps = spans(len(bags), kernel.weighted.shape[1])
    features = np.vstack([to_landmarks(bags[step]) @ basis for step in steps])
    fitted = fit_margins(kind, features, labels[bags], groups[bags], ridge.strength, progress)
    return replace(fitted, duals=basis @ fitted.duals)
