"""Whole runs in one call: what Python programs and the command line use."""

import os
from collections import deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from pathlib import Path
from typing import Any

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.workflow.evaluation import Evaluation
from milviewer.workflow.model import Model
from milviewer.workflow.projects import open_project
from milviewer.workflow.settings import Settings
from milviewer.workflow.sources import Source, listed_dataset, read_dataset, with_test
from milviewer.workflow.study import Study, advance, evaluated
from milviewer.workflow.suffixes import PROJECT_SUFFIX
from milviewer.workflow.workers import Workers

PathLike = str | os.PathLike[str]


def train(
    data: PathLike | Sequence[Any],
    labels: PathLike | Sequence[Any] | None = None,
    groups: Sequence[Any] | None = None,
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
    progress = progress or Progress()
    study = open_study(data, labels, groups, None, settings, progress)
    model = trained(study, progress, Workers(jobs, executor)).model
    assert model is not None
    return model


def evaluate(
    data: PathLike | Sequence[Any],
    labels: PathLike | Sequence[Any] | None = None,
    groups: Sequence[Any] | None = None,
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
    progress = progress or Progress()
    ways = {"test": test, "splits": splits} | {k: settings.get(k) for k in ("folds", "holdout")}
    if len(chosen := [way for way, value in ways.items() if value]) > 1:
        raise MilviewerError(f"Give one way to split the data, not {' and '.join(chosen)}.")
    study = open_study(data, labels, groups, test, settings, progress)
    study = evaluated(study, progress, Workers(jobs, executor), _path(splits))
    assert study.evaluation is not None
    return study.evaluation


def trained(study: Study, progress: Progress, workers: Workers) -> Study:
    """The study with its model, or an error that says why there can be none."""
    if study.obstacle is None:
        (study,) = deque(advance(study, progress, workers), maxlen=1)
    if study.obstacle is not None:
        raise MilviewerError(study.obstacle)
    return study


def open_study(
    data: PathLike | Sequence[Any],
    labels: PathLike | Sequence[Any] | None,
    groups: Sequence[Any] | None,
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
        study = Study(Source(Path.cwd()), listed_dataset(data, labels, groups))
    elif groups is not None or not isinstance(labels, str | os.PathLike | None):
        raise MilviewerError("Lists of labels or groups go with a list of image paths or of bags.")
    elif Path(data).suffix.lower() != PROJECT_SUFFIX:
        study = Study.open(Source(Path(data), _path(labels)), Settings(), progress)
    elif labels is None:
        study = open_project(Path(data), progress)
    else:
        raise MilviewerError(f"A project has its own labels: leave out {labels}.")
    if test is not None:
        dataset = with_test(study.dataset, read_dataset(Source(Path(test)), progress))
        study = replace(study, source=replace(study.source, test=Path(test)), dataset=dataset)
    # One way of splitting, when asked for, takes the place of the way that a project had.
    asked = test is not None or not settings.keys().isdisjoint(("folds", "holdout"))
    cleared = {"folds": None, "holdout": 0.0} if asked else {}
    return replace(study, settings=study.settings.changed({**cleared, **settings}))


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)
