"""Cases of several coffee leaves, of which one shows the case's disease."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.command import Options
from benchmarks.datasets import ImageSet, image_set
from benchmarks.tables import Table, at_least, noted, percent, targets
from milviewer import Progress
from milviewer.core.arrays import Bools, Ints
from milviewer.workflow.runs import open_pipeline

_SIZES = (4, 8)
_NORMAL = "healthy"


def cases(options: Options) -> Iterator[Table]:
    """cases of several pictures, and the picture that shows each"""
    coffee = image_set(options, "coffee")
    splits = [_tested(coffee, number) for number in range(len(coffee.splits))]
    right, shown, probe = (float(np.concatenate(hits).mean()) for hits in zip(*splits, strict=True))
    yield targets(
        "Cases of several pictures",
        [
            at_least("cases right", right, 0.92, percent),
            at_least("`shown_by` right, in diseased cases", shown, 0.9, percent),
            noted("cases right, by a probe on each case's mean", probe, percent),
        ],
        f"On each side of coffee's fixed splits, every leaf gives its class to a case of "
        f"{_SIZES[0]} to {_SIZES[1]} leaves. The others are healthy leaves of the same side, drawn "
        "at random. The defaults for cases were chosen on other draws from the same leaves.",
    )


def _tested(coffee: ImageSet, split: int) -> tuple[Bools, Bools, Bools]:
    """Where the answer, `shown_by` and the probe's answer are right."""
    random = np.random.default_rng([1, split])
    with tempfile.TemporaryDirectory() as scratch:
        training, test = (
            _linked(coffee, leaves, Path(scratch, side), random)
            for side, leaves in zip(("train", "test"), coffee.splits[split], strict=True)
        )
        pipeline = open_pipeline(training, settings={"bag": "group"}, test=test)
        study = pipeline.evaluated(Progress())
        evaluation, truth = study.evaluation, study.evaluation.trials.truth
        shown = [study.dataset.path(image).resolve().parent.name for image in evaluation.shown_by]
    labels = np.array(evaluation.classes)[truth]
    return (
        evaluation.trials.predicted == truth,
        (labels == shown)[labels != _NORMAL],
        evaluation.folds[0].baselines["probe"] == truth,
    )


def _linked(coffee: ImageSet, leaves: Ints, root: Path, random: np.random.Generator) -> Path:
    """A folder of links for each case, so that each leaf's features are found once."""
    healthy = np.intersect1d(leaves, coffee.of_class(_NORMAL))
    for leaf in leaves:
        folder = root / coffee.classes[coffee.labels[leaf]] / f"plant{leaf}"
        folder.mkdir(parents=True)
        size = random.integers(*_SIZES, endpoint=True)
        others = random.permutation(healthy[healthy != leaf])[: size - 1]
        for number, image in enumerate(random.permutation([leaf, *others])):
            path = coffee.paths[image].resolve()
            (folder / f"{number}{path.suffix}").symlink_to(path)
    return root
