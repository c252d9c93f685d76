"""A 2-D map of instances, on which each cluster is a disc of its own.

A family's clusters lie together, alike ones side by side, and within a disc so do alike instances.
No flat projection keeps hundreds of clusters apart, so lengths on the map mean little.
"""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import single_threaded_blas
from milviewer.core.progress import Progress
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.geometry import nearest, spans, squared_distances, squared_norms

_LANDMARKS = 300
_EMBEDDING_STEPS = 250
_PUSHES = 200
_COVER = 0.3
"""The share of the map that the discs should cover."""
_SPACING = 1.32
_SAMPLE_FOR_AXES = 48
_ASPECT = 2.0
"""The map's width over its height."""
_HUDDLE = 0.8
"""A family draws in to this share of its tile's sides, which leaves lanes between families."""


@dataclass(frozen=True, eq=False)
class RegionMap:
    centres: Floats
    """(clusters, 2)"""
    radii: Floats
    points: Floats
    """(rows, 2)"""
    members: tuple[Ints, ...]
    """Each cluster's rows, the most typical first."""
    oddness: Floats
    """(rows,): from 0 for the most typical of a cluster to 1 for the least."""

    def middle_of(self, clusters: Ints) -> Floats:
        """The centre of the most central of these discs: their mean may lie on other ones."""
        centres = self.centres[clusters]
        mean = np.average(centres, axis=0, weights=self.radii[clusters] ** 2)
        return np.asarray(centres[squared_norms(centres - mean).argmin()])

    def row_at(self, place: Floats, reach: float) -> int | None:
        """The row nearest to a place in or beside a disc. Discs never overlap: one is searched."""
        gaps = np.linalg.norm(self.centres - place, axis=1) - self.radii
        rows = self.members[int(gaps.argmin())]
        if gaps.min() > reach or not len(rows):
            return None
        return int(rows[squared_norms(self.points[rows] - place).argmin()])


