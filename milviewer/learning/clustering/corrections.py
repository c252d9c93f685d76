"""What a user has told the learner to leave out, in a form that outlives a clustering."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from milviewer.core.arrays import Bools, Floats
from milviewer.core.bags import Bags
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.ignoring import IgnoredKinds
from milviewer.learning.geometry import nearest, squared_distances

# Limits on a cluster's distance from a kind. At 1, its instances lie as far from the examples'
# mean, in mean square, as those of the kind do.
_NEAR = (1.2, 1.6)
"""Between these bounds, a cluster is near within a standard deviation of the examples."""
_FAR = 5.0
_GAP = 2.0
"""A jump in distance by this factor sets a kind apart from the other clusters."""
_SAMPLING_ERROR = 0.06
"""How far a sample's mean may lie from its cluster's centre, squared, as a share of the spread."""
_FEATURES_FOR_A_DIRECTION = 24
_KINDS_WITH_A_SHIFT, _FEWEST_BAGS, _SHIFT_ROWS = 2, 5, 32_000


@dataclass(frozen=True, eq=False)
class Pointer:
    """One instance of a training bag, in which the bag's class ``shows``, or does not."""

    bag: Bags
    marked: int
    shows: bool


@dataclass(frozen=True, eq=False)
class Sides:
    """Raw examples of each cluster of some earlier clustering, of which some were ignored."""

    ignored: tuple[Floats, ...]
    kept: tuple[Floats, ...]

    def drawn_in(self, clustering: Clustering) -> tuple[Clustering, Bools]:
        """Clusters that each lie on one side, and which of them are ignored.

        They are the given ones if those agree with every example. Otherwise the earlier ones are
        rebuilt from their examples: new clusters straddle the border, so that letting examples
        vote on them puts a tenth of the instances on the wrong side.
        """
        kinds = [clustering.scaled(kind) for kind in (*self.ignored, *self.kept)]
        ignored = np.arange(len(kinds)) < len(self.ignored)
        means = np.array([points.mean(axis=0) for points in kinds])
        labels = [nearest(points, clustering.centres) for points in kinds]
        homes = np.array([own[0] for own in labels])
        held = ignored[nearest(clustering.centres, means)]
        held[homes] = ignored
        if not any(map(np.ptp, labels)) and np.array_equal(held[homes], ignored):
            return clustering, held
        spreads = np.array([points.var(axis=0).sum() for points in kinds])
        # A kind that is one of the present clusters, among kinds from others, gets back its rim.
        whole = [n for n, own in enumerate(labels) if not np.ptp(own)]
        strays = [kinds[n][ignored[nearest(kinds[n], means)] != ignored[n]] for n in whole]
        owners = np.repeat(np.array(whole, int), [len(points) for points in strays])
        sources = np.append(np.arange(len(kinds)), owners)
        centres = np.vstack([means, *strays])
        return Clustering(clustering.scaling, centres, spreads[sources]), ignored[sources]


@dataclass(frozen=True, eq=False)
class Corrections:
    """A *kind* of region is given by raw example vectors, (examples, features)."""

    ignored: tuple[Floats, ...] = ()
    """Kinds that count nowhere, in training or in new bags."""
    switched_off: tuple[tuple[Floats, ...], ...] = ()
    """Patterns, as one kind for each label. Longer patterns that contain one go with it."""
    samples: tuple[tuple[Floats, Bools], ...] = ()
    """Raw instances of all kinds, and which are ignored. So is a cluster that most of them fill."""
    pointers: tuple[Pointer, ...] = ()
    sides: Sides | None = None
    """More kinds that are ignored, for which it is also known what was to be kept."""


def clusters_of_kind(examples: Floats, clustering: Clustering) -> Bools:
    """(clusters,): those that are mostly this kind. One that mixes it with other things is not."""
    points, centres = clustering.scaled(examples), clustering.centres
    shares = np.bincount(nearest(points, centres), minlength=len(centres)) / len(points)
    middle = points.mean(axis=0, keepdims=True)
    offsets, own = (squared_distances(rows, middle)[:, 0] for rows in (centres, points))
    # The cluster from which the examples were drawn, even if outliers make its spread large.
    source: Bools = (shares == 1) & (offsets <= _SAMPLING_ERROR * clustering.spreads)
    if source.any():
        return source
    # A new instance lies farther from the examples' mean than they do, by this factor on average.
    # It is capped, since two or three examples would otherwise claim any cluster.
    count = max(len(points), 16)
    spread = (count + 1) / (count - 1) * own.mean() + 1e-4
    distances = (offsets + clustering.spreads) / spread
    # With many features distances vary little, so a small excess already means another thing.
    near = np.clip(1 + own.std() / spread, *_NEAR)
    main: Bools = (shares >= shares.max() / 3) & (distances <= near)
    return main | ((shares > 0) & (distances <= _reach(distances))) if main.any() else main


