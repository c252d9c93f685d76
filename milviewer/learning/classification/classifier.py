"""The last step: a calibrated linear classifier on the embedded bags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.learning.classification.calibration import fit_calibration
from milviewer.learning.classification.features import Features, Kernel, Mix, fit_kernel
from milviewer.learning.classification.ridge import (
    Solution,
    fit_large_ridges,
    fit_ridge,
    kernel_basis,
)
from milviewer.learning.clustering.sampling import balanced_subset, class_weights
from milviewer.learning.geometry import spans
from milviewer.learning.groups import group_numbers
from milviewer.learning.patterns.embedding import Description, Embedding

_MOST_EXACT = 1500
_LANDMARKS = 1200
_MOST_FOR_MARGINS = 5000


@dataclass(frozen=True)
class Variant:
    """What a classifier weighs, and how: by "ridge", "logistic" or "svm"."""

    mix: Mix
    kind: str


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


def fit_classifiers(
    training: TrainingSet, variants: Sequence[Variant], progress: Progress
) -> dict[Variant, tuple[Classifier, float]]:
    """Each variant's classifier, and its skill on held-out bags: 0 for guessing, 1 for no mistake.

    They share the work of comparing bags, and each comes out as it would alone.
    """
    variants = list(dict.fromkeys(variants))
    kernel, own = fit_kernel(training.described, [variant.mix for variant in variants])
    fitted = {}
    for kind in dict.fromkeys(variant.kind for variant in variants):
        mixes = [mix for mix, variant in enumerate(variants) if variant.kind == kind]
        some = replace(kernel, importances=kernel.importances[mixes])
        solutions = _solve(training, some, own[mixes], kind, progress)
        for mix, solution in zip(mixes, solutions, strict=True):
            fitted[variants[mix]] = _calibrated(kernel, mix, solution)
    return fitted


def _calibrated(kernel: Kernel, mix: int, solution: Solution) -> tuple[Classifier, float]:
    sharpness, shifts = fit_calibration(solution.held_out, solution.held_out_labels)
    weights = kernel.weights(mix, (sharpness * solution.duals).astype(np.float32))
    classifier = Classifier(kernel.features, *weights, sharpness * solution.intercept + shifts)
    right = (sharpness * solution.held_out + shifts).argmax(axis=1) == solution.held_out_labels
    hits = class_weights(solution.held_out_labels) @ right / max(1, len(right))
    return classifier, float((hits * len(shifts) - 1) / (len(shifts) - 1))


def _solve(
    training: TrainingSet, kernel: Kernel, own: Floats, kind: str, progress: Progress
) -> list[Solution]:
    """One for each of the kernel's mixes. ``own`` is (mixes, landmarks, landmarks)."""
    labels, landmarks, groups = training.labels, training.landmarks, group_numbers(training.bags)
    embedding = training.embedding
    if not kernel.importances[:, 0].any():
        embedding, kernel = embedding.without_patterns(), kernel.without_patterns()
    places = np.full(len(labels), -1)
    places[landmarks] = np.arange(len(landmarks))

    def to_landmarks(bags: Ints) -> Floats:
        values, new = own.take(places[bags], axis=1), places[bags] < 0
        values[:, new] = kernel(embedding.describe(training.bags.take(bags[new]), progress))
        return values

    def exact_ridge(values: Floats) -> Solution:
        progress.check()
        return fit_ridge(values, labels[landmarks], groups[landmarks], progress)

    if kind == "ridge" and len(landmarks) < len(labels):
        return fit_large_ridges(own, to_landmarks, labels, groups, progress)
    ridges = in_parallel(exact_ridge, own)
    if kind == "ridge":
        return ridges
    from milviewer.learning.classification.margins import fit_margins

    bags = balanced_subset(labels, _MOST_FOR_MARGINS)
    steps = spans(len(bags), len(kernel.features.centre))
    compared = np.concatenate([to_landmarks(bags[step]) for step in steps], axis=1)
    solutions = []
    for ridge, basis, values in zip(ridges, map(kernel_basis, own), compared, strict=True):
        features = values @ basis
        fitted = fit_margins(kind, features, labels[bags], groups[bags], ridge.strength, progress)
        solutions.append(replace(fitted, duals=basis @ fitted.duals))
    return solutions
