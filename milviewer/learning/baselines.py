"""Simpler ways to classify the same bags, to set the model's score against."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.classifier import TrainingSet, fit_classifier
from milviewer.learning.embedding import Embedding
from milviewer.learning.features import Mix
from milviewer.learning.matching import Prototypes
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

    def predicted(embedding: Embedding, mix: Mix, kind: str) -> Ints:
        training = TrainingSet.of(embedding, train, labels, progress)
        classifier, _ = fit_classifier(training, mix, kind, progress)
        scores = embedding.over_descriptions(classifier.scores, test, progress)
        return np.asarray(np.vstack(scores).argmax(axis=1))

    # The probe weighs no pattern, and matching them is most of the work.
    nothing = np.empty(0, np.int64)
    prototypes = Prototypes(*(column[nothing] for column in vars(model.prototypes).values()))
    bare = replace(model.embedding, patterns=model.patterns.take(nothing), prototypes=prototypes)
    return {
        "commonest": np.full(len(test), np.bincount(labels).argmax()),
        "probe": predicted(bare, Mix(means=0.5, context=0.5), "ridge"),
        "patterns": predicted(model.embedding, Mix(patterns=1), settings.classifier),
    }
