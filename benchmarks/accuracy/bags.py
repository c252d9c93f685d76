"""The classic multiple-instance benchmarks."""

from collections.abc import Iterator
from statistics import fmean

from benchmarks.command import Options
from benchmarks.datasets import bag_set
from benchmarks.peers.running import MILES, mean_accuracy
from benchmarks.tables import Table, at_least, percent, targets
from milviewer import evaluate

_COREL = {"corel1000": "COREL-1000", "corel2000": "COREL-2000"}
_OTHERS = {name.lower(): name for name in ("Musk1", "Musk2", "Elephant", "Fox", "Tiger")}
_SETS = _COREL | _OTHERS
_PUBLISHED = {
    "MILES, published": (0.826, 0.687, 0.863, 0.877, 0.790, 0.625, 0.810),
    "MIGraph or miGraph, published": (0.839, 0.721, 0.889, 0.903, 0.868, 0.616, 0.860),
}
_MILES, _ALONE, _OURS = "MILES, run here", "milviewer, patterns alone", "milviewer"
_TARGETS = {_ALONE: (0.845, 0.74), _OURS: (0.85, 0.76)}


def accuracy(options: Options) -> Iterator[Table]:
    """accuracy on bag tables, beside MILES and published figures"""
    figures = {method: dict(zip(_SETS, row, strict=True)) for method, row in _PUBLISHED.items()}
    for name in _SETS:
        for method, figure in _accuracies(options, name).items():
            figures.setdefault(method, {})[name] = figure
    yield Table(
        "Accuracy on bag tables",
        ("", *_SETS.values()),
        [
            (method, *(percent(row[name]) if name in row else "" for name in _SETS))
            for method, row in figures.items()
        ],
        "COREL: fifteen stratified 50/50 splits. The others: 10-fold cross-validation, five times. "
        "Published figures are on their authors' splits; the graph row has the better of the two "
        "methods for COREL, and miGraph for the rest. MILES is run on COREL alone, since its "
        "kernel width of 5 is for those nine features.",
    )
    corel = [
        at_least(f"{title}, {method}", figures[method][name], bound, percent)
        for method, bounds in _TARGETS.items()
        for (name, title), bound in zip(_COREL.items(), bounds, strict=True)
    ]
    others = fmean(figures[_OURS][name] for name in _OTHERS)
    yield targets(
        "Bag tables: targets", [*corel, at_least("mean of the other five", others, 0.835, percent)]
    )


def _accuracies(options: Options, name: str) -> dict[str, float]:
    bags, labels = bag_set(options, name)
    design = {"holdout": 0.5, "repeats": 15} if name in _COREL else {"folds": 10, "repeats": 5}
    if options.quick:
        design = {"holdout": 0.5}
    ours, alone = (
        evaluate(bags, labels.tolist(), context=context, **design) for context in (True, False)
    )
    found = {}
    if name in _COREL:
        splits = ours.design.splits
        answer = MILES.recall(bags=bags, labels=labels, splits=splits)
        found[_MILES] = mean_accuracy(answer, labels, splits)
    return found | {_ALONE: alone.accuracy, _OURS: ours.accuracy}
