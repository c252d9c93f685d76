"""Fits a coarse map to the picture's own colours and contrasts, by histogram back-projection.

A pixel is hot if the coarse map is hot there, and also wherever else pixels look like it. The leaf
around a lesion fails the second test, since most of the leaf lies outside the coarse map.
"""

import math
from functools import cached_property

import numpy as np
import scipy
from PIL import Image

from milviewer.core.arrays import Bools, Floats, Ints, Pixels
from milviewer.vision.colour import lab_planes

LOOK_WIDTH = 6

_BINS = 16
_BIN_BLUR = 0.6
_PRIOR_PIXELS = 5
"""A rare look is drawn towards the picture's mean, as if by this many more pixels."""
_SURROUNDINGS = (0.02, 0.09, 0.22)
"""The widths of three blurs, as shares of the picture's side."""
_MIDDLE, _STEEPNESS = 0.55, 8.0
_LEAST_PEAK = 0.3
_OUTLINE = 0.3
"""Where the heat is a half, as a share of the usual strength of the hot pixels."""
_EDGE = 2.5
"""The least gradient that counts as an edge, in Lab units a pixel."""
_PLAIN_COVER, _PLAIN_LIKENESS = 0.25, 0.02
_CHROMA_UNIT = 10
_WANTED_WIDTH, _UNWANTED_WIDTH = 2.0, 0.5
_UNLIKE = 0.02
"""What is left to a pixel that looks like no mark."""
_TRUST = 0.8
_MOST_LOOKS = 32
_NO_LOOKS = np.empty((0, LOOK_WIDTH), np.float32)
_TINY = 1e-12


