"""Copies that are framed alike: re-lit, slightly moved, resized, stretched or saved again."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from milviewer.core.arrays import Bools, Floats, Ints
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.vision.copies.filters import blur_matrix
from milviewer.vision.copies.neighbours import nearest_neighbours

SIDE = 40
_SKETCH_SIDE = 16
_LARGEST_SHIFT = 2
# Variance, in grey levels, below which a patch counts as plain.
_PLAIN = 0.1
# A pattern's int8 steps for each unit of local contrast.
_STEPS = 32
_CANDIDATES = 24
_TREES = 4
# More look-alikes than this are a fixed camera's, not copies.
_TYPICAL_RANK = 20
_LARGEST_DISTANCE = 0.67
# A picture with detail in less than this share of its area must match more closely.
_DETAILED = 0.6
_LEEWAY = 0.3
# Pictures with few features, such as digits, resemble each other by chance.
_SIMPLE_DISTANCE = 0.08
_CHUNK = 32


def pattern(grey: Image.Image) -> Ints:
    """(40, 40) int8: the picture's fine pattern of light and dark, at any size or exposure."""
    small = np.asarray(grey.convert("F").resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    blur = blur_matrix(SIDE, 2.0)
    # Filtering each axis in turn removes horizons and streaks, which unrelated pictures share.
    fine = small - blur @ small
    fine -= fine @ blur.T
    even = fine / np.sqrt(blur @ (fine * fine) @ blur.T + _PLAIN)
    steps: Floats = np.rint(even * _STEPS).clip(-127, 127)
    return steps.astype(np.int8)


def framed_alike(squares: Ints, simple: Bools, progress: Progress) -> Ints:
    """(pairs, 2): the patterns that are copies of each other.

    Two pictures are copies if they are much nearer to each other than each is to its twentieth
    nearest picture. Under a fixed camera all pictures are near, so only the closest count.
    """
    count = len(squares)
    progress.start("Looking for copies")
    sketches, energies = _sketches(squares, progress)
    wanted = min(_CANDIDATES, count - 1)
    others, _ = nearest_neighbours(sketches, np.arange(count), wanted, _TREES, progress)
    distances = _distances(squares, energies, others, progress)

    rank = min(_TYPICAL_RANK, (count + 1) // 2)
    typical = np.sort(distances, axis=1)[:, rank - 1] if count > 2 else np.ones(count)
    detail = np.minimum(energies / (SIDE * _STEPS) ** 2 / _DETAILED, 1)
    limits = _LARGEST_DISTANCE * typical**1.5 * detail
    limits[simple] = np.minimum(limits[simple], _SIMPLE_DISTANCE)
    limits = np.minimum(limits[:, None], limits[others])
    copied = (distances < limits).sum(axis=1) >= 2
    # A series of three plain copies often has more, in frames that fit less well.
    wider = np.minimum(limits * (1 + _LEEWAY * typical[:, None] ** 2), _LARGEST_DISTANCE)
    rows, places = np.nonzero(distances < np.where(copied[:, None] | copied[others], wider, limits))
    return np.column_stack([rows, others[rows, places]])


def _sketches(squares: Ints, progress: Progress) -> tuple[Floats, Floats]:
    """Short unit vectors that a small shift changes little, and each pattern's sum of squares."""
    blur = blur_matrix(SIDE, 1.3, _SKETCH_SIDE)
    usual = squares[:: 1 + len(squares) // 1000].mean(axis=0, dtype=np.float32)
    sketches = np.empty((len(squares), _SKETCH_SIDE**2), dtype=np.float32)
    energies = np.empty(len(squares), dtype=np.float32)
    for span in _spans(len(squares)):
        progress.check()
        block = squares[span].astype(np.float32)
        energies[span] = np.einsum("nij,nij->n", block, block)
        small = (blur @ (block - usual) @ blur.T).reshape(len(block), -1)
        sketches[span] = small / np.maximum(np.linalg.norm(small, axis=1, keepdims=True), 1e-6)
    return sketches, energies


def _distances(squares: Ints, energies: Floats, others: Ints, progress: Progress) -> Floats:
    """One minus the correlation of each picture with each of its ``others``, at the best shift."""
    flat = squares.reshape(len(squares), -1)
    margin = (_LARGEST_SHIFT, _LARGEST_SHIFT)

    def best_products(span: slice) -> Floats:
        padded = np.pad(squares[span].astype(np.float32), ((0, 0), margin, margin))
        shifted = sliding_window_view(padded, (SIDE, SIDE), axis=(1, 2))
        shifted = shifted.reshape(len(padded), -1, SIDE**2)
        best: Floats = (flat[others[span]].astype(np.float32) @ shifted.mT).max(axis=2)
        progress.advance()
        return best

    progress.start("Comparing likely copies", len(spans := _spans(len(squares))))
    products = np.concatenate(in_parallel(best_products, spans))
    correlations = products / np.sqrt(np.maximum(energies[:, None] * energies[others], 1))
    return np.where(others < 0, 1, 1 - correlations).clip(0, 1)


def _spans(count: int) -> list[slice]:
    return [slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)]
