"""Puts features on one scale, so that distances between instances mean something."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats

_LIMIT = 3.0


@dataclass(frozen=True, eq=False)
class Scaling:
    centre: Floats
    spread: Floats | None
    """None where the features already share a scale, and are only centred."""

    def __call__(self, rows: Floats) -> Floats:
        if self.spread is None:
            return np.subtract(rows, self.centre, dtype=np.float32)
        # In double precision, since a column's offset can dwarf its spread.
        scaled = (rows - self.centre) / self.spread
        return np.clip(scaled, -_LIMIT, _LIMIT, out=scaled).astype(np.float32)


def fit_scaling(rows: Floats, standardised: bool) -> Scaling:
    """Standardise, but with a floor under the spread: a nearly constant column would blow up."""
    if standardised:
        return Scaling(rows.mean(axis=0, dtype=np.float32), None)
    # Measured from one row, a constant column is exactly zero however large its value.
    shifted = np.subtract(rows, rows[0], dtype=np.float64)
    spread = shifted.std(axis=0)
    floor = np.median(spread[spread > 0]) / 2 if spread.any() else 1.0
    return Scaling(rows[0] + shifted.mean(axis=0), np.maximum(spread, floor))
