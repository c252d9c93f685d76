"""Calibration: temperature scaling and class priors turn scores into probabilities."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.clustering.sampling import class_weights

_INVERSE_TEMPERATURE_RANGE = (0.01, 200.0)
_DEFAULT_INVERSE_TEMPERATURE = 2.0
_BISECTIONS = 14
_PRIOR_POWER = 0.5
"""A class's size counts by this power: 0 would treat all alike, and 1 would swamp a rare one."""
_MAX_IMBALANCE = 4
"""A class counts as at least the largest one's size over this, however rare it is."""


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


def fit_calibration(scores: Floats, labels: Ints) -> tuple[float, Floats]:
    """The inverse temperature and (classes,) shifts that calibrate held-out scores."""
    shifts = np.zeros(scores.shape[1])
    if len(np.unique(labels)) < 2:
        return _DEFAULT_INVERSE_TEMPERATURE, shifts
    if len(np.unique(labels)) < len(shifts):
        return fit_inverse_temperature(scores, labels), shifts
    # A nearly interpolating fit favours large classes on new bags, despite the class weights.
    shifts -= class_weights(labels) @ scores / len(labels)
    inverse_temperature = fit_inverse_temperature(scores + shifts, labels)
    counts = np.bincount(labels)
    sizes = np.log(np.maximum(counts, counts.max() / _MAX_IMBALANCE))
    return inverse_temperature, inverse_temperature * shifts + _PRIOR_POWER * (sizes - sizes.mean())


def fit_inverse_temperature(scores: Floats, labels: Ints) -> float:
    """The factor on held-out scores that minimises class-balanced log loss, by bisection."""
    weights = class_weights(labels)
    # Label smoothing by half a mistake, so that a few clean bags do not give certainty.
    smoothing = 0.5 / (len(labels) + 1)
    target = (1 - smoothing) * scores[np.arange(len(labels)), labels] + smoothing * scores.mean(
        axis=1
    )
    low, high = _INVERSE_TEMPERATURE_RANGE
    for _ in range(_BISECTIONS):
        middle = (low * high) ** 0.5
        slope = weights @ ((softmax(middle * scores) * scores).sum(axis=1) - target)
        low, high = (low, middle) if slope > 0 else (middle, high)
    return float(middle)
