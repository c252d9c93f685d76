"""Which of a TIFF's pages make its picture, and what each of their axes means."""

import math
from dataclasses import dataclass

import numpy as np
from tifffile import TiffFile, TiffPageSeries

from milviewer.data.images.depth import Samples
from milviewer.data.images.image_files import Refused, check_size
from milviewer.data.images.stacks import Extras

_MOST_GUESSED_CHANNELS = 8
_THUMBNAIL_RATIO = 4
_UNNAMED = "QI"


@dataclass(frozen=True)
class Axes:
    """A letter for each axis: rows Y, columns X, samples S, channels C, slices Z or time T.

    Any other letter stands for further pictures.
    """

    letters: str
    shape: tuple[int, ...]
    across_pages: int
    """How many of the first axes run over pages. 0 where the series is read in one piece."""
    guessed_channels: bool
    """Whether C is an axis that the file leaves unnamed."""
    other_series: bool

    def size(self, letter: str) -> int:
        return math.prod(
            n for one, n in zip(self.letters, self.shape, strict=True) if one == letter
        )

    @property
    def extras(self) -> Extras:
        others = any(self.size(letter) > 1 for letter in set(self.letters) - set("YXSCZT"))
        return Extras(self.size("Z") > 1, self.size("T") > 1, self.other_series or others)


def main_series(tiff: TiffFile) -> TiffPageSeries:
    """The first series of pages, unless that is a thumbnail."""
    found = tiff.series
    first, largest = found[0], max(found, key=_area)
    if len(found) > 1 and {(one.kind, one.shape) for one in found} == {("shaped", first.shape)}:
        # Planes that were appended one by one each have a series to themselves.
        pages = [page for one in found for page in one]
        shape, letters = (len(found), *first.shape), f"I{first.axes}"
        return TiffPageSeries(pages, shape, first.dtype, letters, kind="appended")
    is_thumbnail = first.keyframe.is_reduced or _area(largest) >= _THUMBNAIL_RATIO * _area(first)
    return largest if is_thumbnail else first


def _area(series: TiffPageSeries) -> int:
    return series.keyframe.imagelength * series.keyframe.imagewidth


def axes_of(tiff: TiffFile, series: TiffPageSeries) -> Axes:
    page, most = series.keyframe, _MOST_GUESSED_CHANNELS
    pages = series.size // max(1, page.size)
    outer = next(n for n in range(series.ndim + 1) if math.prod(series.shape[:n]) >= pages)
    letters, shape = [*series.axes[:outer], *page.axes], (*series.shape[:outer], *page.shape)
    if (
        page.axes == "YX"
        and outer
        and shape[-1] <= 2 * most
        and min(shape[-3:-1]) > max(most, shape[-1])
    ):
        # An array of (rows, columns, channels), which its writer took for many narrow pages.
        letters[-3:], outer = "YXC", 0
    if page.axes == "SYX" and series.axes[-3:] in ("ZYX", "TYX"):
        # Three or four slices or frames, which their writer tagged as the colours of one page.
        letters[-3] = series.axes[-3]
    unnamed = [n for n, letter in enumerate(letters) if letter in _UNNAMED and shape[n] > 1]
    few = [n for n in unnamed if shape[n] <= most]
    is_grey = "S" not in letters and page.bitspersample > 1
    guessed = is_grey and bool(few) and "C" not in letters
    for n in unnamed:
        # Colour and black-and-white pages from other writers are the sheets of a document.
        letters[n] = "Z" if is_grey or series.kind == "shaped" else "I"
    if guessed:
        letters[min(reversed(few), key=shape.__getitem__)] = "C"
    others = [one for one in tiff.series if _THUMBNAIL_RATIO * _area(one) > _area(series)]
    has_others = len(others) > 1 and series.kind != "appended"
    return Axes("".join(letters), shape, outer if len(series) == pages else 0, guessed, has_others)


def projected(
    series: TiffPageSeries, axes: Axes, first_slice: bool
) -> tuple[Samples, float | None]:
    """(rows, columns, planes) of the first time point, and the value that now marks no data.

    Pages are decoded one at a time, so a stack may be far larger than memory.
    """
    outer, kept = axes.across_pages, "YXSC" if first_slice else "YXSCZ"
    size = axes.size("Y"), axes.size("X")
    check_size(*size, series.keyframe.nbytes * axes.size("C") if outer else series.nbytes)
    wanted = [n if one in kept else 1 for one, n in zip(axes.letters, axes.shape, strict=True)]
    letters = axes.letters[outer:]
    order = sorted(range(len(letters)), key=lambda n: "YXCS".find(letters[n]))
    channels: dict[int, Samples] = {}
    no_data = None
    for index in np.ndindex(*wanted[:outer]):
        source = series[int(np.ravel_multi_index(index, axes.shape[:outer]))] if outer else series
        if source is None:
            raise Refused("some of its pages are missing: copy or export it again")
        block = source.asarray(maxworkers=1).reshape(axes.shape[outer:])
        block = block[tuple(map(slice, wanted[outer:]))].transpose(order)
        if "GDAL_NODATA" in series.keyframe.tags:
            # The darkest value there is becomes black, and loses in a projection.
            no_data = np.nan if block.dtype.kind == "f" else np.iinfo(block.dtype).min
            block = np.where(block == series.keyframe.nodata, no_data, block)
        while block.ndim > sum(letter in "YXCS" for letter in letters):
            block = np.fmax.reduce(block)
        channel = dict(zip(axes.letters, index, strict=False)).get("C", 0)
        block = block.reshape(*size, -1)
        channels[channel] = np.fmax(channels[channel], block) if channel in channels else block
    return (channels[0] if len(channels) == 1 else np.dstack([*channels.values()])), no_data
