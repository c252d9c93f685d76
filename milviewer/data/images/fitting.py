"""One scale of brightness for a set of pictures, and the notes on how they are read."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from milviewer.core.phrases import count_of
from milviewer.data.images.channels import (
    RGB,
    Channel,
    Levels,
    channel_titles,
    chosen_channels,
    make_channels,
    matching_order,
    spelt_channels,
)
from milviewer.data.images.depth import (
    FLOAT,
    INTEGER,
    SAMPLE_TYPES,
    PixelScale,
    Range,
    bit_depth_range,
    power_of_two,
)
from milviewer.data.images.loading import Reading
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.survey import Measures

_AGREEMENT = 0.8
_OUTLYING_SHARE = 0.05
_FEWEST_FOR_OUTLIERS = 5
# The grid's steps lie a little above the powers of two, at which sensors saturate.
_HEADROOM = 1.1
_BLACK_STEPS = 8


def fit_reading(pictures: Sequence[Measures | None], settings: ReadingSettings) -> Reading:
    """How to read every picture, judged by these. None stands for an ordinary photo."""
    channels = _usual_channels(pictures)
    chosen_channels(settings.channels, channels or RGB)
    return Reading(
        settings, refit_scale(Reading(settings, PixelScale(channels=channels)), pictures)
    )


def refit_scale(reading: Reading, pictures: Iterable[Measures | None]) -> PixelScale:
    """The same channels, with black and white taken from these pictures alone."""
    settings, measured = reading.settings, [one for one in pictures if one is not None]
    if not reading.channels:
        wholes = [one.whole for one in measured if one.whole is not None]
        integer, floating = (_fitted(wholes, kind, settings) for kind in (INTEGER, FLOAT))
        return PixelScale(*integer or (None, None), *floating or (None, None))
    orders = [matching_order(reading.channels, len(one.planes), one.names) for one in measured]
    channels = []
    for n, channel in enumerate(reading.channels):
        planes = [
            one.planes[order[n]] for one, order in zip(measured, orders, strict=True) if order
        ]
        ranges = {kind: _fitted(planes, kind, settings) for kind in SAMPLE_TYPES}
        levels = tuple(Levels(kind, *found) for kind, found in ranges.items() if found)
        channels.append(replace(channel, levels=levels))
    return PixelScale(channels=tuple(channels))


def _usual_channels(pictures: Sequence[Measures | None]) -> tuple[Channel, ...]:
    votes = Counter(len(one.planes) if one and one.suggests_channels else 0 for one in pictures)
    count = max(votes, key=lambda count: (votes[count], count), default=0)
    usual = [one for one in pictures if one and one.suggests_channels and len(one.planes) == count]
    # Unnamed pages whose number varies from file to file are slices.
    if not usual or (usual[0].may_be_slices and len(usual) < _AGREEMENT * len(pictures)):
        return ()
    names, agreeing = Counter(frozenset(one.names) for one in usual).most_common(1)[0]
    first = next(one for one in usual if frozenset(one.names) == names)
    return make_channels(
        count, first.names if agreeing >= _AGREEMENT * len(usual) else (), first.colours
    )


def _fitted(
    planes: Sequence[tuple[str, float, float]], kind: str, settings: ReadingSettings
) -> Range | None:
    ranges = [(low, high) for own, low, high in planes if own == kind and low <= high]
    if not ranges:
        return None
    lows, highs = (sorted(side) for side in zip(*ranges, strict=True))
    if settings.brightness == "bits":
        return bit_depth_range(lows[0], highs[-1], floating=kind == FLOAT)
    outlying = math.ceil(_OUTLYING_SHARE * len(lows)) * (len(lows) >= _FEWEST_FOR_OUTLIERS)
    low, high = lows[outlying], highs[-1 - outlying]
    if high <= low:
        low, high = lows[0], highs[-1]
    if high <= low:
        return bit_depth_range(min(low, 0), max(high, 0), floating=kind == FLOAT)
    return _on_grid(low, high, whole_numbers=kind != FLOAT)


def _on_grid(low: float, high: float, *, whole_numbers: bool) -> Range:
    """A coarse range around these values, so that the folds of a set nearly always share it."""
    step = power_of_two((high - low) / _HEADROOM) / _BLACK_STEPS
    # The shift keeps a background of about 0 from falling on either side of a step.
    black = step * math.floor(low / step + 1 / 16)
    span = power_of_two((high - black) / _HEADROOM)
    return black, black + (max(span - 1, 1) if whole_numbers else span)


def reading_notes(
    names: Sequence[str], pictures: Sequence[Measures | None], reading: Reading
) -> tuple[str, ...]:
    """A sentence for each thing that was guessed or left out, with the way to overrule it."""
    settings, channels, notes = reading.settings, reading.channels, []
    found = [(name, one) for name, one in zip(names, pictures, strict=True) if one is not None]
    if channels:
        titles, chosen = channel_titles(channels), reading.chosen(channels)
        used = "All are used: to leave some out, change “Channels” (--set channels=1)."
        if len(chosen) < len(channels):
            used = f"The setting “Channels” keeps only {', '.join(titles[n] for n in chosen)}."
        held = spelt_channels(len(channels), [channel.name for channel in channels])
        notes.append(f"Each picture has {held}. {used}")
        if any(one.may_be_slices for _, one in found):
            notes.append(
                "The files do not say what their pages are, so they are read as channels. "
                "If they are slices, set “Channels” to first (--set channels=first)."
            )
    elif settings.channels == FIRST and found:
        notes.append("Only a file's first channel is read: for the rest, set “Channels” to all.")
    kept = "only the first slice is read: for all, change “Z-stacks give” (--set slices=max)"
    if settings.slices != FIRST:
        kept = (
            "the maximum projection is read: "
            "for the first slice, change “Z-stacks give” (--set slices=first)"
        )
    cases = {
        f"a z-stack, of which {kept}": (
            name for name, one in found if one.extras.slices or (one.may_be_slices and not channels)
        ),
        "a time series, of which only the first frame is read: save each frame as a file": (
            name for name, one in found if one.extras.frames
        ),
        "further pages, which are not read: save each page as a file": (
            name for name, one in found if one.extras.pages
        ),
    }
    for what, files in cases.items():
        if holding := list(files):
            many = f"{count_of(len(holding), 'picture')}, such as {holding[0]}, hold"
            notes.append(f"{many if holding[1:] else f'{holding[0]} holds'} {what}.")
    return tuple(notes)
