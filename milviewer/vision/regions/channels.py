"""Regions of a multi-channel picture, from an extractor that takes only RGB."""

from collections.abc import Sequence

import numpy as np

from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.progress import Progress
from milviewer.vision.regions.extractor import Extractor
from milviewer.vision.regions.regions import Regions

VERSION = 1
"""Part of the cache's keys: raised whenever the views or their joining change."""


def rgb_views(channels: Pixels) -> list[Pixels]:
    """The RGB pictures that the extractor sees of (rows, columns, channels).

    Each channel is seen alone, so that a busy one hides no other. Two or three are also seen
    together, where their overlap is a colour. With more, such a view did not help.
    """
    count = channels.shape[2]
    views = [channels[..., [index] * 3] for index in range(count)]
    if count in (2, 3):
        views.append(channels[..., [0, 1, 2 % count]])
    return views


def extract_channels(
    extractor: Extractor, channels: Pixels, progress: Progress | None = None
) -> Regions:
    """One map for the whole picture, and for each region its vectors in all views side by side."""
    views = [extractor.extract(view, progress) for view in rgb_views(channels)]
    if len(views) == 1:
        return views[0]
    joined, sources = _overlaid([view.map for view in views])
    pairs = list(zip(views, sources, strict=True))
    contexts = [view.context for view in views if view.context is not None]
    weights = [view.weights[own] for view, own in pairs if view.weights is not None]
    return Regions(
        _side_by_side([view.vectors[own] for view, own in pairs]),
        joined,
        _side_by_side(contexts) if contexts else None,
        np.mean(weights, axis=0) if weights else None,
    )


def _overlaid(maps: Sequence[Ints]) -> tuple[Ints, Ints]:
    """A map in which every region of every view survives, and (views, regions): where each lies.

    The maps cut each other into pieces. Each region's largest piece becomes a joint region, and
    any other piece joins that of the smallest region that it lies in.
    """
    cells = np.array([one.ravel() for one in maps], np.int64)
    pieces, piece_of, sizes = np.unique(cells, axis=1, return_inverse=True, return_counts=True)
    by_size = np.argsort(-sizes, kind="stable")
    largest = np.array(
        [by_size[np.unique(own[by_size], return_index=True)[1]][own] for own in pieces]
    )
    areas = np.array([np.bincount(own, sizes)[own] for own in pieces])
    owner = largest[areas.argmin(axis=0), np.arange(len(sizes))]
    kept = np.unique(largest)
    owner[kept] = kept
    joined = np.searchsorted(kept, owner)[piece_of].reshape(maps[0].shape)
    return joined.astype(np.min_scalar_type(len(kept))), pieces[:, kept]


def _side_by_side(parts: Sequence[Floats]) -> Floats:
    """Unit vectors stay unit vectors."""
    joined: Floats = np.concatenate(parts, axis=-1) / len(parts) ** 0.5
    return joined
