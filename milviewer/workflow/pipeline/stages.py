"""The stages of a study. Each is a frozen value that adds its results to the one before.

Study ─ Prepared ┬ Clustered ─ Trained ┬ Completed
                 └ Evaluated ──────────┘
"""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.memo import Memo
from milviewer.core.progress import Progress
from milviewer.data.images.loading import Reading
from milviewer.learning.clustering.clusters import Clustering
from milviewer.learning.clustering.families import gather_families
from milviewer.learning.inspection.cases import CaseEvidence
from milviewer.learning.localisation.locator import Locator
from milviewer.learning.model import PatternModel, Predictions
from milviewer.vision.maps.class_map import ClassMap
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.inference.explanation import CasePart, Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.labelling import Labelling
from milviewer.workflow.inputs.normal import with_unusual
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.grouping import Grouping
from milviewer.workflow.pipeline.kinds import Kinds, cluster_name
from milviewer.workflow.pipeline.marks import PlacedMark, place_marks
from milviewer.workflow.pipeline.training_data import TrainingData


@dataclass(frozen=True, eq=False, kw_only=True)
class Prepared(Study):
    """With its regions found and its copies grouped: ready for any fit.

    Files that proved unreadable have left ``dataset`` for its ``skipped``.
    """

    extraction: Extraction
    kinds: Kinds
    grouping: Grouping
    locators: WeakKeyDictionary[PatternModel, Locator]
    case_evidence: Memo[CaseEvidence]
    """These two are the `StageCache`'s, and go by the learner."""

    @property
    def is_provisional(self) -> bool:
        return len(self.extraction.described) < len(self.dataset)

    def is_pending(self, image: int) -> bool:
        return not self.extraction.bags.sizes[image]

    @cached_property
    def labelling(self) -> Labelling:
        """Pending images count as excluded, so that no fit or figure includes them."""
        whole = Labelling.of(self.dataset, self.edits)
        return replace(whole, excluded=whole.excluded | (self.extraction.bags.sizes == 0))

    @property
    def obstacle(self) -> str | None:
        if self.is_provisional and (obstacle := self._as_read.obstacle):
            return obstacle
        return super().obstacle

    @cached_property
    def _as_read(self) -> Study:
        return Study(self.source, self.dataset, self.settings, self.edits)

    @cached_property
    def untrained(self) -> Ints:
        """A provisional model predicts for none, since a prediction can be accepted and saved."""
        return np.empty(0, np.int64) if self.is_provisional else super().untrained

    def training_data(self, labelling: Labelling) -> TrainingData:
        bags = replace(self.extraction.bags, groups=self.grouping.groups)
        corrections = self.kinds.corrections(self.edits)
        return TrainingData(
            bags,
            labelling.labels,
            self.cases,
            self.settings.learning,
            corrections,
            self.normal,
            self.settings.normal.catch,
            self.marks,
            self.kinds.sides(self.edits),
        )

    @cached_property
    def marks(self) -> tuple[PlacedMark, ...]:
        return place_marks(self.edits.marks, self.extraction)

    def explain_by(self, model: Model, image: int) -> Explanation:
        bag, regions = self.extraction.bags.take([image]), self.extraction.region_map(image)
        return model.explain_bag(
            bag, regions, self.dataset.files(image), self.case_part(model, image)
        )

    def case_part(self, model: Model, image: int) -> CasePart | None:
        if self.dataset.cases is None:
            return None
        members = tuple(self.cases.whole([image]).tolist())
        names = tuple(self.dataset.names[member] for member in members)
        weigh = partial(CaseEvidence.of, model.learner, self.extraction.bags.take(list(members)))
        evidence = self.case_evidence.get((model.learner, members), weigh, Progress())
        return CasePart(evidence, names, members.index(image))

    def as_model(self, learner: PatternModel, labelling: Labelling, images: Ints) -> Model:
        """The model of a learner that was fitted to these images."""
        classes, locator = labelling.classes_of(images), self.locators.get(learner)
        if locator is None and self.kind.has_pictures and len(classes) > 1:
            locator = self.training_data(labelling).fit_locator(learner, images)
            self.locators[learner] = locator
        return Model(
            with_unusual(*classes) if len(classes) == 1 else classes,
            learner,
            self.kinds.names(self.edits, learner.clustering),
            settings=self.settings,
            extractor=self.extraction.identity,
            scale=self.extraction.scale,
            feature_names=self.dataset.feature_names,
            locator=locator,
        )


