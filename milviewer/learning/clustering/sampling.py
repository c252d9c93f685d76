"""Which bags stand for a large training set, and how much each bag counts."""

import math

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError

_MOST_BAGS = 4000
_MOST_NUMBERS = 30_000_000
_MOST_NUMBERS_FOR_SCALING = 4_000_000
_FEWEST_BAGS_OF_A_CLASS = 10


def balanced_subset(labels: Ints, limit: int) -> Ints:
    """About ``limit`` bags, evenly spaced in each class. Only the largest classes lose any."""
    counts = np.bincount(labels)
    if len(labels) <= limit:
        return np.arange(len(labels))
    ordered = np.sort(counts)
    fair_shares = (limit - np.cumsum(ordered) + ordered) // np.arange(len(counts), 0, -1)
    quota = max(1, int(fair_shares.max()))
    kept = [
        np.flatnonzero(labels == label)[np.arange(min(count, quota)) * count // min(count, quota)]
        for label, count in enumerate(counts)
        if count
    ]
    return np.sort(np.concatenate(kept))


def searched_bags(bags: Bags, labels: Ints) -> Ints:
    """The bags in which clusters, patterns and prototypes are sought: all, unless very many."""
    fitting = int(_MOST_NUMBERS / (bags.sizes.mean() * bags.n_features))
    fewest = _FEWEST_BAGS_OF_A_CLASS * (int(labels.max()) + 1)
    return balanced_subset(labels, max(fewest, min(_MOST_BAGS, fitting)))


def scaling_sample(bags: Bags) -> Floats:
    """(some instances, features): those that the scaling is fitted on. All, unless very many."""
    rows = bags.rows if bags.weights is None else bags.rows[bags.weights[bags.rows] > 0]
    if not len(rows):
        raise MilviewerError("Every instance has weight 0: give some a weight above 0.")
    stride = len(rows) * bags.n_features // _MOST_NUMBERS_FOR_SCALING + 1
    if stride == 1 or bags.standardised:
        return bags.instances[rows[::stride]]
    # In step with the bags' size, it would meet the same places of every bag and no others.
    while math.gcd(stride, np.gcd.reduce(bags.sizes)) > 1:
        stride += 1
    # A column that looks constant is dropped, so each brings a row that differs, if there is one.
    sample = bags.instances[rows[::stride]]
    flat = np.flatnonzero((sample == sample[0]).all(axis=0))
    differing = (bags.instances[np.ix_(rows, flat)] != sample[0, flat]).argmax(axis=0)
    return np.vstack([sample, bags.instances[rows[np.unique(differing[differing > 0])]]])


def class_weights(labels: Ints) -> Floats:
    """A weight for each bag, of mean 1, that gives every class the same total."""
    weights: Floats = 1 / np.bincount(labels)[labels]
    weights *= len(labels) / max(1, len(np.unique(labels)))
    return weights
