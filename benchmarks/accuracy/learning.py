"""The learner itself: its steadiness, Algorithm 1's work, and what each step earns."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean
from typing import Any
from unittest.mock import patch

import numpy as np
from PIL import Image

from benchmarks.accuracy.images import default_run
from benchmarks.command import Options
from benchmarks.datasets import IMAGE_SETS, ImageSet, image_set
from benchmarks.tables import Row, Table, at_least, at_most, decimals, percent, targets
from milviewer import Progress, load_image
from milviewer.core.arrays import Ints, Pixels
from milviewer.core.bags import Bags
from milviewer.learning.clustering.clusters import fit_clustering
from milviewer.learning.inspection.overview import objective_curves
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.learning.model import PatternModel
from milviewer.learning.patterns import descent
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from milviewer.vision.backbones.network import SIDE
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.pipeline.workers import ALL_CORES

_TOP = 10
_UNMOVED = "without Algorithm 1: its starts"
_CENTRES = "without Algorithm 1: the clusters' centres"
_STEPS: dict[str, dict[str, Any]] = {
    "milviewer": {},
    _UNMOVED: {},
    _CENTRES: {"whole_bags": False},
    "Algorithm 1 within one cluster (`whole_bags=false`)": {"whole_bags": False},
    "single labels only (`pattern_length=1`)": {"pattern_length": 1},
    "without attention (`attention=false`)": {"attention": False},
    "patterns alone (`context=false`)": {"context": False},
    "the paper's method alone (both off)": {"attention": False, "context": False},
}


def steadiness(options: Options) -> Iterator[Table]:
    """how far one flipped bit moves a probability"""
    count = 2 if options.quick else 60
    moves = {name: _moves(image_set(options, name), count) for name in IMAGE_SETS}
    moves["pooled"] = [move for some in moves.values() for move in some]
    yield targets(
        "Steadiness",
        [at_most(name, np.quantile(some, 0.95), 0.05, decimals) for name, some in moves.items()],
        f"The lowest bit of one pixel's colour is flipped in {count} test pictures of each set's "
        f"first split, at {SIDE}×{SIDE}. The 95th percentile of the largest move of a probability.",
    )


def algorithm_1(options: Options) -> Iterator[Table]:
    """Algorithm 1's iterations and fall"""
    yield targets(
        "Algorithm 1",
        [row for name in ("beans", "coffee") for row in _runs(image_set(options, name), name)],
        f"Medians over the first {_TOP} prototypes of each class's best patterns, in the runs that "
        "training made on each split.",
    )


def steps_left_out(options: Options) -> Iterator[Table]:
    """accuracy with each step left out"""
    sets = [_accuracies(image_set(options, name)) for name in IMAGE_SETS]
    rows = {step: [found[step] for found in sets] for step in _STEPS}
    yield Table(
        "What each step earns",
        ("", *IMAGE_SETS, "mean"),
        [(step, *map(percent, (*row, fmean(row)))) for step, row in rows.items()],
        "Over the fixed splits. All rows share each split's clusters.",
    )


def _splits(images: ImageSet) -> Iterator[tuple[Bags, Ints, Bags, Ints]]:
    """Each split's training bags and labels, and its test bags and labels."""
    study = default_run(images)
    bags = replace(study.extraction.bags, groups=study.evaluation.groups)
    labels = study.evaluation.labels
    for training, test in study.evaluation.plan.splits:
        yield bags.take(training), labels[training], bags.take(test), labels[test]


def _moves(images: ImageSet, count: int) -> list[float]:
    model = default_run(images).fold_model(0, Progress()).learner
    extractor, random = make_extractor(RegionSettings()), np.random.default_rng(0)
    chosen = random.permutation(images.splits[0][1])[:count]

    def bag_of(pixels: Pixels) -> Bags:
        found = extractor.extract(pixels)
        context = None if found.context is None else found.context[None]
        return Bags.packed(
            found.vectors, [len(found.vectors)], weights=found.weights, context=context
        )

    def move(image: int, place: Ints) -> float:
        picture = Image.fromarray(load_image(images.paths[image]))
        pixels = np.array(picture.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
        before = model.predict(bag_of(pixels)).probabilities
        pixels[tuple(place)] ^= 1
        return float(np.abs(model.predict(bag_of(pixels)).probabilities - before).max())

    with ALL_CORES.threads() as pool:
        return list(pool.map(move, chosen, random.integers((SIDE, SIDE, 3), size=(len(chosen), 3))))


def _runs(images: ImageSet, name: str) -> list[Row]:
    iterations, falls = [], []
    for number, (bags, labels, *_) in enumerate(_splits(images)):
        model = default_run(images).fold_model(number, Progress()).learner
        curves = objective_curves(model, bags, labels)
        for top in (one for label in np.unique(labels) for one in _top_prototypes(model, label)):
            iterations.append(model.prototypes.iterations[top])
            falls.append(1 - curves[top][-1] / curves[top][0] if curves[top][0] else 0)
    return [
        at_least(f"{name}: iterations", float(np.median(iterations)), 3, "{:g}".format),
        at_least(f"{name}: fall of the objective", float(np.median(falls)), 0.2, percent),
    ]


def _top_prototypes(model: PatternModel, label: int) -> list[int]:
    members = model.patterns.members[distinct_patterns(model, label)]
    return list(dict.fromkeys(members[members >= 0].tolist()))[:_TOP]


def _accuracies(images: ImageSet) -> dict[str, float]:
    hits: dict[str, list[bool]] = {step: [] for step in _STEPS}
    for bags, labels, test, truth in _splits(images):
        clustering = fit_clustering(bags, labels, LearningSettings())
        for step, changed in _STEPS.items():
            with ExitStack() as stack:
                if step in (_UNMOVED, _CENTRES):
                    stack.enter_context(patch.object(descent, "MOST_ITERATIONS", 0))
                model = fit_model(bags, labels, LearningSettings(**changed), clustering=clustering)
            hits[step].extend(model.predict(test).scores.argmax(axis=1) == truth)
    return {step: fmean(some) for step, some in hits.items()}
