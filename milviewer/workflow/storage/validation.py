"""Validation: whether the parts of a loaded file fit together, so that damage shows at once."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.learning.localisation.locator import Locator
from milviewer.learning.model import PatternModel
from milviewer.vision.maps.refining import LOOK_WIDTH
from milviewer.workflow.evaluation.evaluation import BASELINES, Evaluation


def is_valid_learner(learner: PatternModel) -> bool:
    """Whether a learner explains a blank bag, and its indices are all in range."""
    prototypes, patterns = learner.prototypes, learner.patterns
    try:
        classes = len(learner.classifier.intercept)
        with np.errstate(all="ignore"):
            return (
                _shapes_agree(learner)
                and not any(np.isnan(array).any() for array in _arrays(learner))
                and (learner.normal is None or 0 <= learner.normal.label < classes)
                and _index(prototypes.classes, classes)
                and _index(prototypes.clusters, len(learner.clustering.centres))
                and _index(patterns.classes, classes)
                and _index(patterns.members[:, 0], len(prototypes))
                and _index(patterns.members.ravel() + 1, len(prototypes) + 1)
                and bool(np.isfinite(learner.explain(_blank_bag(learner)).scores).all())
            )
    except (ArithmeticError, LookupError, TypeError, ValueError):
        return False


def is_valid_locator(locator: Locator, classes: int, features: int) -> bool:
    marked, count = locator.marked, locator.marked.shows.size
    return (
        locator.weights.shape == (classes, features)
        and locator.offsets.shape == locator.floors.shape == (classes,)
        and marked.vectors.shape == (count, features)
        and marked.looks.shape == (count, LOOK_WIDTH)
        and marked.classes.shape == marked.shows.shape == (count,)
        and marked.shows.dtype == bool
        and min(locator.reach, locator.enough_marks) > 0
        and all(a.dtype.kind in "bif" and np.isfinite(a).all() for a in _arrays(locator))
    )


def is_valid_evaluation(evaluation: Evaluation) -> bool:
    """Whether each fold answers for its test images, and the indices are all in range."""
    labels, classes, splits = evaluation.labels, len(evaluation.classes), evaluation.plan.splits
    tests = (evaluation.cases.firsts(test) for _, test in splits)
    return (
        labels.shape == evaluation.groups.shape == evaluation.cases.leaders.shape
        and _index(evaluation.cases.leaders, labels.size)
        and _index(labels + 1, classes + 1)
        and _index(evaluation.groups, labels.size)
        and evaluation.normal in (None, *range(classes))
        and 0 < len(splits) == len(evaluation.folds)
        and all(_index(side, labels.size) for split in splits for side in split)
        and all(
            fold.probabilities.shape == (len(test), classes)
            and fold.shown_by.shape == test.shape
            and _index(fold.shown_by, labels.size)
            and np.isfinite(fold.probabilities).all()
            and {"commonest"} <= fold.baselines.keys() <= BASELINES.keys()
            and all(
                a.shape == test.shape and _index(a, classes)
                for a in (fold.predicted, *fold.baselines.values())
            )
            and (fold.learner is None or is_valid_learner(fold.learner))
            for test, fold in zip(tests, evaluation.folds, strict=True)
        )
    )


def _shapes_agree(learner: PatternModel) -> bool:
    """Whether the arrays' shapes fit. A trial run would miss those that NumPy broadcasts."""
    clustering, prototypes, patterns = learner.clustering, learner.prototypes, learner.patterns
    classifier, features = learner.classifier, learner.classifier.features
    (clusters, width), (columns, classes) = clustering.centres.shape, classifier.weights.shape
    (landmarks, _), (count, _) = features.landmarks.shape, patterns.members.shape
    attention = learner.embedding.attention
    expected: list[tuple[tuple[int, ...], list[NDArray[Any] | None]]] = [
        ((width,), [clustering.scaling.centre, clustering.scaling.spread]),
        ((width, width), [clustering.scaling.whitening]),
        ((clusters,), [clustering.spreads]),
        ((len(prototypes), width), [prototypes.vectors]),
        ((len(prototypes),), [prototypes.classes, prototypes.clusters]),
        ((len(prototypes),), [prototypes.radii, prototypes.iterations, prototypes.saliences]),
        ((len(prototypes),), [attention.pulls] if attention else []),
        ((count,), [patterns.classes, patterns.inside, patterns.outside]),
        ((columns,), [features.centre]),
        ((landmarks,), [features.landmark_centre]),
        ((landmarks, classes), [classifier.landmark_weights]),
        ((classes,), [classifier.intercept]),
    ]
    return all(a is None or a.shape == shape for shape, arrays in expected for a in arrays)


def _blank_bag(learner: PatternModel) -> Bags:
    scaling = learner.embedding.context_scaling
    context = None if scaling is None else np.zeros((1, len(scaling.centre)))
    return Bags.packed(np.zeros((2, learner.clustering.centres.shape[1])), [2], context=context)


def _arrays(value: object) -> Iterator[NDArray[Any]]:
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        for field in fields(value):
            yield from _arrays(getattr(value, field.name))


def _index(numbers: Ints, count: int) -> bool:
    whole = numbers.dtype.kind in "iu" and numbers.ndim == 1
    return whole and bool(((numbers >= 0) & (numbers < count)).all())
