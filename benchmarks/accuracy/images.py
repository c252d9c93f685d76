"""The image sets on their fixed splits: accuracy, what carries the score, calibration."""

import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.command import Options
from benchmarks.datasets import IMAGE_SETS, ImageSet, image_set
from benchmarks.peers.running import ORANGE, PROBE, Arrays, mean_accuracy
from benchmarks.tables import Table, at_least, at_most, decimals, noted, percent, targets
from milviewer import Progress, evaluate
from milviewer.core.arrays import Bools, Floats
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.pipeline.stages import Evaluated
from milviewer.workflow.runs import open_pipeline

_OURS, _CLASSIC = "milviewer", "milviewer, classic features"
_SOURCES = ("patterns", "the mean region", "the picture as a whole")
_BINS = 10


def accuracy(options: Options) -> Iterator[Table]:
    """accuracy on the image sets, beside Orange, the probe and ABMIL"""
    sets = {name: _accuracies(image_set(options, name)) for name in IMAGE_SETS}
    figures = {method: [found[method] for found in sets.values()] for method in sets["beans"]}
    yield Table(
        "Accuracy on images",
        ("", *IMAGE_SETS, "mean"),
        [(method, *map(percent, (*row, fmean(row)))) for method, row in figures.items()],
        "Over the fixed 50/50 splits of each set. milviewer's defaults were chosen on these sets.",
    )
    yield targets(
        "Accuracy on images: targets",
        [
            at_least("mean of the five sets", fmean(figures[_OURS]), 0.93, percent),
            at_least("tiles", sets["tiles"][_OURS], 0.78, percent),
            *(
                at_least(f"{name}, within a point of {peer}", of[_OURS], of[peer] - 0.01, percent)
                for peer in ("ABMIL", "Probe")
                for name, of in sets.items()
            ),
            at_least("beans, classic features", sets["beans"][_CLASSIC], 0.82, percent),
        ],
    )


def without_near_copies(options: Options) -> Iterator[Table]:
    """the fixed splits of tiles, less the near-copies that they hold"""
    tiles = image_set(options, "tiles")
    study = default_run(tiles)
    number = {study.dataset.path(image): image for image in range(len(study.dataset))}
    groups = study.grouping.groups[[number[path] for path in tiles.paths]]
    splits = [
        (training[~np.isin(groups[training], groups[test])], test)
        for training, test in tiles.splits
    ]
    with tempfile.TemporaryDirectory() as scratch:
        tiles.write_splits(splits, file := Path(scratch, "splits.csv"))
        figures = {_OURS: evaluate(tiles.folder, splits=file).accuracy}
    for name, peer in (("Probe", PROBE), ("Orange", ORANGE)):
        answer = peer.recall(paths=tiles.paths, labels=tiles.labels, splits=splits)
        figures[name] = mean_accuracy(answer, tiles.labels, splits)
    dropped = fmean(len(a) - len(b) for (a, _), (b, _) in zip(tiles.splits, splits, strict=True))
    yield Table(
        "Tiles without the near-copies that cross its splits",
        ("", *figures),
        [("accuracy", *map(percent, figures.values()))],
        f"Some tiles appear under two group names. Here {dropped:.0f} training photos of a split, "
        "on average, are left out for every method, since the test side has their near-copy.",
    )


def share(options: Options) -> Iterator[Table]:
    """the patterns' share of the score"""
    rows = []
    for name in IMAGE_SETS:
        shares = _shares(default_run(image_set(options, name)))
        rows.append((name, *map(percent, shares), "met" if shares.argmax() == 0 else "**missed**"))
    yield Table(
        "What carries the score",
        ("", *_SOURCES, "patterns carry most"),
        rows,
        "Each source's part of the scores, summed in absolute value over the classes and the test "
        "images of the first split.",
    )


def calibration(options: Options) -> Iterator[Table]:
    """expected calibration error of the confidence"""
    runs = [_default_evaluation(image_set(options, name)) for name in IMAGE_SETS]
    confidences = [run.confidence for run in runs]
    hits = [run.trials.predicted == run.trials.truth for run in runs]
    pooled = _calibration_error(np.concatenate(confidences), np.concatenate(hits))
    yield targets(
        "Expected calibration error",
        [
            *(
                noted(name, _calibration_error(confidence, hit), decimals)
                for name, confidence, hit in zip(IMAGE_SETS, confidences, hits, strict=True)
            ),
            at_most("pooled", pooled, 0.05, decimals),
        ],
        f"The test images of all splits, in {_BINS} bins of equal width.",
    )


def probe_answer(images: ImageSet) -> Arrays:
    return PROBE.recall(
        paths=images.paths, labels=images.labels, splits=images.splits, cam=True, abmil=True
    )


def _accuracies(images: ImageSet) -> dict[str, float]:
    orange = ORANGE.recall(paths=images.paths, labels=images.labels, splits=images.splits)
    folder, splits = images.folder, images.splits_file
    return {
        "Orange": mean_accuracy(orange, images.labels, images.splits),
        "Probe": mean_accuracy(probe_answer(images), images.labels, images.splits),
        "ABMIL": mean_accuracy(probe_answer(images), images.labels, images.splits, "abmil"),
        _CLASSIC: evaluate(folder, splits=splits, features="classic").accuracy,
        _OURS: _default_evaluation(images).accuracy,
    }


@cache
def default_run(images: ImageSet) -> Evaluated:
    """What `evaluate` does, but keeping the study, which can explain each test image."""
    return open_pipeline(images.folder, splits=images.splits_file).evaluated(Progress())


def _default_evaluation(images: ImageSet) -> Evaluation:
    return default_run(images).evaluation


def _shares(study: Evaluated) -> Floats:
    """One for each of `_SOURCES`."""
    tested = study.folds[0].extraction.bags.take(study.evaluation.plan.splits[0][1])
    return np.array(list(study.fold_model(0, Progress()).learner.shares(tested).values()))


def _calibration_error(confidence: Floats, hits: Bools) -> float:
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, hits - confidence)).sum() / len(hits))