@single_threaded_blas()
def map_regions(
    clustering: Clustering, instances: Floats, labels: Ints, families: Ints, progress: Progress
) -> RegionMap:
    """Lay out raw instances with their cluster labels, in time linear in their number."""
    origins = clustering.centres
    sizes = np.bincount(labels, minlength=len(origins))
    radii = np.sqrt(sizes / sizes.mean() + 0.15)
    places = _by_family(_embedded(origins, progress), np.pi * radii**2 / _COVER, families)
    centres, radii = _packed(places, radii, progress)
    points, oddness = np.empty((len(labels), 2), np.float32), np.empty(len(labels), np.float32)
    members = np.split(np.argsort(labels.astype(np.uint16), kind="stable"), np.cumsum(sizes)[:-1])
    for cluster in np.flatnonzero(sizes):
        rows = members[cluster]
        sample = clustering.scaled(instances[rows[:: -(-len(rows) // _SAMPLE_FOR_AXES)]])
        directions = _main_directions(sample - origins[cluster])
        flat, distances = np.empty((len(rows), 2), np.float32), np.empty(len(rows), np.float32)
        for span in spans(len(rows), instances.shape[1]):
            progress.check()
            residuals = clustering.scaled(instances[rows[span]]) - origins[cluster]
            flat[span], distances[span] = residuals @ directions, squared_norms(residuals)
        deviations = np.sqrt((flat**2).mean(axis=0))
        deviations = np.maximum(deviations, 1e-3 * deviations.max() + 1e-12)
        points[rows] = centres[cluster] + radii[cluster] * _into_disc(flat / deviations)
        members[cluster] = rows[np.argsort(distances, kind="stable")]
        oddness[members[cluster]] = (np.arange(len(rows)) + 0.5) / len(rows)
    return RegionMap(centres, radii, points, tuple(members), oddness)


def _main_directions(rows: Floats) -> Floats:
    """(features, 2): the first two principal axes, by the Gram matrix. A missing one is zero."""
    weights = np.linalg.eigh(rows @ rows.T)[1][:, ::-1][:, :2]
    directions: Floats = np.pad(rows.T @ weights, ((0, 0), (0, 2 - weights.shape[1])))
    lengths = np.linalg.norm(directions, axis=0)
    return np.where(lengths > 1e-3 * lengths[0], directions / (lengths + 1e-30), 0)


def _into_disc(flat: Floats) -> Floats:
    """Spreads a standard normal cloud evenly over the unit disc."""
    squares = squared_norms(flat)[:, None] + 1e-12
    inside: Floats = flat * np.sqrt(-np.expm1(-squares / 2) / squares)
    return inside


def _embedded(vectors: Floats, progress: Progress) -> Floats:
    """t-SNE on the ranks of neighbours. Unlike scikit-learn's, it is quick and can be cancelled."""
    landmarks = vectors[:: -(-len(vectors) // _LANDMARKS)]
    ranks = squared_distances(landmarks, landmarks).argsort(axis=1).argsort(axis=1)
    wanted = (1 / (ranks + 1.0) ** 2).astype(np.float32)
    np.fill_diagonal(wanted, 0)
    wanted = (wanted + wanted.T) / (2 * wanted.sum() or 1)
    centred = landmarks - landmarks.mean(axis=0)
    places = (centred @ _main_directions(centred)).astype(np.float32)
    places /= 10 * places.std() or 1
    velocity = np.zeros_like(places)
    for step in range(_EMBEDDING_STEPS):
        progress.check()
        near = 1 / (1 + squared_distances(places, places))
        exaggeration = 4 if step < _EMBEDDING_STEPS // 4 else 1
        pull = (exaggeration * wanted - near / max(near.sum() - len(landmarks), 1e-6)) * near
        force = pull @ places - pull.sum(axis=1, keepdims=True) * places
        velocity = 0.8 * velocity + len(landmarks) / exaggeration * force
        places += velocity
    return np.asarray(places[nearest(vectors, landmarks)])


def _by_family(places: Floats, areas: Floats, families: Ints) -> Floats:
    """The places spread over a rectangle, in which each family has a tile of its own."""
    members = [np.flatnonzero(families == family) for family in range(families.max() + 1)]
    middles = np.array([places[own].mean(axis=0) for own in members])
    whole = np.sqrt(areas.sum() * np.array([_ASPECT, 1 / _ASPECT])) * [[-0.5], [0.5]]
    totals = np.array([areas[own].sum() for own in members])
    tiles, spread = _tiles(middles, totals, whole), np.empty(places.shape)
    for own, tile in zip(members, tiles, strict=True):
        inner = tile.mean(axis=0) + _HUDDLE * (tile - tile.mean(axis=0))
        spread[own] = _tiles(places[own], areas[own], inner).mean(axis=1)
    return spread


def _tiles(places: Floats, areas: Floats, box: Floats) -> Floats:
    """(places, 2, 2): a treemap of ``box``, a pair of corners, that keeps the places' order."""
    if len(places) == 1:
        return box[None]
    axis = int(np.ptp(box, axis=0).argmax())
    order = np.argsort(places[:, axis], kind="stable")
    shares = np.cumsum(areas[order])[:-1] / areas.sum()
    last = int(np.abs(shares - 0.5).argmin())
    low, high, tiles = box.copy(), box.copy(), np.empty((len(places), 2, 2))
    low[1, axis] = high[0, axis] = box[0, axis] + shares[last] * (box[1, axis] - box[0, axis])
    for half, part in ((order[: last + 1], low), (order[last + 1 :], high)):
        tiles[half] = _tiles(places[half], areas[half], part)
    return tiles


def _packed(places: Floats, radii: Floats, progress: Progress) -> tuple[Floats, Floats]:
    """Discs near these places, with about these radii, and a gap between any two."""
    from scipy.spatial import KDTree

    places = places + np.random.default_rng(0).normal(0, 0.05, places.shape)
    for _ in range(_PUSHES):
        progress.check()
        reach = 2 * _SPACING * radii.max()
        one, other = KDTree(places).query_pairs(reach, output_type="ndarray").T
        between = places[one] - places[other]
        apart = np.linalg.norm(between, axis=1) / (radii[one] + radii[other])
        if apart.min(initial=np.inf) > 0.97 * _SPACING:
            return places, radii
        push = 0.5 * between * np.maximum(_SPACING / apart - 1, 0)[:, None]
        np.add.at(places, one, push)
        np.add.at(places, other, -push)
    gaps = np.sqrt(squared_distances(places, places)) / (radii + radii[:, None])
    np.fill_diagonal(gaps, np.inf)
    return places, radii * np.minimum(gaps.min(axis=1) / (0.97 * _SPACING), 1)
