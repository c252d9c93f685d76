"""Tests the method beside simpler ways to classify the same bags."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.learning.classification.calibration import softmax
from milviewer.learning.classification.classifier import TrainingSet, Variant, fit_classifiers
from milviewer.learning.classification.features import Mix
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.embedding import EmbeddedBags
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_with_variants


@dataclass(frozen=True, eq=False)
class HeldOutResult:
    """A model, and its and its baselines' predictions for the test bags."""

    model: PatternModel
    probabilities: Floats
    """(test bags, classes)"""
    baselines: dict[str, Ints]
    """Labels by the "commonest" class, a whole-image "probe", and "patterns" alone."""


def fit_and_test(
    train: Bags,
    labels: Ints,
    test: Bags,
    settings: LearningSettings,
    corrections: Corrections,
    progress: Progress,
) -> HeldOutResult:
    """Fit the model and its baselines to ``train``, and only then show them ``test``."""
    alone = Variant(Mix(patterns=1), settings.classifier)
    model, others = fit_with_variants(train, labels, settings, [alone], None, corrections, progress)
    plain, variant = (
        model.embedding.without_patterns(),
        Variant(Mix(means=0.5, context=0.5), "ridge"),
    )
    training = TrainingSet.of(plain, train, labels, progress)
    prober, _ = fit_classifiers(training, [variant], progress)[variant]
    probe = np.vstack(plain.map_embedded(prober.scores, test, progress))

    def scores(embedded: EmbeddedBags) -> Floats:
        return np.stack([one.scores(embedded) for one in (model.classifier, *others)])

    own, patterns = np.hstack(model.embedding.map_embedded(scores, test, progress))
    baselines = {
        "commonest": np.full(len(test), np.bincount(labels).argmax()),
        "probe": probe.argmax(axis=1),
        "patterns": patterns.argmax(axis=1),
    }
    return HeldOutResult(model, softmax(own), baselines)
