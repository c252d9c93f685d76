"""The blocks of numbers that the classifier weighs, each centred and given its share."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.embedding import Description
from milviewer.learning.geometry import squared_distances

_RELATIVE_RATES = (1.0, 4.0, 16.0)
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Mix:
    """The total variance that each block is scaled to; 0 leaves it out."""

    patterns: float = 0.0
    means: float = 0.0
    context: float = 0.0
    likeness: float = 0.0


@dataclass(frozen=True, eq=False)
class Features:
    """Three linear blocks side by side, and a Gaussian likeness to some training bags."""

    rates: Floats
    """A pattern at distance D gives exp(−rate · D) for each rate: a product of its matches."""
    centre: Floats
    landmarks: Floats
    """The summaries of those training bags."""
    landmark_rate: float
    landmark_centre: Floats

    def linear(self, described: Description) -> Floats:
        """(bags, features): the patterns at each rate, the mean instance, the context."""
        columns = _uncentred(described, self.rates)
        columns -= self.centre
        return columns

    def block_ends(self, described: Description) -> Ints:
        """Where the patterns' columns end, and the mean's."""
        return _block_ends(described, self.rates)

    def likeness(self, described: Description) -> Floats:
        """(bags, landmarks)"""
        distances = squared_distances(described.summaries, self.landmarks)
        likeness: Floats = np.exp(-self.landmark_rate * distances) - self.landmark_centre
        return likeness


@dataclass(frozen=True, eq=False)
class Kernel:
    """Compares any bag with the landmark bags, over all blocks at once."""

    features: Features
    weighted: Floats
    """The landmarks' linear features, each block multiplied by its importance."""
    importance: float
    """That of the likeness."""
    own: Floats
    """(landmarks, landmarks)"""

    def __call__(self, described: Description) -> Floats:
        """(bags, landmarks)"""
        values = self.features.linear(described) @ self.weighted.T
        if self.importance:
            values += self.importance * self.features.likeness(described)
        return values


def fit_kernel(described: Description, mix: Mix) -> Kernel:
    """Centre and scale each block on the landmark bags."""
    finite = described.distances[np.isfinite(described.distances)]
    rates = np.array(_RELATIVE_RATES, np.float32) / _typical(finite)
    columns = _uncentred(described, rates)
    centre = columns.mean(axis=0)
    columns -= centre
    ends = _block_ends(described, rates)
    blocks = np.split(columns, ends, axis=1)
    scales = np.empty_like(centre)
    shares = mix.patterns, mix.means, mix.context
    for block, scale, share in zip(blocks, np.split(scales, ends), shares, strict=True):
        scale[:] = np.sqrt(_importance(share, np.einsum("ij,ij->", block, block) / len(block)))
    columns *= scales
    own = columns @ columns.T
    columns *= scales
    landmarks = described.summaries[: len(own) if mix.likeness else 0]
    rate, importance, middle = 0.0, 0.0, np.empty(0, np.float32)
    if mix.likeness:
        distances = squared_distances(landmarks, landmarks)
        rate = 1 / _typical(distances.ravel())
        likeness = np.exp(-rate * distances)
        middle = np.full(len(own), likeness.mean(), np.float32)
        importance = _importance(mix.likeness, 1 - likeness.mean())
        own += importance * (likeness - middle)
    return Kernel(Features(rates, centre, landmarks, rate, middle), columns, importance, own)


def _uncentred(described: Description, rates: Floats) -> Floats:
    (bags, patterns), rest = described.distances.shape, (described.means, described.context)
    end = patterns * len(rates)
    columns = np.empty((bags, end + sum(block.shape[1] for block in rest)), np.float32)
    for rate, block in zip(rates, np.split(columns[:, :end], len(rates), axis=1), strict=True):
        np.exp(np.multiply(described.distances, -rate, out=block), out=block)
    columns[:, end:] = np.hstack(rest)
    return columns


def _block_ends(described: Description, rates: Floats) -> Ints:
    return np.cumsum([described.distances.shape[1] * len(rates), described.means.shape[1]])


def _typical(distances: Floats) -> float:
    """About the median, kept above zero."""
    some = distances[:: len(distances) // 50_000 + 1]
    some = some[some > _TINY]
    return float(np.median(some)) if len(some) else 1.0


def _importance(share: float, variance: float) -> float:
    return share / float(variance) if variance > _TINY**2 else 0.0
