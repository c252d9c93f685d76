"""Orders a class's patterns for a person to read."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.model import PatternModel

_REPEAT_PENALTY = 0.1
_LENGTH_PENALTY = 0.7
"""For each label. Any further one makes a pattern a little rarer elsewhere, even wallpaper."""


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
    merit = typicality(model)[own] * np.sqrt(weights + 0.01 * weights.max(initial=0) + 1e-12)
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
