"""Finding the pictures that show the same thing, however each was cut, turned or recoloured."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.vision.copies.comparing import compare
from milviewer.vision.copies.framing import framed_alike
from milviewer.vision.copies.matching import Match, candidates, matches
from milviewer.vision.copies.signatures import Signatures
from milviewer.vision.copies.thumbnails import is_sparse

VERSION = 3
"""Part of the cache key: raised whenever the search's answers change."""

_ROUNDS = 3
_BLOCK = 128
_PAIRS_A_TASK = 32
# From this size, a set's keypoints have all their neighbours within it.
_CLOSED_SET = 4
_MOST_FAILURES = 3
_FEWEST_MATCHES = 6
_FEW_KEYPOINTS = 64
# Keypoints bear a stretch up to about this.
_ELONGATED = 1.55


@dataclass(frozen=True, eq=False)
class Copies:
    """Enough pairs to join each set of copies: (pairs, 2), the lower picture first."""

    distinct: Ints
    """Pairs that share what few other pictures show."""
    crowded: Ints
    """Pairs among many look-alikes: a long burst, or identical parts under a fixed camera."""

    @property
    def pairs(self) -> Ints:
        return np.concatenate([self.distinct, self.crowded])


NO_COPIES = Copies(np.empty((0, 2), np.int64), np.empty((0, 2), np.int64))


def near_copies(signatures: Signatures, progress: Progress) -> Copies:
    if len(signatures) < 2:
        return NO_COPIES
    found = _searched(signatures, NO_COPIES, progress)
    return _with_squashed(found, signatures, progress)


def _with_squashed(found: Copies, signatures: Signatures, progress: Progress) -> Copies:
    """Where square pictures lie among long ones, they may be those, resized for a network."""
    sides = np.sort(signatures.shapes, axis=1)
    squares = np.flatnonzero(sides[:, 0] == sides[:, 1])
    long = np.flatnonzero(sides[:, 1] > _ELONGATED * sides[:, 0])
    if min(len(squares), len(long)) < 0.05 * max(len(squares), len(long), 1):
        return found
    pictures = np.concatenate([squares, long])
    squashed = Signatures(len(pictures))
    for start in progress.track("Looking for copies", range(0, len(pictures), _BLOCK)):
        for row in in_parallel(signatures.squashed, pictures[start : start + _BLOCK].tolist()):
            squashed.add(row)
    places = np.full(len(signatures), -1)
    places[pictures] = np.arange(len(pictures))
    known = (places[pairs] for pairs in (found.distinct, found.crowded))
    known_here = Copies(*(pairs[pairs.min(axis=1) >= 0] for pairs in known))
    more = _searched(squashed, known_here, progress, compared=len(squares))
    return Copies(
        _ordered([*found.distinct, *pictures[more.distinct]]),
        _ordered([*found.crowded, *pictures[more.crowded]]),
    )


def _searched(
    signatures: Signatures, known: Copies, progress: Progress, compared: int = 0
) -> Copies:
    """With the ``known`` copies. The first ``compared`` pictures have met each other before."""
    count = len(signatures)
    simple = np.count_nonzero(signatures.poses[:count, :, 4], axis=1) < _FEW_KEYPOINTS
    framed = framed_alike(signatures.patterns[:count], simple, progress)
    pairs, common = candidates(signatures, np.arange(count), progress)
    search = _Search(signatures, common)
    for first, second in (*known.distinct.tolist(), *framed.tolist()):
        search.join(first, second, distinct=True)
    for first, second in known.crowded.tolist():
        search.join(first, second, distinct=False)
    search.check(pairs[pairs[:, 1] >= compared], progress)
    for _ in range(_ROUNDS - 1):
        # Large sets are thinned, so that one part of a burst can meet another.
        if len(leaders := search.leaders()) <= 2:
            break
        sets = search.sets.n_subsets
        search.check(candidates(signatures, leaders, progress)[0], progress)
        if search.sets.n_subsets == sets:
            break
    return Copies(_ordered(search.distinct), _ordered(search.crowded))


class _Search:
    """Compares likely pairs, but none that earlier pairs have already joined."""

    def __init__(self, signatures: Signatures, common: Floats) -> None:
        from scipy.cluster.hierarchy import DisjointSet

        self._signatures, self._common = signatures, common
        self.sets = DisjointSet(range(len(signatures)))
        self._distinct_sets = DisjointSet(range(len(signatures)))
        self.distinct: list[tuple[int, int]] = []
        self.crowded: list[tuple[int, int]] = []

    def join(self, first: int, second: int, distinct: bool) -> None:
        new = self.sets.merge(first, second)
        if distinct and self._distinct_sets.merge(first, second):
            self.distinct.append((first, second))
        elif new:
            self.crowded.append((first, second))

    def check(self, pairs: Ints, progress: Progress) -> None:
        failures: Counter[int] = Counter()
        for start in progress.track("Comparing likely copies", range(0, len(pairs), _BLOCK)):
            block = [
                (first, second)
                for first, second in pairs[start : start + _BLOCK].tolist()
                if not self._distinct_sets.connected(first, second)
                and min(failures[first], failures[second]) < _MOST_FAILURES
            ]
            tasks = [block[at : at + _PAIRS_A_TASK] for at in range(0, len(block), _PAIRS_A_TASK)]
            likely = [
                match
                for some in in_parallel(self._matches, tasks)
                for match in some
                if match.distinct
                or (match.count >= _FEWEST_MATCHES and not self.sets.connected(*match.pair))
            ]
            for match, copied in zip(likely, in_parallel(self._is_copy, likely), strict=True):
                if copied:
                    self.join(*match.pair, match.distinct)
                else:
                    failures.update(match.pair)

    def leaders(self) -> Ints:
        """Two pictures of each set that is so large that its keypoints have met no other's."""
        sets = [sorted(members) for members in self.sets.subsets() if len(members) >= _CLOSED_SET]
        return np.sort([one for s in sets for one in (s[0], s[len(s) // 2])])

    def _matches(self, pairs: list[tuple[int, int]]) -> list[Match]:
        return matches(self._signatures, self._common, np.array(pairs))

    def _is_copy(self, match: Match) -> bool:
        first, second = map(self._signatures.thumbnail, match.pair)
        # A few dots or bars on a plain ground line up by chance.
        few = match.count < (12 if match.distinct else 16)
        if few and (is_sparse(first) or is_sparse(second)):
            return False
        found = compare(first, second, match.affine)
        if found.overlap < 0.6:
            # A sliver may be a backdrop that both pictures use, so it must fit closely.
            close = found.share > (0.85 if found.shifted else 0.95)
            return close and found.conflict < 0.25 and (found.shifted or found.overlap > 0.4)
        if found.share > 0.85 and found.conflict < 0.35:
            return True
        # What differs in one place is an erased patch or a filled corner, if the rest is theirs
        # alone. If many pictures share the rest, it is another part under the same camera.
        return match.distinct and found.share > 0.8


def _ordered(pairs: Iterable[Iterable[int]]) -> Ints:
    return np.array(sorted({tuple(sorted(pair)) for pair in pairs}), np.int64).reshape(-1, 2)
