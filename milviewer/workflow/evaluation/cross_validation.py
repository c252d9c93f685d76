"""Cross-validation: everything is fitted again in each fold, on its training images alone."""

from collections.abc import Sequence

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.phrases import listed
from milviewer.core.progress import Progress
from milviewer.learning.classification.baselines import fit_and_test
from milviewer.workflow.evaluation.evaluation import Evaluation, Fold
from milviewer.workflow.evaluation.splits import Split, SplitPlan
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.normal import with_unusual
from milviewer.workflow.pipeline.training_data import TrainingData
from milviewer.workflow.pipeline.workers import Workers, awaited

_MODELS_KEPT = 10
"""Later folds' models are fitted again when asked for, which gives the same ones."""
_SIDE_BY_SIDE_BYTES = 200e6
"""Folds of more data than this run one after another, to bound the memory."""


def run_folds(
    data: Sequence[TrainingData],
    groups: Ints,
    truth: Labelling,
    plan: SplitPlan,
    noun: str,
    workers: Workers,
    progress: Progress,
) -> Evaluation:
    """Fit and test each split. ``data`` has one for each, with its own scale of brightness."""
    classes, labels, normal = truth.classes, truth.labels, data[0].normal
    # The class of the evaluation for each of the study's.
    counted_as = np.arange(len(classes))
    if normal is not None and any(data[0].are_normal(training) for training, _ in plan.splits):
        counted_as = (counted_as != normal).astype(np.int64)
        classes, normal = with_unusual(classes[normal]), 0
        labels = np.append(counted_as, UNLABELLED)[labels]
    progress.start("Evaluating", len(plan.splits))
    small = data[0].bags.instances.nbytes < _SIDE_BY_SIDE_BYTES
    count, at_once = len(plan.splits), workers.cores if small else 1
    # The folds that are left over share all the cores, so that none stands idle.
    filling = count - count % at_once
    folds = []
    for numbers in (range(filling), range(filling, count)):
        with workers.threads(min(at_once, len(numbers))) as pool:
            running = [
                pool.submit(
                    _run_fold,
                    data[n],
                    counted_as,
                    plan.splits[n],
                    n < _MODELS_KEPT,
                    progress.quiet(),
                )
                for n in numbers
            ]
            for future in running:
                folds.append(awaited(future, progress))
                progress.advance()
    unseen = {
        classes[index]
        for training, test in plan.splits
        for index in np.setdiff1d(labels[test], labels[training])
        if classes is truth.classes
    }
    notes = plan.notes
    if unseen:
        found = "found" if normal is None else "named rightly"
        notes += (
            f"Tested with no training {noun}, and so never {found}: {listed(sorted(unseen))}.",
        )
    return Evaluation(classes, labels, groups, truth.cases, plan, tuple(folds), noun, normal, notes)


def _run_fold(
    data: TrainingData, counted_as: Ints, split: Split, keep: bool, progress: Progress
) -> Fold:
    training, test = split
    seen, unseen = data.marked(training), data.bags_of(test)
    present: Ints = counted_as[np.unique(data.labels[training])]
    if data.are_normal(training):
        model, present = seen.fit(training, progress), np.arange(2)
        answers = model.predict(unseen, progress)
        shares, labels = answers.probabilities, answers.labels
        baselines = {"commonest": 0 * labels, "neighbours": answers.unfamiliar.astype(np.int64)}
    else:
        tested = fit_and_test(
            *seen.take(training), unseen, data.settings, seen.corrections, progress
        )
        model = seen.with_normal_class(tested.model, training, progress)
        baselines = tested.baselines
        shares, labels = tested.probabilities, tested.probabilities.argmax(axis=1)
        if model.normal is not None:
            answers = model.predict(unseen, progress)
            shares, labels = answers.probabilities, answers.labels
    probabilities = np.zeros((len(unseen), max(2, counted_as.max() + 1)), np.float32)
    np.add.at(probabilities.T, present, shares.T)
    named = {name: present[predicted] for name, predicted in baselines.items()}
    shown_by = data.shown_by(model, test, progress)
    return Fold(probabilities, present[labels], named, model if keep else None, shown_by)
