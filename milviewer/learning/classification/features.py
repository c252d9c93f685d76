"""The classifier's feature blocks, each centred and scaled, and the kernel that sums them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.learning.geometry import squared_distances, squared_norms
from milviewer.learning.patterns.embedding import EmbeddedBags

_TINY = 1e-6


@dataclass(frozen=True)
class Mix:
    """The total variance that each block is scaled to; 0 leaves it out."""

    patterns: float = 0.0
    means: float = 0.0
    context: float = 0.0
    rbf: float = 0.0


@dataclass(frozen=True, eq=False)
class Features:
    """Three linear blocks side by side, and an RBF kernel to some training bags, the landmarks."""

    rates: Floats
    """A pattern at distance D gives exp(−rate · D) for each rate: a product of its matches."""
    centre: Floats
    landmarks: Floats
    """The summaries of those training bags."""
    landmark_rate: float
    landmark_centre: Floats

    def linear(self, embedded: EmbeddedBags) -> Floats:
        """(bags, features): the patterns at each rate, the mean instance, the context."""
        columns = _uncentred(embedded, self.rates)
        columns -= self.centre
        return columns

    def block_ends(self, embedded: EmbeddedBags) -> Ints:
        """Where the patterns' columns end, and the mean's."""
        return _block_ends(embedded, self.rates)

    def rbf(self, embedded: EmbeddedBags) -> Floats:
        """(bags, landmarks)"""
        distances = squared_distances(embedded.summaries, self.landmarks)
        rbf: Floats = np.exp(-self.landmark_rate * distances) - self.landmark_centre
        return rbf


@dataclass(frozen=True, eq=False)
class Kernel:
    """The kernel between any bag and the landmarks, in several mixes for about the work of one."""

    features: Features
    blocks: list[Floats]
    """The landmarks' linear features, block by block."""
    importances: Floats
    """(mixes, 4): the factor on each linear block's products, and on the RBF kernel."""

    def __call__(self, embedded: EmbeddedBags) -> Floats:
        """(mixes, bags, landmarks)"""
        ends = self.features.block_ends(embedded)
        blocks = np.split(self.features.linear(embedded), ends, axis=1)
        return self.mixed(blocks, self.features.rbf(embedded))

    def mixed(self, blocks: list[Floats], rbf: Floats) -> Floats:
        """(mixes, bags, landmarks), from the bags' linear blocks and RBF kernel values."""
        values = np.zeros((len(self.importances), len(rbf), len(self.blocks[0])), np.float32)
        for block in np.flatnonzero(self.importances.any(axis=0)):
            part = blocks[block] @ self.blocks[block].T if block < len(blocks) else rbf
            for mix in np.flatnonzero(self.importances[:, block]):
                values[mix] += self.importances[mix, block] * part
        return values

    def weights(self, mix: int, duals: Floats) -> tuple[Floats, Floats]:
        """One mix's (landmarks, classes) duals, as weights on the linear and RBF features."""
        *linear, rbf = (importance * duals for importance in self.importances[mix])
        weights = [block.T @ own for block, own in zip(self.blocks, linear, strict=True)]
        return np.vstack(weights), rbf[: len(self.features.landmarks)]


def fit_kernel(
    embedded: EmbeddedBags, mixes: Sequence[Mix], relative_rates: Sequence[float]
) -> tuple[Kernel, Floats]:
    """Centre and scale each block on the landmarks. Returns the kernel and their Gram matrices."""
    finite = embedded.distances[np.isfinite(embedded.distances)]
    rates = np.array(relative_rates, np.float32) / _typical(finite)
    columns = _uncentred(embedded, rates)
    centre = columns.mean(axis=0)
    columns -= centre
    blocks = np.split(columns, _block_ends(embedded, rates), axis=1)
    variances = [squared_norms(block).mean() for block in blocks]
    landmarks = embedded.summaries[: len(columns) if any(mix.rbf for mix in mixes) else 0]
    distances = squared_distances(embedded.summaries, landmarks)
    rate = 1 / _typical(distances.ravel())
    rbf = np.exp(-rate * distances)
    middle = rbf.mean() if len(landmarks) else 1
    features = Features(rates, centre, landmarks, rate, np.full(len(landmarks), middle, np.float32))
    importances = [list(map(_importance, astuple(mix), [*variances, 1 - middle])) for mix in mixes]
    kernel = Kernel(features, blocks, np.array(importances, np.float32))
    return kernel, kernel.mixed(blocks, rbf - middle)


def _uncentred(embedded: EmbeddedBags, rates: Floats) -> Floats:
    (bags, patterns), rest = embedded.distances.shape, (embedded.means, embedded.context)
    end = patterns * len(rates)
    columns = np.empty((bags, end + sum(block.shape[1] for block in rest)), np.float32)
    for rate, block in zip(rates, np.split(columns[:, :end], len(rates), axis=1), strict=True):
        np.exp(np.multiply(embedded.distances, -rate, out=block), out=block)
    columns[:, end:] = np.hstack(rest)
    return columns


def _block_ends(embedded: EmbeddedBags, rates: Floats) -> Ints:
    return np.cumsum([embedded.distances.shape[1] * len(rates), embedded.means.shape[1]])


def _typical(distances: Floats) -> float:
    """The median of a sample of the positive distances, or 1 if there are none."""
    some = distances[:: len(distances) // 50_000 + 1]
    some = some[some > _TINY]
    return float(np.median(some)) if len(some) else 1.0


def _importance(share: float, variance: float) -> float:
    return share / float(variance) if variance > _TINY**2 else 0.0
