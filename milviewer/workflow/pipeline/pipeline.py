"""Taking a study through its stages, and reusing what an earlier run has left true."""

from dataclasses import fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from milviewer.core.arrays import Ints
from milviewer.core.bags import Bags
from milviewer.core.cores import in_parallel
from milviewer.core.progress import Progress
from milviewer.data.tables.splits import read_splits
from milviewer.learning.clustering.clusters import Clustering, fit_clustering
from milviewer.learning.model import PatternModel, Predictions
from milviewer.workflow.evaluation.cross_validation import run_folds
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.planning import SplitFile, plan_splits
from milviewer.workflow.extraction.extracting import (
    content_digests,
    extract,
    rescaled,
    without_unreadable,
)
from milviewer.workflow.extraction.extraction import Extraction
from milviewer.workflow.history.history import History
from milviewer.workflow.inference.examples import prototype_examples
from milviewer.workflow.inputs.additions import lost_additions, overwritten, with_additions
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.cache import Results, StageCache
from milviewer.workflow.pipeline.grouping import group_images
from milviewer.workflow.pipeline.keys import StageKeys
from milviewer.workflow.pipeline.kinds import Kinds
from milviewer.workflow.pipeline.provisional import first_pictures
from milviewer.workflow.pipeline.stages import (
    Clustered,
    Clusters,
    Completed,
    Evaluated,
    Prepared,
    Trained,
)
from milviewer.workflow.pipeline.training_data import TrainingData
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers

_ROWS_AT_ONCE = 32_768
_EXAMPLES = 6