@dataclass(frozen=True, eq=False)
class Clusters:
    clustering: Clustering
    labels: Ints
    """(all rows,): the cluster of every region of every image."""
    names: tuple[str, ...]

    def name(self, cluster: int) -> str:
        return cluster_name(self.names, cluster)

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=len(self.names))

    @cached_property
    def families(self) -> Ints:
        """(clusters,): the family of each."""
        return gather_families(self.clustering.centres, self.sizes)

    @cached_property
    def family_names(self) -> tuple[str, ...]:
        """For each family, the name that most of its regions have, or an empty one."""
        counts: Counter[tuple[int, str]] = Counter()
        for family, name, size in zip(self.families.tolist(), self.names, self.sizes, strict=True):
            counts[family, name] += size
        sizes = np.bincount(self.families, self.sizes)
        main = {family: name for (family, name), n in counts.items() if 2 * n > sizes[family]}
        return tuple(main.get(family, "") for family in range(len(sizes)))

    def family_name(self, family: int) -> str:
        return self.family_names[family] or f"family {family + 1}"

    def shared_names(self, clusters: Collection[int]) -> dict[int, str]:
        """What to call each of some clusters: by its family, if they include all of that."""
        names = {cluster: self.name(cluster) for cluster in clusters}
        for family in np.unique(self.families[list(clusters)]).tolist():
            if names.keys() >= set(members := self.of_families(family).tolist()):
                names |= dict.fromkeys(members, self.family_name(family))
        return names

    def of_families(self, families: ArrayLike) -> Ints:
        """Their clusters, without the empty ones."""
        return np.flatnonzero(np.isin(self.families, families) & (self.sizes > 0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustered(Prepared):
    clusters: Clusters


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained(Clustered):
    model: Model
    predictions: Predictions
    """The model's, for each of `untrained`."""
    shown_by: Ints
    """For each of those, the most telling image of its case."""
    examples: Ints
    """(prototypes, 6): the rows of the regions that stand for each, nearest first."""

    def training_bags(self) -> tuple[Bags, Ints]:
        """What the model learned from: bags, and labels that index the model's classes."""
        return self.training_data(self.labelling).take(self.training)

    def class_map(self, image: int, label: str | None = None) -> tuple[str, ClassMap]:
        """A class, and the final model's map of it. By default, the class that the image has."""
        why, own = self.explain_by(self.model, image), self.labelling.class_of(image)
        if own is not None and own in why.classes and label in (None, own):
            return own, why.maps.given(why.classes.index(own))
        return label or why.label, why.class_map(label)

    def explain(self, image: int, fold: int | None = None) -> Explanation:
        """By the final model, since there are no folds yet."""
        model = self.model
        if self.is_provisional:
            count, of = len(self.extraction.described), len(self.dataset)
            own = ", this one among them" * (image in self.training)
            title = f"a provisional model, from {count:,} of {of:,} images{own}"
            model = replace(model, title=title)
        elif image in self.training:
            model = self._model_that_saw_it
        return self.explain_by(model, image)

    def model_for(self, digest: str | None) -> Model:
        """The model, whose title says so if it learned from a picture of this content."""
        return self._model_that_saw_it if digest in self._learned_digests else self.model

    @property
    def _model_that_saw_it(self) -> Model:
        return replace(self.model, title=f"the trained model, which learned from this {self.unit}")

    @cached_property
    def _learned_digests(self) -> frozenset[str]:
        return frozenset(self.extraction.digests[image] for image in self.training.tolist())


@dataclass(frozen=True, eq=False, kw_only=True)
class Evaluated(Prepared):
    evaluation: Evaluation
    folds: tuple[Prepared, ...]
    """The study as each fold read it: its training images alone set the scale of brightness."""
    fold_learner: Callable[[int, Progress], PatternModel]

    def fold_model(self, fold: int, progress: Progress) -> Model:
        truth, (images, _) = self.labelling.ground_truth, self.evaluation.plan.splits[fold]
        model = self.folds[fold].as_model(self.fold_learner(fold, progress), truth, images)
        title = f"the model of fold {fold + 1}, which never saw this {self.unit}"
        return replace(model, title=title)

    def explain_held_out(self, image: int, fold: int | None = None) -> Explanation:
        """By the model of ``fold``, or of the first fold that tested the image."""
        if fold is None:
            fold = int(self.evaluation.trial_folds[self.evaluation.first_trials[image]])
        seen, shown = self.folds[fold].extraction, self.extraction
        why = self.folds[fold].explain_by(self.fold_model(fold, Progress()), image)
        why = replace(why, fold=fold)
        return why if seen is shown else why.laid_on(shown.region_map(image))


@dataclass(frozen=True, eq=False, kw_only=True)
class Completed(Trained, Evaluated):
    def explain(self, image: int, fold: int | None = None) -> Explanation:
        """By a model that never saw the image, if there is one."""
        if self.evaluation.first_trials[image] < 0:
            return super().explain(image)
        # A fold has clusters of its own, but a region goes by one name everywhere.
        names = self.model.names_of(self.extraction.bags[image])
        return replace(self.explain_held_out(image, fold), names=names)


def reading_of(study: Study) -> Reading:
    """How to read a study's pictures. Until a scale is fitted, each is read on its own."""
    if isinstance(study, Prepared):
        return study.extraction.reading
    return Reading(study.settings.reading)
