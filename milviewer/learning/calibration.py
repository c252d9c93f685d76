"""Turns scores into probabilities that can be taken at their word."""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.sampling import class_weights

_SHARPNESS_RANGE = (0.01, 200.0)
_HALVINGS = 16


def softmax(scores: Floats) -> Floats:
    odds: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds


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
