"""All of a model's runs of Algorithm 1 together: their objectives' curves."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import single_threaded_blas
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns.prototypes import ClusteredInstances


@single_threaded_blas()
def objective_curves(model: PatternModel, bags: Bags, labels: Ints) -> list[Floats]:
    """Every prototype's objective after each half-step, given the model's training bags."""
    clustered = ClusteredInstances.of(bags, labels, model.clustering, model.ignored_kinds)
    prototypes = model.prototypes
    curves: list[Floats] = [np.empty(0)] * len(prototypes)
    for runs in clustered.runs(prototypes.classes, prototypes.clusters, model.embedding.whole_bags):
        objectives, running = zip(
            *((s.objectives, s.running) for s in runs.half_steps()), strict=True
        )
        for prototype, curve, taken in zip(
            runs.prototypes, np.transpose(objectives), np.transpose(running), strict=True
        ):
            curves[prototype] = curve[taken]
    return curves


@dataclass(frozen=True, eq=False)
class ObjectiveCurves:
    """Every prototype's objective as a share of its first, so that all fit one plot."""

    shares: Floats
    """(prototypes, most half-steps), padded with NaN."""

    @classmethod
    def of(cls, curves: list[Floats]) -> "ObjectiveCurves":
        shares = np.full((len(curves), max(map(len, curves))), np.nan)
        for row, curve in zip(shares, curves, strict=True):
            row[: len(curve)] = curve / curve[0] if curve[0] else 1
        return cls(shares)

    def curve(self, prototype: int) -> Floats:
        shares: Floats = self.shares[prototype]
        return shares[~np.isnan(shares)]

    def nearest(self, place: Floats, reach: Floats) -> int | None:
        """The curve nearest to a (half-step, share), if within ``reach`` along those axes."""
        curves, steps = np.nonzero(~np.isnan(self.shares[:, 1:]))
        starts = (np.column_stack([steps, self.shares[curves, steps]]) - place) / reach
        ends = (np.column_stack([steps + 1, self.shares[curves, steps + 1]]) - place) / reach
        along = ends - starts
        parts = np.clip(-(starts * along).sum(axis=1) / (along**2).sum(axis=1), 0, 1)
        gaps = np.linalg.norm(starts + parts[:, None] * along, axis=1)
        return int(curves[gaps.argmin()]) if gaps.min() <= 1 else None
