"""Which bags stand for a large training set, and how much each bag counts."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags

_MOST_BAGS = 4000
_MOST_NUMBERS = 30_000_000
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


def class_weights(labels: Ints) -> Floats:
    """A weight for each bag, of mean 1, that gives every class the same total."""
    weights: Floats = 1 / np.bincount(labels)[labels]
    weights *= len(labels) / max(1, len(np.unique(labels)))
    return weights


def group_numbers(bags: Bags) -> Ints:
    """Each bag's group, from 0 up. A bag with no group is alone in one."""
    if bags.groups is None:
        return np.arange(len(bags))
    return np.unique(bags.groups, return_inverse=True)[1]


def group_folds(labels: Ints, groups: Ints, count: int) -> Ints:
    """Each bag's fold. Whole groups are dealt out in turn, class after class."""
    _, first, members = np.unique(groups, return_index=True, return_inverse=True)
    turns = np.argsort(np.argsort(labels[first], kind="stable"))
    return turns[members] % count
