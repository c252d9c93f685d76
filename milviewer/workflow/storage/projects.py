"""A project file: the dataset's place, the edits, the settings, the model and the results."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.dataset import Dataset, outside_prefix
from milviewer.data.tables.bags.reading import is_bag_table
from milviewer.data.tables.json_rows import JSON_SUFFIXES
from milviewer.workflow.history.history import History
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.sources import Source, read_dataset
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.cache import Results
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.added_files import added_folders, new_names
from milviewer.workflow.storage.archive import damaged
from milviewer.workflow.storage.changes import changes_since, data_checksum, digests_by_name
from milviewer.workflow.storage.format_1_results import current_results
from milviewer.workflow.storage.format_2_layout import as_saved
from milviewer.workflow.storage.records import load_record, save_record
from milviewer.workflow.storage.validation import is_valid_evaluation, is_valid_learner

_DAMAGED = "The project's saved results are damaged, so they are worked out again."
_DAMAGED_HISTORY = "The project's earlier runs are damaged, so they cannot be compared."


class DatasetMissing(MilviewerError):
    """The project's data, its label table or its test data is no longer where it was."""

    def __init__(self, place: str, dispensable: bool) -> None:
        super().__init__(
            f"The project's data is no longer at {place}: put it back, or open the project in "
            "the window and say where it is now."
        )
        self.place, self.dispensable = place, dispensable
        self.is_table = is_bag_table(place) or place.endswith(JSON_SUFFIXES)


@dataclass(frozen=True)
class Place:
    """A path, kept both ways, so that a project can move with its data or away from it."""

    absolute: str
    relative: str

    @classmethod
    def of(cls, path: Path, project: Path) -> "Place":
        path, folder = path.resolve(), project.resolve().parent
        relative = os.path.relpath(path, folder) if path.drive == folder.drive else path
        return cls(path.as_posix(), Path(relative).as_posix())

    def candidates(self, project: Path) -> tuple[Path, Path]:
        return project.resolve().parent / self.relative, Path(self.absolute)

    def find(self, project: Path) -> Path | None:
        return next((path.resolve() for path in self.candidates(project) if path.exists()), None)


@dataclass(frozen=True, eq=False)
class Project:
    places: dict[str, Place]
    """As in `Source.places`."""
    digests: dict[str, str]
    """Each image's content, by its name."""
    settings: Settings
    edits: Edits
    checksum: str
    """Of the data that ``results`` were made from, with these settings and edits."""
    results: Results
    history: History
    added_folders: dict[str, Place]
    """Where the added pictures lie, by the folder that their names begin with."""


def save_project(
    pipeline: Pipeline, path: Path, progress: Progress, with_results: bool = True
) -> None:
    study = pipeline.study
    places = {role: Place.of(place, path) for role, place in study.source.places.items()}
    results = pipeline.results() if with_results else Results()
    digests = pipeline.digests(progress)
    checksum, named = data_checksum(study.dataset, digests), digests_by_name(study.dataset, digests)
    folders = {one.as_posix(): Place.of(one, path) for one in added_folders(study.edits.added)}
    project = Project(
        places, named, study.settings, study.edits, checksum, results, pipeline.history, folders
    )
    save_record(path, "project", project)


def open_project(
    path: Path, progress: Progress, moved_to: Mapping[str, Path | None] | None = None
) -> Pipeline:
    """The saved study, with its results unless its data has changed.

    ``moved_to`` says where the ``place`` of each `DatasetMissing` so far lies now. None
    leaves a dispensable one out.
    """
    project, archive = load_record(path, "project", Project)
    source = _located(project, path, moved_to or {})
    dataset = read_dataset(source, progress, project.settings.layout)
    project = _following_test_data(project, source, not dataset.kind.has_pictures)
    if archive.version == 2:
        layout = project.settings.layout
        dataset, layout = as_saved(dataset, layout, source, project.digests, progress)
        project = replace(project, settings=replace(project.settings, layout=layout))
    project = _following_additions(project, path, dataset, progress)
    pipeline = Pipeline(Study(source, dataset, project.settings)).changed(edits=project.edits)
    changes = changes_since(project.digests, pipeline, progress)
    results, news = project.results, changes.notes(dataset.noun)
    if not _is_valid(results):
        results, news = Results(), (*news, _DAMAGED)
    history = project.history
    if not history.is_valid:
        history, news = History(), (*news, _DAMAGED_HISTORY)
    pipeline = pipeline.changed(edits=project.edits.moved(changes.moved), news=news)
    if archive.version == 1 and results.learner is not None:
        study = pipeline.prepared(progress)
        pipeline.restore(current_results(archive.content, results, study, progress))
    elif project.checksum == data_checksum(pipeline.study.dataset, pipeline.digests(progress)):
        pipeline.restore(results)
    if not history.runs:
        # Format 1 kept stale results too, and nothing says what those were made with.
        saved = pipeline.results() if archive.version == 1 else results
        history = _saved_run(project, saved, pipeline, progress)
    pipeline.history = history.moved(changes.moved, changes.changed)
    return pipeline


