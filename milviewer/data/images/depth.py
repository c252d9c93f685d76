"""How samples of any bit depth become 0..255."""

import math
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from milviewer.data.images.channels import Channel

Samples: TypeAlias = NDArray[np.number[Any]]
Range: TypeAlias = tuple[float, float]
"""A dark and a bright value."""

BYTE, INTEGER, FLOAT = SAMPLE_TYPES = ("byte", "integer", "float")

_SENSOR_BITS = (8, 10, 12, 14, 16)
# Resampling and sharpening push a float image a little past its range.
_OVERSHOOT = 0.1
# Maps mark missing pixels with the largest number there is.
_NO_DATA = np.float32(1e30)
_BLOCK_SAMPLES = 1 << 20


@dataclass(frozen=True)
class PixelScale:
    """The sample values that become black and white. None: infer them from each file."""

    integer_black: float | None = None
    integer_white: float | None = None
    float_black: float | None = None
    float_white: float | None = None
    channels: tuple[Channel, ...] = field(default=(), repr=False)
    """Those of multi-channel pictures, each with its own levels. Empty for grey and colour."""

    @property
    def is_rising(self) -> bool:
        """Whether each white that is known lies above its black."""
        ranges = [(self.integer_black, self.integer_white), (self.float_black, self.float_white)]
        ranges += [(one.black, one.white) for channel in self.channels for one in channel.levels]
        return all(black is None or white is None or black < white for black, white in ranges)

    def range_for(self, samples: Samples) -> Range | None:
        """Black and white for a grey or colour picture of this sample type, if they are known."""
        floating = samples.dtype.kind == "f"
        black = self.float_black if floating else self.integer_black
        white = self.float_white if floating else self.integer_white
        return None if black is None or white is None else (black, white)


def sample_type(samples: Samples) -> str:
    if samples.dtype.kind == "f":
        return FLOAT
    return BYTE if samples.dtype in (np.uint8, np.bool_) else INTEGER


def channel_range(channel: Channel, samples: Samples) -> Range:
    """Black and white for one channel's samples."""
    known = (one for one in channel.levels if one.sample_type == sample_type(samples))
    return next(((one.black, one.white) for one in known), None) or inferred_range(samples)


def has_data(samples: Samples) -> NDArray[np.bool_]:
    """False for NaN, and for the huge values that stand for no data."""
    return np.abs(samples) < _NO_DATA


def extremes(samples: Samples) -> Range:
    """The darkest and the brightest sample, widened to include 0."""
    real = has_data(samples) if samples.dtype.kind == "f" else True
    return float(samples.min(initial=0, where=real)), float(samples.max(initial=0, where=real))


def inferred_range(samples: Samples) -> Range:
    """Black and white for an image on its own."""
    return bit_depth_range(*extremes(samples), floating=samples.dtype.kind == "f")


def bit_depth_range(low: float, high: float, *, floating: bool) -> Range:
    """The whole range of the least bit depth that holds these values."""
    if not floating:
        white = next((2.0**bits - 1 for bits in _SENSOR_BITS if high < 2**bits), None)
        black = -power_of_two(-low) if low < 0 else 0.0
        return black, white or power_of_two(high)
    reach = max(high, -low)
    if reach == 0 or 1 / 255 <= reach <= 1 + _OVERSHOOT:
        white = 1.0
    elif 128 < reach <= 255 * (1 + _OVERSHOOT):
        white = 255.0
    else:
        white = power_of_two(reach)
    return (-power_of_two(-low) if low < -_OVERSHOOT * white else 0.0), white


def to_eight_bits(samples: Samples, black: float, white: float) -> NDArray[np.uint8]:
    """Map black..white to 0..255, a strip at a time so that no float copy is held."""
    if samples.dtype == np.uint8 and (black, white) == (0, 255):
        return samples.view(np.uint8)
    result = np.empty(samples.shape, np.uint8)
    step = max(1, _BLOCK_SAMPLES // samples[0].size)
    working = np.result_type(samples.dtype, np.float32)
    with np.errstate(all="ignore"):
        for top in range(0, len(samples), step):
            strip = (samples[top : top + step].astype(working) - black) * (255 / (white - black))
            # Unlike clip, fmax turns NaN into black.
            result[top : top + step] = np.fmin(np.fmax(strip + 0.5, 0), 255)
    return result


def power_of_two(value: float) -> float:
    """The least power of two that is not below ``value``."""
    return 2.0 ** min(math.ceil(math.log2(value)), 1000)
