"""Whole runs in one call: what Python programs and the command line use."""

import os
import warnings
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

from milviewer.core.errors import MilviewerError, wrong_type
from milviewer.core.files import as_path, refuse_unwritable
from milviewer.core.phrases import count_of, listing
from milviewer.core.progress import Progress
from milviewer.data.tables.rows import LABEL_TABLE_SUFFIXES
from milviewer.workflow.evaluation.evaluation import Evaluation
from milviewer.workflow.evaluation.trade_off import catch_warning
from milviewer.workflow.export.figure.writing import refuse_figure, write_figure
from milviewer.workflow.export.summaries import run_notes
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.cases import with_cases
from milviewer.workflow.inputs.lists import listed_dataset
from milviewer.workflow.inputs.sources import Source, read_dataset, with_test
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.projects import open_project, reread, with_settings
from milviewer.workflow.storage.suffixes import PROJECT_SUFFIX

PathLike = str | os.PathLike[str]


def train(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    *,
    marks: PathLike | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **settings: object,
) -> Model:
    """Learn a model.

    Parameters
    ----------
    data
        An image folder, a bag table or a project; or a list of image paths, or of
        (instances, features) arrays.
    labels
        For a list, a class for each item. For a folder, optionally a table of labels, or several.
    groups
        For a list, optionally a group for each item, such as its patient. With ``bag="group"``,
        each group is one case.
    marks
        A table of clicks to learn from, with the columns ``path,x,y,kind``.
    jobs
        The most cores to use.
    executor
        Where to find the images' regions, such as a Dask client's executor.
    **settings
        Any setting that ``--set`` takes, such as ``features="classic"`` or ``seed=1``.
    """
    progress, workers = _progress(progress), Workers(jobs, executor)
    pipeline = open_pipeline(data, labels, groups, settings, progress)
    study = with_marks(pipeline, marks, progress).trained(progress, workers)
    _warn_of_skipped(study)
    if warning := catch_warning(study, study.settings.normal.catch):
        warnings.warn(warning, stacklevel=2)
    return study.model


def evaluate(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    *,
    test: PathLike | None = None,
    splits: PathLike | None = None,
    marks: PathLike | None = None,
    report: PathLike | None = None,
    figure: PathLike | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **settings: object,
) -> Evaluation:
    """Score the method on images that it has not seen. It takes all that `train` takes.

    Give at most one of ``folds=K``, ``holdout=SHARE``, ``test`` (a second folder or table) and
    ``splits`` (a file of fixed splits). ``repeats=R`` repeats the first two.
    ``report`` (HTML) and ``figure`` (PNG or SVG) are files to write.
    """
    progress, workers = _progress(progress), Workers(jobs, executor)
    refuse_two_ways(settings, test, splits)
    pipeline = open_pipeline(data, labels, groups, settings, progress, test, splits)
    pipeline = with_marks(pipeline, marks, progress)
    files = _path(report, "report"), _path(figure, "figure")
    refuse_publishing(pipeline.study, *files)
    study = pipeline.evaluated(progress, workers)
    _warn_of_skipped(study)
    if warning := publish(pipeline, *files, progress, workers):
        warnings.warn(warning, stacklevel=2)
    return replace(study.evaluation, notes=run_notes(study))


def refuse_publishing(study: Study, report: Path | None, figure: Path | None) -> None:
    """What `publish` would refuse only after the long work."""
    for path in filter(None, (report, figure)):
        refuse_unwritable(path)
    if figure is not None:
        refuse_figure(study, figure)
    if report and figure and report.resolve() == figure.resolve():
        raise MilviewerError(
            f"{figure} cannot hold both the report and the figure: name two files."
        )


def publish(
    pipeline: Pipeline,
    report: Path | None,
    figure: Path | None,
    progress: Progress,
    workers: Workers,
) -> str:
    """Write those that have a path. Gives the figure's warning, if it has one."""
    if report is None and figure is None:
        return ""
    study = pipeline.completed(progress, workers)
    if report is not None:
        from milviewer.workflow.export.report.page import write_report

        write_report(study, report, progress, workers)
    return "" if figure is None else write_figure(study, figure, progress, workers)


