"""Thresholds from held-out scores, which new bags are to respect at a stated rate."""

import math
from statistics import NormalDist

import numpy as np

from milviewer.core.arrays import Floats

_PASSING = 0.975


def normal_limit(anomalies: Floats) -> float:
    """The 97.5 % prediction limit of normal scores: the larger of the quantile and Student's t."""
    from scipy.special import stdtrit

    if (count := len(anomalies)) < 2:
        return float(anomalies[0])
    reach = stdtrit(count - 1, _PASSING) * anomalies.std(ddof=1) * math.sqrt(1 + 1 / count)
    return float(max(np.quantile(anomalies, _PASSING), anomalies.mean() + reach))


def examples_needed(catch: float) -> int:
    """The calibration size that ``catch`` needs: n examples can promise n / (n + 1)."""
    return max(1, math.ceil(round(catch / (1 - catch), 6)))


def catch_threshold(odds: Floats, catch: float) -> float:
    """The conformal threshold that the share ``catch`` of new bags lie above.

    Too few held-out bags cannot tell. The threshold is then a Gaussian's guess, and never laxer
    than their lowest, or than even odds.
    """
    count, ordered = len(odds), np.sort(odds)
    if count >= examples_needed(catch):
        rank = max(1, math.floor(round((count + 1) * (1 - catch), 6)))
        return float(ordered[rank - 1])
    if count < 2:
        return float(ordered.min(initial=0))
    reach = NormalDist().inv_cdf(catch) * odds.std(ddof=1) * math.sqrt(1 + 1 / count)
    return float(min(ordered[0], odds.mean() - reach, 0))
