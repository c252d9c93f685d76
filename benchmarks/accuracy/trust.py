"""What misleads a careless classifier: a rare class, strangers, wrong labels."""

import csv
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.tables import Table, at_least, at_most, noted, percent, targets
from milviewer import evaluate, train

_RUST, _HEALTHY = "bean_rust", "healthy"
_FLIPPED = 0.05


def rare_class(options: Options) -> Iterator[Table]:
    """10 photos of rust against 100 healthy ones"""
    beans = image_set(options, "beans")
    counts, draws = (
        ({_RUST: 2, _HEALTHY: 8}, 1) if options.quick else ({_RUST: 10, _HEALTHY: 100}, 10)
    )
    with tempfile.TemporaryDirectory() as scratch:
        splits = Path(scratch, "splits.csv")
        _write_draws(beans, counts, draws, splits)
        recalls = {
            s.name: s.recall or 0 for s in evaluate(beans.folder, splits=splits).class_scores
        }
    yield targets(
        "A rare class",
        [
            at_least("unseen rust found", recalls[_RUST], 0.8, percent),
            noted("unseen healthy leaves passed", recalls[_HEALTHY], percent),
        ],
        f"Trained on {counts[_RUST]} photos of rust and {counts[_HEALTHY]} healthy ones, and "
        f"tested on the rest of both classes. Random draws: {draws}.",
    )


def unfamiliar(options: Options) -> Iterator[Table]:
    """objects, shown to a model of beans"""
    beans, objects = image_set(options, "beans"), image_set(options, "objects")
    training, test = beans.splits[0]
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "beans.milmodel")
        train(*beans.listed(training)).save(model)
        strangers, unseen = _flagged(model, objects.paths), _flagged(model, beans.listed(test)[0])
    yield targets(
        "Images flagged as unfamiliar",
        [
            at_least("objects", strangers, 0.9, percent),
            at_most("unseen beans", unseen, 0.05, percent),
        ],
        "By `milviewer classify`, with a model from the first split of beans.",
    )


def flipped_labels(options: Options) -> Iterator[Table]:
    """finding wrong labels"""
    beans, draws = image_set(options, "beans"), 1 if options.quick else 3
    found = np.mean([_flips_found(beans, seed) for seed in range(draws)])
    yield targets(
        "Wrong labels",
        [at_least("flipped labels in the top tenth of the suspects", float(found), 0.9, percent)],
        f"{_FLIPPED:.0%} of the labels of beans are changed at random. Draws: {draws}.",
    )


def _write_draws(images: ImageSet, counts: dict[str, int], draws: int, path: Path) -> None:
    """Splits that train on so many images of these classes, and test on their others."""
    random = np.random.default_rng(0)
    members = {name: images.of_class(name) for name in counts}
    picks = [
        [random.choice(members[name], count, replace=False) for _ in range(draws)]
        for name, count in counts.items()
    ]
    trainings = map(np.concatenate, zip(*picks, strict=True))
    everyone = np.concatenate(list(members.values()))
    images.write_splits([(some, np.setdiff1d(everyone, some)) for some in trainings], path)


def _flagged(model: Path, paths: Sequence[Path]) -> float:
    command = [sys.executable, "-m", "milviewer", "classify", *map(str, (model, *paths))]
    rows = csv.DictReader(subprocess.check_output(command, encoding="utf-8").splitlines())
    return float(np.mean([row["unfamiliar"] == "true" for row in rows]))


def _flips_found(images: ImageSet, seed: int) -> float:
    random, labels, classes = np.random.default_rng(seed), images.labels.copy(), len(images.classes)
    flipped = random.choice(len(labels), round(_FLIPPED * len(labels)), replace=False)
    labels[flipped] = (labels[flipped] + random.integers(1, classes, len(flipped))) % classes
    suspects = evaluate(images.paths, labels.tolist()).suspects
    return float(np.isin(flipped, suspects[: len(labels) // 10]).mean())
