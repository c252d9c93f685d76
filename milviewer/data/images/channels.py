"""The channels of a multi-channel picture: their names and colours, and the composite."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from milviewer.core.arrays import Pixels
from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of
from milviewer.data.images.settings import ALL, FIRST

Colour: TypeAlias = tuple[int, int, int]

_BLUE, _GREEN, _RED, _MAGENTA = (40, 90, 255), (0, 255, 0), (255, 40, 0), (255, 0, 255)
_CYAN, _YELLOW, _GREY = (0, 255, 255), (255, 230, 0), (200, 200, 200)
_PALETTE = (_GREEN, _MAGENTA, _BLUE, _YELLOW, _CYAN, _RED, _GREY, (255, 140, 0))
_STAINS_BY_COLOUR = {
    _BLUE: "dapi hoechst dna nuclei nucleus nuc blue bfp",
    _GREEN: "gfp egfp fitc cy2 alexa488 af488 green tubulin",
    _RED: "rfp mcherry cherry tritc txred texasred dsred tdtomato cy3 alexa568 af568 alexa594 "
    "af594 red actin phalloidin",
    _MAGENTA: "cy5 cy7 alexa647 af647 farred nir magenta mito",
    _CYAN: "cfp cyan",
    _YELLOW: "yfp yellow",
    _GREY: "bf brightfield dic phase trans",
}
STAINS = {name: colour for colour, names in _STAINS_BY_COLOUR.items() for name in names.split()}
"""Usual names of channels, each with the colour that it is usually shown in."""
_NUMBERED = re.compile(r"(w|c|ch|channel|d|band)[ _:-]?[\d:]+", re.IGNORECASE)


@dataclass(frozen=True)
class Levels:
    """The values that become black and white, for samples of one type."""

    sample_type: str
    black: float
    white: float


@dataclass(frozen=True)
class Channel:
    name: str
    """Empty where the files give none."""
    colour: Colour
    levels: tuple[Levels, ...] = ()


RGB = (Channel("red", _RED), Channel("green", _GREEN), Channel("blue", _BLUE))


def make_channels(
    count: int, names: Sequence[str], colours: Sequence[Colour]
) -> tuple[Channel, ...]:
    """Channels in the file's own colours if those differ, or else in the usual ones."""
    names = names or [""] * count
    if len(set(colours)) < count:
        usual = [STAINS.get(name.casefold()) for name in names]
        usual = [None if colour in usual[:n] else colour for n, colour in enumerate(usual)]
        spare = [colour for colour in _PALETTE if colour not in usual] + list(_PALETTE) * count
        colours = [colour or spare.pop(0) for colour in usual]
    return tuple(map(Channel, names, colours))


def channel_titles(channels: Sequence[Channel]) -> list[str]:
    return [channel.name or f"channel {n}" for n, channel in enumerate(channels, 1)]


def chosen_channels(setting: str, channels: Sequence[Channel]) -> tuple[int, ...]:
    """The indices that the setting ``channels`` names."""
    if setting.casefold() in (ALL, FIRST):
        return tuple(range(len(channels)))
    known = {title.casefold(): n for n, title in enumerate(channel_titles(channels))}
    known = {str(n + 1): n for n in range(len(channels))} | known
    words = [word.strip() for word in setting.casefold().split(",")]
    if unknown := [word for word in words if word not in known]:
        raise MilviewerError(
            f"There is no channel {unknown[0]!r}: set channels to all, or to some of "
            f"{', '.join(channel_titles(channels))}, by name or by number from 1."
        )
    return tuple(sorted({known[word] for word in words}))


def matching_order(channels: Sequence[Channel], count: int, names: Sequence[str]) -> list[int]:
    """Where each of ``channels`` lies among a picture's own. Empty if it has other channels."""
    ours = [channel.name.casefold() for channel in channels]
    theirs = [name.casefold() for name in names]
    if count != len(channels):
        return []
    if sorted(ours) == sorted(theirs):
        return [theirs.index(name) for name in ours]
    # Names such as w1 and w2 give only an order, so they contradict no stain's name.
    numbered = [all(map(_NUMBERED.fullmatch, side)) for side in (ours, theirs)]
    if all(numbered) and theirs:
        same = re.sub(r"\d", "", "".join(ours)) == re.sub(r"\d", "", "".join(theirs))
        return [] if same else list(range(count))
    return list(range(count)) if any(numbered) or not any(ours) else []


def spelt_channels(count: int, names: Sequence[str]) -> str:
    """Such as "2 channels (DNA, GFP)"."""
    return count_of(count, "channel") + (f" ({', '.join(names)})" if any(names) else "")


def composite(planes: Pixels, colours: Sequence[Colour]) -> Pixels:
    """Add (rows, columns, channels) together, each in its colour."""
    total = np.zeros((*planes.shape[:2], 3), np.uint16)
    for index, colour in enumerate(colours):
        table = (np.arange(256)[:, None] * np.array(colour) // 255).astype(np.uint8)
        total += table[planes[..., index]]
    return np.minimum(total, 255, out=total).astype(np.uint8)
