"""What fitting a scale needs to know of one picture."""

from dataclasses import dataclass

import numpy as np

from milviewer.data.images.channels import Colour
from milviewer.data.images.decoding import read_channel_files, read_header, read_stack
from milviewer.data.images.depth import Range, Samples, extremes, has_data, sample_type
from milviewer.data.images.image_files import ImageFiles, opened
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.stacks import Extras, Stack

_SAMPLE_ROWS = 256
_DARK_QUANTILE = 0.01
_HOT_PIXELS, _HOT_SHARE = 4, 1e-4
_NOISE_DEVIATIONS = 16
"""The least range, so that a channel that holds only noise stays dark."""
_UNTAGGED_NO_DATA = (-9999, -32768)


@dataclass(frozen=True)
class Measures:
    """An ordinary 8-bit picture has only ``extras``."""

    extras: Extras
    whole: tuple[str, float, float] | None = None
    """The sample type and range of it as a grey or colour picture, if that needs a scale."""
    planes: tuple[tuple[str, float, float], ...] = ()
    """The same for each plane, should they be channels."""
    suggests_channels: bool = False
    may_be_slices: bool = False
    names: tuple[str, ...] = ()
    colours: tuple[Colour, ...] = ()


def measure(files: ImageFiles, settings: ReadingSettings) -> Measures:
    if files.channel_names:
        return _of_stack(read_channel_files(files, settings), settings)
    with opened(files.path) as (file, head):
        extras = Extras()
        if not settings.first_page_only:
            _, is_ordinary, extras = read_header(file, head)
            if is_ordinary:
                return Measures(extras)
        stack = read_stack(file, head, settings)
        return Measures(extras) if stack is None else _of_stack(stack, settings)


def _of_stack(stack: Stack, settings: ReadingSettings) -> Measures:
    def measured(plane: Samples) -> tuple[str, float, float]:
        robust = settings.brightness == "quantiles"
        return sample_type(plane), *(_robust(plane, stack.no_data) if robust else extremes(plane))

    planes, whole = tuple(map(measured, stack.planes)), None
    if stack.raster.high_depth:
        picture = stack.as_picture(project=settings.slices != FIRST).colours
        is_pages = stack.declared == "pages"
        colours = [measured(picture[..., 0])] if is_pages else planes[: picture.shape[2]]
        whole = colours[0][0], min(one[1] for one in colours), max(one[2] for one in colours)
    several = settings.channels != FIRST and stack.suggests_channels
    pages = stack.declared == "pages"
    return Measures(stack.extras, whole, planes, several, pages, stack.names, stack.colours)


def _robust(plane: Samples, no_data: float | None) -> Range:
    """A plane's background and its brightest feature, which hot pixels do not move.

    An upper quantile would miss sparse spots. So a bright value counts if it fills 2 × 2 pixels,
    or if more pixels reach it than a sensor has faults.
    """
    values = plane.astype(np.result_type(plane.dtype, np.float32))
    missing = [*_UNTAGGED_NO_DATA, *([] if no_data is None else [no_data])]
    valid = has_data(values) & ~np.isin(values, missing)
    if not valid.any():
        return np.inf, -np.inf
    rows = slice(None, None, max(1, len(values) // _SAMPLE_ROWS))
    sample = values[rows][valid[rows]] if valid[rows].any() else values[valid]
    low = float(np.quantile(sample, _DARK_QUANTILE, method="higher"))
    noise = float(np.median(np.abs(np.diff(sample)))) if len(sample) > 1 else 0.0
    values[~valid] = low
    pairs = np.minimum(values[1:], values[:-1])
    filled = float(np.minimum(pairs[:, 1:], pairs[:, :-1]).max(initial=low))
    # A small spot's peak is brighter than its 2 × 2 pixels.
    feature = min(float(values.max()), 2 * filled - low)
    rank = max(0, values.size - 1 - max(_HOT_PIXELS, int(_HOT_SHARE * values.size)))
    common = float(np.partition(values.ravel(), rank)[rank])
    return low, max(feature, common, low + _NOISE_DEVIATIONS * noise)
