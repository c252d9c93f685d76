"""The learner alone, beside ABMIL: from the network's output to the test pictures' classes."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command import Options
from benchmarks.datasets import image_set
from benchmarks.peers.running import PROBE
from benchmarks.speed.isolation import in_new_process
from benchmarks.tables import Table, at_least, duration, noted, targets, times
from milviewer import Progress
from milviewer.learning.settings import LearningSettings
from milviewer.learning.training import fit_model
from milviewer.workflow.runs import open_pipeline


def beside_abmil(options: Options) -> Iterator[Table]:
    """the learner alone, beside ABMIL"""
    beans = image_set(options, "beans")
    answer = PROBE.run(paths=beans.paths, labels=beans.labels, splits=beans.splits[:1], abmil=True)
    theirs = float(answer["abmil_seconds0"])
    ours = in_new_process(_our_seconds, beans.folder, beans.splits_file)
    yield targets(
        "The learner alone",
        [
            noted("ABMIL", theirs, duration),
            noted("milviewer", ours, duration),
            at_least("milviewer, against ABMIL", theirs / ours, 10, times),
        ],
        "Fit and predict on the first split of beans, on all cores. Neither side runs the network.",
    )


def _our_seconds(folder: Path, splits: Path) -> float:
    study = open_pipeline(folder, splits=splits).evaluated(Progress())
    bags, (training, test) = study.extraction.bags, study.evaluation.plan.splits[0]
    started = time.perf_counter()
    model = fit_model(bags.take(training), study.evaluation.labels[training], LearningSettings())
    model.predict(bags.take(test))
    return time.perf_counter() - started
