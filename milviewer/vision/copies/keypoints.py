"""Blobs of a grey picture, described alike whatever their size, direction, mirroring or exposure.

Blobs are maxima of the Hessian's determinant over place and scale. A descriptor holds the angular
harmonics of four rings around one, turned and mirrored to a standard pose.
"""

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.vision.copies.filters import blurred, sampled

COUNT = 128
LENGTH = 32
EVEN = 18
"""So many of a descriptor's first numbers are the same in a mirror. The others change sign."""
UNIT = 127
"""The length of a descriptor."""

_SPREADS = 1.3 * 2 ** (np.arange(10) / 3)
# In grey levels: fainter blobs are rounding.
_FAINTEST = 0.12
_RADII = np.array([1.4, 2.8, 4.2, 5.8], np.float32)
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16).astype(np.complex64)
_ORDERS = np.arange(6)
_HARMONICS = (_TURNS.conj()[:, None] ** _ORDERS).astype(np.complex64)
# The ring and order of each harmonic that is kept: small rings have no high ones.
_RING, _ORDER = np.array(
    [(ring, order) for order, first in enumerate([0, 0, 0, 1, 2, 3]) for ring in range(first, 4)]
).T
# High orders are weaker in photos, and would otherwise count for little.
_GAINS = np.array([0.6, 0.8, 1.2, 1.7, 2.0, 2.3], np.float32)[_ORDER]
# Which rings' second harmonics decide the mirroring.
_HANDED = (_ORDER[_ORDER > 0] == 2).astype(np.float32)


def keypoints(grey: Floats) -> tuple[Floats, Ints]:
    """Up to `COUNT` poses, and their int8 descriptors.

    A pose is x, y, the blob's radius as a vector in its direction, and -1 if it was mirrored or 1.
    """
    centred = grey - grey.mean()
    levels = np.stack([blurred(centred, spread) for spread in _SPREADS])
    x, y, level = _blobs(levels)
    radii = (_SPREADS[0] * 2 ** (level / 3)).astype(np.float32)
    rings = radii[:, None, None] * (_RADII[:, None] * _TURNS)
    layer = np.rint(level - 1).clip(0)[:, None, None]
    values = sampled(levels, x[:, None, None] + rings.real, y[:, None, None] + rings.imag, layer)
    harmonics = (values - values.mean(axis=(1, 2), keepdims=True)) @ _HARMONICS
    directions = np.exp(-1j * np.angle(harmonics[:, :3, 1].sum(axis=1)))
    turned = harmonics[:, _RING, _ORDER] * directions[:, None] ** _ORDER * _GAINS
    odd = turned.imag[:, _ORDER > 0]
    hands = np.where(odd @ _HANDED < 0, -1, 1)
    vectors = np.hstack([turned.real, odd * hands[:, None]])
    vectors *= UNIT / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    poses = np.column_stack([x, y, radii * directions.real, radii * directions.imag, hands])
    return poses, np.rint(vectors).astype(np.int8)


def _blobs(levels: Floats) -> Floats:
    """(3, blobs): x, y and level, between the samples."""
    middle = 2 * levels[:, 1:-1, 1:-1]
    across = levels[:, :, 2:] - levels[:, :, :-2]
    strength = levels[:, 1:-1, 2:] + levels[:, 1:-1, :-2] - middle
    strength *= levels[:, 2:, 1:-1] + levels[:, :-2, 1:-1] - middle
    strength -= np.square(across[:, 2:] - across[:, :-2]) / 16
    strength *= (_SPREADS**4).astype(np.float32)[:, None, None]
    peak = np.maximum(np.maximum(strength[:-2], strength[2:]), strength[1:-1])
    around = np.maximum(np.maximum(strength[1:-1, :-2], strength[1:-1, 2:]), peak[:, 1:-1])
    around = np.maximum(np.maximum(around[:, :, :-2], around[:, :, 2:]), around[:, :, 1:-1])
    inner = strength[1:-1, 1:-1, 1:-1]
    found = np.flatnonzero((inner >= around) & (inner > _FAINTEST**2))
    places = np.array(np.unravel_index(found, inner.shape)) + 1
    # Large blobs come first: they are few, and a smaller copy still shows them.
    ranks = np.argsort(-strength[tuple(places)] * _SPREADS[places[0]] ** 2, kind="stable")
    places = places[:, ranks[:COUNT]]
    steps = np.eye(3, dtype=int)[:, :, None]
    before, after = (strength[tuple(places[:, None] + sign * steps)] for sign in (-1, 1))
    bend = np.maximum(2 * strength[tuple(places)] - before - after, 1e-9)
    exact: Floats = places + ((after - before) / (2 * bend)).clip(-0.5, 0.5) + [[0], [1], [1]]
    return exact[::-1].astype(np.float32)
