"""Anomaly detection on instances, from normal instances alone."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.learning.geometry import spans, squared_norms

_AXES = 64
_POWER_ITERATIONS = 3
_SHRINKAGE = 30
"""An axis is discounted once normal instances vary along it this many times the average."""
_BANK = 4096
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class AnomalyDetector:
    """Two distances from normal, which make different mistakes: Mahalanobis and nearest neighbour.

    Both are worked out on the main axes of the normal instances. What lies off those counts whole.
    """

    centre: Floats
    axes: Floats
    """(features, axes), orthonormal."""
    discounts: Floats
    """(axes,): the share of a squared step along each that is put down to normal variation."""
    bank: Floats
    """(some normal instances, axes)"""

    def distances(self, points: Floats) -> Floats:
        """(points,): a weighted geometric mean of the two distances, above 0."""
        bank = self.bank.astype(np.float32)
        halves = squared_norms(bank) / 2

        def of(span: slice) -> Floats:
            centred = points[span] - self.centre
            along, lengths = centred @ self.axes, squared_norms(centred)
            closeness = along @ bank.T
            closeness -= halves
            nearest = np.maximum(lengths - 2 * closeness.max(axis=1), _TINY)
            mahalanobis = np.maximum(lengths - along**2 @ self.discounts, _TINY)
            return np.asarray(mahalanobis ** (1 / 3) * nearest ** (1 / 6))

        return np.concatenate([of(span) for span in spans(len(points), 8 * len(bank))])


def fit_detector(points: Floats) -> AnomalyDetector:
    """Fit the detector to (normal instances, features) points, given in random order."""
    centre = points.mean(axis=0)
    centred = points - centre
    # Subspace iteration, since several channels make too many features for a full decomposition.
    axes = np.random.default_rng(0).standard_normal((len(centre), _AXES), np.float32)
    for _ in range(_POWER_ITERATIONS):
        axes = np.linalg.qr(centred.T @ (centred @ axes)).Q
    along = centred @ axes
    variances, turn = np.linalg.eigh(along.T @ along / len(points))
    variances = np.maximum(variances, 0)
    floor = _SHRINKAGE * squared_norms(centred).mean() / len(centre) + _TINY
    return AnomalyDetector(
        centre, axes @ turn, variances / (variances + floor), along[:_BANK] @ turn
    )