def clusters_to_switch_off(examples: Floats, clustering: Clustering) -> Bools:
    """A kind's clusters or else the one that absorbed it, lest its patterns come back."""
    held = clusters_of_kind(examples, clustering)
    if not held.any():
        held[np.bincount(clustering.assign(examples)).argmax()] = True
    return held


def ignored_kinds(
    kinds: tuple[Floats, ...],
    clustering: Clustering,
    bags: Bags,
    samples: Iterable[tuple[Floats, Bools]] = (),
    sides: Sides | None = None,
) -> IgnoredKinds | None:
    """Ignore the kinds' clusters. What of a kind lies outside them competes with the others."""
    if not kinds and sides is None:
        return None
    held = np.zeros(len(clustering.centres), bool)
    if sides is not None:
        clustering, held = sides.drawn_in(clustering)
    for kind in kinds:
        held |= clusters_of_kind(kind, clustering)
    for instances, ignored in samples:
        held |= np.bincount(clustering.assign(instances), ignored - 0.5, len(held)) > 0
    own, kept = clustering.centres[held], clustering.centres[~held]
    examples = [clustering.scaled(kind) for kind in kinds]
    bordered = map(clustering.scaled, sides.ignored if sides else ())
    means = np.array([points.mean(axis=0) for points in (*examples, *bordered)])

    def ignoring(*more: Floats) -> IgnoredKinds:
        centres = np.vstack([*more, own, kept])
        return IgnoredKinds(centres, len(centres) - len(kept), means[:0])

    # A kind that is whole clusters needs no centre of its own, which would eat into neighbours.
    spilling = means[[n for n, own in enumerate(examples) if not ignoring().covers(own).all()]]
    # However the clusters fall, the examples themselves are ignored.
    points = np.vstack([means[:0], *examples])
    found = ignoring(points[~ignoring(spilling).covers(points)], spilling)
    if not clustering.scaling.directional:
        return found
    return replace(found, directions=_leaking_directions(means, found, clustering, bags))


def _leaking_directions(
    means: Floats, ignored: IgnoredKinds, clustering: Clustering, bags: Bags
) -> Floats:
    """An orthonormal basis for how the few kinds least like any kept cluster show elsewhere.

    A transformer's vector for one region also tells what else is in the picture. It leans towards
    the kind's mean, and is shifted alike in all pictures that hold the kind. With directions for
    each of many kinds, little would be left.
    """
    cosines = _unit(means) @ _unit(ignored.centres[ignored.count :]).T
    order = np.argsort(cosines.max(axis=1, initial=-1), kind="stable")
    directions = list(means[order[: max(1, means.shape[1] // _FEATURES_FOR_A_DIRECTION)]])
    some = bags.take(slice(None, None, -(-len(bags.rows) // _SHIFT_ROWS)))
    points = clustering.scaled(some.instances[some.rows])
    covered = ignored.covers(points)
    kinds = nearest(points[covered], means)
    for kind in order[:_KINDS_WITH_A_SHIFT]:
        holders = np.unique(some.owners[covered][kinds == kind])
        beside = np.isin(some.owners, holders)
        with_it, without = points[beside & ~covered], points[~beside & ~covered]
        enough = _FEWEST_BAGS <= len(holders) <= len(some) - _FEWEST_BAGS
        if enough and len(with_it) and len(without):
            directions.append(with_it.mean(axis=0) - without.mean(axis=0))
    return np.linalg.qr(np.array(directions).T).Q.T


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12)
    return unit


def _reach(distances: Floats) -> float:
    """The distance up to which clusters are parts of a kind: more if it stands well apart."""
    ordered = np.sort(distances)
    before_a_gap = ordered[:-1][ordered[1:] > _GAP * ordered[:-1]]
    return float(before_a_gap[before_a_gap <= _FAR].max(initial=1))