class Pipeline:
    """The stages of one study, each computed when it is first asked for, by any thread.

    The window, the command line and Python get every result from here, so none can be stale.
    """

    def __init__(
        self, study: Study, cache: StageCache | None = None, splits: SplitFile | None = None
    ) -> None:
        self.study = study
        self.history = History()
        """The runs that led here. Whoever shows a run adds it."""
        self._cache, self._splits = cache or StageCache(), splits

    def changed(self, **changes: Any) -> "Pipeline":
        """The pipeline of the study with other ``settings`` or ``edits``, and the same cache.

        Other added pictures make another dataset, which has a cache of its own.
        """
        study = replace(self.study, **changes)
        if study.edits.added == self.study.edits.added:
            changed = Pipeline(study, self._cache, self._splits)
            changed.history = self.history
        else:
            dataset = with_additions(study.dataset, study.edits.added)
            changed = Pipeline(replace(study, dataset=dataset), splits=self._splits)
            others = overwritten(self.study.edits.added, study.edits.added)
            changed.history = self.history.moved({}, others)
        return changed

    def with_splits(self, path: Path, progress: Progress) -> "Pipeline":
        """The pipeline that is evaluated on the fixed splits in a file, with that file's groups."""
        # Rows are matched before unreadable files leave, so that none falls to a namesake.
        dataset = self.study.dataset
        given = read_splits(path, dataset, progress)
        study = replace(self.study, dataset=replace(dataset, groups=given.groups or dataset.groups))
        return Pipeline(study, splits=SplitFile(path.name, dataset.names, given))

    def digests(self, progress: Progress) -> tuple[str | None, ...]:
        """Of each image's content, as it was first read. None for a file that cannot be read."""

        def hashed() -> tuple[str | None, ...]:
            found = content_digests(self.study.dataset, self.study.settings, progress)
            lost = self._lost(progress)
            return tuple(None if image in lost else one for image, one in enumerate(found))

        return self._cache.digests.get((), hashed, progress)

    def results(self) -> Results:
        """Those of this very study that are at hand. Nothing is computed."""
        return Results(
            self._saved.learner or self._cache.learners.peek(self._keys.model),
            self._saved.evaluation or self._cache.evaluations.peek(self._keys.evaluation),
        )

    def restore(self, results: Results) -> None:
        """Take these as this study's results, instead of computing them."""
        self._cache.saved.put(self._keys, results)

    def provisional(self, progress: Progress, workers: Workers = ALL_CORES) -> Clustered | None:
        """A `Trained` stage from the first pictures, if the rest will be long. It is only to show.

        Where the labels allow no model, it has the clusters alone.
        """
        key, cache = self._keys.extraction, self._cache
        if cache.extractions.peek(key) or self.results().learner:
            return None
        earlier, own = cache.provisional.peek(key) or (None, StageCache())
        if (first := first_pictures(self.study, earlier, workers, progress)) is None:
            return None
        if first is not earlier:
            own = StageCache()
            own.extractions.put(key, _with_kinds(first))
            cache.provisional.put(key, (first, own))
        pipeline = Pipeline(self.study, own)
        if self.study.obstacle is not None:
            return pipeline.clustered(progress, workers)
        hindered = pipeline.prepared(progress, workers).obstacle
        return None if hindered else pipeline.trained(progress, workers)

    def prepared(self, progress: Progress, workers: Workers = ALL_CORES) -> Prepared:
        def prepare() -> Prepared:
            study, extract = self.study, partial(self._extracted, progress, workers)
            extraction, kinds = self._cache.extractions.get(
                self._keys.extraction, extract, progress
            )
            study = replace(study, dataset=extraction.dataset)
            grouping = group_images(extraction, study.labelling.ground_truth)
            self._cache.case_evidence.clear()  # It would keep earlier studies' learners alive.
            return Prepared(
                **_fields(study),
                extraction=extraction,
                kinds=kinds,
                grouping=grouping,
                locators=self._cache.locators,
                case_evidence=self._cache.case_evidence,
            )

        return self._cache.prepared.get(self.study, prepare, progress)

    def clustered(self, progress: Progress, workers: Workers = ALL_CORES) -> Clustered:
        """It needs no labels, so that a folder can be explored before it is sorted."""
        study = self.prepared(progress, workers)
        data = study.training_data(study.labelling)

        def cluster() -> Clustering:
            if study.obstacle is None:
                return data.cluster(study.training, progress)
            described = data.bags.take(study.extraction.described)
            return fit_clustering(described, None, data.settings, progress)

        with workers.for_algebra():
            if (learner := self.results().learner) is not None:
                clustering = learner.clustering
            else:
                clustering = self._cache.clusterings.get(self._keys.clustering, cluster, progress)
            assign = partial(_assigned, data.bags, clustering, progress)
            labels = self._cache.assignments.get(clustering, assign, progress)
        clusters = Clusters(clustering, labels, study.kinds.names(study.edits, clustering))
        return Clustered(**_fields(study), clusters=clusters)

    def trained(self, progress: Progress, workers: Workers = ALL_CORES) -> Trained:
        """Or an error that says why there can be no model."""
        self.study.refuse_obstacle()
        study, cache = self.clustered(progress, workers), self._cache
        study.refuse_obstacle()
        data = study.training_data(study.labelling)
        with workers.for_algebra():
            fit = partial(data.fit, study.training, progress, study.clusters.clustering)
            learner = self._saved.learner or cache.learners.get(self._keys.model, fit, progress)
            predict = partial(_answers, data, learner, study.untrained, progress.quiet())
            key = (learner, study.cases.leaders.tobytes())
            predictions, shown_by = cache.predictions.get(key, predict, progress)
            model = study.as_model(learner, study.labelling, study.training)
            find = partial(prototype_examples, study, model, _EXAMPLES, progress)
            examples = cache.examples.get(learner, find, progress)
        return Trained(
            **_fields(study),
            model=model,
            predictions=predictions,
            shown_by=shown_by,
            examples=examples,
        )

    def evaluated(self, progress: Progress, workers: Workers = ALL_CORES) -> Evaluated:
        self.study.refuse_obstacle()
        study, cache = self.prepared(progress, workers), self._cache
        study.refuse_obstacle()
        truth, known = study.labelling.ground_truth, self.results().evaluation
        plan = known.plan if known else plan_splits(study, study.grouping, self._splits, progress)
        folds = tuple(self._for_fold(study, side, progress, workers) for side, _ in plan.splits)

        def run() -> Evaluation:
            data = [fold.training_data(truth) for fold in folds]
            return run_folds(
                data, study.grouping.groups, truth, plan, study.unit, workers, progress
            )

        evaluation = known or cache.evaluations.get(self._keys.evaluation, run, progress)

        def fold_learner(fold: int, progress: Progress) -> PatternModel:
            if (kept := evaluation.folds[fold].learner) is not None:
                return kept
            fit = partial(folds[fold].training_data(truth).fit, plan.splits[fold][0], progress)
            return cache.fold_learners.get((evaluation, fold), fit, progress)

        return Evaluated(
            **_fields(study), evaluation=evaluation, folds=folds, fold_learner=fold_learner
        )

    def completed(self, progress: Progress, workers: Workers = ALL_CORES) -> Completed:
        trained = self.trained(progress, workers)
        return Completed(**_fields(self.evaluated(progress, workers)) | _fields(trained))

    @cached_property
    def _keys(self) -> StageKeys:
        return StageKeys.of(self.study)

    @property
    def _saved(self) -> Results:
        return self._cache.saved.peek(self._keys) or Results()

    def _lost(self, progress: Progress) -> dict[int, str]:
        study = self.study
        return lost_additions(study.dataset, study.edits.added, study.settings.reading, progress)

    def _extracted(self, progress: Progress, workers: Workers) -> tuple[Extraction, Kinds]:
        dataset, cache = self.study.dataset, self._cache
        present = without_unreadable(dataset, self._lost(progress))
        extraction = extract(present, self.study.settings, workers, progress)
        read = dict(zip(extraction.dataset.names, extraction.digests, strict=True))
        digests = tuple(map({**read, **extraction.unreadable}.get, dataset.names))
        # Files may have changed since an earlier result was made from them.
        if cache.digests.peek(()) != digests:
            cache.clear()
            cache.digests.put((), digests)
        return _with_kinds(extraction)

    def _for_fold(
        self, study: Prepared, training: Ints, progress: Progress, workers: Workers
    ) -> Prepared:
        """The study as a model of these images alone reads it."""
        if (scale := study.extraction.scale_of(training)) == study.extraction.scale:
            return study
        extraction, kinds = self._cache.rescaled.get(
            (self._keys.extraction, scale),
            lambda: _with_kinds(rescaled(study.extraction, scale, workers, progress)),
            progress,
        )
        return replace(study, extraction=extraction, kinds=kinds)


def _fields(stage: Study) -> dict[str, Any]:
    return {field.name: getattr(stage, field.name) for field in fields(stage)}


def _with_kinds(extraction: Extraction) -> tuple[Extraction, Kinds]:
    return extraction, Kinds(extraction)


def _answers(
    data: TrainingData, learner: PatternModel, images: Ints, progress: Progress
) -> tuple[Predictions, Ints]:
    """For each image: its case's predictions, and its case's most telling image."""
    predictions, places = learner.predict(data.bags_of(images), progress), data.cases.places(images)
    each = Predictions(*(column[places] for column in vars(predictions).values()))
    return each, data.shown_by(learner, images, progress)[places]


def _assigned(bags: Bags, clustering: Clustering, progress: Progress) -> Ints:
    """The cluster of every row of packed bags."""

    def assign(span: slice) -> Ints:
        progress.check()
        return clustering.assign(bags.instances[bags.offsets[span.start] : bags.offsets[span.stop]])

    return np.concatenate(in_parallel(assign, (span for span, _ in bags.chunks(_ROWS_AT_ONCE))))
