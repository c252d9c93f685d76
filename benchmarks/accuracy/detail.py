"""Small things in large photos: 24-pixel marks in half of a set of 2000×1500 photos."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.command import Options
from benchmarks.datasets import image_set
from benchmarks.places import kept
from benchmarks.tables import Table, at_least, noted, percent, targets
from milviewer import Progress, evaluate
from milviewer.core.arrays import Ints
from milviewer.vision.regions.detail import suggested_detail
from milviewer.workflow.pipeline.stages import Evaluated
from milviewer.workflow.runs import open_pipeline

_SHAPE = (1500, 2000)
_RADIUS = 12
_MARKED, _PLAIN = "marked", "plain"


def small_marks(options: Options) -> Iterator[Table]:
    """the detail setting finds small marks in large photos"""
    count, detail = (8, 2) if options.quick else (100, suggested_detail(_SHAPE))
    random, beans = np.random.default_rng(0), image_set(options, "beans")
    photos = [beans.paths[image] for image in random.permutation(len(beans.paths))[:count]]
    centres = random.integers(_RADIUS, np.subtract(_SHAPE, _RADIUS), (count // 2, 2))
    folder = kept(f"inputs/small-marks-{count}", partial(_write_photos, photos, centres))

    study = open_pipeline(folder, settings={"detail": detail}).evaluated(Progress())
    on_mark = np.mean([_points_at(study, photo, centre) for photo, centre in enumerate(centres)])
    yield targets(
        "Small marks in large photos",
        [
            noted("right at the default detail", evaluate(folder).accuracy, percent),
            at_least(f"right at detail {detail}", study.evaluation.accuracy, 0.9, percent),
            noted("the region with most evidence holds the mark", float(on_mark), percent),
        ],
        f"{count} photos of beans, enlarged to {_SHAPE[1]}×{_SHAPE[0]}. Half have a red disc "
        f"{2 * _RADIUS} pixels wide at a random place. Five folds.",
    )


def _write_photos(photos: Sequence[Path], centres: Ints, folder: Path) -> None:
    for label in (_MARKED, _PLAIN):
        (folder / label).mkdir()
    for number, path in enumerate(photos):
        photo = Image.open(path).convert("RGB").resize(_SHAPE[::-1], Image.Resampling.BICUBIC)
        if marked := number < len(centres):
            ImageDraw.Draw(photo).circle(centres[number, ::-1].tolist(), _RADIUS - 0.5, "#dc1e1e")
        photo.save(folder / (_MARKED if marked else _PLAIN) / f"{number}.jpg", quality=90)


def _points_at(study: Evaluated, photo: int, centre: Ints) -> bool:
    """By the model of the fold that never saw the photo."""
    why = study.explain_held_out(study.dataset.names.index(f"{_MARKED}/{photo}.jpg"))
    assert why.regions is not None
    region = why.regions[tuple(centre * why.regions.shape // _SHAPE)]
    return bool(why.evidence_for(_MARKED).argmax() == region)
