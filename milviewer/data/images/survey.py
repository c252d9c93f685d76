"""One look at every picture: a hash of its content, and the measures that a scale is fitted to."""

import math
import stat
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from cattrs.preconf.json import make_converter

from milviewer.core.cores import thread_pool
from milviewer.core.errors import UnreadableImage
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache, Entry
from milviewer.data.images.channels import Colour
from milviewer.data.images.decoding import (
    is_plain_photo,
    read_channel_files,
    read_header,
    read_stack,
)
from milviewer.data.images.depth import Range, Samples, extremes, has_data, sample_type
from milviewer.data.images.image_files import HEAD_BYTES, ImageFiles, file_digest, opened
from milviewer.data.images.settings import FIRST, ReadingSettings
from milviewer.data.images.stacks import Extras, Stack

_BATCH = 500
_SECOND = 1_000_000_000
_JSON = make_converter()
_SAMPLE_ROWS = 256
_DARK_QUANTILE = 0.01
_HOT_PIXELS, _HOT_SHARE = 4, 1e-4
_NOISE_DEVIATIONS = 16
"""The least range, so that a channel that holds only noise stays dark."""
_UNTAGGED_NO_DATA = (-9999, -32768)


@dataclass(frozen=True)
class Measures:
    """A picture's ranges of brightness and its planes. An 8-bit photo has only ``extras``."""

    extras: Extras
    whole: tuple[str, float, float] | None = None
    """The sample type and range of it as a grey or colour picture, if that needs a scale."""
    planes: tuple[tuple[str, float, float], ...] = ()
    """The same for each plane, should they be channels."""
    suggests_channels: bool = False
    may_be_slices: bool = False
    names: tuple[str, ...] = ()
    colours: tuple[Colour, ...] = ()


@dataclass(frozen=True, eq=False)
class Survey:
    digests: tuple[str | None, ...]
    """A hash of each picture's content; None where a file cannot be opened."""
    measures: tuple[Measures | None, ...]
    """None for an ordinary photo, and for a picture that cannot be read."""


def survey(
    pictures: Sequence[ImageFiles],
    settings: ReadingSettings,
    cache: Cache,
    progress: Progress | None = None,
) -> Survey:
    """Hash and measure the pictures. Those unchanged since last time are not read."""
    progress = progress or Progress()
    progress.start("Checking files", len(pictures))
    digests: list[str | None] = []
    measures: list[Measures | None] = []
    with thread_pool() as pool:
        for first in range(0, len(pictures), _BATCH):
            batch = pictures[first : first + _BATCH]
            for entry in _entries(batch, settings, cache, pool, progress):
                digests.append(entry["digest"].tobytes().hex() if entry else None)
                text = entry["measures"].tobytes() if entry and "measures" in entry else None
                measures.append(_JSON.loads(text, Measures) if text else None)
    return Survey(tuple(digests), tuple(measures))


def are_plain_photos(pictures: Sequence[ImageFiles], progress: Progress) -> bool:
    """Whether a survey would find nothing to measure. A JPEG's name is taken at its word."""
    for files in pictures:
        progress.check()
        if files.channel_names:
            return False
        if files.path.suffix.lower() not in (".jpg", ".jpeg"):
            with suppress(UnreadableImage), opened(files.path) as (_, head):
                if not is_plain_photo(head):
                    return False
    return True


