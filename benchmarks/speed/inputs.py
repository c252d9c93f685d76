"""The image folders that are timed: real photos, and pictures drawn from a seed."""

import itertools
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image, ImageChops, ImageDraw

from benchmarks.command import Options
from benchmarks.datasets import copy_file, image_set
from benchmarks.places import kept
from milviewer.data.tables.marks import Mark, write_marks

_THINGS = tuple(itertools.product(("#c33", "#eb2", "#28c", "#fff", "#222"), (3, 4, 12)))
"""A colour and a number of corners."""
_PAIRS = tuple(itertools.combinations(range(len(_THINGS)), 2))
_GRAIN_SIDE = 512
_UNSEEN = _MARKS = _CASE = 5
_SETS = ("beans", "tiles", "objects")


@dataclass(frozen=True)
class Pictures:
    """A folder with a folder for each class, and the settings to learn it with."""

    title: str
    folder: Path
    features: str
    bag: str = "picture"

    @property
    def settings(self) -> dict[str, str]:
        return {"features": self.features, "bag": self.bag}

    @property
    def one_class(self) -> Path:
        return min(self.folder.iterdir())

    def examples(self, count: int) -> list[Path]:
        return list(itertools.islice(self.folder.rglob("*.*"), count))

    def marks(self, path: Path) -> Path:
        """Write a marks file with a few clicks."""
        names = (one.relative_to(self.folder).as_posix() for one in self.examples(_MARKS))
        write_marks(path, (Mark(name, 50, 50, "here") for name in names))
        return path


def real_photos(options: Options) -> tuple[Pictures, list[Path]]:
    """Distinct photos from the three image sets alike, and a few more that are left out of them."""
    count = 40 if options.quick else 1000
    paths = [path for name in _SETS for path in image_set(options, name).paths]
    distinct = list({path.read_bytes(): path for path in paths}.values())
    order = np.random.default_rng(0).permutation(len(distinct))
    shuffled = [distinct[index] for index in order]

    def copy_photos(folder: Path) -> None:
        for path in shuffled[:count]:
            copy_file(path, folder / f"{path.parents[1].name} {path.parent.name}" / path.name)

    folder = kept(f"inputs/photos-{count}", copy_photos)
    return Pictures(f"{count:,} photos", folder, "dinov2"), shuffled[count:][:_UNSEEN]


def drawn(count: int, classes: int = 5, size: tuple[int, int] = (256, 192)) -> Path:
    """Pictures in which each class is a pair of things, beside a third thing that means nothing."""

    def draw_all(folder: Path) -> None:
        with ProcessPoolExecutor() as pool:
            draw = partial(_draw, folder, classes, size)
            list(pool.map(draw, range(count), chunksize=count // 50 + 1))

    return kept(f"inputs/drawn-{count}-{classes}-{size[0]}x{size[1]}", draw_all)


def in_cases(count: int) -> Path:
    """Drawn pictures, in a folder for each case."""

    def gather(folder: Path) -> None:
        for number, path in enumerate(sorted(drawn(count).glob("*/*"))):
            copy_file(path, folder / path.parent.name / f"case {number // _CASE}" / path.name)

    return kept(f"inputs/cases-{count}", gather)


def in_channels(count: int) -> Path:
    """Drawn pictures as a microscope saves them: TIFFs of four 12-bit channels."""

    def convert(folder: Path) -> None:
        for path in drawn(count).glob("*/*"):
            planes = np.moveaxis(np.asarray(Image.open(path), np.uint16) * 16, -1, 0)
            (target := folder / path.parent.name / f"{path.stem}.tif").parent.mkdir(exist_ok=True)
            stack = np.stack([*planes, planes.min(axis=0)])
            tifffile.imwrite(target, stack, imagej=True, metadata={"axes": "CYX"})

    return kept(f"inputs/channels-{count}", convert)


def _draw(folder: Path, classes: int, size: tuple[int, int], number: int) -> None:
    random, label = np.random.default_rng(number), number % classes
    ground = Image.fromarray(random.integers(60, 170, (9, 12, 3), np.uint8))
    picture = ground.resize(size, Image.Resampling.BILINEAR)
    pen = ImageDraw.Draw(picture)
    for thing in (random.integers(len(_THINGS)), *_PAIRS[label * len(_PAIRS) // classes]):
        colour, corners = _THINGS[thing]
        circle = (*random.uniform(0.12, 0.88, 2) * size, random.uniform(0.1, 0.18) * size[1])
        pen.regular_polygon(circle, corners, random.uniform(0, 360), colour)
    # A camera's noise is most of what makes a photo slow to decode.
    grain = ImageChops.offset(_grain(size), *random.integers(_GRAIN_SIDE, size=2).tolist())
    path = folder / f"class {label + 1}" / f"{number}.jpg"
    path.parent.mkdir(exist_ok=True)
    ImageChops.add(picture, grain).save(path, quality=88)


@cache
def _grain(size: tuple[int, int]) -> Image.Image:
    noise = np.random.default_rng(0).integers(0, 16, size[::-1], np.uint8)
    return Image.fromarray(noise).convert("RGB")
