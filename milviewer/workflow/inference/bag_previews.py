"""Pictures of the bags and instances of a table, which has none of its own."""

from collections.abc import Sequence

import numpy as np

from milviewer.core.arrays import Floats, Pixels
from milviewer.core.bags import Bags

_LOW, _MIDDLE, _HIGH = np.array([(49, 104, 176), (236, 238, 242), (214, 96, 30)])
_SAMPLE = 512


def bag_pixels(bag: Floats, among: Bags, side: int) -> Pixels:
    """A row for each instance and a column for each feature: blue is low, orange high."""
    colours = _coloured(_deviations(bag, among))
    down, across = (np.arange(side) * length // side for length in bag.shape)
    return np.asarray(colours[down][:, across])


def instance_pixels(instance: Floats, among: Bags, side: int) -> Pixels:
    """A bar for each feature, up where it is high and down where it is low."""
    values = _deviations(instance, among)[np.arange(side) * len(instance) // side]
    heights = np.linspace(1.1, -1.1, side)[:, None]
    filled = (heights >= np.minimum(values, 0) - 1 / side) & (
        heights <= np.maximum(values, 0) + 1 / side
    )
    return np.where(filled[..., None], _coloured(np.where(values < 0, -1.0, 1.0)), _MIDDLE).astype(
        np.uint8
    )


def bars_key(features: Sequence[str]) -> str:
    """How to read `instance_pixels`."""
    bars = " and ".join(features) if 0 < len(features) <= 2 else "its features"
    return f"An instance's bars are {bars}: orange is above average, blue below."


def _deviations(values: Floats, among: Bags) -> Floats:
    """From −1 to 1 for 2.5 deviations either side of what is usual among the bags."""
    sample = among.instances[:: max(1, len(among.instances) // _SAMPLE)].astype(np.float64)
    spread = 2.5 * sample.std(axis=0)
    return np.asarray(np.clip((values - sample.mean(axis=0)) / np.where(spread, spread, 1), -1, 1))


def _coloured(values: Floats) -> Pixels:
    ends = np.where(values[..., None] < 0, _LOW, _HIGH)
    return np.asarray(_MIDDLE + np.abs(values)[..., None] * (ends - _MIDDLE), np.uint8)
