"""A dataset on its way to a tested model. Each stage is a frozen value made from the one before."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.model import PatternModel, Predictions
from milviewer.workflow.evaluation.cross_validation import Evaluation
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.labelling import UNLABELLED, Labelling
from milviewer.workflow.inputs.sources import Source, read_dataset
from milviewer.workflow.pipeline.extraction import Extraction
from milviewer.workflow.pipeline.grouping import Grouping
from milviewer.workflow.pipeline.kinds import Kinds, cluster_name
from milviewer.workflow.pipeline.problem import Lesson, fingerprint
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers
from milviewer.workflow.settings import Settings


@dataclass(frozen=True, eq=False)
class Clusters:
    clustering: Clustering
    labels: Ints
    """(all rows,): the cluster of every region of every image."""
    names: tuple[str, ...]
    key: str
    """Equal, within one extraction, for studies whose clusterings are equal."""

    def name(self, cluster: int) -> str:
        return cluster_name(self.names, cluster)


@dataclass(frozen=True, eq=False)
class Learned:
    """Results that a study takes over instead of working them out, if their keys fit."""

    key: str = ""
    learner: PatternModel | None = None
    evaluation: Evaluation | None = None


@dataclass(frozen=True, eq=False)
class Kept:
    """What was last worked out for every image of the present extraction. It is never saved."""

    clusters: Clusters | None = None
    learner: PatternModel | None = None
    guesses: Predictions | None = None
    """That learner's."""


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
    kept: Kept = field(default_factory=Kept)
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
        kept = replace(self.kept, clusters=self.clusters or self.kept.clusters)
        if self.model is not None:
            kept = replace(kept, learner=self.model.learner, guesses=self.guesses)
        return replace(fresh, extraction=self.extraction, kinds=self.kinds, kept=kept)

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
        return np.delete(np.arange(len(self.dataset)), self.training)

    @property
    def obstacle(self) -> str | None:
        """Why no model can be trained, with the remedy."""
        present = np.flatnonzero(np.bincount(self.labelling.labels[self.training]))
        if len(present) >= 2:
            return None
        labelled = self.labelling.labels[self.labelling.labels != UNLABELLED]
        if np.count_nonzero(np.bincount(labelled)) >= 2 and self.labelling.excluded.any():
            return f"So many {self.noun}s are excluded that no two classes are left: include some."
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
        return Learned(self.model_key, self.model.learner, evaluation)

    def training_bags(self) -> tuple[Bags, Ints]:
        """What the model learned from: bags, and labels that index the model's classes."""
        assert self.lesson is not None
        return self.lesson.bags.take(self.training), self.lesson.present(self.training)[1]

    def for_fold(self, training: Ints, progress: Progress, workers: Workers = ALL_CORES) -> "Study":
        """The study as a model of these images alone reads it.

        That is itself, unless the other images have moved the scale of deep images.
        """
        assert self.extraction is not None
        assert self.lesson is not None
        extraction = self.extraction.at_scale(self.extraction.scale_of(training), workers, progress)
        if extraction is self.extraction:
            return self
        kinds, bags = Kinds(extraction), replace(extraction.bags, groups=self.lesson.bags.groups)
        lesson = replace(self.lesson, bags=bags, corrections=kinds.corrections(self.edits))
        return replace(self, extraction=extraction, kinds=kinds, lesson=lesson)

    def fold_model(self, fold: int, progress: Progress) -> tuple[Model, Extraction]:
        """A fold's model, and the images as it reads them."""
        assert self.evaluation is not None
        training = self.evaluation.design.splits[fold][0]
        own = self.for_fold(training, progress)
        assert own.lesson is not None
        assert own.extraction is not None
        if (learner := self.evaluation.folds[fold].learner) is None:
            with self._refitting:  # A gallery asks for the same fold from several threads.
                if fold not in self._refitted:
                    self._refitted[fold] = own.lesson.learn(training, progress)
                learner = self._refitted[fold]
        title = f"the model of fold {fold + 1}, which never saw this image"
        return replace(own.as_model(learner, training), title=title), own.extraction

    def explain(self, image: int, fold: int | None = None) -> Explanation:
        """By a model that never saw the image, if there is one: ``fold``'s, or the first such."""
        assert self.extraction is not None
        if fold is None and self.evaluation is not None:
            trial = self.evaluation.first_trials[image]
            fold = None if trial < 0 else int(self.evaluation.trial_folds[trial])
        model, seen = (
            (self.model, self.extraction) if fold is None else self.fold_model(fold, Progress())
        )
        assert model is not None
        if fold is None and image in self.training:
            model = replace(model, title="the trained model, which learned from this image")
        why = model.explain_bag(seen.bags.take([image]), seen.region_map(image))
        return why if seen is self.extraction else why.laid_on(self.extraction.region_map(image))

    @property
    def model_key(self) -> str:
        """Equal for studies whose final models are equal."""
        assert self.lesson is not None
        return fingerprint(self.lesson.fingerprint, self.training)

    def cluster_names(self, clustering: Clustering) -> tuple[str, ...]:
        assert self.kinds is not None
        return self.kinds.names(self.edits, clustering)

    def as_model(self, learner: PatternModel, training: Ints) -> Model:
        assert self.extraction is not None
        assert self.lesson is not None
        describer = self.extraction.describer
        return Model(
            self.lesson.classes_of(training),
            learner,
            self.settings,
            self.cluster_names(learner.clustering),
            None if describer is None else describer.identity,
            self.extraction.scale,
            self.dataset.feature_names,
        )
