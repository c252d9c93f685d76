"""A project file: the dataset's place, the edits, the settings, the model and the results."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.phrases import count_of, listing
from milviewer.core.progress import Progress
from milviewer.core.sorting import sorted_in_pieces
from milviewer.data.cache import Cache
from milviewer.data.dataset import Dataset, outside_prefix
from milviewer.data.images.survey import survey
from milviewer.data.tables.bags.reading import is_bag_table
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.sources import Source, read_dataset
from milviewer.workflow.pipeline.extraction import bag_digests
from milviewer.workflow.pipeline.study import Learned, Study
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.archive import damaged, read_archive, write_archive
from milviewer.workflow.storage.validation import is_sound_evaluation, is_sound_learner

FORMAT_VERSION = 1


class DatasetMissing(MilviewerError):
    """The project's data, its label table or its test data is no longer where it was."""

    def __init__(self, place: str, dispensable: bool) -> None:
        super().__init__(
            f"The project's data is no longer at {place}: put it back, or open the project in "
            "the window and say where it is now."
        )
        self.place, self.is_table, self.dispensable = place, is_bag_table(place), dispensable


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

    def find(self, project: Path) -> Path | None:
        candidates = (project.resolve().parent / self.relative, Path(self.absolute))
        return next((path.resolve() for path in candidates if path.exists()), None)


@dataclass(frozen=True, eq=False)
class Project:
    places: dict[str, Place]
    """By the name of the `Source` field."""
    digests: dict[str, str]
    """Each image's content, by its name."""
    settings: Settings
    edits: Edits
    learned: Learned


@dataclass(frozen=True)
class Changes:
    """What happened to the images since the project was saved."""

    added: tuple[str, ...]
    changed: tuple[str, ...]
    missing: tuple[str, ...]
    moved: dict[str, str]

    def notes(self, noun: str) -> tuple[str, ...]:
        lists = (self.added, self.changed, self.missing, tuple(self.moved.values()))
        kinds = ("added", "changed", "missing", "found under a new name")
        return tuple(
            f"Since the project was saved, {count_of(len(names), noun)} {what}: "
            f"{listing(names, 4)}."
            for what, names in zip(kinds, lists, strict=True)
            if names
        )


def save_project(study: Study, path: Path, progress: Progress) -> None:
    places = {
        role: Place.of(place, path)
        for role, place in vars(study.source).items()
        if place is not None
    }
    digests = study.extraction.digests if study.extraction else _digests(study.dataset, progress)
    known = {
        name: digest for name, digest in zip(study.dataset.names, digests, strict=True) if digest
    }
    known |= dict.fromkeys((skipped.path for skipped in study.dataset.skipped), "")
    project = Project(places, known, study.settings, study.edits, study.learned)
    write_archive(path, "project", FORMAT_VERSION, project)


def open_project(
    path: Path, progress: Progress, moved_to: Mapping[str, Path | None] | None = None
) -> Study:
    """The saved study, which advances without training again unless its images have changed.

    ``moved_to`` says where the ``place`` of each `DatasetMissing` so far lies now. None
    leaves a dispensable one out.
    """
    project = read_archive(path, "project", FORMAT_VERSION, Project)
    source = _located(project, path, moved_to or {})
    dataset = read_dataset(source, progress)
    project = _following_test_data(project, source, dataset.table is not None)
    changes = _compared(project.digests, dataset.names, _digests(dataset, progress))
    edits = project.edits.moved(changes.moved)
    learned, news = project.learned, changes.notes(dataset.noun)
    if not _is_sound(learned):
        learned = Learned()
        news += ("The project's saved results are damaged, so they are worked out again.",)
    return Study(source, dataset, project.settings, edits, learned, news)


def _is_sound(learned: Learned) -> bool:
    return (learned.learner is None or is_sound_learner(learned.learner)) and (
        learned.evaluation is None or is_sound_evaluation(learned.evaluation)
    )


def _located(project: Project, path: Path, moved_to: Mapping[str, Path | None]) -> Source:
    if "path" not in project.places:
        raise damaged(path, "project")
    old = project.places["path"].absolute
    found: dict[str, Path] = {}
    for role in ("path", "labels", "test"):
        if (place := project.places.get(role)) is None:
            continue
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
    return Source(**found)


def _following_test_data(project: Project, source: Source, is_table: bool) -> Project:
    """The names of separate test data begin with its place, and so move with it."""
    if source.test is None:
        return project
    old = outside_prefix(Path(project.places["test"].absolute), is_table)
    new = outside_prefix(source.test.resolve(), is_table)
    known = (*project.digests, *project.edits.labels, *project.edits.excluded)
    names = {name: new + name.removeprefix(old) for name in known if name.startswith(old)}
    digests = {names.get(name, name): digest for name, digest in project.digests.items()}
    return replace(project, digests=digests, edits=project.edits.moved(names))


def _digests(dataset: Dataset, progress: Progress) -> Sequence[str | None]:
    if dataset.table is not None:
        return bag_digests(dataset.table)
    return survey(dataset.paths, Cache(), progress).digests


def _compared(
    saved: dict[str, str], names: Sequence[str], digests: Sequence[str | None]
) -> Changes:
    """Match images by name and content, then by content alone, then by name alone."""
    now = dict(zip(names, digests, strict=True))
    saved = {name: digest or now.get(name) or "" for name, digest in saved.items()}
    unmatched: dict[str | None, list[str]] = defaultdict(list)
    for name, digest in now.items():
        if saved.get(name) != (digest or ""):
            unmatched[digest].append(name)
    moved, lost = {}, []
    for name, digest in saved.items():
        if digest and now.get(name) != digest:
            if unmatched.get(digest):
                moved[name] = unmatched[digest].pop(0)
            else:
                lost.append(name)
    new = {name for same in unmatched.values() for name in same}
    return Changes(
        added=tuple(sorted_in_pieces(new.difference(lost))),
        changed=tuple(name for name in lost if name in new),
        missing=tuple(name for name in lost if name not in new),
        moved=moved,
    )
