"""A study's results as CSV tables. Each is written row by row, so that memory stays small."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Floats, Ints
from milviewer.core.bags import Bags
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import write_csv, write_numbers
from milviewer.data.tables.labels.roles import BEFORE_ACCEPTING, NO_LABEL
from milviewer.data.tables.marks import write_marks
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.workflow.evaluation.maps import find_spots
from milviewer.workflow.evaluation.predictions import answered_classes
from milviewer.workflow.inference.maps import MEASURES, measure_cells
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Completed, Prepared, Trained
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers

_ROWS_AT_ONCE = 4096
_DECIMALS = 6


def write_predictions(
    study: Completed, path: Path, progress: Progress, workers: Workers = ALL_CORES
) -> None:
    """A row for each test, by the model of its fold; and one by the final model, with no fold,
    for each case that was neither learned from nor tested. No model judges what it has seen.

    The predicted class's area is the final model's measure, so that all rows ignore the same.
    """
    shares = [f"p({name})" for name in answered_classes(study)]
    header = [_case_heading(study), "label", "predicted", "confidence", *shares, "fold"]
    header += ["unfamiliar", "shown_by"] if study.dataset.cases else ["unfamiliar"]
    rows = list(_prediction_rows(study, progress))
    cells, positions = (row[: len(header)] for row in rows), study.dataset.positions
    if not study.kind.has_pictures:
        write_csv(path, header, cells)
        return
    pictures = [
        (positions[str(shown)], str(predicted or "")) for _, _, predicted, *_, shown in rows
    ]
    found = zip(cells, find_spots(study, pictures, workers, progress), strict=True)
    write_csv(path, [*header, *MEASURES], ([*row, *measure_cells(spots)] for row, spots in found))


def write_areas(study: Trained, path: Path, progress: Progress, workers: Workers) -> None:
    """How much of each picture its own class covers."""
    pictures = [
        (image, study.labelling.class_of(image)) for image in study.labelling.usable.tolist()
    ]
    found = zip(pictures, find_spots(study, pictures, workers, progress), strict=True)
    names = study.dataset.names
    rows = ([names[image], label, *measure_cells(spots)] for (image, label), spots in found)
    write_csv(path, ["path", "label", *MEASURES], rows)


def write_marks_of(study: Study, path: Path) -> None:
    """The marks on the pictures that are still there, in the form that ``--marks`` reads."""
    write_marks(path, (mark for mark in study.edits.marks if mark.image in study.dataset.positions))


def write_labels(study: Study, path: Path, progress: Progress) -> None:
    """The labels with the user's edits, in the form that ``--labels`` reads."""
    dataset, labelling = study.dataset, study.labelling
    apart = study.source.test is not None
    # Read back without this column, accepted predictions would count as the truth.
    before: list[str | None] = [None] * len(dataset)
    for image in np.flatnonzero(labelling.labels != labelling.true_labels).tolist():
        before[image] = labelling.ground_truth.class_of(image) or NO_LABEL
    splits = None if apart else dataset.splits
    more = {"group": dataset.groups, "split": splits, BEFORE_ACCEPTING: before}
    columns = {heading: values for heading, values in more.items() if values and any(values)}
    rows = (
        [
            dataset.names[image],
            labelling.class_of(image),
            *(values[image] for values in columns.values()),
            _truth(labelling.excluded[image]),
        ]
        for image in progress.track("Writing the labels", range(len(dataset)))
    )
    write_csv(path, [_name_heading(study), "label", *columns, "excluded"], rows)


def write_patterns(study: Trained, path: Path, progress: Progress) -> None:
    """Each class's patterns, best first. ``pattern`` is its number in `write_features`."""
    model = study.model
    patterns, weights = model.learner.patterns, model.learner.pattern_weights
    rows = (
        [
            pattern + 1,
            model.classes[index],
            rank,
            model.pattern_name(pattern),
            len(patterns.prototypes_of(pattern)),
            *_rounded(float(v[pattern]) for v in (patterns.inside, patterns.outside, weights)),
        ]
        for index in progress.track("Writing the patterns", range(len(model.classes)))
        for rank, pattern in enumerate(distinct_patterns(model.learner, index).tolist(), 1)
    )
    header = ["pattern", "class", "rank", "clusters", "length"]
    write_csv(path, [*header, "support_inside", "support_outside", "weight"], rows)


