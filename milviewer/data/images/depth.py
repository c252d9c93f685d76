"""How samples of more than eight bits become 0..255."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from milviewer.core.arrays import Floats

Samples: TypeAlias = NDArray[np.number[Any]]

_SENSOR_BITS = (8, 10, 12, 14, 16)
# Resampling and sharpening push a float image a little past its range.
_OVERSHOOT = 0.1
# Maps mark missing pixels with the largest number there is.
_NO_DATA = np.float32(1e30)
_BLOCK_SAMPLES = 1 << 20


class Extent(NamedTuple):
    """The darkest and the brightest sample of one image."""

    floating: bool
    low: float
    high: float

    @classmethod
    def of(cls, samples: Samples) -> "Extent":
        floating = samples.dtype.kind == "f"
        real = np.abs(samples) < _NO_DATA if floating else True
        low, high = samples.min(initial=0, where=real), samples.max(initial=0, where=real)
        return cls(floating, float(low), float(high))


@dataclass(frozen=True)
class PixelScale:
    """The sample values that become black and white. None: infer them from each file."""

    integer_black: float | None = None
    integer_white: float | None = None
    float_black: float | None = None
    float_white: float | None = None

    @classmethod
    def covering(cls, extents: Floats) -> "PixelScale":
        """One scale for all these images, in round steps so that a new image rarely moves it.

        ``extents`` has an `Extent` in each row, or NaN for an image that is not deep.
        """
        return cls(*_round_range(extents, floating=False), *_round_range(extents, floating=True))

    @property
    def is_rising(self) -> bool:
        """Whether each white that is known lies above its black."""
        ranges = (self.integer_black, self.integer_white), (self.float_black, self.float_white)
        return all(black is None or white is None or black < white for black, white in ranges)

    def range_for(self, samples: Samples) -> tuple[float, float] | None:
        """Black and white for samples of this kind, if they are known."""
        floating = samples.dtype.kind == "f"
        black = self.float_black if floating else self.integer_black
        white = self.float_white if floating else self.integer_white
        return None if black is None or white is None else (black, white)


def inferred_range(samples: Samples) -> tuple[float, float]:
    """Black and white for an image on its own."""
    return _range_around(Extent.of(samples))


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


def _round_range(extents: Floats, floating: bool) -> tuple[float | None, float | None]:
    _, lows, highs = extents[extents[:, 0] == floating].T
    if not len(lows):
        return None, None
    return _range_around(Extent(floating, float(lows.min()), float(highs.max())))


def _range_around(extent: Extent) -> tuple[float, float]:
    if not extent.floating:
        white = next((2.0**bits - 1 for bits in _SENSOR_BITS if extent.high < 2**bits), None)
        black = -_power_of_two(-extent.low) if extent.low < 0 else 0.0
        return black, white or _power_of_two(extent.high)
    reach = max(extent.high, -extent.low)
    if reach == 0 or 1 / 255 <= reach <= 1 + _OVERSHOOT:
        white = 1.0
    elif 128 < reach <= 255 * (1 + _OVERSHOOT):
        white = 255.0
    else:
        white = _power_of_two(reach)
    return (-_power_of_two(-extent.low) if extent.low < -_OVERSHOOT * white else 0.0), white


def _power_of_two(value: float) -> float:
    return 2.0 ** min(math.ceil(math.log2(value)), 1000)
