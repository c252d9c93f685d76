"""Simpler ways to classify the same bags, to set the model's score against."""

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.classifier import TrainingSet, fit_classifier
from milviewer.learning.features import Mix
from milviewer.learning.model import PatternModel
from milviewer.learning.settings import LearningSettings


@single_threaded_blas()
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
        "probe": fit_classifier(training, Mix(means=0.5, context=0.5), "ridge", progress)[0],
        "patterns": fit_classifier(training, Mix(patterns=1), settings.classifier, progress)[0],
    }
    parts = model.embedding.over_descriptions(
        lambda described: [c.scores(described).argmax(axis=1) for c in classifiers.values()],
        test,
        progress,
    )
    predicted = dict(zip(classifiers, np.hstack(parts), strict=True))
    return {"commonest": np.full(len(test), np.bincount(labels).argmax()), **predicted}
