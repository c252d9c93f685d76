"""Gathers clusters into a few families, such as leaf, soil and hand."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import single_threaded_blas

MOST_FAMILIES = 12


@single_threaded_blas()
def gather_families(centres: Floats, sizes: Ints) -> Ints:
    """The family of each cluster. Families are numbered from the one with most instances.

    The linkage is average, by cosine. Ward's evens out the families' sizes, and so splits a wide
    background in three while it lumps rare things together.
    """
    from scipy.cluster.hierarchy import linkage

    count = len(centres)
    families = np.arange(count)
    if count > MOST_FAMILIES:
        unit = centres / (np.linalg.norm(centres, axis=1, keepdims=True) + 1e-12)
        distances = np.maximum(1 - unit @ unit.T, 0)[np.triu_indices(count, 1)]
        # `cut_tree` takes seconds for many clusters, and `fcluster` gives too few on a tie.
        merges = linkage(distances, "average")[: count - MOST_FAMILIES, :2]
        for step, (one, other) in enumerate(merges):
            families[(families == one) | (families == other)] = count + step
        families = np.unique(families, return_inverse=True)[1]
    ranks: Ints = np.argsort(-np.bincount(families, sizes), kind="stable").argsort()
    return ranks[families]
