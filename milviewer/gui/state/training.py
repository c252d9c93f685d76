"""The training controller: it trains in the background, and holds the results that are shown."""

from collections.abc import Iterator
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from milviewer.core.errors import BackboneUnavailable, MilviewerError
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Job, Jobs
from milviewer.gui.state.document import Document
from milviewer.workflow.evaluation.predictions import ImagePredictions
from milviewer.workflow.history.history import History
from milviewer.workflow.inputs.labelling import Labelling
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.stages import Clustered, Completed, Prepared, Trained
from milviewer.workflow.pipeline.workers import Workers

S = TypeVar("S", bound=Study)

_Stage = tuple[Study, Labelling, ImagePredictions, History]


class TrainingController(QObject):
    """After a change, the old stage stays in sight until the new run has reached that stage."""

    reset = Signal()
    """The data was opened or read again: whatever was drawn from it means nothing now."""
    renumbered = Signal()
    """Images that cannot be read were dropped, so the others have new numbers."""
    study_changed = Signal()
    labels_changed = Signal()
    results_changed = Signal()
    """``completed`` and ``predictions``."""
    status_changed = Signal()
    """``running`` and ``error``."""

    def __init__(self, document: Document, jobs: Jobs, workers: Workers) -> None:
        super().__init__(document)
        self._document, self._jobs, self._workers = document, jobs, workers
        self._job: Job | None = None
        self.study: Study | None = None
        """The stage that the pages show."""
        self.labelling: Labelling | None = None
        """Of its images, with the latest edits, which it may not have learned from yet."""
        self.completed: Completed | None = None
        """The latest run that reached its evaluation. It has the same images as ``study``."""
        self.predictions: ImagePredictions | None = None
        self.error: str | None = None
        """Why the last attempt to learn stopped short."""
        document.opened.connect(self._start_over)
        document.reread.connect(self._start_over)
        document.edited.connect(self._follow_edit)

    @property
    def running(self) -> bool:
        return self._job is not None and not self._job.cancelled

    @property
    def history(self) -> History:
        """If there is a ``completed``, it is the last of these runs."""
        return self._document.pipeline.history if self._document.pipeline else History()

    @property
    def provisional(self) -> Clustered | None:
        """The shown study, if it comes from the first pictures alone."""
        study = self.reached(Clustered)
        return study if study and study.is_provisional else None

    @property
    def explainer(self) -> Trained | None:
        """``completed``, so that evidence stays out-of-fold, unless its regions are gone."""
        trained, completed = self.reached(Trained), self.completed
        fits = trained and completed and completed.extraction is trained.extraction
        return completed if fits else trained

    def reached(self, stage: type[S]) -> S | None:
        """The shown study, if it has come so far."""
        return self.study if isinstance(self.study, stage) else None

    def has_patterns_of(self, study: Trained | None) -> bool:
        """Whether the shown study numbers its regions and patterns as that one does."""
        if study is None or (shown := self.reached(Trained)) is None:
            return False
        return shown.model.learner is study.model.learner and shown.extraction is study.extraction

    def is_outdated(self, study: Study) -> bool:
        """Whether it was made with other settings or edits than those now in the window."""
        return study.settings != self._document.draft or study.edits is not self._document.edits

    def restart(self) -> None:
        if self._job is not None:
            self._job.cancel()
        self._job = self.error = None
        if (pipeline := self._document.pipeline) is not None:
            is_first = self.provisional is not None or self.reached(Prepared) is None
            job = self._job = self._jobs.stream(
                partial(_stages, pipeline, self._workers, is_first),
                self._arrive,
                title="Learning",
                ended=lambda: self._ended(job),
                failed=self._failed,
            )
        self.status_changed.emit()

    def _start_over(self) -> None:
        pipeline = self._document.pipeline
        study = self.study = pipeline.study if pipeline else None
        self.labelling = study.labelling if study else None
        self.predictions = ImagePredictions.of(study) if study else None
        self.completed = None
        for signal in (self.reset, self.study_changed, self.labels_changed, self.results_changed):
            signal.emit()
        self.restart()

    def _follow_edit(self) -> None:
        if self.study is not None:
            self.labelling = Labelling.of(self.study.dataset, self._document.edits)
        self.restart()
        self.labels_changed.emit()

    def _arrive(self, stage: _Stage) -> None:
        (study, labelling, predictions, history), old = stage, self.study
        if isinstance(study, Completed):
            self._complete(study, predictions, history)
            return
        last = study.obstacle is not None and isinstance(study, Clustered)
        if old is None or (_depth(study) < _depth(old) and not last):
            return
        renumbered = study.dataset.names != old.dataset.names
        if last or renumbered:
            self.completed = None
        if self.completed is None:
            self.predictions = predictions
        self.study, self.labelling = study, labelling
        if renumbered:
            self.renumbered.emit()
        self.study_changed.emit()
        if renumbered:
            self.labels_changed.emit()
        self.results_changed.emit()

    def _complete(self, study: Completed, predictions: ImagePredictions, history: History) -> None:
        if (pipeline := self._document.pipeline) is not None:
            pipeline.history = history
        self.completed, self.predictions = study, predictions
        self.results_changed.emit()

    def _failed(self, error: Exception) -> None:
        self.error = str(error) or type(error).__name__
        if isinstance(error, BackboneUnavailable) or not isinstance(error, MilviewerError):
            self._jobs.failed.emit(error)

    def _ended(self, job: Job) -> None:
        if job is self._job:
            self._job = None
            self.status_changed.emit()


def _depth(study: Study) -> int:
    return sum(isinstance(study, stage) for stage in (Prepared, Clustered, Trained))


def _stages(
    pipeline: Pipeline, workers: Workers, is_first: bool, progress: Progress
) -> Iterator[_Stage]:
    """Every stage that the labels allow, with what it computes lazily computed here."""
    history = pipeline.history
    if is_first and (early := pipeline.provisional(progress, workers)):
        _ = pipeline.study.labelling.counts
        yield early, pipeline.study.labelling, ImagePredictions.of(early), history
    for reach in (pipeline.prepared, pipeline.clustered, pipeline.trained, pipeline.completed):
        study = reach(progress, workers)
        _ = study.labelling.counts, study.untrained, study.normal
        if isinstance(study, Completed):
            for figure in ("class_scores", "confusion", "baselines", "probably_mislabelled"):
                getattr(study.evaluation, figure)
            _ = study.evaluation.beats_guessing, study.evaluation.caught
            _ = study.evaluation.false_alarms
            history = history.after(study)
            _ = [run.scores for run in history.runs], history.latest and history.latest.tests
        yield study, study.labelling, ImagePredictions.of(study), history
        if study.obstacle is not None and isinstance(study, Clustered):
            return
