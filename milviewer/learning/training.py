"""The method from end to end: cluster, mine, find prototypes, embed, classify."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel, single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.classification.calibration import fit_sharpness
from milviewer.learning.classification.classifier import (
    Classifier,
    TrainingSet,
    Variant,
    fit_classifiers,
)
from milviewer.learning.classification.familiarity import fit_familiarity
from milviewer.learning.classification.features import Mix
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.clustering.corrections import Corrections, clusters_of_kind, ignored_kinds
from milviewer.learning.clustering.scaling import Scaling, fit_scaling
from milviewer.learning.groups import group_folds, group_numbers
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.embedding import Embedding
from milviewer.learning.patterns.mining import Patterns, mine_patterns
from milviewer.learning.patterns.prototypes import Labelled, fit_prototypes
from milviewer.learning.settings import LearningSettings

_PATTERNS_OF_A_LENGTH = 400
_MOST_USUAL_SUPPORT = 0.1
_CHECKING_FOLDS = 4
_MOST_CHECKED_BAGS = 400
_MOST_CHECKED_WEAK_BAGS = 3000
_LITTLE_SKILL = 0.5
_MOST_CHECKED_NUMBERS = 5_000_000
_LEAST_EARNED = 0.05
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
    return fit_with_rivals(bags, labels, settings, (), clustering, corrections, progress)[0]


@single_threaded_blas()
def fit_with_rivals(
    bags: Bags,
    labels: Ints,
    settings: LearningSettings,
    rivals: Sequence[Variant],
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
    fitted = fit_classifiers(training, [variant, *rivals], progress)
    classifier, skill = fitted[variant]

    def held_out_scores(held: Bools) -> Floats:
        rest, quiet = (bags.take(~held), labels[~held]), progress.quiet()
        again = fit_embedding(*rest, settings, embedding.clustering, corrections, quiet)
        judge, _ = fit_classifiers(TrainingSet.of(again, *rest, quiet), [variant], quiet)[variant]
        return np.vstack(again.over_descriptions(judge.scores, bags.take(held), quiet))

    if folds := _checking_folds(bags, labels, skill):
        scores = np.vstack(in_parallel(held_out_scores, folds))
        earned = fit_sharpness(scores, np.concatenate([labels[held] for held in folds]))
        # The folds' models saw fewer bags and were flattered more, so half the correction is made.
        classifier = classifier.times(min(max(earned, _LEAST_EARNED), 1) ** 0.5)
    familiarity = fit_familiarity(training.described.gist, group_numbers(bags)[training.landmarks])
    return PatternModel(embedding, classifier, familiarity), [fitted[rival][0] for rival in rivals]


def _checking_folds(bags: Bags, labels: Ints, skill: float) -> list[Bools]:
    """Folds in which to mine again, to see how much of its confidence the model has earned.

    The classifier's own held-out bags helped to choose the patterns. That flatters a small set,
    and a larger one in which there is little to find.
    """
    most = _MOST_CHECKED_BAGS if skill > _LITTLE_SKILL else _MOST_CHECKED_WEAK_BAGS
    if len(bags) > most or len(bags.rows) * bags.n_features > _MOST_CHECKED_NUMBERS:
        return []
    folds = group_folds(labels, group_numbers(bags), _CHECKING_FOLDS)
    pairs = len(np.unique(labels * _CHECKING_FOLDS + folds))
    if pairs < (labels.max() + 1) * _CHECKING_FOLDS:
        return []
    # They measure one number, so a large set needs no more held-out bags than a small one has.
    needed = int(np.searchsorted(np.cumsum(np.bincount(folds)), _MOST_CHECKED_BAGS)) + 1
    return [folds == fold for fold in range(min(needed, _CHECKING_FOLDS))]


def _mix(bags: Bags) -> Mix:
    if bags.standardised:
        return Mix(patterns=0.5, means=0.25, context=0.25)
    return Mix(patterns=0.7, likeness=0.3)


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
    ignored = ignored_kinds(corrections.ignored, clustering)
    labelled = Labelled.of(bags, labels, clustering, ignored, progress)
    mined = _mine(labelled, settings, progress)
    for kinds in corrections.switched_off:
        held = [clusters_of_kind(kind, clustering) for kind in kinds]
        mined = mined.take(~mined.containing(held))
    # Each (class, cluster) that a pattern uses gets one number, and one prototype.
    count = len(clustering.centres)
    pairs = np.where(mined.members < 0, -1, mined.classes[:, None] * count + mined.members)
    used, patterns = replace(mined, members=pairs).renumbered()
    prototypes = fit_prototypes(labelled, used // count, used % count, progress)
    # A context vector cannot forget a region.
    scaling = None if corrections.ignored else _context_scaling(labelled.batch.bags)
    return Embedding(clustering, ignored, prototypes, patterns, scaling)


def _context_scaling(bags: Bags) -> Scaling | None:
    if bags.context is None:
        return None
    return replace(fit_scaling(bags.context, bags.standardised, len(bags)), directional=False)


def _mine(labelled: Labelled, settings: LearningSettings, progress: Progress) -> Patterns:
    holds = np.zeros((len(labelled.bags), len(labelled.centres)), bool)
    holds[labelled.owners, labelled.clusters] = True
    support = settings.support
    if support is None:
        # That of a typical label. Under hand-made features, even a rare one is worth a pattern.
        share = 1 if labelled.batch.bags.standardised else 1 / 4
        support = min(share * float(holds.mean()), _MOST_USUAL_SUPPORT)
    most = max(5, _PATTERNS_OF_A_LENGTH // (int(labelled.classes.max()) + 1))
    return mine_patterns(holds, labelled.classes, support, settings.pattern_length, most, progress)
