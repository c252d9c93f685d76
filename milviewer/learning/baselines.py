"""Simpler ways to classify the same bags, to set the model's score against."""

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.classifier import TrainingSet, fit_classifier
from milviewer.learning.features import Mix
from milviewer.learning.geometry import spans
from milviewer.learning.model import PatternModel
from milviewer.learning.settings import LearningSettings


def baseline_predictions(
    model: PatternModel,
    train: Bags,
    labels: Ints,
    test: Bags,
    settings: LearningSettings,
    progress: Progress | None = None,
) -> dict[str, Ints]:
    """Labels for ``test`` by the commonest class, a whole-image probe, and patterns alone."""
    progress = progress or Progress()
    training = TrainingSet.of(model.embedding, train, labels, progress)
    classifiers = {
        "probe": fit_classifier(training, Mix(means=0.5, context=0.5), "ridge", progress),
        "patterns": fit_classifier(training, Mix(patterns=1), settings.classifier, progress),
    }
    predicted = {name: np.empty(len(test), np.int64) for name in classifiers}
    for span in spans(len(test), len(model.classifier.weights)):
        described = model.embedding.describe(test.take(span), progress)
        for name, classifier in classifiers.items():
            predicted[name][span] = classifier.scores(described).argmax(axis=1)
    return {"commonest": np.full(len(test), np.bincount(labels).argmax()), **predicted}
