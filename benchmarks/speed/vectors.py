"""The learner alone, on made-up vectors: very many bags, very large bags, very low support."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from benchmarks.command import Options
from benchmarks.speed.growth import METHOD, Cost, growth, sizes
from benchmarks.speed.isolation import in_new_process, peak_memory, timed
from benchmarks.tables import Table, duration, gigabytes, percent, side_by_side, targets
from milviewer import PatternClassifier, evaluate, train
from milviewer.core.arrays import Floats, Ints, Pixels
from milviewer.core.bags import Bags
from milviewer.vision.regions.extractor import make_extractor
from milviewer.vision.regions.regions import Regions
from milviewer.vision.regions.settings import RegionSettings

_CLASSES, _KINDS, _FEATURES = 5, 300, 32
_ROWS_AT_ONCE = 16_384


def many_vectors(options: Options) -> Iterator[Table]:
    """made-up vectors of DINOv2's size, for 10,000 and 100,000 images"""
    noise = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    like = in_new_process(_default_regions, noise)
    costs = {count: in_new_process(_cost_of_images, count, like) for count in sizes(options)}
    yield targets(
        "Scale, with vectors of DINOv2's size",
        growth(costs, "bags, trained and then evaluated in five folds"),
        f"Each bag is shaped as an image's is: {' × '.join(map(str, like.vectors.shape))} numbers "
        f"of {like.vectors.dtype}, and a context vector. Memory includes the vectors. {METHOD}",
    )


def large_bags(options: Options) -> Iterator[Table]:
    """bags of 10,000 instances"""
    count, bag_sizes = (20, (100, 1000)) if options.quick else (100, (1000, 10_000))
    yield side_by_side(
        "Large bags",
        {f"{size:,} instances": in_new_process(_learn, count, size) for size in bag_sizes},
        f"`PatternClassifier` on {count} made-up bags of {_FEATURES} features, tested on as many.",
    )


def low_support(options: Options) -> Iterator[Table]:
    """mining at very low support"""
    count, size = (100 if options.quick else 2000), 100
    choices: dict[str, tuple[float | None, int]] = {
        "default": (None, 3),
        "support 1 %": (0.01, 3),
        "support 0": (0.0, 3),
        "support 0, six labels": (0.0, 6),
    }
    yield side_by_side(
        "Mining at very low support",
        {name: in_new_process(_learn, count, size, *choice) for name, choice in choices.items()},
        f"`PatternClassifier` on {count:,} made-up bags of {size} instances, tested on as many. "
        "Each holds so many kinds of instance that nearly every set of labels occurs.",
    )


def _default_regions(pixels: Pixels) -> Regions:
    return make_extractor(RegionSettings()).extract(pixels)


def _cost_of_images(count: int, like: Regions) -> Cost:
    bags, labels = _made_up(count, like.vectors)
    assert like.context is not None
    weights = None if like.weights is None else np.tile(like.weights, count)
    context = _made_up(count, like.context[None], seed=1)[0].instances
    bags = replace(bags, context=context, weights=weights, standardised=True)
    # Packed, the bags keep their number type, weights and context, as an extraction's do.
    data = cast("Sequence[Floats]", bags), labels.tolist()
    return Cost(timed(train, *data)[0] + timed(evaluate, *data)[0], peak_memory())


def _learn(count: int, size: int, support: float | None = None, length: int = 3) -> dict[str, str]:
    bags, labels = _made_up(2 * count, np.empty((size, _FEATURES), np.float32))
    seen, unseen = list(bags)[:count], list(bags)[count:]
    classifier = PatternClassifier(support=support, pattern_length=length, random_state=0)
    fitting, _ = timed(classifier.fit, seen, labels[:count])
    predicting, predicted = timed(classifier.predict, unseen)
    return {
        "fit": duration(fitting),
        "predict": duration(predicting),
        "explain one bag": duration(timed(classifier.explain, unseen[0])[0]),
        "patterns kept": f"{len(classifier.model_.patterns):,}",
        "accuracy": percent(np.mean(predicted == labels[count:])),
        "peak memory": gigabytes(peak_memory()),
    }


def _made_up(count: int, like: Floats, seed: int = 0) -> tuple[Bags, Ints]:
    """Bags shaped like this one, of noisy unit vectors. A class has two kinds of its own."""
    random, (size, width) = np.random.default_rng(seed), like.shape
    labels = np.arange(count) % _CLASSES
    kinds = random.integers(2 * _CLASSES, _KINDS, (count, size))
    telling = np.arange(min(size, max(2, size // 20)))
    kinds[:, telling] = 2 * labels[:, None] + telling % 2
    centres = random.standard_normal((_KINDS, width), np.float32)
    instances = np.empty((kinds.size, width), like.dtype)
    # In pieces, so that making them adds nothing to the peak.
    for first in range(0, kinds.size, _ROWS_AT_ONCE):
        rows = centres[kinds.ravel()[first : first + _ROWS_AT_ONCE]]
        rows += 0.7 * random.standard_normal(rows.shape, np.float32)
        instances[first : first + len(rows)] = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return Bags.packed(instances, np.full(count, size)), labels