def refuse_two_ways(
    settings: Mapping[str, object], test: PathLike | None, splits: PathLike | None
) -> None:
    """Otherwise one would silently win, and a test folder could be mixed into the folds."""
    asked = Settings().changed(settings).evaluation
    ways = {
        "test": _path(test, "test"),
        "splits": _path(splits, "splits"),
        "folds": asked.folds,
        "holdout": asked.holdout,
    }
    if len(chosen := [way for way, value in ways.items() if value]) > 1:
        raise MilviewerError(f"Give one way to split the data, not {listing(chosen)}.")


def open_pipeline(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    settings: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    test: PathLike | None = None,
    splits: PathLike | None = None,
) -> Pipeline:
    """The pipeline of whatever `evaluate` takes. ``settings`` override a project's own."""
    settings, progress = settings or {}, progress or Progress()
    chosen = Settings().changed(settings)  # A mistyped one is refused before any slow reading.
    if not isinstance(data, str | os.PathLike):
        if isinstance(labels, str | os.PathLike):
            raise MilviewerError(
                "A list needs a list of labels; a table of them goes with a folder."
            )
        dataset = listed_dataset(data, labels, groups)
        if chosen.layout.by_case:
            dataset = with_cases(dataset, by_folders=False)
        if test is not None:
            dataset = with_test(dataset, read_dataset(Source(Path(test)), progress, chosen.layout))
        pipeline = Pipeline(Study(Source(Path.cwd(), test=_path(test)), dataset, chosen))
    elif groups is not None or (tables := _tables(labels)) is None:
        raise MilviewerError("Lists of labels or groups go with a list of image paths or of bags.")
    elif Path(data).suffix.lower() != PROJECT_SUFFIX:
        source = Source(Path(data), tables, _path(test))
        pipeline = Pipeline(Study.open(source, chosen, progress))
    elif not tables:
        pipeline = _project_pipeline(Path(data), _path(test), settings, progress)
    else:
        raise MilviewerError(f"A project has its own labels: leave out {tables[0]}.")
    return pipeline if splits is None else pipeline.with_splits(as_path(splits), progress)


def with_marks(pipeline: Pipeline, marks: PathLike | None, progress: Progress) -> Pipeline:
    """The pipeline with the marks of a file added to its own."""
    if marks is None:
        return pipeline
    study = pipeline.study
    return pipeline.changed(
        edits=study.edits.mark(study.read_marks(as_path(marks, "marks"), progress))
    )


def _project_pipeline(
    path: Path, test: Path | None, settings: Mapping[str, object], progress: Progress
) -> Pipeline:
    pipeline = open_project(path, progress)
    study = pipeline.study
    # One way of splitting, when asked for, takes the place of the way that the project had.
    asked = test is not None or not settings.keys().isdisjoint(("folds", "holdout"))
    cleared = {"folds": None, "holdout": 0.0} if asked else {}
    chosen = study.settings.changed({**cleared, **settings})
    if test is None:
        return with_settings(pipeline, chosen, progress)
    source = replace(study.source, test=test)
    return reread(pipeline, source, chosen, progress)[0].changed(news=study.news)


def _tables(labels: object) -> tuple[Path, ...] | None:
    """The label tables that an argument names; None if it holds the labels themselves."""
    if isinstance(labels, str | os.PathLike | None):
        return () if labels is None else (Path(labels),)
    if isinstance(labels, list | tuple) and all(
        isinstance(one, os.PathLike)
        or (isinstance(one, str) and one.endswith(LABEL_TABLE_SUFFIXES))
        for one in labels
    ):
        return tuple(map(Path, labels))
    return None


def _warn_of_skipped(study: Study) -> None:
    if skipped := study.dataset.skipped:
        reasons = listing([f"{one.path} ({one.reason})" for one in skipped], 4)
        warnings.warn(f"Skipped {count_of(len(skipped), 'file')}: {reasons}.", stacklevel=3)


def _progress(progress: object) -> Progress:
    if isinstance(progress, Progress):
        return progress
    if progress is None or progress is False:
        return Progress()
    raise wrong_type("progress", progress, "a Progress, such as Progress(print)")


def _path(path: object, name: str = "The path") -> Path | None:
    return None if path is None else as_path(path, name)
