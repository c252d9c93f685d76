"""Telling segmentation masks from pictures, and pairing each with its picture.

A mask has a mask-like name or folder, few values, and a picture of its size. Names are compared
for all files, but pixels only for a sample of each naming scheme.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from milviewer.core.errors import MilviewerError
from milviewer.core.files import is_folder
from milviewer.core.progress import Progress
from milviewer.data.folders.file_kinds import suffix_of
from milviewer.data.folders.flatness import Tones, measure_flatness
from milviewer.data.folders.walking import list_files
from milviewer.data.images.channels import STAINS
from milviewer.data.names import composed, split_named

_MASK_WORD = (
    r"(?:(?:cp|bin|binary|simple|gt|pixel|instance|semantic)[ _-]?)?"
    r"(?:mask(?:s|en|dir|images?)?|msk|masques?|m[aá]scaras?|maschere|mattes?"
    r"|seg(?:s|m|maps?|mented)?"
    r"|segmentations?(?:class|object)?|gt(?:s|fine)?|ground[ _-]?truths?|truth"
    r"|labels?(?:ids|maps?|tr|ts)?|lbls?|ann(?:os?|ots?|otations?)?|trimaps?|manual"
    r"|rois?|instance(?:s|ids)|targets?|binary|thresholded|outlines)"
)
# "lesion" is too common as a class to mark a folder.
_MASK_ENDING = rf"{_MASK_WORD}|lesion|pixels|1stho|2ndho"
_PICTURE_WORD = r"images?|imgs?|jpegimages|pictures?|photos?|raw|rgb|sat|input|originals?"
_MASK_AFFIX = re.compile(
    rf"^{_MASK_WORD}(?: of |[ _.-]+|(?=\d))"
    rf"|(?:^|[ _.-]+|(?<=\d))(?:{_MASK_ENDING})(?:[ _-]?\d\d?)?$"
    r"|[ _.-](?:masks?|seg|gt|gtfine)(?=[ _.-])|masks?$"
)
_INNER_MASK_WORD = re.compile(rf"[ _.-]{_MASK_WORD}(?=[ _.-]?\d)")
_LAST_WORD = re.compile(r"[ _.-][a-z][a-z0-9]*$")
_TAGGED = re.compile(r"(.+)[ _.-]([a-z]+)")
_MASK_INITIALS = ("l", "m")
_PICTURE_AFFIX = re.compile(
    rf"(?:^|[ _.-]+)(?:{_PICTURE_WORD}|leftimg8bit|training|test)$"
    rf"|^(?:{_PICTURE_WORD})(?:[ _.-]+|(?=\d))|\.(?:jpe?g|png|tiff?|bmp|ome)$"
)
_MASK_FOLDER = re.compile(rf"(?<![a-z]){_MASK_WORD}(?![a-z])|masks?$")
_NEGATED = re.compile(r"(?<![a-z])(?:no|non|not|without|un)[ _-]?(?:mask|label)")
_FILLER = re.compile(rf"(?<![a-z])(?:{_PICTURE_WORD}|data|dir|folder)(?![a-z])|[\W_]")
_NORMAL_FOLDER = re.compile(r"(?<![a-z])(?:good|ok|normal|healthy|negative|train)(?![a-z])")

_PAIRS_SAMPLED = 7
_CHECKED_ONE_BY_ONE = 100
_MOST_NAMESAKES = 50
_MOST_TAGS = 12


@dataclass(frozen=True)
class Masks:
    files: frozenset[str] = frozenset()
    """Every mask, also those whose picture is missing."""
    of_picture: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each picture that has masks, with their names."""


class _Folder(NamedTuple):
    mask_word: str
    """What makes its path mask-like; empty if nothing does."""
    context: tuple[str, ...]
    """Its path without the words for masks and pictures: train_masks/rust is (train, rust)."""
    classes: tuple[str, ...]
    """The context without splits."""


class _File(NamedTuple):
    name: str
    folder: str
    stem: str
    """Without the words for masks and pictures."""
    whole_stem: str
    """With the words for masks: 1_roi is also the picture of 1_roi_mask."""
    scheme: tuple[str, str, str] | None
    """What makes it mask-like: a word in its folder, a word in its name, and its extension."""


