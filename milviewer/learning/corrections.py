"""What a user has told the learner to leave out, in a form that outlives a clustering."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats
from milviewer.learning.geometry import nearest, squared_distances
from milviewer.learning.scaling import Scaling

_SHARE_OF_EXAMPLES = 0.2


@dataclass(frozen=True, eq=False)
class Corrections:
    """A *kind* of region is given by raw example vectors, (examples, features)."""

    ignored: tuple[Floats, ...] = ()
    """Kinds that count nowhere, in training or in new bags."""
    switched_off: tuple[tuple[Floats, ...], ...] = ()
    """Patterns, as one kind for each label. Longer patterns that contain one go with it."""


@dataclass(frozen=True, eq=False)
class IgnoredKinds:
    """An instance is ignored if the nearest of ``centres`` is one of the first ``count``."""

    centres: Floats
    count: int

    def covers(self, points: Floats) -> Bools:
        return nearest(points, self.centres) < self.count


def clusters_of_kind(examples: Floats, scaling: Scaling, centres: Floats) -> Bools:
    """Which of the clusters with these centres hold that kind of region."""
    points = scaling(examples)
    middle = points.mean(axis=0, keepdims=True)
    spread = squared_distances(points, middle).mean()
    shares = np.bincount(nearest(points, centres), minlength=len(centres)) / len(points)
    within = squared_distances(centres, middle)[:, 0] <= spread
    held: Bools = (shares >= min(_SHARE_OF_EXAMPLES, shares.max())) | (within & (shares > 0))
    return held


def ignored_kinds(
    kinds: tuple[Floats, ...], scaling: Scaling, centres: Floats
) -> IgnoredKinds | None:
    """Let each kind compete for instances with the clusters that are something else."""
    if not kinds:
        return None
    held = np.any([clusters_of_kind(kind, scaling, centres) for kind in kinds], axis=0)
    middles = np.stack([scaling(kind).mean(axis=0) for kind in kinds])
    ordered = np.concatenate([middles, centres[held], centres[~held]])
    return IgnoredKinds(ordered, len(middles) + int(held.sum()))
