"""A file's planes with every bit, and whether they are colours, channels or slices."""

from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from milviewer.data.images.channels import Colour
from milviewer.data.images.depth import Samples, extremes, has_data, inferred_range

_SAMPLE_SIDE = 256
_MOST_CUT_OUTS = 4
_STAIN_RATIO = 16
"""No white balance makes one colour this many times as bright as another."""


@dataclass(frozen=True, eq=False)
class Raster:
    """Samples as the file stores them, for the files that Pillow would cut to eight bits."""

    colours: Samples
    """(rows, columns, channels): grey, RGB or CMYK."""
    alpha: Samples | None = None
    white: int | None = None
    """Full brightness, where the format fixes it."""
    high_depth: bool = True
    """Whether the dataset's scale applies."""
    inverted: bool = False
    premultiplied: bool = False
    profile: bytes | None = None
    orientation: int = 1


class Extras(NamedTuple):
    """What a file holds beyond one picture."""

    slices: bool = False
    frames: bool = False
    pages: bool = False


@dataclass(frozen=True, eq=False)
class Stack:
    """One time point of a picture, with its slices already projected."""

    raster: Raster
    """The first page, as its tags describe it."""
    planes: tuple[Samples, ...]
    """Each (rows, columns). Any transparency is one of them."""
    declared: Literal["colour", "channels", "pages"] = "colour"
    """What the file calls the planes. Grey counts as colour, and pages may also be slices."""
    doubtful_alpha: bool = False
    """Whether the writer calls any further plane transparency, whatever it holds."""
    names: tuple[str, ...] = ()
    colours: tuple[Colour, ...] = ()
    no_data: float | None = None
    extras: Extras = Extras()  # noqa: RUF009, RUF100

    @classmethod
    def of(cls, raster: Raster) -> "Stack":
        return cls(raster, tuple(np.moveaxis(raster.colours, 2, 0)))

    @cached_property
    def has_channels(self) -> bool:
        """Whether it cannot be read as a grey or colour picture without losing a plane."""
        alpha = self.raster.alpha
        stain = self.doubtful_alpha and alpha is not None and not _is_transparency(alpha)
        return self.declared == "channels" or stain

    @property
    def suggests_channels(self) -> bool:
        """Whether this file alone would be read as channels. A set is read as most suggest."""
        if self.has_channels or self.declared == "pages":
            return True
        return self.raster.high_depth and len(self.planes) == 3 and _are_stains(self.planes)

    def as_picture(self, *, project: bool) -> Raster:
        """As a grey or colour picture: its first channel, or its pages taken for slices."""
        if self.declared == "pages" and project:
            return replace(self.raster, colours=reduce(np.fmax, self.planes)[..., None])
        return replace(self.raster, alpha=None) if self.has_channels else self.raster


def _is_transparency(plane: Samples) -> bool:
    """Whether a plane is alpha and no stain: constant, a ramp, or a cut-out of few pieces."""
    from scipy import ndimage

    sample = plane[:: max(1, len(plane) // _SAMPLE_SIDE)].astype(np.float32)
    high = extremes(sample)[1]
    if sample.min() == high:
        return high > 0
    if high != inferred_range(plane)[1]:
        return False
    if sample.mean() <= high / 4 and ndimage.label(sample > high / 2)[1] > _MOST_CUT_OUTS:
        return False
    if 2 * np.count_nonzero(sample == high) > np.count_nonzero(sample):
        return True
    bends = np.abs(np.diff(sample, 2))[sample[:, 1:-1] > 0]
    return bool(not bends.size or np.median(bends) <= high / 255)


def _are_stains(planes: tuple[Samples, ...]) -> bool:
    """Whether three planes tagged as RGB are stains: uncorrelated, and one of them far dimmer."""
    step = max(1, min(planes[0].shape) // _SAMPLE_SIDE)
    samples = np.array([plane[::step, ::step].ravel() for plane in planes], np.float64)
    samples = samples[:, has_data(samples).all(axis=0)]
    if not samples.size or not (spreads := samples.std(axis=1)).all():
        return False
    unrelated = all(np.corrcoef(a, b)[0, 1] < 0.5 for a, b in combinations(samples, 2))
    return bool(unrelated and spreads.max() > _STAIN_RATIO * spreads.min())
