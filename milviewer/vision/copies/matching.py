"""From keypoints to pairs of pictures that may be copies, and the affine map between each pair."""

from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.vision.copies.keypoints import COUNT, EVEN, UNIT
from milviewer.vision.copies.neighbours import nearest_neighbours
from milviewer.vision.copies.signatures import Signatures

_NEIGHBOURS = 3
_TREES = 2
_CROWD = 16
_CANDIDATES = 6
_CHUNK = 64
_MATCHES = 32
# Pixels by which a match may miss the fitted map.
_SLACK = 2.5


@dataclass(frozen=True, eq=False)
class Match:
    pair: tuple[int, int]
    affine: Floats
    """(2, 3): from the first thumbnail's pixels to the second's."""
    count: int
    """How many matched keypoints the map fits."""
    distinct: bool
    """Whether many of those are rare in the whole set."""


def candidates(signatures: Signatures, pictures: Ints, progress: Progress) -> tuple[Ints, Floats]:
    """(pairs, 2) of ``pictures``, likeliest first; and (pictures, keypoints): how common each is.

    That is a keypoint's cosine with its sixteenth nearest in the whole set.
    """
    present = np.zeros(signatures.poses.shape[:2], bool)
    present[pictures] = signatures.poses[pictures, :, 4] != 0
    if not present.any():
        return np.empty((0, 2), np.int64), np.zeros(present.shape)
    among = np.flatnonzero(present).astype(np.int32)
    vectors = signatures.descriptors.reshape(present.size, -1)
    crowd = min(_CROWD, len(pictures) // 2)
    wanted = min(_NEIGHBOURS, max(crowd - 1, 1))
    found, usual = nearest_neighbours(vectors, among, wanted, _TREES, progress, crowd)
    common = (usual / UNIT**2).clip(0, 1)

    def voted(first: int) -> tuple[Ints, Floats]:
        progress.check()
        start, end = first * COUNT, (first + _CHUNK) * COUNT
        own, place = np.nonzero(found[start:end] >= 0)
        own, other = own + start, found[own + start, place]
        cosines = (vectors[own].astype(np.float32) * vectors[other]).sum(axis=1) / UNIT**2
        apart = 1.01 - np.maximum(common[own], common[other])
        weights = np.log(apart / (1.01 - cosines.clip(max=1))).clip(0, 2) + 0.1
        return _elected(signatures, own, other, weights)

    parts = in_parallel(voted, range(0, len(signatures), _CHUNK))
    pairs, votes = map(np.concatenate, zip(*parts, strict=True))
    pairs = np.sort(pairs[np.argsort(-votes, kind="stable")], axis=1)
    firsts = np.unique(pairs @ [len(signatures), 1], return_index=True)[1]
    return pairs[np.sort(firsts)], common.reshape(present.shape)


def _elected(
    signatures: Signatures, own: Ints, other: Ints, weights: Floats
) -> tuple[Ints, Floats]:
    """Each picture's best few others, by the votes of matches that agree on a map."""
    codes = own // COUNT * len(signatures) + other // COUNT
    order = np.flatnonzero(own // COUNT != other // COUNT)
    order = order[np.lexsort([-weights[order], codes[order]])]
    codes, weights = codes[order], weights[order]
    here, there = (signatures.poses[np.divmod(ends[order], COUNT)] for ends in (own, other))
    moves = _similarities(here.astype(np.float32), there.astype(np.float32))
    votes = weights.copy()
    for step in range(1, 7):
        near = np.flatnonzero(codes[step:] == codes[:-step])
        near = near[_consistent(moves[:, near], moves[:, near + step])]
        votes[near] += weights[near + step] + 0.5
    ranked = np.argsort(-votes, kind="stable")
    codes, best = np.unique(codes[ranked], return_index=True)
    pairs, votes = np.column_stack(np.divmod(codes, len(signatures))), votes[ranked[best]]
    order = np.lexsort([-votes, pairs[:, 0]])
    kept = order[np.arange(len(order)) - np.searchsorted(pairs[:, 0], pairs[:, 0]) < _CANDIDATES]
    return pairs[kept], votes[kept]


def matches(signatures: Signatures, common: Floats, pairs: Ints) -> list[Match]:
    """For each pair, the map that most of its best-matched keypoints agree on."""
    first, second = (signatures.descriptors[side].astype(np.float32) / UNIT for side in pairs.T)
    # The standard pose of a nearly symmetric blob may be mirrored by chance.
    odd = first[..., EVEN:] @ second[..., EVEN:].mT
    cosines = first[..., :EVEN] @ second[..., :EVEN].mT + abs(odd)
    rows, partners = np.arange(len(pairs))[:, None], cosines.argmax(axis=2)
    best = cosines[rows, np.arange(COUNT), partners]
    best[best < cosines.max(axis=1)[rows, partners]] = 0
    own = np.argsort(-best, axis=1)[:, :_MATCHES]
    other, best = partners[rows, own], best[rows, own]
    here = signatures.poses[pairs[:, :1], own].astype(np.float32)
    there = signatures.poses[pairs[:, 1:], other].astype(np.float32)
    there[..., 4] *= np.where(odd[rows, own, other] < 0, -1, 1)
    moves, real = _similarities(here, there), best > 0.7

    agreed = _consistent(moves[..., None], moves[:, :, None]) & real[:, None] & real[..., None]
    leader = agreed.sum(axis=2).argmax(axis=1)[:, None]
    chosen = agreed[rows, leader][:, 0]
    alike = _consistent(moves[:, rows, leader], moves, slack=np.inf) & real
    _, _, turn, hand = moves[:, rows[:, 0], leader[:, 0]]
    prior = np.array([[turn.real, turn.imag], [-turn.imag * hand.real, turn.real * hand.real]])
    prior = prior.transpose(2, 0, 1)
    points = np.concatenate([here[..., :2], np.ones_like(here[..., :1])], axis=2)
    weights = chosen.astype(np.float32)
    # The leader's own turn and scale settle what few matches leave open.
    stiffness = np.diag([30, 30, 1e-6])
    for slack in (2 * _SLACK, _SLACK, _SLACK):
        weighted = (points * weights[..., None]).mT
        pulled = weighted @ there[..., :2] + stiffness[:, :2] @ prior
        maps = np.linalg.solve(weighted @ points + stiffness, pulled)
        misses = np.square(points @ maps - there[..., :2]).sum(axis=2) / slack**2
        weights = alike / (1 + misses) ** 2
    chosen = alike & (misses < 1)
    usual = np.maximum(common[pairs[:, :1], own], common[pairs[:, 1:], other])
    rare = chosen & (1.01 - best < 0.6 * (1 - usual))
    counts = chosen.sum(axis=1)
    distinct = rare.sum(axis=1) >= np.maximum(4, 0.4 * counts)
    return list(map(Match, map(tuple, pairs.tolist()), maps.mT, counts.tolist(), distinct.tolist()))


def _similarities(here: Floats, there: Floats) -> Floats:
    """(4, ...) complex: each match's two places, its turn and scale, and -1 if it mirrors."""
    hand = here[..., 4] * there[..., 4]
    start, end = (poses[..., 0] + 1j * poses[..., 1] for poses in (here, there))
    radius = here[..., 2] + 1j * hand * here[..., 3]
    turn = (there[..., 2] + 1j * there[..., 3]) / np.where(radius == 0, 1, radius)
    return np.stack([start, end, turn, hand])


def _consistent(one: Floats, other: Floats, slack: float = _SLACK) -> Bools:
    """Whether the map of one match about fits the other, with room for shear and stretch."""
    (start, end, turn, hand), (other_start, other_end, other_turn, other_hand) = one, other
    step = other_start - start
    step = turn * (step.real + 1j * hand.real * step.imag)
    fits: Bools = abs(other_end - end - step) < slack + 0.3 * abs(step)
    fits &= (hand == other_hand) & (abs(other_turn - turn) < 0.5 * abs(turn))
    return fits
