"""What a user has told the learner to leave out, in a form that outlives a clustering."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.geometry import nearest, squared_distances

_LARGE_SHARE = 0.2
# Limits on a cluster's relative distance from a kind, which `_overlap` defines.
_NEAR = 1.4
_FAR = 2.5
_GAP = 2.0
"""A jump in relative distance by this factor sets a kind apart from the other clusters."""


@dataclass(frozen=True, eq=False)
class Corrections:
    """A *kind* of region is given by raw example vectors, (examples, features)."""

    ignored: tuple[Floats, ...] = ()
    """Kinds that count nowhere, in training or in new bags."""
    switched_off: tuple[tuple[Floats, ...], ...] = ()
    """Patterns, as one kind for each label. Longer patterns that contain one go with it."""


def clusters_of_kind(examples: Floats, clustering: Clustering) -> Bools:
    """(clusters,): those that a kind has become. There is always one."""
    shares, distances = _overlap(examples, clustering)
    held: Bools = ((shares > 0) & (distances <= _FAR)) | (shares > shares.max() / 2)
    return held


def ignored_kinds(kinds: tuple[Floats, ...], clustering: Clustering) -> IgnoredKinds | None:
    """Let each kind compete for instances with the clusters that are something else."""
    if not kinds:
        return None
    held = np.zeros(len(clustering.centres), bool)
    for kind in kinds:
        shares, distances = _overlap(kind, clustering)
        held |= (distances <= _reach(distances)) | ((shares >= _LARGE_SHARE) & (distances <= _NEAR))
    examples = [clustering.scaled(kind) for kind in kinds]
    means = np.array([points.mean(axis=0) for points in examples])
    # A transformer's vector for one region also tells what else is in the picture.
    directions = np.linalg.qr(means.T).Q.T if clustering.scaling.directional else means[:0]
    own = np.vstack([means, clustering.centres[held]])
    roughly = IgnoredKinds(np.vstack([own, clustering.centres[~held]]), len(own), directions)
    # However the clusters fall, the examples themselves are ignored.
    strays = np.vstack([points[~roughly.covers(points)] for points in examples])
    return IgnoredKinds(np.vstack([strays, roughly.centres]), len(strays) + len(own), directions)


def _reach(distances: Floats) -> float:
    """The distance up to which clusters are parts of a kind: more if it stands well apart."""
    ordered = np.sort(distances)
    before_a_gap = ordered[:-1][ordered[1:] > _GAP * ordered[:-1]]
    return float(before_a_gap[before_a_gap <= _FAR * _GAP].max(initial=1))


def _overlap(examples: Floats, clustering: Clustering) -> tuple[Floats, Floats]:
    """For each cluster, its share of the examples, and its relative distance from them.

    At distance 1, its instances lie as far from the examples' mean as the examples do.
    """
    points, centres = clustering.scaled(examples), clustering.centres
    middle = points.mean(axis=0, keepdims=True)
    spread = squared_distances(points, middle).mean() + 1e-4
    shares = np.bincount(nearest(points, centres), minlength=len(centres)) / len(points)
    return shares, (squared_distances(centres, middle)[:, 0] + clustering.spreads) / spread
