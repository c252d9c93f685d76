"""The method from end to end: cluster, mine, find prototypes, embed, classify."""

from dataclasses import replace

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.learning.classifier import TrainingSet, fit_classifier
from milviewer.learning.clusters import Clustering, fit_clustering
from milviewer.learning.corrections import Corrections, clusters_of_kind, ignored_kinds
from milviewer.learning.embedding import Embedding
from milviewer.learning.familiarity import fit_familiarity
from milviewer.learning.features import Mix
from milviewer.learning.mining import Patterns, mine_patterns
from milviewer.learning.model import PatternModel
from milviewer.learning.prototypes import Labelled, fit_prototypes
from milviewer.learning.sampling import group_numbers
from milviewer.learning.scaling import fit_scaling
from milviewer.learning.settings import LearningSettings

_PATTERNS_OF_A_LENGTH = 400
_SUPPORT_RANGE = (0.02, 0.1)
_UNCORRECTED = Corrections()


@single_threaded_blas()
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
    if len(np.unique(labels)) < 2:
        raise MilviewerError("There is only one class: give examples of at least two.")
    embedding = fit_embedding(bags, labels, settings, clustering, corrections, progress)
    progress.start("Weighing patterns")
    training = TrainingSet.of(embedding, bags, labels, progress)
    mix = _mix(bags) if settings.context else Mix(patterns=1)
    classifier = fit_classifier(training, mix, settings.classifier, progress)
    groups = group_numbers(bags)[training.landmarks]
    return PatternModel(embedding, classifier, fit_familiarity(training.described.gist, groups))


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
    count = len(clustering.centres)
    pairs = np.where(mined.members < 0, -1, mined.classes[:, None] * count + mined.members)
    used, patterns = replace(mined, members=pairs).renumbered()
    prototypes = fit_prototypes(labelled, used // count, used % count, progress)
    # A context vector cannot forget a region.
    context = None if corrections.ignored else labelled.batch.bags.context
    scaling = None if context is None else fit_scaling(context, bags.standardised, len(context))
    scaling = scaling and replace(scaling, directional=False)
    return Embedding(clustering, ignored, prototypes, patterns, scaling)


def _mine(labelled: Labelled, settings: LearningSettings, progress: Progress) -> Patterns:
    holds = np.zeros((len(labelled.bags), len(labelled.centres)), bool)
    holds[labelled.owners, labelled.clusters] = True
    support = settings.support
    if support is None:
        # That of a typical label: bags of few instances hold each label seldom.
        support = float(np.clip(holds.mean(), *_SUPPORT_RANGE))
    most = max(5, _PATTERNS_OF_A_LENGTH // (int(labelled.classes.max()) + 1))
    return mine_patterns(holds, labelled.classes, support, settings.pattern_length, most, progress)
