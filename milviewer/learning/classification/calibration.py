"""Turns scores into probabilities that can be taken at their word."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.clustering.sampling import class_weights

_SHARPNESS_RANGE = (0.01, 200.0)
_UNTESTED_SHARPNESS = 2.0
_HALVINGS = 14
_PRIOR_POWER = 0.5
"""A class's size counts by this power: 0 would treat all alike, and 1 would swamp a rare one."""
_MOST_LOPSIDED = 4
"""A class counts as at least the largest one's size over this, however rare it is."""


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def fit_calibration(scores: Floats, labels: Ints) -> tuple[float, Floats]:
    """A factor and (classes,) shifts, by which held-out (bags, classes) scores predict labels."""
    shifts = np.zeros(scores.shape[1])
    if len(np.unique(labels)) < 2:
        return _UNTESTED_SHARPNESS, shifts
    if len(np.unique(labels)) < len(shifts):
        return fit_sharpness(scores, labels), shifts
    # A close fit favours large classes on new bags by an amount that weights do not control.
    shifts -= class_weights(labels) @ scores / len(labels)
    sharpness = fit_sharpness(scores + shifts, labels)
    counts = np.bincount(labels)
    sizes = np.log(np.maximum(counts, counts.max() / _MOST_LOPSIDED))
    return sharpness, sharpness * shifts + _PRIOR_POWER * (sizes - sizes.mean())


def fit_sharpness(scores: Floats, labels: Ints) -> float:
    """The factor on held-out scores whose softmax best predicts their labels."""
    weights = class_weights(labels)
    # Half a mistake is assumed, so that a few clean bags do not give certainty.
    doubt = 0.5 / (len(labels) + 1)
    wanted = (1 - doubt) * scores[np.arange(len(labels)), labels] + doubt * scores.mean(axis=1)
    low, high = _SHARPNESS_RANGE
    for _ in range(_HALVINGS):
        middle = (low * high) ** 0.5
        slope = weights @ ((softmax(middle * scores) * scores).sum(axis=1) - wanted)
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float(middle)
