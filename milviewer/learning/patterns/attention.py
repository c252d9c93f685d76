"""Learns how much each instance of a bag counts, from how it resembles the prototypes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.learning.classification.calibration import softmax
from milviewer.learning.clustering.batches import Batch
from milviewer.learning.clustering.corrections import Pointer
from milviewer.learning.clustering.sampling import balanced_subset
from milviewer.learning.geometry import reduce_runs, run_offsets, spans, squared_norms
from milviewer.learning.patterns.prototypes import ClusteredInstances

STEPS_BETWEEN_LOSSES = 10
_MOST_STEPS = 200
_FEWEST_EXAMPLES = 20
_STEPS_AN_EXAMPLE = 2
"""Examples are the bags outside the largest class. More steps would overfit a few of them."""
_BAGS_A_STEP = 32
_DROPOUT = 0.25
_USUAL_PROTOTYPES = 192
"""The start and the rates are for this many prototypes, and shrink where there are more."""
_START = 0.07
_RATE = 0.03
_HEAD_RATE = 0.05
_MERGED_HEAD_RATE = 0.02
"""For cases, a slow head and no penalty leave more of the learning to the attention."""
_PENALTY = 0.35
"""The L2 penalty on the pulls. Without it they attend to backgrounds that go with a class."""
_GAIN = 1.25
"""A factor on the final pulls, which undoes the penalty's shrinkage."""
_BIAS_RATE = 0.01
_SHARPNESS = 4.0
_MARK_WEIGHT = 0.4
"""In each step, a mark counts as this share of a bag."""
_MOST_MARKS = 80
_USUAL_BAG = 32
_FEWEST_MERGED_EXAMPLES = 4
_USUAL_PARTS = 32
_LARGE_BAG = 64
_MOST_NUMBERS = 20_000_000
_BAGS_FOR_THE_LOSS = 128


@dataclass(frozen=True, eq=False)
class Attention:
    """An instance's weight is multiplied by exp(its `likeness` to the prototypes @ ``pulls``)."""

    pulls: Floats
    """(prototypes,)"""
    sharpness: float
    """In a soft match, an instance counts by its attention times exp(−sharpness · distance²)."""
    losses: Floats
    """The training loss at the start, and after every `STEPS_BETWEEN_LOSSES` steps."""

    def matches(self, batch: Batch, vectors: Floats) -> tuple[Floats, Floats]:
        """Each point's share of its bag's attention, and its (points, prototypes) soft matches.

        Both are 0 for a point that is ignored.
        """
        starts, owners = batch.bags.offsets[:-1], batch.bags.owners
        terms = batch.points @ vectors.T
        logits = np.where(batch.weights > 0, likeness(terms, vectors) @ self.pulls, -1e30)
        odds = batch.shares * np.exp(logits - np.maximum.reduceat(logits, starts)[owners])
        shares = odds / np.maximum(np.add.reduceat(odds, starts), 1e-30)[owners]
        if batch.bags.parts is not None:
            shares = _focused(shares, batch.bags)
        # Arithmetic on subnormal numbers is very slow.
        shares[shares < 1e-12] = 0
        terms *= 2 * self.sharpness
        terms -= self.sharpness * squared_norms(vectors)
        terms -= self.sharpness * squared_norms(batch.points)[:, None]
        np.exp(terms, out=terms)
        terms *= shares[:, None]
        return shares, terms

    def distances(self, batch: Batch, matches: Floats) -> Floats:
        """(bags, prototypes): a soft minimum of the squared distances, or infinity."""
        with np.errstate(divide="ignore"):
            logs = np.log(reduce_runs(np.sum, matches, batch.bags.offsets))
        distances: Floats = np.maximum(logs / -self.sharpness, 0)
        return distances


def _focused(shares: Floats, merged: Bags) -> Floats:
    """Sharpen the attention among a bag's parts, the more the more it has.

    Otherwise the little that each of a thousand plain pictures gets would outweigh a telling one.
    """
    parts, offsets = merged.unmerged()
    starts, counts = offsets[:-1], np.diff(offsets)
    owners = np.repeat(np.arange(len(counts)), counts)
    before = np.add.reduceat(shares, parts.offsets[:-1], dtype=float) + 1e-30
    after = before ** np.maximum(1, np.log(counts) / np.log(_USUAL_PARTS))[owners]
    after /= np.add.reduceat(after, starts)[owners]
    return np.asarray(shares * (after / before)[parts.owners], np.float32)