def find_masks(root: Path, names: Sequence[str], progress: Progress) -> Masks:
    """The masks among ``names``, and those in a folder beside ``root``, which begin with "../"."""
    files = _parsed([*names, *_beside(root, progress)], progress)
    schemes = defaultdict(list)
    for file in files:
        if file.scheme is not None:
            schemes[file.scheme].append(file.name)
    partners = _partners(files, progress) if schemes else {}
    masks = [
        mask
        for (word, affix, _), members in schemes.items()
        for mask in _confirmed(root, members, partners, word, affix, progress)
    ]
    found = set(masks)
    rest = [file for file in files if file.name not in found and not file.name.startswith("../")]
    for members, pictures in _tagged(rest, progress):
        masks += _confirmed(root, members, pictures, "", "", progress)
        partners |= pictures
    of_picture = defaultdict(list)
    for mask in masks:
        if mask in partners:
            of_picture[partners[mask]].append(mask)
    return Masks(frozenset(masks), {name: tuple(own) for name, own in of_picture.items()})


def _beside(root: Path, progress: Progress) -> Iterator[str]:
    """The files of coffee-masks/ beside coffee/, or of masks/ beside images/ or test/."""
    own = _folder(root.name)
    try:
        with os.scandir(root.parent) as entries:
            siblings = sorted(e.name for e in entries if _MASK_FOLDER.search(e.name.casefold()))
        for name in () if own.mask_word else siblings:
            other, path = _folder(name), root.parent / name
            if other.mask_word and other.context in (own.context, own.classes) and is_folder(path):
                yield from (f"../{name}/{file}" for file in list_files(path, progress).images)
    except (OSError, MilviewerError):
        return  # Only the folder that was asked for has to be readable.


@lru_cache(maxsize=1024)
def _folder(path: str) -> _Folder:
    words, context = [], []
    for part in composed(path).casefold().split("/"):
        if not _NEGATED.search(part):
            words += _MASK_FOLDER.findall(part)
            part = _MASK_FOLDER.sub("", part)
        if rest := _FILLER.sub("", part):
            context.append(split_named(rest) or rest)
    if path.startswith("../"):  # The folder beside the root stands for the root.
        del context[: len(_folder(path.split("/")[1]).context)]
    return _Folder(" ".join(words), tuple(context), tuple(p for p in context if not split_named(p)))


def _parsed(names: Sequence[str], progress: Progress) -> list[_File]:
    photos = {name.rpartition(".")[0] for name in names if suffix_of(name) != ".png"}
    files = []
    for name in names:
        progress.check()
        folder, _, last = name.rpartition("/")
        stem, _, suffix = composed(last).casefold().rpartition(".")
        affix = "".join(filter(str.isalpha, "".join(_MASK_AFFIX.findall(stem))))
        word = _folder(folder).mask_word
        # Some sets tell 1.jpg from its mask 1.png by the extension alone.
        mask_like = word or affix or (suffix == "png" and name.rpartition(".")[0] in photos)
        bare = _PICTURE_AFFIX.sub("", _MASK_AFFIX.sub("", stem) if affix else stem)
        files.append(_File(name, folder, bare, stem, (word, affix, suffix) if mask_like else None))
    return files


def _partners(files: Sequence[_File], progress: Progress) -> dict[str, str]:
    """The picture that each mask-like file would belong to, going by names alone."""
    index = defaultdict(list)
    pictures = [file for file in files if not file.name.startswith("../")]
    for file in pictures:
        folder = _folder(file.folder)
        for context in {folder.context, folder.classes, None}:
            for stem in {file.stem, file.whole_stem}:
                index[context, stem].append(file)
            if context is not None and (last_word := _LAST_WORD.search(file.stem)):
                index[context, f"{file.stem[: last_word.start()]}/"].append(file)
    namesakes = {}
    for file in files:
        progress.check()
        if file.scheme is not None:
            found = (
                [other for other in index.get(key, ())[:_MOST_NAMESAKES] if _outranks(other, file)]
                for key in _keys(file)
            )
            namesakes[file] = next(filter(None, found), [])
    sizes = Counter(file.folder for file in pictures)
    shared = Counter((file.folder, other.folder) for file in namesakes for other in namesakes[file])

    def likelihood(file: _File, other: _File) -> tuple[bool, bool, float, bool]:
        """Where classes number their files alike, a folder of masks fits one of them best."""
        covered = shared[file.folder, other.folder] / sizes[other.folder]
        normal = _NORMAL_FOLDER.search(other.folder.casefold())
        return other.scheme is None, other.folder == file.folder, covered, not normal

    return {
        file.name: max(others, key=lambda other: likelihood(file, other)).name
        for file, others in namesakes.items()
        if others
    }


