"""Puts features on one scale, so that distances between instances mean something."""

from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Floats
from milviewer.core.bags import Bags
from milviewer.learning.geometry import squared_norms

_LIMIT = 3.0
_WILD = 10.0
_LEAST_SPREAD_OF_RANGE = 0.2
_SHORTEST = 0.01
_WIDEST_WHITENED = 1000
_LEAST_SHRINKAGE = 0.3
_BAGS_FOR_EACH_FEATURE = 5


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Floats
    spread: Floats | None = None
    """None where the features already share a scale."""
    whitening: Floats | None = None
    """(features, features): keeps features that say the same thing from counting several times."""
    directional: bool = False
    """Whether only the direction from the centre counts."""

    def __call__(self, rows: Floats) -> Floats:
        """(rows, features) in the scaled space, as float32."""
        points: Floats
        if self.spread is None:
            points = rows.astype(np.float32)
            points -= self.centre
        else:
            # In double precision, since a column's offset can dwarf its spread.
            scaled = (rows - self.centre) / self.spread
            points = np.clip(scaled, -_LIMIT, _LIMIT, out=scaled).astype(np.float32)
        if self.whitening is not None:
            points = points @ self.whitening
        if self.directional:
            points /= np.maximum(np.sqrt(squared_norms(points)), _SHORTEST)[:, None]
        return points


def fit_scaling(rows: Floats, bags: Bags) -> Scaling:
    """Standardise and whiten, or only centre features that share a scale.

    ``rows`` is (instances, features), drawn from ``bags``.

    Unit vectors stay unit vectors, so that a rare instance is no farther from its like than a
    common one is.
    """
    if bags.standardised:
        lengths = squared_norms(rows[:: len(rows) // 500 + 1].astype(np.float32))
        centre = rows.mean(axis=0, dtype=np.float64).astype(np.float32)
        return Scaling(centre, directional=np.allclose(lengths, 1, atol=0.01))
    # In double precision, since a column's range can overflow the type that holds its values.
    low, middle, high = np.quantile(rows, [0.01, 0.5, 0.99], axis=0, method="lower").astype(float)
    # Measured from one of its values, a constant column is exactly zero however large its value.
    shifted = rows - middle
    # One wild value, such as 99999 for "unknown", must not flatten the rest of its column.
    shifted[(np.abs(shifted) > _WILD * (high - low)) & (high > low)] = 0
    # A column that is nearly always the same has so small a deviation that it would blow up.
    spread = np.maximum(shifted.std(axis=0), _LEAST_SPREAD_OF_RANGE * np.ptp(shifted, axis=0))
    spread[spread <= bags.noise] = 0
    scaling = Scaling(middle + shifted.mean(axis=0), np.where(spread > 0, spread, np.inf))
    if not spread.any() or len(spread) > _WIDEST_WHITENED:
        return scaling
    # Few bags cannot tell how many features go together: whitening would magnify their noise.
    shrinkage = _LEAST_SHRINKAGE + (_BAGS_FOR_EACH_FEATURE * len(spread) / len(bags)) ** 2
    return replace(scaling, whitening=_whitening(scaling(rows).astype(np.float64), shrinkage))


def _whitening(points: Floats, shrinkage: float) -> Floats:
    """The symmetric one, so that each column still stands for its feature."""
    variances, axes = np.linalg.eigh(points.T @ points / len(points))
    typical = variances.mean() + 1e-12
    shrunk = (variances / typical + shrinkage) / (1 + shrinkage)
    return np.asarray(axes / np.sqrt(shrunk) @ axes.T, np.float32)