def likeness(products: Floats, vectors: Floats) -> Floats:
    """(points, prototypes): each point's rectified projection on each prototype's direction."""
    values: Floats = np.maximum(products, 0)
    values /= np.sqrt(squared_norms(vectors)) + 1e-6
    return values


def fit_attention(
    clustered: ClusteredInstances,
    vectors: Floats,
    seed: int,
    progress: Progress,
    pointed: Sequence[tuple[Floats, Pointer]] = (),
) -> Attention | None:
    """Lower, by Adam, the loss of a linear classifier on each bag's attended mean likeness.

    That classifier is thrown away. With too few examples to learn from, there is no attention.
    ``pointed`` has marks, each with its bag's points. They draw attention, or turn it away.
    """
    if not len(vectors):
        return None
    bags = _Bags.of(clustered, vectors)
    examples = len(bags.labels) - int(np.bincount(bags.labels).max())
    merged = clustered.batch.bags.parts is not None
    if examples < (_FEWEST_MERGED_EXAMPLES if merged else _FEWEST_EXAMPLES):
        return None
    steps = min(_MOST_STEPS, _STEPS_AN_EXAMPLE * examples)
    random = np.random.default_rng(seed)
    count, classes = len(vectors), int(clustered.classes.max()) + 1
    scale = min(1, _USUAL_PROTOTYPES / count)
    pulls = np.full(count, _START * scale, np.float32)
    head_rate, penalty = (_MERGED_HEAD_RATE, 0) if merged else (_HEAD_RATE, _PENALTY)
    if merged:
        # Most pictures of a case show nothing, and from an even start attention stays on them.
        pulls *= bags.contrasts()
    head, bias = np.zeros((count, classes), np.float32), np.zeros(classes, np.float32)
    adam = _Adam([pulls, head, bias], [_RATE * scale, head_rate * scale, _BIAS_RATE])
    kept_marks = pointed[:: len(pointed) // _MOST_MARKS + 1]
    marks = [(likeness(points @ vectors.T, vectors), pointer) for points, pointer in kept_marks]
    watched = balanced_subset(bags.labels, _BAGS_FOR_THE_LOSS)
    watched_values, watched_priors = bags.padded(watched)

    def forward(values: Floats, priors: Floats, kept: Floats) -> tuple[Floats, Floats, Floats]:
        shares = softmax((values @ (pulls * kept)[..., None])[..., 0] + priors)
        pooled = (shares[:, None] @ values)[:, 0] * kept
        return shares, pooled, softmax(pooled @ head + bias)

    def loss() -> float:
        *_, probabilities = forward(watched_values, watched_priors, np.ones_like(pulls))
        right = probabilities[np.arange(len(watched)), bags.labels[watched]]
        return float(-np.log(right + 1e-12).mean())

    losses, visited = [loss()], []
    draws = random.integers(len(bags.labels), size=(steps, _BAGS_A_STEP))
    for step, drawn in enumerate(draws, 1):
        progress.check()
        values, priors = bags.padded(drawn)
        kept = (random.random((len(drawn), count)) > _DROPOUT) / np.float32(1 - _DROPOUT)
        shares, pooled, errors = forward(values, priors, kept)
        errors[np.arange(len(drawn)), bags.labels[drawn]] -= 1
        by_instance = (values @ (errors @ head.T * kept)[..., None])[..., 0]
        by_logit = shares * (by_instance - (shares * by_instance).sum(axis=1, keepdims=True))
        by_pull = ((by_logit[:, None] @ values)[:, 0] * kept).sum(axis=0)
        for seen, pointer in marks:
            by_pull += _MARK_WEIGHT * _mark_gradient(seen, pointer, pulls)
        adam.step([by_pull + penalty * pulls, pooled.T @ errors, errors.sum(axis=0)])
        visited.append(pulls.copy())
        if step % STEPS_BETWEEN_LOSSES == 0:
            losses.append(loss())
    # In a larger bag, one good match has more instances to stand out from.
    crowding = max(1, np.log(clustered.batch.bags.sizes.mean()) / np.log(_USUAL_BAG))
    # Polyak averaging: the last step alone is as noisy as its minibatch.
    settled = pulls if merged else _GAIN * np.mean(visited[steps // 2 :], axis=0)
    return Attention(settled, float(_SHARPNESS * crowding), np.array(losses, np.float32))


def _mark_gradient(values: Floats, pointer: Pointer, pulls: Floats) -> Floats:
    """The gradient of a mark's loss: −log of its attention if it shows, or else its attention."""
    shares = softmax(values @ pulls)
    towards: Floats = values[pointer.marked] - shares @ values
    return -towards if pointer.shows else towards * float(shares[pointer.marked])


@dataclass(frozen=True, eq=False)
class _Bags:
    """Training bags as the likenesses of their instances."""

    values: Floats
    priors: Floats
    """The log of each instance's weight."""
    offsets: Ints
    labels: Ints

    @classmethod
    def of(cls, clustered: ClusteredInstances, vectors: Floats) -> "_Bags":
        """Pool a large bag to one instance a cluster, which carries the cluster's whole weight."""
        batch, owners, clusters = clustered.batch, clustered.owners, clustered.clusters
        large = batch.bags.sizes[owners] > _LARGE_BAG
        places = np.arange(len(owners)) - np.searchsorted(owners, owners)
        keys = owners * max(_LARGE_BAG, len(clustered.centres)) + np.where(large, clusters, places)
        _, firsts, stands_for = np.unique(keys, return_index=True, return_inverse=True)
        weights = np.bincount(stands_for, batch.shares[clustered.counted])
        present, sizes = np.unique(owners[firsts], return_counts=True)
        fitting = int(_MOST_NUMBERS / (sizes.mean() * len(vectors)))
        used = np.isin(
            owners[firsts], present[balanced_subset(clustered.classes[present], fitting)]
        )
        rows = firsts[used]
        offsets = run_offsets(owners[rows])
        values = np.empty((len(rows), len(vectors)), np.float32)

        def fill(span: slice) -> None:
            points = batch.points[clustered.counted[rows[span]]]
            values[span] = likeness(points @ vectors.T, vectors)

        in_parallel(fill, spans(len(rows), max(vectors.shape)))
        return cls(
            values,
            np.log(weights[used] + 1e-30).astype(np.float32),
            offsets,
            clustered.classes[owners[rows[offsets[:-1]]]],
        )

    def contrasts(self) -> Floats:
        """(prototypes,), of mean 1: the square of how far a class's best likeness stands out."""
        best = np.maximum.reduceat(self.values, self.offsets[:-1])
        means = np.array([best[self.labels == n].mean(axis=0) for n in np.unique(self.labels)])
        squares: Floats = (means.max(axis=0) - means.mean(axis=0)) ** 2 + 1e-12
        return np.asarray(squares / squares.mean())

    def padded(self, bags: Ints) -> tuple[Floats, Floats]:
        """(bags, instances, prototypes) values, and priors that give the padding no weight."""
        starts, ends = self.offsets[bags, None], self.offsets[bags + 1, None]
        rows = starts + np.arange((ends - starts).max())
        inside, rows = rows < ends, np.minimum(rows, ends - 1)
        return self.values[rows], np.where(inside, self.priors[rows], -np.inf)


class _Adam:
    """Kingma and Ba's optimiser. It changes the parameters in place."""

    def __init__(self, parameters: list[Floats], rates: list[float]) -> None:
        self._parts = [
            (value, rate, np.zeros_like(value), np.zeros_like(value))
            for value, rate in zip(parameters, rates, strict=True)
        ]
        self._steps = 0

    def step(self, gradients: list[Floats]) -> None:
        self._steps += 1
        correction = (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for (value, rate, mean, square), gradient in zip(self._parts, gradients, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            value -= rate * correction * mean / (np.sqrt(square) + 1e-4)
