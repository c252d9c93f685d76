"""Whether copies of a photo, on both sides of a split, can raise a score."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.command import Options
from benchmarks.datasets import image_set
from benchmarks.tables import Table, at_least, at_most, noted, percent, side_by_side, targets
from milviewer import evaluate
from milviewer.workflow.evaluation.evaluation import Evaluation

Augmenter = Callable[[Image.Image, np.random.Generator], list[Image.Image]]

_RUNS = (
    ("beans", "dinov2"),
    *((name, "classic") for name in ("beans", "objects", "coffee", "tiles")),
)
_ORIGINALS = 60
_BURSTS, _FRAMES = 12, 30
_SMOOTH = Image.Resampling.BILINEAR


def near_copies(options: Options) -> Iterator[Table]:
    """re-lit tiles stay together, and different photos apart"""
    tiles = image_set(options, "tiles")
    honest, leaking = evaluate(tiles.folder), evaluate(tiles.folder, group_copies=False)
    paths, labels, groups = tiles.listed(np.arange(len(tiles.paths)))
    told = evaluate(paths, labels, groups=groups).accuracy
    rows = [
        noted("tiles: accuracy, given the true groups", told, percent),
        at_most("tiles: given the folder alone", honest.accuracy, told + 0.05, percent),
        noted("tiles: the same with grouping switched off", leaking.accuracy, percent),
        noted("tiles: photos left ungrouped", _ungrouped(honest), percent),
    ]
    for name in ("beans", "objects", "coffee"):
        alone = _ungrouped(evaluate(image_set(options, name).folder, holdout=0.5))
        rows.append(at_least(f"{name}: photos left ungrouped", alone, 0.99, percent))
    yield targets("Near-copies", rows, "In five folds. Each tile was photographed about six times.")


def augmented(options: Options) -> Iterator[Table]:
    """photos with random labels, and their augmented copies"""
    columns = {}
    for name, features in _RUNS:
        images, random = image_set(options, name), np.random.default_rng(0)
        things = [group or str(number) for number, group in enumerate(images.groups)]
        firsts = random.permutation(np.unique(things, return_index=True)[1])
        originals = [images.paths[first] for first in firsts[:_ORIGINALS]]
        columns[f"{name}, {features}"] = {
            row: _scores(originals[: _BURSTS if make is _burst else None], make, features, random)
            for row, make in _ROWS.items()
        }
    yield side_by_side(
        "Augmented copies",
        columns,
        "Accuracy (%) with grouping off → by default, and in brackets how many copies were missed. "
        f"Each of {_ORIGINALS} photos ({_BURSTS} for bursts) gets one of two labels at random, so "
        "the truth is 50 %, and chance alone moves a figure by about 7 points (15 for bursts).",
    )


def _scores(
    originals: list[Path], make: Augmenter, features: str, random: np.random.Generator
) -> str:
    paths, sources = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for number, original in enumerate(originals):
            with Image.open(original) as photo:
                for picture in make(photo.convert("RGB"), random):
                    paths.append(Path(scratch, f"{len(paths):04}.jpg"))
                    sources.append(number)
                    picture.save(paths[-1], quality=85)
        labels = (random.permutation(len(originals)) % 2)[sources].tolist()
        honest = evaluate(paths, labels, features=features)
        leaking = evaluate(paths, labels, features=features, group_copies=False)
    missed = len(set(zip(sources, honest.groups, strict=True))) - len(originals)
    return f"{100 * leaking.accuracy:.0f} → {100 * honest.accuracy:.0f} ({missed})"


def _cropped(photo: Image.Image, share: float, random: np.random.Generator) -> Image.Image:
    left, top = random.uniform(0, 1 - share, 2) * photo.size
    box = (left, top, left + share * photo.width, top + share * photo.height)
    return photo.resize(photo.size, _SMOOTH, box)


def _augmented(photo: Image.Image, random: np.random.Generator) -> Image.Image:
    photo = ImageOps.mirror(photo) if random.random() < 0.5 else photo
    photo = _cropped(photo, random.uniform(0.7, 1), random).rotate(random.uniform(0, 360), _SMOOTH)
    shear = random.uniform(-0.2, 0.2)
    sheared = (1, shear, -shear * photo.height / 2, 0, 1, 0)
    photo = photo.transform(photo.size, Image.Transform.AFFINE, sheared, _SMOOTH)
    for quality in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        photo = quality(photo).enhance(random.uniform(0.7, 1.3))
    return photo


def _tiles(photo: Image.Image, random: np.random.Generator) -> list[Image.Image]:
    across, down = photo.width // 4, photo.height // 4
    return [
        photo.crop((x * across, y * down, (x + 2) * across, (y + 2) * down))
        for x, y in np.ndindex(3, 3)
    ]


def _burst(photo: Image.Image, random: np.random.Generator) -> list[Image.Image]:
    return [_cropped(photo, 0.98, random) for _ in range(_FRAMES)]


_ROWS: dict[str, Augmenter] = {
    "mirrored": lambda photo, _: [photo, ImageOps.mirror(photo)],
    "rotated by 15°": lambda photo, _: [photo, photo.rotate(15, _SMOOTH)],
    "cropped to 80 %": lambda photo, random: [photo, _cropped(photo, 0.8, random)],
    "cropped to 50 %": lambda photo, random: [photo, _cropped(photo, 0.5, random)],
    "in five augmentations": lambda photo, random: [
        photo,
        *(_augmented(photo, random) for _ in range(5)),
    ],
    "as nine half-overlapping tiles": _tiles,
    f"as a burst of {_FRAMES}": _burst,
}


def _ungrouped(evaluation: Evaluation) -> float:
    return float((np.bincount(evaluation.groups)[evaluation.groups] == 1).mean())
