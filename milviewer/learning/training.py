"""The method from end to end: cluster, mine, find prototypes, embed, classify."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.classification.calibration import fit_inverse_temperature
from milviewer.learning.classification.classifier import (
    Classifier,
    TrainingSet,
    Variant,
    fit_classifiers,
)
from milviewer.learning.classification.features import Mix
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.clustering.corrections import (
    Corrections,
    clusters_to_switch_off,
    ignored_kinds,
)
from milviewer.learning.clustering.scaling import Scaling, fit_scaling
from milviewer.learning.groups import group_folds, group_numbers
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.attention import fit_attention
from milviewer.learning.patterns.embedding import Embedding
from milviewer.learning.patterns.mining import Patterns, mine_patterns
from milviewer.learning.patterns.prototypes import ClusteredInstances, fit_prototypes
from milviewer.learning.settings import LearningSettings

_PATTERNS_OF_A_LENGTH = 400
_PATTERNS_OF_AN_EMBEDDING = 160
_MOST_USUAL_SUPPORT = 0.1
_CALIBRATION_FOLDS = 4
_MOST_CHECKED_BAGS = 400
_MOST_CHECKED_WEAK_BAGS = 3000
_WEAK_ADJUSTED_ACCURACY = 0.5
_MOST_CHECKED_NUMBERS = 5_000_000
_LEAST_FACTOR = 0.05
_UNCORRECTED = Corrections()


def fit_model(
    bags: Bags,
    labels: Ints,
    settings: LearningSettings,
    *,
    clustering: Clustering | None = None,
    corrections: Corrections = _UNCORRECTED,
    progress: Progress | None = None,
) -> PatternModel:
    """Learn classes numbered from 0. Pass `fit_clustering`'s result to save finding it again."""
    progress = progress or Progress()
    return fit_with_variants(bags, labels, settings, (), clustering, corrections, progress)[0]


@single_threaded_blas()
def fit_with_variants(
    bags: Bags,
    labels: Ints,
    settings: LearningSettings,
    others: Sequence[Variant],
    clustering: Clustering | None,
    corrections: Corrections,
    progress: Progress,
) -> tuple[PatternModel, list[Classifier]]:
    """`fit_model`'s model, and other classifiers on its embedding, for little more work."""
    if len(np.unique(labels)) < 2:
        raise MilviewerError("There is only one class: give examples of at least two.")
    embedding = fit_embedding(bags, labels, settings, clustering, corrections, progress)
    progress.start("Weighing patterns")
    variant = Variant(_mix(bags) if settings.context else Mix(patterns=1), settings.classifier)
    training = TrainingSet.of(embedding, bags, labels, progress)
    fitted = fit_classifiers(training, [variant, *others], progress)
    classifier, adjusted_accuracy = fitted[variant]

    def held_out_scores(held: Bools) -> Floats:
        rest, quiet = (bags.take(~held), labels[~held]), progress.quiet()
        again = fit_embedding(*rest, settings, embedding.clustering, corrections, quiet)
        inner, _ = fit_classifiers(TrainingSet.of(again, *rest, quiet), [variant], quiet)[variant]
        return np.vstack(again.map_embedded(inner.scores, bags.take(held), quiet))

    if folds := _calibration_folds(bags, labels, adjusted_accuracy):
        scores = np.vstack(in_parallel(held_out_scores, folds))
        factor = fit_inverse_temperature(scores, np.concatenate([labels[held] for held in folds]))
        # The inner models saw fewer bags and overfit more, so half the correction is applied.
        classifier = classifier.scaled(min(max(factor, _LEAST_FACTOR), 1) ** 0.5)
    novelty = training.fit_novelty()
    return PatternModel(embedding, classifier, novelty), [fitted[other][0] for other in others]


