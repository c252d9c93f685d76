"""Training with a normal class: alone, beside other classes, and for a share to be caught."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.anomaly.calibration import fit_normal_class
from milviewer.learning.anomaly.thresholds import catch_threshold
from milviewer.learning.classification.classifier import Classifier, TrainingSet
from milviewer.learning.classification.features import Mix, fit_kernel
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.corrections import Corrections
from milviewer.learning.groups import group_folds, group_numbers
from milviewer.learning.model import PatternModel
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_embedding, fit_model

_FOLDS = 4
_ENOUGH_HELD_OUT = 2000


@single_threaded_blas()
def fit_one_class(
    bags: Bags,
    settings: LearningSettings,
    clustering: Clustering | None,
    corrections: Corrections,
    progress: Progress,
) -> PatternModel:
    """A one-class model: the patterns of normal bags, and a classifier whose weights are zero."""
    labels, plain = np.zeros(len(bags), np.int64), replace(settings, attention=False)
    embedding = fit_embedding(bags, labels, plain, clustering, corrections, progress)
    training = TrainingSet.of(embedding, bags, labels, progress)
    kernel, _ = fit_kernel(training.embedded, [Mix(patterns=1)], (1.0,))
    weights = kernel.weights(0, np.zeros((len(training.landmarks), 2), np.float32))
    novelty = training.fit_novelty()
    return PatternModel(embedding, Classifier(kernel.features, *weights, np.zeros(2)), novelty)


def with_normal_class(
    model: PatternModel,
    bags: Bags,
    labels: Ints,
    label: int,
    catch: float | None,
    settings: LearningSettings,
    corrections: Corrections,
    progress: Progress,
) -> PatternModel:
    """The model with an anomaly detector for the class ``label``, and a threshold for ``catch``."""
    normal = fit_normal_class(model.embedding, bags, labels, label, progress)
    if catch is None or normal.is_alone:
        return replace(model, normal=normal)

    def held_out_odds(held: Bools) -> Floats:
        present, own = np.unique(labels[~held], return_inverse=True)
        if label not in present:
            return np.empty(0)
        rest, quiet, clustering = bags.take(~held), progress.quiet(), model.clustering
        if len(present) == 1:
            inner = fit_one_class(rest, settings, clustering, corrections, quiet)
        else:
            inner = fit_model(
                rest, own, settings, clustering=clustering, corrections=corrections, progress=quiet
            )
        known = fit_normal_class(inner.embedding, rest, own, present.tolist().index(label), quiet)
        predicted = replace(inner, normal=known).predict(bags.take(held & others), quiet)
        progress.advance()
        return known.odds(predicted.scores)

    # The whole method is fitted again, since bags that chose its prototypes would look too easy.
    others = labels != label
    folds = group_folds(others.astype(np.int64), group_numbers(bags), _FOLDS)
    counts = np.bincount(folds[others])
    needed = np.flatnonzero((counts > 0) & (np.cumsum(counts) - counts < _ENOUGH_HELD_OUT))
    progress.start("Setting the threshold", len(needed))
    odds = np.concatenate(in_parallel(held_out_odds, [folds == fold for fold in needed]))
    return replace(model, normal=replace(normal, threshold=catch_threshold(odds, catch)))
