"""Orders a class's patterns and prototypes for a person to read."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.geometry import squared_distances, squared_norms
from milviewer.learning.model import PatternModel

_REPEAT_PENALTY = 0.3
_LENGTH_PENALTY = 0.85
"""For each label. Any further one makes a pattern a little rarer elsewhere, even wallpaper."""
_SAME_END = 0.1
"""Two runs ended in one place if their squared distance is within this share of a match radius."""


def typicality(model: PatternModel) -> Floats:
    """(patterns,): high for one that many of its class's bags hold, and few others.

    The ground round a thing takes after it, and is as frequent. It is told by its little weight.
    """
    inside, outside = model.patterns.inside, model.patterns.outside
    precision = inside / (inside + (len(model.classifier.intercept) - 1) * outside)
    saliences = np.append(np.minimum(model.prototypes.saliences, 1), 1)
    faintest = saliences[model.patterns.members].min(axis=1)
    return np.asarray((np.maximum(inside - outside, 0) + 1e-3) * precision**2 * faintest**4)


def distinct_patterns(model: PatternModel, class_index: int) -> Ints:
    """The class's patterns, best first. One that shares earlier ones' prototypes ranks lower."""
    patterns = model.patterns
    own = np.flatnonzero(patterns.classes == class_index)
    weights = np.maximum(model.pattern_weights[own], 0)
    # Among hundreds of patterns, some of the ground's go with a class by chance, but weigh little.
    merit = typicality(model)[own] * (weights + 0.01 * weights.max(initial=0) + 1e-12)
    members = patterns.members[own]
    merit *= _LENGTH_PENALTY ** (members >= 0).sum(axis=1)
    uses = np.zeros(len(model.prototypes) + 1)
    order = []
    for _ in own:
        best = int(np.argmax(merit * _REPEAT_PENALTY ** uses[members].sum(axis=1).clip(max=30)))
        order.append(best)
        uses[patterns.prototypes_of(own[best])] += 1
        merit[best] = -1
    return own[order]


def telling_prototypes(model: PatternModel, class_index: int) -> Ints:
    """The class's prototypes, those of its best patterns first.

    Several runs of Algorithm 1 often end in one place. Of those, the one that came from farthest
    leads, since its replay has most to show.
    """
    prototypes = model.prototypes
    members = model.patterns.members[distinct_patterns(model, class_index)]
    ranks = np.nonzero(members >= 0)[0]
    own, firsts = np.unique(members[members >= 0], return_index=True)
    own = own[np.lexsort((-prototypes.iterations[own], ranks[firsts]))]
    if not len(own):
        return own
    ends, starts = prototypes.vectors[own], model.clustering.centres[prototypes.clusters[own]]
    together = squared_distances(ends, ends) <= _SAME_END * prototypes.radii[own]
    np.fill_diagonal(together, True)
    return own[np.lexsort((-squared_norms(ends - starts), together.argmax(axis=1)))]
