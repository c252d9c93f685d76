"""Whole runs in one call: what Python programs and the command line use."""

import os
import warnings
from collections import deque
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

from milviewer.core.errors import MilviewerError, wrong_type
from milviewer.core.files import as_path
from milviewer.core.phrases import count_of, listing
from milviewer.core.progress import Progress
from milviewer.workflow.evaluation.cross_validation import Evaluation
from milviewer.workflow.export.summaries import run_notes
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.lists import listed_dataset
from milviewer.workflow.inputs.sources import Source, read_dataset, with_test
from milviewer.workflow.pipeline.stages import advance, evaluated
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.pipeline.workers import Workers
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.projects import open_project
from milviewer.workflow.storage.suffixes import PROJECT_SUFFIX

PathLike = str | os.PathLike[str]


def train(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    *,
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
        For a list, a class for each item. For a folder, optionally a table of labels.
    groups
        For a list, optionally a group for each item, such as its patient.
    jobs
        The most cores to use.
    executor
        Where to find the images' regions, such as a Dask client's executor.
    **settings
        Any setting that ``--set`` takes, such as ``features="classic"`` or ``seed=1``.
    """
    progress, workers = _progress(progress), Workers(jobs, executor)
    study = open_study(data, labels, groups, None, settings, progress)
    study = trained(study, progress, workers)
    _warn_of_skipped(study)
    assert study.model is not None
    return study.model


def evaluate(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None = None,
    groups: Iterable[Any] | None = None,
    *,
    test: PathLike | None = None,
    splits: PathLike | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
    **settings: object,
) -> Evaluation:
    """Score the method on images that it has not seen. It takes all that `train` takes.

    Give at most one of ``folds=K``, ``holdout=SHARE``, ``test`` (a second folder or table) and
    ``splits`` (a file of fixed splits). ``repeats=R`` repeats the first two.
    """
    progress, workers = _progress(progress), Workers(jobs, executor)
    refuse_two_ways(settings, test, splits)
    study = open_study(data, labels, groups, test, settings, progress)
    study = evaluated(study, progress, workers, _path(splits))
    _warn_of_skipped(study)
    assert study.evaluation is not None
    return replace(study.evaluation, notes=run_notes(study))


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


def trained(study: Study, progress: Progress, workers: Workers) -> Study:
    """The study with its model, or an error that says why there can be none."""
    if study.obstacle is None:
        (study,) = deque(advance(study, progress, workers), maxlen=1)
    study.refuse_obstacle()
    return study


def open_study(
    data: PathLike | Iterable[Any],
    labels: PathLike | Iterable[Any] | None,
    groups: Iterable[Any] | None,
    test: PathLike | None,
    settings: Mapping[str, object],
    progress: Progress,
) -> Study:
    """The study of whatever `train` takes. ``settings`` override a project's own."""
    Settings().changed(settings)  # A mistyped setting is refused before any slow reading.
    if not isinstance(data, str | os.PathLike):
        if isinstance(labels, str | os.PathLike):
            raise MilviewerError(
                "A list needs a list of labels; a table of them goes with a folder."
            )
        dataset = listed_dataset(data, labels, groups)
        if test is not None:
            dataset = with_test(dataset, read_dataset(Source(Path(test)), progress))
        study = Study(Source(Path.cwd(), test=_path(test)), dataset)
    elif groups is not None or not isinstance(labels, str | os.PathLike | None):
        raise MilviewerError("Lists of labels or groups go with a list of image paths or of bags.")
    elif Path(data).suffix.lower() != PROJECT_SUFFIX:
        study = Study.open(Source(Path(data), _path(labels), _path(test)), Settings(), progress)
    elif labels is None:
        study = open_project(Path(data), progress)
        if test is not None:
            source = replace(study.source, test=Path(test))
            study = replace(study, source=source, dataset=read_dataset(source, progress))
    else:
        raise MilviewerError(f"A project has its own labels: leave out {labels}.")
    # One way of splitting, when asked for, takes the place of the way that a project had.
    asked = test is not None or not settings.keys().isdisjoint(("folds", "holdout"))
    cleared = {"folds": None, "holdout": 0.0} if asked else {}
    return replace(study, settings=study.settings.changed({**cleared, **settings}))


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