def _tagged(files: Sequence[_File], progress: Progress) -> list[tuple[list[str], dict[str, str]]]:
    """Naming schemes that add any word to a picture's name, as 1_L.png and 1_lung.png do.

    Each has its files, and their pictures. Those lie in the same folder, unless the word is the
    initial of "label" or "mask".
    """
    beside = {(file.folder, file.stem): file.name for file in files}
    counts = Counter(file.stem for file in files)
    anywhere = {file.stem: file.name for file in files if counts[file.stem] == 1}
    members: dict[str, list[str]] = defaultdict(list)
    pictures: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        progress.check()
        # A channel with few bright spots can be as flat as a mask.
        if (match := _TAGGED.fullmatch(file.stem)) and (tag := match[2]) not in STAINS:
            members[tag].append(file.name)
            elsewhere = anywhere.get(match[1]) if tag in _MASK_INITIALS else None
            if picture := beside.get((file.folder, match[1]), elsewhere):
                pictures[tag][file.name] = picture
    tags = [tag for tag in pictures if 2 * len(pictures[tag]) >= len(members[tag])]
    tags.sort(key=lambda tag: -len(pictures[tag]))
    return [(members[tag], pictures[tag]) for tag in tags[:_MOST_TAGS]]


def _outranks(picture: _File, mask: _File) -> bool:
    """Whether the first file is less mask-like than the second."""

    def signs(file: _File) -> tuple[int, int]:
        word, affix, suffix = file.scheme or ("", "", "")
        return len(word.split()) + bool(affix), not word and suffix == "png"

    return signs(picture) < signs(mask) or picture.stem != picture.whole_stem == mask.stem


def _keys(mask: _File) -> Iterator[tuple[tuple[str, ...] | None, str]]:
    """Where to look for a mask's picture, the closest place first."""
    _, context, classes = _folder(mask.folder)
    # In leaf_mask_2, the number may be the picture's or count its masks.
    numbered = _PICTURE_AFFIX.sub("", _INNER_MASK_WORD.sub("", mask.whole_stem))
    stems = (mask.stem,) if numbered == mask.whole_stem else (numbered, mask.stem)
    yield from product((context, classes, classes[1:]), stems)
    if classes:  # Several masks may lie in a folder that is named after their picture.
        yield classes[:-1], classes[-1]
        yield classes, classes[-1]
    yield from product((context, classes), [f"{mask.stem}/"])  # As 1_dapi.tif beside 1_mask.png.
    yield context, _LAST_WORD.sub("", mask.stem)  # As 1.png beside 1_nuclei_mask.png.
    yield context, ""  # As image.png beside mask_1.png.
    yield from product((None,), stems)


def _confirmed(
    root: Path,
    members: list[str],
    partners: dict[str, str],
    word: str,
    affix: str,
    progress: Progress,
) -> list[str]:
    """Those files of one naming scheme that their pixels show to be masks."""
    paired = [name for name in members if name in partners]
    sample = paired[:: len(paired) // _PAIRS_SAMPLED + 1]

    def is_flat(name: str) -> bool:
        progress.check()
        return measure_flatness(root / name).tones > Tones.CONTINUOUS

    def is_pair(name: str) -> bool:
        progress.check()
        if (mask := measure_flatness(root / name)).tones == Tones.CONTINUOUS:
            return False
        picture = measure_flatness(root / partners[name])
        # Silhouettes in two folders are two classes, also if the files repeat the folder's name.
        own, other = (_folder(one.rpartition("/")[0]) for one in (name, partners[name]))
        by_name = bool(affix) and (affix != word or own.classes == other.classes)
        return picture.sides == mask.sides and (by_name or mask.tones > picture.tones)

    verdicts = [is_pair(name) for name in sample]
    if not sample or 2 * sum(verdicts) < len(sample):
        return []
    trusted = all(verdicts) and len(members) > _CHECKED_ONE_BY_ONE
    return [name for name in members if (trusted and name in partners) or is_flat(name)]
