"""The last step: a calibrated linear classifier on the embedded bags."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.calibration import fit_sharpness
from milviewer.learning.embedding import Description, Embedding
from milviewer.learning.features import Features, Mix, fit_kernel
from milviewer.learning.ridge import fit_ridge
from milviewer.learning.sampling import balanced_subset, group_numbers

_MOST_LANDMARKS = 1500


@dataclass(frozen=True, eq=False)
class Classifier:
    """Its scores are log-odds: their softmax gives the probabilities."""

    features: Features
    weights: Floats
    """(linear features, classes)"""
    landmark_weights: Floats
    baseline: Floats

    def scores(self, described: Description) -> Floats:
        linear = self.features.linear(described) @ self.weights
        whole = self.features.likeness(described) @ self.landmark_weights
        return (self.baseline + linear + whole).astype(np.float64)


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
        landmarks = balanced_subset(labels, _MOST_LANDMARKS)
        described = embedding.describe(bags.take(landmarks), progress)
        return cls(embedding, bags, labels, landmarks, described)


def fit_classifier(training: TrainingSet, mix: Mix, kind: str, progress: Progress) -> Classifier:
    kernel = fit_kernel(training.described, mix)
    labels = training.labels[training.landmarks]
    groups = group_numbers(training.bags)[training.landmarks]
    solution = fit_ridge(kernel.own, labels, groups, progress)
    sharpness = fit_sharpness(solution.held_out, solution.held_out_labels)
    duals = (sharpness * solution.duals).astype(np.float32)
    return Classifier(
        kernel.features,
        kernel.weighted.T @ duals,
        kernel.importance * duals[: len(kernel.features.landmarks)],
        sharpness * solution.intercept,
    )
