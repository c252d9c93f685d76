"""A dataset on its way to a tested model. Each stage is a frozen value made from the one before."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.data.splits import read_splits
from milviewer.learning.clusters import Clustering, fit_clustering
from milviewer.learning.model import PatternModel, Predictions
from milviewer.workflow.edits import Edits
from milviewer.workflow.evaluation import Evaluation, run_folds
from milviewer.workflow.explanation import Explanation
from milviewer.workflow.extraction import Extraction, extract
from milviewer.workflow.folds import Design, given_design, random_design
from milviewer.workflow.grouping import Grouping, group_images
from milviewer.workflow.kinds import Kinds, cluster_name
from milviewer.workflow.labelling import Labelling
from milviewer.workflow.lessons import Lesson, fingerprint
from milviewer.workflow.model import Model
from milviewer.workflow.settings import Settings
from milviewer.workflow.sources import Source, read_dataset
from milviewer.workflow.workers import ALL_CORES, Workers


@dataclass(frozen=True, eq=False)
class Clusters:
    clustering: Clustering
    labels: Ints
    """(all rows,): the cluster of every region of every image."""
    names: tuple[str, ...]

    def name(self, cluster: int) -> str:
        return cluster_name(self.names, cluster)


@dataclass(frozen=True, eq=False)
class Learned:
    """Results that a study takes over instead of working them out, if their keys fit."""

    key: str = ""
    learner: PatternModel | None = None
    evaluation: Evaluation | None = None


@dataclass(frozen=True, eq=False)
class Study:
    """A stage is None until `advance` has reached it. Images are indices into ``dataset``."""

    source: Source
    dataset: Dataset
    settings: Settings = field(default_factory=Settings)
    edits: Edits = field(default_factory=Edits)
    earlier: Learned = field(default_factory=Learned)
    news: tuple[str, ...] = ()
    """What had happened to the images when this study's project was opened."""
    extraction: Extraction | None = None
    kinds: Kinds | None = None
    grouping: Grouping | None = None
    lesson: Lesson | None = None
    clusters: Clusters | None = None
    model: Model | None = None
    guesses: Predictions | None = None
    """The model's answer for each of `untrained`."""
    evaluation: Evaluation | None = None
    _refitted: dict[int, PatternModel] = field(default_factory=dict, init=False, repr=False)
    _refitting: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    @classmethod
    def open(cls, source: Source, settings: Settings, progress: Progress) -> "Study":
        dataset = read_dataset(source, progress)
        return cls(source, dataset, settings, Edits().exclude(dataset.excluded))

    def changed(self, settings: Settings, edits: Edits) -> "Study":
        """The study to advance after a change: it keeps all that the change leaves true."""
        fresh = Study(self.source, self.dataset, settings, edits, self.learned, self.news)
        if settings.regions != self.settings.regions and self.dataset.table is None:
            return fresh
        return replace(fresh, extraction=self.extraction, kinds=self.kinds)

    @property
    def noun(self) -> str:
        return self.dataset.noun

    @cached_property
    def labelling(self) -> Labelling:
        return Labelling.of(self.dataset, self.edits)

    @cached_property
    def tested_split(self) -> str | None:
        """The dataset's own split that is tested on, unless the settings ask for new ones."""
        asked, splits = self.settings.evaluation, self.dataset.splits
        if splits is None or asked.folds is not None or asked.holdout:
            return None
        if self.source.test is not None:
            return "test"
        # A competition's test folder has no labels, and so cannot be tested on.
        present = {splits[image] for image in self.labelling.usable}
        return next((s for s in ("test", "val") if s in present and len(present) > 1), None)

    @cached_property
    def training(self) -> Ints:
        """The images that the final model learns from: all usable ones outside a test folder."""
        usable = self.labelling.usable
        if self.tested_split != "test":
            return usable
        return np.setdiff1d(usable, np.flatnonzero(np.array(self.dataset.splits) == "test"))

    @cached_property
    def untrained(self) -> Ints:
        return np.setdiff1d(np.arange(len(self.dataset)), self.training)

    @property
    def obstacle(self) -> str | None:
        """Why no model can be trained, with the remedy."""
        present = np.unique(self.labelling.labels[self.training])
        if len(present) >= 2:
            return None
        remedy = "sort the images into a folder for each class, or give a table of labels"
        if self.dataset.table is not None:
            remedy = "give each bag its class in a column named label"
        if len(present) == 0:
            return f"Nothing in {self.dataset.source.name} has a class: {remedy}."
        only = self.labelling.classes[present[0]]
        return f"There is only one class, {only}, and learning needs two or more: {remedy}."

    def refuse_obstacle(self) -> None:
        if self.obstacle is not None:
            raise MilviewerError(self.obstacle)

    @cached_property
    def learned(self) -> Learned:
        evaluation = self.evaluation or self.earlier.evaluation
        if self.model is None:
            return replace(self.earlier, evaluation=evaluation)
        return Learned(_model_key(self), self.model.learner, evaluation)

    def training_bags(self) -> tuple[Bags, Ints]:
        """What the model learned from: bags, and labels that index the model's classes."""
        assert self.lesson is not None
        return self.lesson.bags.take(self.training), self.lesson.present(self.training)[1]

    def fold_model(self, fold: int, progress: Progress | None = None) -> Model:
        assert self.evaluation is not None
        assert self.lesson is not None
        training = self.evaluation.design.splits[fold][0]
        if (learner := self.evaluation.folds[fold].learner) is None:
            with self._refitting:  # A gallery asks for the same fold from several threads.
                if fold not in self._refitted:
                    self._refitted[fold] = self.lesson.learn(training, progress or Progress())
                learner = self._refitted[fold]
        title = f"the model of fold {fold + 1}, which never saw this image"
        return replace(_as_model(self, learner, training), title=title)

    def explain(self, image: int, fold: int | None = None) -> Explanation:
        """By a model that never saw the image, if there is one: ``fold``'s, or the first such."""
        assert self.extraction is not None
        if fold is None and self.evaluation is not None:
            trial = self.evaluation.first_trials[image]
            fold = None if trial < 0 else int(self.evaluation.trial_folds[trial])
        model = self.model if fold is None else self.fold_model(fold)
        assert model is not None
        if fold is None and image in self.training:
            model = replace(model, title="the trained model, which learned from this image")
        bag = self.extraction.bags.take([image])
        return model.explain_bag(bag, self.extraction.region_map(image))


