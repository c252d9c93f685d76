"""Where a class shows, and how much of it: the maps against the datasets' own masks."""

import csv
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt
from scipy.stats import spearmanr

from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.tables import Table, at_least, decimals, noted, percent, side_by_side, targets
from milviewer.core.progress import Progress
from milviewer.data.tables.marks import Mark
from milviewer.vision.maps.class_map import total_area
from milviewer.workflow.evaluation.maps import read_masks, score_map
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.runs import open_pipeline

_NORMAL = {"tiles": "free", "objects": "none", "coffee": "auto", "commutators": "auto"}
_SPLITS = 2
_MARKS = 5
_PRECISION, _OVERLAP, _EMPTY = "average precision", "IoU", "normal pictures with an empty mask"
_AREA, _LEAF = "area against the mask's share", "area against the share of the leaf"
_AGREES, _RIGHT = "masks on regions with evidence for the class", "accuracy"


def maps(options: Options) -> Iterator[Table]:
    """maps, masks and areas from class labels alone"""
    sets = {name: _figures(options, name, None) for name in _NORMAL}
    yield side_by_side(
        "Where a class shows",
        {name: _cells(figures) for name, figures in sets.items()},
        f"The test images of the first {_SPLITS} splits. A map is that of the true class, and is "
        "compared with its mask at 112×112. Areas are compared by rank correlation.",
    )
    coffee, mean = sets["coffee"], float(np.mean([one[_PRECISION] for one in sets.values()]))
    rows = [
        at_least("mean average precision", mean, 0.55, percent),
        at_least("coffee: IoU", coffee[_OVERLAP], 0.45, percent),
        at_least(f"coffee: {_AREA}", coffee[_AREA], 0.8, decimals),
    ]
    rows += [
        at_least(f"{name}: {_EMPTY}", figures[_EMPTY], 0.95, percent)
        for name, figures in sets.items()
        if _EMPTY in figures
    ]
    yield targets("Maps: targets", rows)


def marks(options: Options) -> Iterator[Table]:
    """what a few clicks add to the maps"""
    rows, gains = [], []
    for name in ("tiles", "objects", "coffee"):
        before, after = (_figures(options, name, kind) for kind in (None, "here"))
        gains.append(after[_PRECISION] - before[_PRECISION])
        rows += [
            noted(f"{name}: gain in {key}", after[key] - before[key], percent)
            for key in (_PRECISION, _OVERLAP, _RIGHT)
        ]
    rows.append(at_least(f"mean gain in {_PRECISION}", float(np.mean(gains)), 0.04, percent))
    if not options.quick:  # A sample has no table of the leaves' shares.
        ignoring = _figures(options, "coffee", "ignore")
        rows.append(noted(f"coffee, background ignored: {_LEAF}", ignoring[_LEAF], decimals))
        rows.append(noted("the same: median ratio of the two", ignoring["ratio"], decimals))
    yield targets(
        "Marks",
        rows,
        f"{_MARKS} training pictures of each class get a click at the innermost point of their "
        "mask. To ignore the background, one training picture gets a click near its corner.",
    )


def _cells(figures: dict[str, float]) -> dict[str, str]:
    shown = (_PRECISION, _OVERLAP, _AREA, _EMPTY, _AGREES)
    return {
        key: (decimals if key == _AREA else percent)(figures[key])
        for key in shown
        if key in figures
    }


@cache
def _figures(options: Options, name: str, clicks: str | None) -> dict[str, float]:
    images = image_set(options, name)
    normal = _NORMAL[name] if _NORMAL[name] in (*images.classes, "auto") else "none"
    pipeline = open_pipeline(images.folder, settings={"normal": normal})
    splits = [
        _split_figures(images, pipeline, n, clicks) for n in range(len(images.splits[:_SPLITS]))
    ]
    return {key: float(np.mean([split[key] for split in splits])) for key in splits[0]}


def _split_figures(
    images: ImageSet, pipeline: Pipeline, split: int, clicks: str | None
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        images.write_splits([images.splits[split]], file := Path(scratch, "split.csv"))
        pipeline = pipeline.with_splits(file, Progress())
    made = [] if clicks is None else _clicks(images, split, clicks)
    study = pipeline.changed(edits=Edits().mark(made)).evaluated(Progress())
    scores, empty, agrees, areas = [], [], [], {}
    for image in images.splits[split][1]:
        name, label = _name(images, image), images.classes[images.labels[image]]
        why = study.explain_held_out(study.dataset.positions[name])
        own = why.class_map()
        if label == why.model.normal:
            empty.append(not own.spots)
        elif images.mask_path(image).is_file():
            truth = read_masks([images.mask_path(image)])
            scores.append(score_map(why.heat(label), truth))
            areas[name] = total_area(own.spots), truth.mean()
        if own.spots and why.regions is not None:
            cells = (np.argwhere(own.heat > 0.5) * why.regions.shape // own.heat.shape).T
            agrees.append(why.evidence_for()[np.unique(why.regions[tuple(cells)])].sum() > 0)
    figures = {
        _PRECISION: np.mean([score.average_precision for score in scores if score]),
        _OVERLAP: np.mean([score.overlap for score in scores if score]),
        _AREA: spearmanr(list(areas.values())).statistic,
        _AGREES: np.mean(agrees),
        _RIGHT: study.evaluation.accuracy,
    }
    if clicks == "ignore":
        pairs = np.array(
            [(areas[name][0], share) for name, share in _leaf_shares(images) if name in areas]
        )
        figures |= {_LEAF: spearmanr(pairs).statistic, "ratio": np.median(np.divide(*pairs.T))}
    return {
        key: float(v) for key, v in (figures | ({_EMPTY: np.mean(empty)} if empty else {})).items()
    }


def _clicks(images: ImageSet, split: int, kind: str) -> list[Mark]:
    training = np.random.default_rng(split).permutation(images.splits[split][0])
    if kind == "ignore":
        return [Mark(_name(images, training[0]), 20, 15, "ignore")]
    made = []
    for label in range(len(images.classes)):
        masked = [
            n for n in training if images.labels[n] == label and images.mask_path(n).is_file()
        ]
        for image in masked[:_MARKS]:
            depth = distance_transform_edt(np.pad(read_masks([images.mask_path(image)]), 1))
            y, x = np.unravel_index(depth[1:-1, 1:-1].argmax(), depth[1:-1, 1:-1].shape)
            made.append(Mark(_name(images, image), int(x), int(y), "here"))
    return made


def _leaf_shares(images: ImageSet) -> list[tuple[str, float]]:
    with (images.folder.with_name("coffee-masks") / "areas.csv").open() as file:
        return [(row["path"], float(row["share_of_leaf"])) for row in csv.DictReader(file)]


def _name(images: ImageSet, image: int) -> str:
    return images.paths[image].relative_to(images.folder).as_posix()