class Appearance:
    """A picture's pixels, binned into histograms of colour, contrast and shading."""

    def __init__(self, pixels: Pixels, side: int, tiles: int = 1) -> None:
        """Shrink the picture to at most ``side`` squared pixels, keeping its aspect ratio.

        With ``tiles`` along a side, a pixel's surroundings are that many times narrower.
        """
        rows, columns = pixels.shape[:2]
        factor = min(1, side / math.sqrt(rows * columns))
        self.shape = max(1, round(rows * factor)), max(1, round(columns * factor))
        small = Image.fromarray(pixels).resize(self.shape[::-1], Image.Resampling.BICUBIC)
        lab = lab_planes(np.asarray(small))
        near, around, far = (share * math.sqrt(lab[0].size) / tiles for share in _SURROUNDINGS)
        self._smooth = smooth = _denoised(lab)
        self._relief = relief = smooth - _blurred(lab, around)
        shading = np.stack([smooth[0], relief[0], _blurred(lab[0], near) - _blurred(lab[0], far)])
        self._colour = _Histogram(lab, step=0.5, least_step=1.5)
        self._contrast = _Histogram(relief, step=0.8, least_step=0.7)
        self._shading = _Histogram(shading, step=0.7, least_step=0.7)

    @cached_property
    def looks(self) -> Floats:
        """(`LOOK_WIDTH`, rows, columns): contrast and colour, comparable between pictures."""
        lightness, relief = self._smooth[:1], self._relief
        contrast = np.arcsinh(relief / np.maximum(relief.std(axis=(1, 2), keepdims=True), 1))
        brightness = (lightness - np.median(lightness)) / max(float(lightness.std()), 2)
        return np.concatenate([contrast, brightness, self._smooth[1:] / _CHROMA_UNIT])

    def heat(
        self,
        scores: Floats,
        wanted: Floats = _NO_LOOKS,
        unwanted: Floats = _NO_LOOKS,
        enough: int = 1,
    ) -> Floats:
        """From 0 to 1, for a small map of scores in which 0 is nothing and 1 a usual find.

        Pixels gain if they have one of the ``wanted`` `looks`, and lose by the ``unwanted``.
        They gain less if fewer than ``enough`` are wanted.
        """
        scores = resized(scores, self.shape, Image.Resampling.BICUBIC)
        coarse = scipy.special.expit(
            _STEEPNESS * (scores / max(scores.max(), _LEAST_PEAK) - _MIDDLE)
        )
        alike = self._likeness(coarse)
        # A look that is mostly hot elsewhere counts even where the coarse map has missed it.
        strength = np.sqrt(np.maximum(coarse, alike**2)) * self._likeness(coarse * alike)
        if len(wanted):
            trust = _TRUST * min(1, len(wanted) / enough)
            strength *= (self._nearness(wanted, _WANTED_WIDTH).mean(axis=0) + _UNLIKE) ** trust
        if len(unwanted):
            strength *= 1 - _TRUST * self._nearness(unwanted, _UNWANTED_WIDTH).max(axis=0)
        strength = _denoised(strength / (strength.max() + _TINY))
        usual = (strength**3).sum() / ((strength**2).sum() + _TINY)
        heat: Floats = strength**2 / (strength**2 + (_OUTLINE * usual) ** 2 + _TINY)
        return heat

    def outline(self, cells: Bools) -> Bools:
        """The pixels that belong with the chosen cells of a small map."""
        coarse = resized(cells, self.shape, Image.Resampling.BILINEAR)
        alike, plains = self._colour.projected(coarse), self.plains
        # Cells near an object's edge are seldom chosen, so a plain ground is followed up to it.
        covered = np.bincount(plains.ravel(), coarse.ravel()) > _PLAIN_COVER * np.bincount(
            plains.ravel()
        )
        ground = scipy.ndimage.binary_dilation(
            covered[plains] & (plains > 0) & (alike > _PLAIN_LIKENESS)
        )
        inside: Bools = ground | (_denoised(2 * alike + coarse) > 1.5)
        return inside

    @cached_property
    def plains(self) -> Ints:
        """The labels of the connected areas that no edge crosses. Edges have 0."""
        slopes = [scipy.ndimage.correlate1d(self._smooth, [-0.5, 0, 0.5], axis) for axis in (1, 2)]
        plains: Ints = scipy.ndimage.label(np.square(slopes).sum(axis=(0, 1)) < _EDGE**2)[0]
        return plains

    def _likeness(self, hot: Floats) -> Floats:
        looks = self._colour.projected(hot) * self._contrast.projected(hot)
        return np.cbrt(looks * self._shading.projected(hot))

    def _nearness(self, looks: Floats, width: float) -> Floats:
        """(looks, rows, columns): 1 where a pixel has just that look."""
        some, planes = looks[:: len(looks) // _MOST_LOOKS + 1], self.looks
        distances = [((planes - look[:, None, None]) ** 2).sum(axis=0) for look in some]
        return np.asarray(np.exp(np.array(distances) / (-2 * width**2)))


class _Histogram:
    """Bins of three planes, ``step`` standard deviations wide, around their medians."""

    def __init__(self, planes: Floats, step: float, least_step: float) -> None:
        sample = planes[:, ::3, ::3]
        middles = np.median(sample, axis=(1, 2), keepdims=True)
        steps = np.maximum(step * sample.std(axis=(1, 2), keepdims=True), least_step)
        first, second, third = np.clip((planes - middles) / steps + _BINS / 2, 0, _BINS - 1).astype(
            np.intp
        )
        self._bins: Ints = (first * _BINS + second) * _BINS + third
        self._counts = self._totals(None)

    def projected(self, values: Floats) -> Floats:
        """Back-projection: for each pixel, the mean of the values over the pixels in its bin."""
        totals = self._totals(values.ravel()) + _PRIOR_PIXELS * values.mean()
        means: Floats = (totals / (self._counts + _PRIOR_PIXELS)).astype(np.float32)
        return means.take(self._bins)

    def _totals(self, values: Floats | None) -> Floats:
        totals = np.bincount(self._bins.ravel(), values, _BINS**3).reshape((_BINS,) * 3)
        return np.ravel(
            scipy.ndimage.gaussian_filter(totals, _BIN_BLUR, output=np.float64, radius=1)
        )


def resized(plane: Floats | Bools, shape: tuple[int, int], method: Image.Resampling) -> Floats:
    return np.asarray(Image.fromarray(plane.astype(np.float32)).resize(shape[::-1], method))


def _denoised(planes: Floats) -> Floats:
    return np.asarray(scipy.ndimage.gaussian_filter(planes, 0.7, radius=1, axes=(-2, -1)))


def _blurred(planes: Floats, width: float) -> Floats:
    """Two box blurs: near enough to a Gaussian, and equally cheap at any width."""
    size = 2 * round(width / 2) + 1
    once = scipy.ndimage.uniform_filter(planes, size, axes=(-2, -1))
    return np.asarray(scipy.ndimage.uniform_filter(once, size, axes=(-2, -1)))