def advance(study: Study, progress: Progress, workers: Workers = ALL_CORES) -> Iterator[Study]:
    """Yield the study after each stage, as far as its labels allow: regions, clusters, model."""
    study = prepared(study, progress, workers)
    yield study
    assert study.extraction is not None
    assert study.lesson is not None
    bags, lesson = study.extraction.bags, study.lesson
    learner = study.earlier.learner if study.earlier.key == _model_key(study) else None
    with workers.for_algebra():
        if learner is not None:
            clustering = learner.clustering
        elif study.obstacle is None:
            clustering = lesson.cluster(study.training, progress)
        else:
            clustering = fit_clustering(bags, None, lesson.settings, progress)
        labels = [clustering.assign(c.instances[c.rows]) for c in _checked_chunks(bags, progress)]
    clusters = Clusters(clustering, np.concatenate(labels), _names(study, clustering))
    yield (study := replace(study, clusters=clusters))
    if study.obstacle is not None:
        return
    with workers.for_algebra():
        learner = learner or lesson.learn(study.training, progress, clustering)
        others = study.untrained
        guesses = learner.predict(bags.take(others), progress.quiet()) if len(others) else None
    yield replace(study, model=_as_model(study, learner, study.training), guesses=guesses)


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
        extraction.digests,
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
    key = fingerprint(study.lesson.fingerprint, study.labelling.classes, design.method, *sides)
    evaluation = study.earlier.evaluation
    if evaluation is None or evaluation.key != key:
        evaluation = run_folds(key, study.lesson, design, study.noun, workers, progress)
    return replace(study, evaluation=evaluation)


def _with_fixed_splits(
    study: Study, path: Path, progress: Progress, workers: Workers
) -> tuple[Study, Design]:
    # Rows are matched before unreadable files leave, so that none falls to a namesake.
    given, names = read_splits(path, study.dataset), study.dataset.names
    dataset = replace(study.dataset, groups=given.groups or study.dataset.groups)
    study = Study(study.source, dataset, study.settings, study.edits, study.learned, study.news)
    study = prepared(study, progress, workers)
    study.refuse_obstacle()
    assert study.grouping is not None
    readable = set(study.dataset.names)
    folds = given.without(np.array([name not in readable for name in names]))
    method = f"the splits in {path.name}"
    design = given_design(folds, method, study.labelling, study.grouping, study.noun)
    return study, replace(design, file=path.name, notes=given.notes + design.notes)


def _design(study: Study, progress: Progress) -> Design:
    assert study.grouping is not None
    labelling, grouping, noun = study.labelling, study.grouping, study.noun
    if (tested := study.tested_split) is not None:
        test = np.array(study.dataset.splits) == tested
        split = (np.flatnonzero(~test), np.flatnonzero(test))
        return given_design([split], f"the separate {tested} set", labelling, grouping, noun)
    asked, seed = study.settings.evaluation, study.settings.learning.seed
    return random_design(asked, seed, labelling, grouping.groups, noun, progress)


def _checked_chunks(bags: Bags, progress: Progress) -> Iterator[Bags]:
    for _, chunk in bags.chunks(32_768):
        progress.check()
        yield chunk


def _model_key(study: Study) -> str:
    assert study.lesson is not None
    return fingerprint(study.lesson.fingerprint, study.training)


def _names(study: Study, clustering: Clustering) -> tuple[str, ...]:
    assert study.kinds is not None
    return study.kinds.names(study.edits, clustering)


def _as_model(study: Study, learner: PatternModel, training: Ints) -> Model:
    assert study.extraction is not None
    assert study.lesson is not None
    describer = study.extraction.describer
    return Model(
        study.lesson.classes_of(training),
        learner,
        study.settings,
        _names(study, learner.clustering),
        None if describer is None else describer.identity,
        study.extraction.scale,
        study.dataset.feature_names,
    )
