"""The public datasets, with their fixed splits and masks; or small samples of them."""

import csv
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks.command import Options
from benchmarks.places import kept
from milviewer import read_bags
from milviewer.core.arrays import Floats, Ints
from milviewer.data.tables.csv_output import write_csv
from milviewer.workflow.evaluation.splits import Split

IMAGE_SETS = ("beans", "tiles", "objects", "coffee", "commutators")

_QUICK_CLASSES = 3
_QUICK_IMAGES_A_SIDE = 6
_QUICK_BAGS = 80


@dataclass(frozen=True, eq=False)
class ImageSet:
    folder: Path
    splits_file: Path
    paths: tuple[Path, ...]
    classes: tuple[str, ...]
    labels: Ints
    groups: tuple[str | None, ...]
    splits: tuple[Split, ...]

    def listed(self, images: Ints) -> tuple[list[Path], list[str], list[str | None]]:
        """Paths, labels and groups, as `milviewer.train` takes them."""
        return (
            [self.paths[image] for image in images],
            [self.classes[label] for label in self.labels[images]],
            [self.groups[image] for image in images],
        )

    def write_splits(self, splits: Sequence[Split], path: Path) -> None:
        """A file for ``--splits``. An image on neither side takes no part."""
        sides = np.full((len(self.paths), len(splits)), "", object)
        for number, (training, test) in enumerate(splits):
            sides[training, number], sides[test, number] = "train", "test"
        names = [image.relative_to(self.folder).as_posix() for image in self.paths]
        header = ["path", "group", *(f"split{number}" for number in range(len(splits)))]
        rows = zip(names, [group or "" for group in self.groups], *sides.T, strict=True)
        write_csv(path, header, rows)

    def of_class(self, name: str) -> Ints:
        return np.flatnonzero(self.labels == self.classes.index(name))

    def mask_path(self, image: int) -> Path:
        name = self.paths[image].relative_to(self.folder).with_suffix(".png")
        return self.folder.with_name(f"{self.folder.name}-masks") / name


@cache
def image_set(options: Options, name: str) -> ImageSet:
    whole = _read_set(_existing(options.data), name)
    if options.quick:
        return _read_set(kept(f"inputs/sample-of-{name}", partial(_write_sample, whole)), name)
    return whole


def bag_set(options: Options, name: str) -> tuple[list[Floats], Ints]:
    bags, names = read_bags(_existing(options.data) / "bags" / f"{name}.csv")
    chosen = np.arange(len(bags))
    if options.quick:
        chosen = np.linspace(0, len(bags) - 1, _QUICK_BAGS).astype(int)
    return [bags[bag] for bag in chosen], np.unique(names[chosen], return_inverse=True)[1]


def copy_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _existing(data: Path) -> Path:
    if not data.is_dir():
        raise FileNotFoundError(f"The public datasets are not in {data}: give --data DIR.")
    return data


def _read_set(data: Path, name: str) -> ImageSet:
    splits_file = data / "splits" / f"{name}.csv"
    rows = list(csv.DictReader(splits_file.read_text(encoding="utf-8-sig").splitlines()))
    classes, labels = np.unique([row["label"] for row in rows], return_inverse=True)
    sides = [np.array([row[key] for row in rows]) for key in rows[0] if key.startswith("split")]
    return ImageSet(
        data / name,
        splits_file,
        tuple(data / name / row["path"] for row in rows),
        tuple(classes.tolist()),
        labels,
        tuple(row.get("group") for row in rows),
        tuple((np.flatnonzero(side == "train"), np.flatnonzero(side == "test")) for side in sides),
    )


def _write_sample(whole: ImageSet, data: Path) -> None:
    """A few images from both sides of the first split, laid out as the whole data folder is."""
    rows: list[Sequence[str]] = [("path", "label", "split0")]
    for side, images in zip(("train", "test"), whole.splits[0], strict=True):
        for name in whole.classes[:_QUICK_CLASSES]:
            for image in np.intersect1d(images, whole.of_class(name))[:_QUICK_IMAGES_A_SIDE]:
                rows.append((whole.paths[image].relative_to(whole.folder).as_posix(), name, side))
                for path in filter(Path.is_file, (whole.paths[image], whole.mask_path(image))):
                    copy_file(path, data / path.relative_to(whole.folder.parent))
    (data / "splits").mkdir()
    with (data / "splits" / whole.splits_file.name).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
