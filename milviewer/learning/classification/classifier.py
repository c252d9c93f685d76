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
from milviewer.learning.classification.novelty import NoveltyDetector, fit_novelty_detector
from milviewer.learning.classification.ridge import (
    Solution,
    fit_large_ridges,
    fit_ridge,
    kernel_basis,
)
from milviewer.learning.clustering.sampling import balanced_subset, class_weights
from milviewer.learning.geometry import spans
from milviewer.learning.groups import group_numbers
from milviewer.learning.patterns.embedding import EmbeddedBags, Embedding

_HARD_RATES = (1.0, 4.0, 16.0)
_SOFT_RATES = (0.5, 2.0)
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
    """A linear classifier of embedded bags. The scores' softmax gives the probabilities."""

    features: Features
    weights: Floats
    """(linear features, classes)"""
    landmark_weights: Floats
    """(landmarks, classes): on the RBF kernel. It has no rows where that is left out."""
    intercept: Floats
    """(classes,)"""

    def scaled(self, factor: float) -> "Classifier":
        """This classifier with its scores multiplied: the same predictions, other probabilities."""
        weights, landmark_weights = factor * self.weights, factor * self.landmark_weights
        return Classifier(self.features, weights, landmark_weights, factor * self.intercept)

    def parts(self, embedded: EmbeddedBags) -> Floats:
        """(3, bags, classes): the scores from the patterns, the mean instance and the whole bag."""
        ends = self.features.block_ends(embedded)
        blocks = np.split(self.features.linear(embedded), ends, axis=1)
        parts = np.stack(list(map(np.matmul, blocks, np.split(self.weights, ends))), dtype=float)
        parts[-1] += self.features.rbf(embedded) @ self.landmark_weights
        return parts

    def scores(self, embedded: EmbeddedBags) -> Floats:
        """(bags, classes)"""
        scores: Floats = self.intercept + self.parts(embedded).sum(axis=0)
        return scores


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The training bags, with the landmarks embedded: all the bags, unless very many."""

    embedding: Embedding
    bags: Bags
    labels: Ints
    landmarks: Ints
    embedded: EmbeddedBags

    @classmethod
    def of(
        cls, embedding: Embedding, bags: Bags, labels: Ints, progress: Progress
    ) -> "TrainingSet":
        landmarks = balanced_subset(labels, _LANDMARKS if len(bags) > _MOST_EXACT else len(bags))
        embedded = embedding.embed(bags.take(landmarks), progress)
        return cls(embedding, bags, labels, landmarks, embedded)

    def fit_novelty(self) -> NoveltyDetector:
        groups = group_numbers(self.bags)[self.landmarks]
        return fit_novelty_detector(self.embedded.global_features, groups)


def fit_classifiers(
    training: TrainingSet, variants: Sequence[Variant], progress: Progress
) -> dict[Variant, tuple[Classifier, float]]:
    """Each variant's classifier, and its adjusted balanced accuracy on held-out bags.

    That is 0 for chance and 1 for no mistake. The variants share the kernel's computation, and
    each comes out as it would alone.
    """
    rates = _HARD_RATES if training.embedding.attention is None else _SOFT_RATES
    variants = list(dict.fromkeys(variants))
    kernel, gram = fit_kernel(training.embedded, [variant.mix for variant in variants], rates)
    fitted = {}
    for kind in dict.fromkeys(variant.kind for variant in variants):
        mixes = [mix for mix, variant in enumerate(variants) if variant.kind == kind]
        some = replace(kernel, importances=kernel.importances[mixes])
        solutions = _solve(training, some, gram[mixes], kind, progress)
        for mix, solution in zip(mixes, solutions, strict=True):
            fitted[variants[mix]] = _calibrated(kernel, mix, solution)
    return fitted


def _calibrated(kernel: Kernel, mix: int, solution: Solution) -> tuple[Classifier, float]:
    inverse_temperature, shifts = fit_calibration(solution.held_out, solution.held_out_labels)
    weights = kernel.weights(mix, (inverse_temperature * solution.duals).astype(np.float32))
    classifier = Classifier(
        kernel.features, *weights, inverse_temperature * solution.intercept + shifts
    )
    predicted = (inverse_temperature * solution.held_out + shifts).argmax(axis=1)
    right = predicted == solution.held_out_labels
    accuracy = class_weights(solution.held_out_labels) @ right / max(1, len(right))
    return classifier, float((accuracy * len(shifts) - 1) / (len(shifts) - 1))


def _solve(
    training: TrainingSet, kernel: Kernel, gram: Floats, kind: str, progress: Progress
) -> list[Solution]:
    """A solution for each of the kernel's mixes. ``gram`` is (mixes, landmarks, landmarks)."""
    labels, landmarks, groups = training.labels, training.landmarks, group_numbers(training.bags)
    embedding = training.embedding
    places = np.full(len(labels), -1)
    places[landmarks] = np.arange(len(landmarks))

    def to_landmarks(bags: Ints) -> Floats:
        values, new = gram.take(places[bags], axis=1), places[bags] < 0
        values[:, new] = kernel(embedding.embed(training.bags.take(bags[new]), progress))
        return values

    def exact_ridge(values: Floats) -> Solution:
        progress.check()
        return fit_ridge(values, labels[landmarks], groups[landmarks], progress)

    if kind == "ridge" and len(landmarks) < len(labels):
        return fit_large_ridges(gram, to_landmarks, labels, groups, progress)
    ridges = in_parallel(exact_ridge, gram)
    if kind == "ridge":
        return ridges
    from milviewer.learning.classification.margins import fit_margins

    bags = balanced_subset(labels, _MOST_FOR_MARGINS)
    steps = spans(len(bags), len(kernel.features.centre))
    compared = np.concatenate([to_landmarks(bags[step]) for step in steps], axis=1)
    solutions = []
    for ridge, basis, values in zip(ridges, map(kernel_basis, gram), compared, strict=True):
        features = values @ basis
        fitted = fit_margins(kind, features, labels[bags], groups[bags], ridge.penalty, progress)
        solutions.append(replace(fitted, duals=basis @ fitted.duals))
    return solutions