def write_features(study: Trained, path: Path, progress: Progress) -> None:
    """Each case's distance to each pattern of the final model."""
    model, (firsts, cases) = study.model, _cases(study, np.arange(len(study.dataset)))
    names = [_feature_name(model, pattern) for pattern in range(len(model.learner.patterns))]
    trained = np.isin(np.arange(len(study.dataset)), study.training)

    def blocks() -> Iterator[tuple[list[object], Floats]]:
        progress.start("Writing the features", len(firsts))
        for span, bags in cases.chunks(_ROWS_AT_ONCE):
            each = model.learner.pattern_distances(bags)
            for image, distances in zip(firsts[span], each, strict=True):
                yield [*_identity(study, image), _truth(trained[image])], distances[None]
                progress.advance()

    write_numbers(path, [_case_heading(study), "label", "learned_from", *names], blocks())


def write_bags(study: Prepared, path: Path, progress: Progress) -> None:
    """A row for each instance, as `read_bags` reads them. Excluded images are left out."""
    firsts, bags = _cases(study, np.flatnonzero(~study.labelling.excluded))
    names = study.dataset.feature_names or [f"f{n + 1}" for n in range(bags.n_features)]
    groups = study.dataset.groups
    blocks = (
        ([*_identity(study, image), *([groups[image]] if groups else [])], bags[number])
        for number, image in enumerate(progress.track("Writing the bags", firsts))
    )
    write_numbers(path, ["bag", "label", *(["group"] if groups else []), *names], blocks)


def _prediction_rows(study: Completed, progress: Progress) -> Iterator[list[object]]:
    evaluation, model, predictions = study.evaluation, study.model, study.predictions
    classes = answered_classes(study)
    trials = np.argsort(evaluation.trials.images, kind="stable")
    starts = np.searchsorted(evaluation.trials.images[trials], np.arange(len(study.dataset) + 1))
    untrained = {image: number for number, image in enumerate(study.untrained.tolist())}

    def row(
        image: int,
        known: tuple[str, ...],
        shares: Floats,
        answer: int,
        fold: int | None,
        shown: int,
    ) -> list[object]:
        odd = _truth(predictions.unfamiliar[untrained[image]]) if image in untrained else None
        # In plain Python: many small calls of numpy would starve the window of the GIL.
        by_name = dict(zip(known, _rounded(shares.tolist()), strict=True))
        every, called = [by_name.get(name, 0.0) for name in classes], known[answer]
        cells = [called, by_name[called], *every, fold, odd, study.dataset.names[shown]]
        return [*_identity(study, image), *cells]

    firsts = study.cases.firsts(np.arange(len(study.dataset))).tolist()
    for image in progress.track("Writing the predictions", firsts):
        for trial in (own := trials[starts[image] : starts[image + 1]]):
            fold, shown = evaluation.trial_folds[trial] + 1, evaluation.shown_by[trial]
            answer = evaluation.probabilities[trial], evaluation.trials.predicted[trial]
            yield row(image, evaluation.classes, *answer, fold, shown)
        if not len(own) and image in untrained:
            bag = untrained[image]
            answer = predictions.probabilities[bag], predictions.labels[bag]
            yield row(image, model.classes, *answer, None, study.shown_by[bag])
        elif not len(own):
            yield [
                *_identity(study, image),
                *[None] * (len(classes) + 4),
                study.dataset.names[image],
            ]


def _name_heading(study: Study) -> str:
    return "path" if study.kind.has_pictures else "bag"


def _case_heading(study: Study) -> str:
    return "case" if study.dataset.cases else _name_heading(study)


def _cases(study: Prepared, images: Ints) -> tuple[list[int], Bags]:
    return study.cases.firsts(images).tolist(), study.cases.bags(study.extraction.bags, images)


def _identity(study: Study, image: int) -> list[object]:
    dataset, labelling = study.dataset, study.labelling
    name = dataset.names[image] if labelling.excluded[image] else dataset.case_name(image)
    return [name, labelling.class_of(image)]


def _feature_name(model: Model, pattern: int) -> str:
    owner = model.classes[model.learner.patterns.classes[pattern]]
    return f"pattern {pattern + 1} ({owner}: {model.pattern_name(pattern)})"


def _rounded(values: Iterable[float]) -> list[float]:
    return [round(value, _DECIMALS) for value in values]


def _truth(value: object) -> str:
    return "true" if value else "false"