def reread(
    old: Pipeline, source: Source, settings: Settings, progress: Progress
) -> tuple[Pipeline, dict[str, str]]:
    """The study with its data read again, and the new name of each image that has moved.

    Edits follow their images, and results stay, just as when a saved project is opened.
    """
    before, was = old.study.dataset, old.digests(progress)
    dataset = read_dataset(source, progress, settings.layout)
    pipeline = Pipeline(Study(source, dataset, settings)).changed(edits=old.study.edits)
    changes = changes_since(digests_by_name(before, was), pipeline, progress)
    moved = changes.moved
    pipeline = pipeline.changed(edits=old.study.edits.moved(moved))
    dataset, digests = pipeline.study.dataset, pipeline.digests(progress)
    pipeline.history = old.history.moved(moved, changes.changed)
    same = settings == old.study.settings and source.test == old.study.source.test
    if same and data_checksum(dataset, digests) == data_checksum(before, was):
        pipeline.restore(old.results())
    return pipeline, moved


def with_settings(pipeline: Pipeline, settings: Settings, progress: Progress) -> Pipeline:
    """The study with other settings, and its data read again if they change how it is read."""
    study = pipeline.study
    if settings.layout == study.settings.layout:
        return pipeline.changed(settings=settings)
    return reread(pipeline, study.source, settings, progress)[0].changed(news=study.news)


def _saved_run(project: Project, saved: Results, now: Pipeline, progress: Progress) -> History:
    """A history of the saved evaluation alone, under the names that its images had then."""
    if (evaluation := saved.evaluation) is None:
        return History()
    names = [name for name, digest in project.digests.items() if digest]
    if len(names) != len(evaluation.labels) and now.results().evaluation:
        # Only reading them tells which files were no pictures.
        known = set(now.prepared(progress).extraction.digests)
        names = [name for name in names if project.digests[name] in known]
    if len(names) != len(evaluation.labels):
        return History()
    return History().with_run(evaluation, project.settings, project.edits, names)


def _is_valid(results: Results) -> bool:
    return (results.learner is None or is_valid_learner(results.learner)) and (
        results.evaluation is None or is_valid_evaluation(results.evaluation)
    )


def _located(project: Project, path: Path, moved_to: Mapping[str, Path | None]) -> Source:
    if "path" not in project.places:
        raise damaged(path, "project")
    old = project.places["path"].absolute
    found: dict[str, Path] = {}
    for role, place in project.places.items():
        if place.absolute in moved_to and moved_to[place.absolute] is None:
            continue
        now = moved_to.get(place.absolute) or place.find(path)
        if now is None and (new := moved_to.get(old)):
            # What lay in or beside the dataset is looked for in or beside its new place.
            beside = new / os.path.relpath(place.absolute, old)
            now = Path(os.path.normpath(beside.absolute()))
        if now is None or not now.exists():
            raise DatasetMissing(place.absolute, dispensable=role != "path")
        found[role] = now.absolute()
    return Source.at(found)


def _following_test_data(project: Project, source: Source, is_table: bool) -> Project:
    """The project with its test images renamed: their names begin with their folder's path."""
    if source.test is None:
        return project
    old = outside_prefix(Path(project.places["test"].absolute), is_table)
    new = outside_prefix(source.test.resolve(), is_table)
    edits, history = project.edits, project.history
    known = (*project.digests, *edits.labels, *edits.accepted, *edits.excluded, *history.names)
    names = {name: new + name.removeprefix(old) for name in known if name.startswith(old)}
    return _renamed(project, names)


def _following_additions(
    project: Project, path: Path, dataset: Dataset, progress: Progress
) -> Project:
    """The project with the added pictures renamed that moved with it, or with the dataset."""

    def candidates(folder: Path) -> list[Path]:
        if (place := project.added_folders.get(folder.as_posix())) is None:
            return []
        beside = Place.of(folder, Path(project.places["path"].absolute, "_")).relative
        return [*place.candidates(path), dataset.source / beside]

    added, settings = project.edits.added, project.settings.reading
    return _renamed(project, new_names(added, candidates, dataset, settings, progress))


def _renamed(project: Project, names: Mapping[str, str]) -> Project:
    digests = {names.get(name, name): digest for name, digest in project.digests.items()}
    edits, history = project.edits.moved(names), project.history.moved(names)
    return replace(project, digests=digests, edits=edits, history=history)