def _entries(
    pictures: Sequence[ImageFiles],
    settings: ReadingSettings,
    cache: Cache,
    pool: ThreadPoolExecutor,
    progress: Progress,
) -> list[Entry | None]:
    """Each picture's digest and measures, as the cache holds them."""
    began, stamps = time.time_ns(), list(map(_stamps, pictures))
    method = f"survey-2 {settings.channels == FIRST} {settings.slices} {settings.brightness}"
    keys = [
        f"{method} {files.path.absolute()} {files.channel_names} {stamp}"
        for files, stamp in zip(pictures, stamps, strict=True)
    ]
    entries, fresh, measuring = cache.get_many(keys), {}, {}
    for i, files in enumerate(pictures):
        if entries[i] is None and stamps[i]:
            with suppress(OSError):
                digest, is_plain = _hash(files, progress)
                entries[i] = fresh[i] = {"digest": np.frombuffer(bytes.fromhex(digest), np.uint8)}
                if not is_plain:
                    measuring[i] = pool.submit(_measure, files, settings)
        progress.advance(int(i not in measuring))
    for i, future in measuring.items():
        try:
            fresh[i]["measures"] = np.frombuffer(_JSON.dumps(future.result()).encode(), np.uint8)
        except UnreadableImage:
            del fresh[i]  # The cause may pass, as a lack of memory does: look again next time.
        progress.advance()
    # A file that was overwritten meanwhile has given the facts of other bytes.
    lasting = [i for i in fresh if stamps[i] == _stamps(pictures[i]) and _settled(stamps[i], began)]
    cache.put_many({keys[i]: fresh[i] for i in lasting})
    return entries


def _stamps(files: ImageFiles) -> list[tuple[int, int, int, int]]:
    """What an edit changes about each file. Empty unless all are ordinary files."""
    with suppress(OSError, ValueError):
        states = [path.stat() for path in files.paths]
        if all(stat.S_ISREG(state.st_mode) for state in states):
            return [(one.st_ino, one.st_size, one.st_mtime_ns, one.st_ctime_ns) for one in states]
    return []


def _settled(stamps: list[tuple[int, int, int, int]], now: int) -> bool:
    """Whether the times are old enough to cache by: an edit within one clock tick keeps them."""
    return all(
        abs(now - moment) > (_SECOND // 50 if modified % _SECOND else 2 * _SECOND)
        for _, _, modified, changed in stamps
        for moment in (modified, changed)
    )


def _hash(files: ImageFiles, progress: Progress) -> tuple[str, bool]:
    """The digest, and whether it is a plain photo with nothing to measure."""
    digests, is_plain = [], not files.channel_names
    for path in files.paths:
        with path.open("rb", buffering=0) as file:
            is_plain = is_plain and is_plain_photo(file.read(HEAD_BYTES))
            digests.append(file_digest(file, progress))
    return files.joined_digest(digests), is_plain


def _measure(files: ImageFiles, settings: ReadingSettings) -> Measures:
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
    is_pages = stack.declared == "pages"
    if stack.raster.high_depth:
        picture = stack.as_picture(project=settings.slices != FIRST).colours
        colours = [measured(picture[..., 0])] if is_pages else planes[: picture.shape[2]]
        whole = colours[0][0], min(one[1] for one in colours), max(one[2] for one in colours)
    several = settings.channels != FIRST and stack.suggests_channels
    return Measures(stack.extras, whole, planes, several, is_pages, stack.names, stack.colours)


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
    # Sorting uses vector instructions, and is several times quicker than `quantile` and `median`.
    low = float(np.sort(sample)[math.ceil(_DARK_QUANTILE * (len(sample) - 1))])
    steps = np.sort(np.abs(np.diff(sample)))
    noise = float(steps[(len(steps) - 1) // 2 : len(steps) // 2 + 1].mean()) if len(steps) else 0.0
    values[~valid] = low
    pairs = np.minimum(values[1:], values[:-1])
    filled = float(np.minimum(pairs[:, 1:], pairs[:, :-1]).max(initial=low))
    # A small spot's peak is brighter than its 2 × 2 pixels.
    feature = min(float(values.max()), 2 * filled - low)
    rank = max(0, values.size - 1 - max(_HOT_PIXELS, int(_HOT_SHARE * values.size)))
    common = float(np.partition(values.ravel(), rank)[rank])
    return low, max(feature, common, low + _NOISE_DEVIATIONS * noise)
