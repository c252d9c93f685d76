"""Bags in the scaled space, a few at a time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.clustering.scaling import Scaling
from milviewer.learning.geometry import spans


@dataclass(frozen=True, eq=False)
class Batch:
    bags: Bags
    points: Floats
    """The scaled instances, one for each of ``bags.rows``."""
    weights: Floats
    """0 for an instance that is ignored."""

    @classmethod
    def of(
        cls,
        bags: Bags,
        scaling: Scaling,
        ignored: IgnoredKinds | None = None,
        progress: Progress | None = None,
    ) -> "Batch":
        points = np.empty((len(bags.rows), bags.n_features), np.float32)
        weights = np.ones(len(points), np.float32)
        if bags.weights is not None:
            weights[:] = bags.weights[bags.rows]

        def fill(span: slice) -> None:
            if progress is not None:
                progress.check()
            points[span] = scaling(bags.instances[bags.rows[span]])
            if ignored is not None:
                weights[span] *= ~ignored.covers(points[span])
                points[span] = ignored.projected(points[span])

        in_parallel(fill, spans(*points.shape))
        return cls(bags, points, weights)

    @cached_property
    def shares(self) -> Floats:
        """Each instance's part of its bag's weight; all 0 in a bag that is wholly ignored."""
        totals = np.add.reduceat(self.weights, self.bags.offsets[:-1])
        shares: Floats = self.weights / np.where(totals > 0, totals, 1)[self.bags.owners]
        return shares

    def saliences(self) -> Floats:
        """Each instance's weight against its bag's mean, by instance or by area: the lesser."""
        bags = self.bags
        if bags.weights is None or bags.areas is None:
            return np.ones_like(self.weights)
        areas = bags.areas[bags.rows]
        totals = np.add.reduceat(areas, bags.offsets[:-1])[bags.owners]
        return np.asarray(self.shares / np.maximum(areas / totals, 1 / bags.sizes[bags.owners]))

    def counted(self) -> Ints:
        """The points that are not ignored, bag after bag, sorted so that input order is moot."""
        direction = np.sin(np.arange(1, self.bags.n_features + 1, dtype=np.float32))
        order = np.lexsort((np.einsum("ij,j->i", self.points, direction), self.bags.owners))
        return order[self.weights[order] > 0]
