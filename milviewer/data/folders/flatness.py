"""Whether an image consists of flat areas, as a mask does and a photo does not."""

from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from milviewer.core.errors import UnreadableImage
from milviewer.data.folders.file_kinds import suffix_of
from milviewer.data.images.loading import read_reduced

_SIDE = 512
_SAMPLED_ROWS = 128
_FEW_VALUES = 8


class Tones(IntEnum):
    """From the least to the most like a mask."""

    CONTINUOUS = 0
    FLAT_AREAS = 1
    TWO = 2


class Flatness(NamedTuple):
    tones: Tones
    sides: tuple[int, ...]
    """The shorter and the longer side: a mask does not share its photo's EXIF orientation."""


def measure_flatness(path: Path) -> Flatness:
    """How mask-like a file's pixels are, and its size.

    A file that cannot be read counts as a photo, so that it is reported like any other.
    """
    try:
        values, shape = _samples(path)
    except (UnreadableImage, OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return Flatness(Tones.CONTINUOUS, ())
    return Flatness(_tones(np.atleast_3d(values)), tuple(sorted(shape)))


def _samples(path: Path) -> tuple[NDArray[Any], tuple[int, int]]:
    if suffix_of(path.name) == ".png":
        # Unscaled: in 8 bits, a dim 16-bit picture would have few values too.
        with Image.open(path) as image:
            return np.asarray(image), image.size
    reduced = read_reduced(path, _SIDE)
    return reduced.pixels, reduced.full_shape


def _tones(values: NDArray[Any]) -> Tones:
    weights = 256 ** np.arange(values.shape[2], dtype=np.int64)  # One number for each colour.
    step = len(values) // _SAMPLED_ROWS + 1
    rows, below = values[:-1:step] @ weights, values[1::step] @ weights
    distinct, counts = np.unique(rows, return_counts=True)
    if len(distinct) <= 2 or _is_nearly_binary(values[::step, :, 0]):
        return Tones.TWO
    # A label image has a value for each object. The background tells nothing: photos have one too.
    objects = rows[:, :-1] != distinct[counts.argmax()]
    level = (rows[:, :-1] == rows[:, 1:]) & (rows == below)[:, :-1]
    flat = len(distinct) <= _FEW_VALUES or level[objects].sum() > 0.6 * objects.sum()
    return Tones.FLAT_AREAS if flat else Tones.CONTINUOUS


def _is_nearly_binary(grey: NDArray[Any]) -> bool:
    """Whether an image is black and white but for edges that JPEG or resizing has blurred."""
    dark, light = grey[grey < 128], grey[grey >= 128]
    if grey.dtype != np.uint8 or not dark.size or not light.size:
        return False
    between = ((grey > 48) & (grey < 207)).mean()
    return bool(between < 0.1 and np.median(dark) <= 4 and np.median(light) >= 245)
