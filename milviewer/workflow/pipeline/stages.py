"""Taking a study further: to its regions, clusters, model and evaluation."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.data.tables.splits import read_splits
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.model import PatternModel
from milviewer.workflow.evaluation.cross_validation import run_folds
from milviewer.workflow.evaluation.splits import Design, given_design, random_design
from milviewer.workflow.pipeline.extraction import extract
from milviewer.workflow.pipeline.grouping import group_images
from milviewer.workflow.pipeline.kinds import Kinds
from milviewer.workflow.pipeline.problem import Lesson, fingerprint
from milviewer.workflow.pipeline.study import Clusters, Study
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers

_ROWS_AT_ONCE = 32_768


def advance(study: Study, progress: Progress, workers: Workers = ALL_CORES) -> Iterator[Study]:
    """Yield the study after each stage, as far as its labels allow: regions, clusters, model."""
    study = prepared(study, progress, workers)
    yield study
    assert study.lesson is not None
    lesson = study.lesson
    learner = study.earlier.learner if study.earlier.key == study.model_key else None
    with workers.for_algebra():
        clusters = _clusters(study, learner, progress)
    yield (study := replace(study, clusters=clusters))
    if study.obstacle is not None:
        return
    with workers.for_algebra():
        learner = learner or lesson.learn(study.training, progress, clusters.clustering)
        guesses = study.kept.guesses if learner is study.kept.learner else None
        if guesses is None and len(study.untrained):
            guesses = learner.predict(lesson.bags.take(study.untrained), progress.quiet())
    yield replace(study, model=study.as_model(learner, study.training), guesses=guesses)


def _clusters(study: Study, learner: PatternModel | None, progress: Progress) -> Clusters:
    """Corrections and names have no say in the clustering, so the last one outlives them."""
    assert study.lesson is not None
    lesson, kept, labelled = study.lesson, study.kept.clusters, study.obstacle is None
    taught = (study.training, lesson.labels, lesson.bags.groups) if labelled else ()
    key = fingerprint(lesson.settings, *taught)
    if learner is not None:
        clustering = learner.clustering
    elif kept is not None and kept.key == key:
        clustering = kept.clustering
    elif labelled:
        clustering = lesson.cluster(study.training, progress)
    else:
        clustering = fit_clustering(lesson.bags, None, lesson.settings, progress)
    if kept is not None and kept.clustering is clustering:
        labels = kept.labels
    else:
        labels = _assigned(lesson.bags, clustering, progress)
    return Clusters(clustering, labels, study.cluster_names(clustering), key)


def _assigned(bags: Bags, clustering: Clustering, progress: Progress) -> Ints:
    """The cluster of every row of packed bags."""

    def assign(span: slice) -> Ints:
        progress.check()
        return clustering.assign(bags.instances[bags.offsets[span.start] : bags.offsets[span.stop]])

    return np.concatenate(in_parallel(assign, (span for span, _ in bags.chunks(_ROWS_AT_ONCE))))


def prepared(study: Study, progress: Progress, workers: Workers = ALL_CORES) -> Study:
    """The study with its regions found and its copies grouped: ready for any fit."""
    if study.lesson is not None:
        return study
    extraction = study.extraction or extract(
        study.dataset, study.settings.regions, workers, progress
    )
    kinds = study.kinds or Kinds(extraction)
    study = replace(study, dataset=extraction.dataset, extraction=extraction, kinds=kinds)
    labelling, edits = study.labelling, study.edits
    grouping = group_images(extraction, labelling, study.settings.evaluation.group_copies)
    key = fingerprint(
        extraction.describer and (extraction.describer.identity, extraction.scale),
        extraction.content,
        labelling.labels,
        grouping.groups,
        study.settings.learning,
        [kinds.rows(kind).tolist() for kind in edits.ignored],
        [[kinds.rows(kind).tolist() for kind in pattern] for pattern in edits.switched_off],
    )
    lesson = Lesson(
        replace(extraction.bags, groups=grouping.groups),
        labelling.classes,
        labelling.labels,
        study.settings.learning,
        kinds.corrections(edits),
        key,
    )
    return replace(study, grouping=grouping, lesson=lesson)


def evaluated(
    study: Study, progress: Progress, workers: Workers = ALL_CORES, splits: Path | None = None
) -> Study:
    """The study with its evaluation: by its settings, or on the fixed splits in a file."""
    if splits is None:
        study = prepared(study, progress, workers)
        study.refuse_obstacle()
        design = _design(study, progress)
    else:
        study, design = _with_fixed_splits(study, splits, progress, workers)
    assert study.lesson is not None
    sides = [side for split in design.splits for side in split]
    lessons, scales = [], []
    for training, _ in design.splits:
        own = study.for_fold(training, progress, workers)
        assert own.lesson is not None
        assert own.extraction is not None
        lessons.append(own.lesson)
        scales += [] if own is study else [own.extraction.scale]
    key = fingerprint(
        study.lesson.fingerprint, study.labelling.classes, design.method, *sides, *scales
    )
    evaluation = study.earlier.evaluation
    if evaluation is None or evaluation.key != key:
        evaluation = run_folds(key, lessons, design, study.noun, workers, progress)
    return replace(study, evaluation=evaluation)


def _with_fixed_splits(
    study: Study, path: Path, progress: Progress, workers: Workers
) -> tuple[Study, Design]:
    # Rows are matched before unreadable files leave, so that none falls to a namesake.
    given, names = read_splits(path, study.dataset, progress), study.dataset.names
    dataset = replace(study.dataset, groups=given.groups or study.dataset.groups)
    study = Study(study.source, dataset, study.settings, study.edits, study.learned, study.news)
    study = prepared(study, progress, workers)
    study.refuse_obstacle()
    assert study.grouping is not None
    readable = set(study.dataset.names)
    folds = given.without(np.array([name not in readable for name in names]))
    method = f"the splits in {path.name}"
    design = given_design(
        folds, method, study.labelling, study.grouping, study.noun, comparable=True
    )
    return study, replace(design, file=path.name, notes=given.notes + design.notes)


def _design(study: Study, progress: Progress) -> Design:
    assert study.grouping is not None
    labelling, grouping, noun = study.labelling, study.grouping, study.noun
    if (tested := study.tested_split) is not None:
        test = np.array(study.dataset.splits) == tested
        split = (np.flatnonzero(~test), np.flatnonzero(test))
        return given_design([split], f"the separate {tested} set", labelling, grouping, noun)
    asked, seed = study.settings.evaluation, study.settings.learning.seed
    design = random_design(asked, seed, labelling, grouping.groups, noun, progress)
    pooled = "Folds or a share are set, so the separate test data is split and learned from too."
    return replace(design, notes=(*design.notes, pooled)) if study.source.test else design
