"""Opening and saving: folders, tables, projects and models, with no edit ever lost."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
from milviewer.data.tables.json_rows import JSON_SUFFIXES
from milviewer.gui.background.jobs import Job
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state import corrections
from milviewer.gui.state.recent import remember
from milviewer.gui.state.recovery import ProjectFile, Recovery, Unsaved
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import TABLES, ask, ask_folder, ask_open_path, ask_save_path
from milviewer.workflow.demo.teaching import teaching_study
from milviewer.workflow.inference.model import Model, load_model
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.sources import Source
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.projects import (
    DatasetMissing,
    open_project,
    reread,
    save_project,
    with_settings,
)
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

T = TypeVar("T")
Then = Callable[[], object]
_State = tuple[Edits, Settings, Source]
_WITHOUT = "Open without it"


class Files(QObject):
    changed = Signal()
    """The title, or whether there is something to save."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._document, self._window = session, session.document, window
        self._recovery = Recovery(session.jobs)
        self._reading: Job | None = None
        self.project: ProjectFile | None = None
        self._saved: _State | None = None
        self._document.edited.connect(self._keep_unsaved)
        self._document.reread.connect(self._keep_unsaved)
        self._document.draft_changed.connect(self._follow_layout)
        self._document.model_loaded.connect(self.changed)

    @property
    def title(self) -> str:
        pipeline, model = self._document.pipeline, self._document.loaded_model
        if pipeline is None:
            return "" if model is None else model.title
        name = self.project.path.stem if self.project else pipeline.study.dataset.source.name
        return name or "images"

    @property
    def modified(self) -> bool:
        return _state(self._document.pipeline) not in (None, self._saved)

    def open_path(
        self, path: Path, labels: Sequence[Path] = (), settings: Mapping[str, object] | None = None
    ) -> None:
        """Whatever it is: a folder, a bag table, a project or a model."""
        path, suffix = path.absolute(), path.suffix.lower()
        if suffix == MODEL_SUFFIX:
            done = partial(self._model_opened, path)
            self._session.jobs.start(lambda _: load_model(path), done, title="Opening the model")
        elif suffix == PROJECT_SUFFIX:
            self.when_saved(partial(self._open_project, path, settings or {}))
        else:
            source = Source(path, tuple(table.absolute() for table in labels))
            read = partial(Study.open, source, Settings().changed(settings or {}))
            self._open(read, partial(remember, path))

    def open_demo(self, settings: Mapping[str, object] | None = None) -> None:
        self._open(partial(_demo_study, settings or {}))

    def open_teaching_set(self) -> None:
        self._open(teaching_study, partial(self._session.page_requested.emit, "Prototypes"))

    def reload(self, **places: Path | None) -> None:
        """Read the data again, perhaps from other places too. The edits and settings stay."""
        if (old := self._document.pipeline) is None:
            return
        was, layout = old.study.source, self._document.draft.layout
        settings = replace(old.study.settings, layout=layout)
        labels = tuple(filter(None, [places["labels"]])) if "labels" in places else was.labels
        source = Source(was.path, labels, places.get("test", was.test))
        if places.get("test"):
            settings = settings.changed({"folds": None, "holdout": 0})

        def adopt(read: tuple[Pipeline, dict[str, str]]) -> None:
            pipeline, moved = read
            draft = self._document.draft
            if self._document.settings != old.study.settings or draft.layout != layout:
                self.reload(**places)  # The settings were changed meanwhile.
                return
            self._document.adopt_rereading(pipeline, moved)
            if layout != old.study.settings.layout:
                self._document.set_draft(draft)
            excluded = [moved.get(name, name) for name in old.study.dataset.excluded]
            corrections.follow_table(self._document, excluded, pipeline.study.dataset.excluded)

        def failed(error: Exception) -> None:
            self._document.set_draft(
                replace(self._document.draft, layout=old.study.settings.layout)
            )
            self._session.jobs.failed.emit(error)

        self._read(partial(reread, old, source, settings), adopt, failed)

    def _follow_layout(self) -> None:
        """A setting for how the data is read takes effect at once, with no need to press Train."""
        if self._document.draft.layout != self._document.settings.layout:
            self.reload()

    def close_dataset(self) -> None:
        self.when_saved(self._close_dataset)

    def save(self, then: Then | None = None, ask_where: bool = False) -> None:
        project = None if ask_where else self.project
        if project is not None and project.was_replaced():
            question = f"{project.path.name} was saved by another window or program meanwhile."
            more = "Replacing it loses the changes that were made there."
            if (choice := ask(self._window, question, more, ["Save as…", "Replace"])) is None:
                return
            project = project if choice == "Replace" else None
        path = project.path if project else None
        kinds = {"milviewer project": PROJECT_SUFFIX}
        path = path or ask_save_path(self._window, "Save the project", self.title, kinds)
        if path is None or (pipeline := self._document.pipeline) is None:
            return

        def saved() -> None:
            remember(path)
            now = self._document.pipeline
            if now is not None and now.study.source.path == pipeline.study.source.path:
                self._mark_saved(ProjectFile.as_it_is(path), pipeline)
            if then is not None:
                self.when_saved(then)

        start_saving(self._session, "Saving", path, partial(save_project, pipeline), saved)

    def when_saved(self, then: Then) -> None:
        """Go on once the edits are saved, or the user has given them up."""
        if not self.modified:
            then()
            return
        question = f"Save your changes to {self.title}?"
        choice = ask(self._window, question, "Otherwise they are lost.", ["Save", "Don't save"])
        if choice == "Save":
            self.save(then)
        elif choice is not None:
            then()

    def abandoned(self) -> list[Unsaved]:
        return self._recovery.abandoned()

    def restore(self, unsaved: Unsaved) -> None:
        self.when_saved(partial(self._open_project, unsaved.path, {}, unsaved=unsaved))

    def close(self) -> None:
        self._recovery.close()

    def _read(
        self,
        read: Callable[[Progress], T],
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """If it fails, all stays as it was."""
        if self._reading is not None:
            self._reading.cancel()
        self._reading = self._session.jobs.start(read, done, title="Opening", failed=failed)

    def _replace_document(
        self,
        read: Callable[[Progress], Pipeline],
        opened: Callable[[Pipeline], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """Call it once the present changes are saved or given up. It asks about later ones."""
        settled = _state(self._document.pipeline)

        def replace_it(pipeline: Pipeline) -> None:
            self._document.open(pipeline)
            opened(pipeline)

        def arrived(pipeline: Pipeline) -> None:
            if _state(self._document.pipeline) == settled:
                replace_it(pipeline)
            else:
                self.when_saved(partial(replace_it, pipeline))

        self._read(read, arrived, failed)

    def _open(self, read: Callable[[Progress], Study], then: Then | None = None) -> None:
        def opened(pipeline: Pipeline) -> None:
            self._mark_saved(None, pipeline)
            if then is not None:
                then()

        self.when_saved(partial(self._replace_document, lambda p: Pipeline(read(p)), opened))

    def _open_project(
        self,
        path: Path,
        settings: Mapping[str, object],
        moved_to: Mapping[str, Path | None] | None = None,
        unsaved: Unsaved | None = None,
    ) -> None:
        file = ProjectFile.as_it_is(path) if unsaved is None else unsaved.project

        def read(progress: Progress) -> Pipeline:
            pipeline = open_project(path, progress, moved_to)
            return with_settings(pipeline, pipeline.study.settings.changed(settings), progress)

        def opened(pipeline: Pipeline) -> None:
            if unsaved is not None:
                self._recovery.adopt(unsaved)
            else:
                remember(path)
            # What was restored, or found in a new place, counts as unsaved.
            self._mark_saved(file, pipeline if unsaved is None and moved_to is None else None)

        def failed(error: Exception) -> None:
            if not isinstance(error, DatasetMissing):
                self._session.jobs.failed.emit(error)
            elif answer := self._ask_new_place(error):
                self._open_project(path, settings, {**(moved_to or {}), **answer}, unsaved)

        self._replace_document(read, opened, failed)

    def _ask_new_place(self, error: DatasetMissing) -> dict[str, Path | None]:
        """What `open_project` takes as ``moved_to``. It is empty if the user gives up."""
        question = f"The project's data is no longer at {error.place}."
        more = "Say where it is now. Images are matched by their content, so your edits stay."
        choice = ask(self._window, question, more, ["Find it…", *[_WITHOUT] * error.dispensable])
        if choice != "Find it…":
            return {error.place: None} if choice == _WITHOUT else {}
        if error.is_table:
            place = ask_open_path(
                self._window, "Where is the table now?", "Tables", (*TABLES[1], *JSON_SUFFIXES)
            )
        else:
            place = ask_folder(self._window, "Where is the folder now?")
        return {error.place: place} if place else {}

    def _model_opened(self, path: Path, model: Model) -> None:
        remember(path)
        self._session.document.use_model(model)
        self._session.page_requested.emit("Classify")

    def _close_dataset(self) -> None:
        if self._reading is not None:
            self._reading.cancel()
        self._document.open(None)
        self._mark_saved(None, None)

    def _mark_saved(self, project: ProjectFile | None, pipeline: Pipeline | None) -> None:
        self.project, self._saved = project, _state(pipeline)
        self._keep_unsaved()

    def _keep_unsaved(self) -> None:
        if self.modified and (pipeline := self._document.pipeline) is not None:
            self._recovery.keep(pipeline, self.title, self.project)
        else:
            self._recovery.clear()
        self.changed.emit()


def _state(pipeline: Pipeline | None) -> _State | None:
    """All that a user can change, and so lose."""
    study = pipeline.study if pipeline else None
    return (study.edits, study.settings, study.source) if study else None


def _demo_study(settings: Mapping[str, object], progress: Progress) -> Study:
    from milviewer.workflow.demo.writing import write_demo

    demo = write_demo(cache_folder() / "demo", progress=progress)
    # Classic features need no download, so the demo opens at once and offline.
    chosen = Settings().changed({"features": "classic", **settings})
    return Study.open(Source(demo.images), chosen, progress)
