"""Finding the pictures that are saved as one grey file for each channel."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from milviewer.core.errors import UnreadableImage
from milviewer.core.phrases import quoted
from milviewer.data.dataset import Skipped
from milviewer.data.folders.file_kinds import IMAGE_SUFFIXES, is_clutter, suffix_of
from milviewer.data.images.channels import STAINS
from milviewer.data.images.decoding import read_header
from milviewer.data.images.image_files import ImageFiles, opened
from milviewer.data.layout_settings import overrule
from milviewer.data.names import naturally_sorted

_STAIN = "|".join(sorted(STAINS, key=len, reverse=True))
_GUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_ANTIBODIES = r"(?<=[ _-])(?!\w*mask)([a-z][a-z0-9]*)(?=[.]\w+$)"
"""Any last word counts, where one of a picture's files is called dapi or hoechst."""
# Each matches the part of a file's name that differs between channels, and its group names one.
_CONVENTIONS = (
    rf"(?<![a-z])(w\d)(?:{_GUID}|(?!\d)[^_.]*)",  # MetaMorph, ImageXpress
    r"(?<![a-z])((?:channel|ch|band)[ _-]?0?\d{1,2}|c=\d)(?!\d)",  # Leica, Opera, Bio-Formats
    _ANTIBODIES,
    rf"(?<![a-z])({_STAIN})(?![a-z])",
    rf"(?<![a-z])(?:w|c|ch|channel)[ _-]?\d{{1,2}}[ _-]?({_STAIN})(?![a-z])",
    r"(?<=[ _-])((?:405|488|555|561|568|594|640|647)(?:nm)?|\d{3}nm)(?=[ _.-])",
    r"^(c\d)(?=-)",  # Fiji's Split Channels
    r"(?<![a-z])(?<!r\d)(?<!r\d_)(?<!r\d\d)(?<!r\d\d_)(c\d{1,2})(?=(?:_?[zt]\d+|_org)*[.])",  # ZEN
    r"(?<=f\d\d)(d\d)(?=[.])",  # Cellomics
)
_PREVIEW = re.compile(rf"(?i)(?<![a-z])(merged?|overlay|composite|thumb)({_GUID})?[.]\w+$")
_CHANNELS = range(2, 17)
_USUAL_CHANNELS = 5
_AGREEMENT = 0.9
_PICTURES_OPENED = 48

Members = dict[str, str]
"""The name of each channel's file, by the channel's name, in the channels' order."""


@dataclass(frozen=True)
class ChannelFiles:
    """Names are POSIX paths relative to the folder."""

    images: list[str]
    """With only the first file of each picture."""
    members: dict[str, Members] = field(default_factory=dict)
    """By the name of the picture's first file."""
    skipped: list[Skipped] = field(default_factory=list)
    notes: tuple[str, ...] = ()


def join_channel_files(root: Path, images: Sequence[str]) -> ChannelFiles:
    """Join the files by the first convention that the set follows, if they are grey and alike."""
    plain = [name for name in images if not _PREVIEW.search(name)] or images
    # A few names settle it for nearly every set of photos.
    probe = [name.rpartition("/")[2] for name in plain[:: max(1, len(plain) // 20)]]
    for convention in _CONVENTIONS:
        fitting = sum(bool(re.search(convention, name, re.IGNORECASE)) for name in probe)
        if 2 * fitting <= len(probe) or not (groups := _grouped(plain, convention)):
            continue
        channels = Counter(map(tuple, groups)).most_common(1)[0][0]
        whole = [group for group in groups if tuple(group) == channels]
        # One missing or stray file must not turn every channel into a picture of its own.
        agreeing = len(whole) * len(channels) >= _AGREEMENT * len(plain)
        # In each class, cell_c1 to cell_c9 are nine cells.
        plausible = len(channels) in _CHANNELS and len(channels) <= max(_USUAL_CHANNELS, len(whole))
        opened_ones = whole[:: max(1, len(whole) // _PICTURES_OPENED)]
        if agreeing and plausible and _are_grey_and_alike(root, opened_ones):
            return _joined(images, plain, groups, channels)
    return ChannelFiles(list(images))


def with_channel_files(paths: Iterable[Path], count: int) -> list[ImageFiles]:
    """The picture that each file is, or is a channel of: one of ``count`` channels if possible."""
    groups_in = cache(_groups_by_file)

    def picture(path: Path) -> ImageFiles:
        groups = sorted(groups_in(path.parent)[path.name], key=lambda group: len(group) != count)
        group = next((one for one in groups if _are_grey_and_alike(path.parent, [one])), None)
        return ImageFiles.of(path) if group is None else ImageFiles.under(path.parent, group)

    return list(map(picture, paths))


def _groups_by_file(folder: Path) -> defaultdict[str, list[Members]]:
    names: list[str] = []
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208
    names = [name for name in names if suffix_of(name) in IMAGE_SUFFIXES and not is_clutter(name)]
    names = [name for name in names if not _PREVIEW.search(name)] or names
    groups = defaultdict(list)
    for convention in _CONVENTIONS:
        for group in _grouped(names, convention):
            for name in group.values() if len(group) in _CHANNELS else ():
                groups[name].append(group)
    return groups


def _grouped(names: Iterable[str], convention: str) -> list[Members]:
    """The files whose names differ only where the convention matches."""
    groups: dict[tuple[str, str, str], Members] = defaultdict(dict)
    pattern = re.compile(convention, re.IGNORECASE)
    for name in names:
        folder, _, file = name.rpartition("/")
        for last in list(pattern.finditer(file))[-1:]:
            rest = folder, file[: last.start()], file[last.end() :]
            groups[rest].setdefault(last[1].lower(), name)
    return [
        {one: group[one] for one in naturally_sorted(group)}
        for group in groups.values()
        if convention != _ANTIBODIES or group.keys() & {"dapi", "hoechst"}
    ]


def _are_grey_and_alike(root: Path, groups: Sequence[Members]) -> bool:
    """Whether each group's headers show grey files of one size. Damaged files do not count."""
    shapes: list[set[tuple[int, int] | None]] = [set() for _ in groups]
    for found, group in zip(shapes, groups, strict=True):
        for name in group.values():
            with suppress(UnreadableImage), opened(root / name) as (file, head):
                found.add(read_header(file, head).grey_shape)
        if None in found or len(found) > 1:
            return False
    return any(shapes)


def _joined(
    images: Sequence[str], plain: Sequence[str], groups: list[Members], channels: tuple[str, ...]
) -> ChannelFiles:
    members = {group[channels[0]]: group for group in groups if tuple(group) == channels}
    skipped = [
        Skipped(name, f"its picture has files for {', '.join(group)}, not {', '.join(channels)}")
        for group in groups
        if tuple(group) != channels
        for name in group.values()
    ]
    previews = naturally_sorted(set(images).difference(plain))
    skipped += [Skipped(name, "it is only a preview of the channel files") for name in previews]
    gone = {name for group in groups for name in group.values()}.difference(members)
    example = [name.rpartition("/")[2] for name in next(iter(members.values())).values()]
    note = (
        f"Files such as {quoted(example[0])} and {quoted(example[1])} are read as the channels of "
        f"one picture: to keep them apart, {overrule('channel_files')}."
    )
    return ChannelFiles([name for name in plain if name not in gone], members, skipped, (note,))
