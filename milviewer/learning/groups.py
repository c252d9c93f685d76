"""Groups of bags, which are held out whole."""

import numpy as np

from milviewer.core.arrays import Bools, Ints
from milviewer.core.bags import Bags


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


def can_be_held_out(labels: Ints, parts: Ints) -> Bools:
    """Which bags' classes are still in training when their group or fold is held out."""
    some_part = np.zeros(labels.max(initial=0) + 1, parts.dtype)
    some_part[labels] = parts
    return np.bincount(labels, parts != some_part[labels])[labels] > 0


def connected_groups(count: int, *pairs: Ints) -> Ints:
    """(count,): equal for the items that any chain of pairs joins."""
    edges = np.concatenate(pairs)
    if not len(edges):
        return np.arange(count)
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(edges), bool), tuple(edges.T)), shape=(count, count))
    return np.asarray(connected_components(graph, directed=False)[1], np.int64)