def _calibration_folds(bags: Bags, labels: Ints, adjusted_accuracy: float) -> list[Bools]:
    """Inner folds in which to mine again, to correct the model's overconfidence.

    The classifier's own held-out bags helped to choose the patterns. That selection bias matters
    in a small set, and in a larger one with little signal.
    """
    most = (
        _MOST_CHECKED_BAGS
        if adjusted_accuracy > _WEAK_ADJUSTED_ACCURACY
        else _MOST_CHECKED_WEAK_BAGS
    )
    if len(bags) > most or len(bags.rows) * bags.n_features > _MOST_CHECKED_NUMBERS:
        return []
    folds = group_folds(labels, group_numbers(bags), _CALIBRATION_FOLDS)
    pairs = len(np.unique(labels * _CALIBRATION_FOLDS + folds))
    if pairs < (labels.max() + 1) * _CALIBRATION_FOLDS:
        return []
    # The folds estimate one number, so a large set needs no more held-out bags than a small one.
    needed = int(np.searchsorted(np.cumsum(np.bincount(folds)), _MOST_CHECKED_BAGS)) + 1
    return [folds == fold for fold in range(min(needed, _CALIBRATION_FOLDS))]


def _mix(bags: Bags) -> Mix:
    if bags.standardised and bags.parts is not None:
        # Most patterns of a case lie in pictures that show nothing, which attention passes over.
        return Mix(patterns=0.4, means=0.3, context=0.3)
    if bags.standardised:
        return Mix(patterns=0.55, means=0.25, context=0.05, rbf=0.2)
    return Mix(patterns=0.7, rbf=0.3)


@single_threaded_blas()
def fit_embedding(
    bags: Bags,
    labels: Ints,
    settings: LearningSettings,
    clustering: Clustering | None = None,
    corrections: Corrections = _UNCORRECTED,
    progress: Progress | None = None,
) -> Embedding:
    """Every step before the classifier."""
    progress = progress or Progress()
    if len(labels) != len(bags):
        raise MilviewerError(
            f"There are {len(bags)} bags but {len(labels)} labels: give one label for each bag."
        )
    clustering = clustering or fit_clustering(bags, labels, settings, progress)
    progress.start("Finding patterns")
    ignored = ignored_kinds(
        corrections.ignored, clustering, bags, corrections.samples, corrections.sides
    )
    clustered = ClusteredInstances.of(bags, labels, clustering, ignored, progress)
    mined = _mine(clustered, settings, progress)
    for kinds in corrections.switched_off:
        held = [clusters_to_switch_off(kind, clustering) for kind in kinds]
        mined = mined.take(~mined.containing(held))
    # Each (class, cluster) that a pattern uses gets one number, and one prototype.
    count = len(clustering.centres)
    pairs = np.where(mined.members < 0, -1, mined.classes[:, None] * count + mined.members)
    used, patterns = replace(mined, members=pairs).renumbered()
    prototypes = fit_prototypes(
        clustered, used // count, used % count, settings.whole_bags, progress
    )
    attention = None
    if settings.attention and clustering.scaling.directional:
        pointed = [
            (Batch.of(p.bag, clustering.scaling, ignored).points, p) for p in corrections.pointers
        ]
        attention = fit_attention(clustered, prototypes.vectors, settings.seed, progress, pointed)
    # An ignored region cannot be removed from a context vector, so that is left out.
    scaling = None if ignored else _context_scaling(clustered.batch.bags)
    return Embedding(
        clustering, ignored, prototypes, patterns, scaling, attention, settings.whole_bags
    )


def _context_scaling(bags: Bags) -> Scaling | None:
    if bags.context is None:
        return None
    return replace(fit_scaling(bags.context, bags), directional=False)


def _mine(
    clustered: ClusteredInstances, settings: LearningSettings, progress: Progress
) -> Patterns:
    holds = clustered.holds
    support = settings.support
    if support is None:
        # The support of a typical label. With classic features, rarer labels are worth a pattern.
        share = 1 if clustered.batch.bags.standardised else 1 / 4
        support = min(share * float(holds.mean()), _MOST_USUAL_SUPPORT)
    total = (
        _PATTERNS_OF_AN_EMBEDDING if clustered.batch.bags.standardised else _PATTERNS_OF_A_LENGTH
    )
    most = max(5, total // (int(clustered.classes.max()) + 1))
    return mine_patterns(holds, clustered.classes, support, settings.pattern_length, most, progress)
