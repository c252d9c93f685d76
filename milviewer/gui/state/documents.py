"""Opening and saving: folders, tables, projects and models, with no edit ever lost."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from milviewer.core.errors import MilviewerError
from milviewer.core.files import cache_folder
from milviewer.core.progress import Progress
from milviewer.data.tables.bags.reading import BAG_TABLE_SUFFIXES
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state import corrections
from milviewer.gui.state.recent import remember
from milviewer.gui.state.recovery import Recovery, Unsaved
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.dialogs import TABLES, ask, ask_folder, ask_open_path, ask_save_path
from milviewer.workflow.demo.teaching import teaching_study
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.inference.model import Model, load_model
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.inputs.sources import Source, read_dataset
from milviewer.workflow.pipeline.study import Study
from milviewer.workflow.settings import Settings
from milviewer.workflow.storage.projects import DatasetMissing, open_project, save_project
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

Then = Callable[[], object]
_WITH_CROPS = "With example crops"
_WITHOUT = "Open without it"


class Documents(QObject):
    changed = Signal()
    """The title, or whether there is something to save."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self._recovery = Recovery(session.jobs)
        self.project: Path | None = None
        self._saved: tuple[Edits, Settings, Source | None] = (Edits(), Settings(), None)
        self._kept: tuple[Edits, Settings, Source] | None = None
        session.changed.connect(self._keep_unsaved)

    @property
    def title(self) -> str:
        study, model = self._session.study, self._session.loaded_model
        if study is None:
            return "" if model is None else model.title
        return (self.project.stem if self.project else study.dataset.source.name) or "images"

    @property
    def modified(self) -> bool:
        """Settings alone are worth asking about only once there is a project."""
        session, (edits, settings, source) = self._session, self._saved
        if session.study is None:
            return False
        other = session.settings != settings or session.study.source != source
        return session.edits != edits or (self.project is not None and other)

    def open_path(
        self, path: Path, labels: Path | None = None, settings: Mapping[str, object] | None = None
    ) -> None:
        """Whatever it is: a folder, a bag table, a project or a model."""
        path, suffix = path.absolute(), path.suffix.lower()
        if suffix == MODEL_SUFFIX:
            done = partial(self._model_opened, path)
            self._session.jobs.start(lambda _: load_model(path), done, title="Opening the model")
        elif suffix == PROJECT_SUFFIX:
            self.when_saved(partial(self._open_project, path, settings or {}))
        else:
            source = Source(path, labels and labels.absolute())
            read = partial(Study.open, source, Settings().changed(settings or {}))
            self._open(read, partial(remember, path))

    def open_demo(self, settings: Mapping[str, object] | None = None) -> None:
        self._open(partial(_demo_study, settings or {}))

    def open_teaching_set(self) -> None:
        self._open(teaching_study, partial(self._session.page_requested.emit, "Prototypes"))

    def choose_folder(self) -> None:
        if path := ask_folder(self._window, "Open a folder with a folder for each class"):
            self.open_path(path)

    def choose_file(self) -> None:
        kind = ("Projects, models and tables", (PROJECT_SUFFIX, MODEL_SUFFIX, *BAG_TABLE_SUFFIXES))
        if path := ask_open_path(self._window, "Open a project, a model or a bag table", *kind):
            self.open_path(path)

    def choose_labels(self) -> None:
        title = "Choose a table of file name, label and optional group"
        if path := ask_open_path(self._window, title, *TABLES):
            self.reload(labels=path)

    def choose_test(self) -> None:
        if self._session.noun == "image":
            path = ask_folder(self._window, "Choose the folder of test images")
        else:
            path = ask_open_path(self._window, "Choose the test table", *TABLES)
        if path is None or (study := self._session.study) is None:
            return
        if path.resolve() == study.source.path.resolve():
            said = f"The model learns from {path.name}: choose other data to test it on."
            self._session.jobs.failed.emit(MilviewerError(said))
        else:
            self.reload(test=path)

    def reload(self, **places: Path | None) -> None:
        """Read the data again, perhaps from other places too. The edits and settings stay."""
        if (old := self._session.wanted()) is None:
            return
        source = Source(
            old.source.path, **{"labels": old.source.labels, "test": old.source.test, **places}
        )
        settings, learned = old.settings, old.learned
        if places.get("test"):
            settings = settings.changed({"folds": None, "holdout": 0})

        def read(progress: Progress) -> Study:
            return Study(source, read_dataset(source, progress), settings, earlier=learned)

        follow = partial(corrections.follow_table, self._session, old.dataset.excluded)
        self._session.open(read, follow, keep_edits=True)

    def close_dataset(self) -> None:
        self.when_saved(self._close_dataset)

    def save(self, then: Then | None = None, ask_where: bool = False) -> None:
        path, study = self.project, self._session.wanted()
        if study is not None and (path is None or ask_where):
            kinds = {"milviewer project": PROJECT_SUFFIX}
            path = ask_save_path(self._window, "Save the project", self.title, kinds)
            study = self._session.wanted()  # Learning went on while the dialog was open.
        if path is None or study is None:
            return

        def saved() -> None:
            remember(path)
            if self._session.study is not None and self._session.study.source is study.source:
                self._mark_saved(path, study)
            if then is not None:
                self.when_saved(then)

        start_saving(self._session, "Saving", path, partial(save_project, study), saved)

    def save_model(self) -> None:
        study, choice = self._session.study, None
        if study is None or (model := study.model) is None:
            return
        if study.dataset.table is None:
            more = (
                "Crops let others see its patterns, but they are parts of your training pictures."
            )
            choices = ["Without any picture", _WITH_CROPS]
            if (choice := ask(self._window, "What should the model hold?", more, choices)) is None:
                return
        kinds = {"milviewer model": MODEL_SUFFIX}
        if (path := ask_save_path(self._window, "Save the model", self.title, kinds)) is None:
            return

        def write(path: Path, progress: Progress) -> None:
            (with_example_crops(study, progress) if choice == _WITH_CROPS else model).save(path)

        start_saving(self._session, "Saving the model", path, write, partial(remember, path))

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

    def _open(self, read: Callable[[Progress], Study], then: Then | None = None) -> None:
        def opened() -> None:
            self._session.use_model(None)
            self._mark_saved(None, self._session.study)
            if then is not None:
                then()

        self.when_saved(partial(self._session.open, read, opened))

    def _open_project(
        self,
        path: Path,
        settings: Mapping[str, object],
        moved_to: Mapping[str, Path | None] | None = None,
        unsaved: Unsaved | None = None,
    ) -> None:
        def read(progress: Progress) -> Study:
            study = open_project(path, progress, moved_to)
            return replace(study, settings=study.settings.changed(settings))

        def opened() -> None:
            self._session.use_model(None)
            if unsaved is not None:
                self._recovery.adopt(unsaved)
            else:
                remember(path)
            # With no study as the saved one, what was restored or found again counts as unsaved.
            as_saved = self._session.study if unsaved is None and moved_to is None else None
            self._mark_saved(path if unsaved is None else unsaved.project, as_saved)

        def failed(error: Exception) -> None:
            if not isinstance(error, DatasetMissing):
                self._session.jobs.failed.emit(error)
            elif answer := self._ask_new_place(error):
                self._open_project(path, settings, {**(moved_to or {}), **answer}, unsaved)

        self._session.open(read, opened, failed)

    def _ask_new_place(self, error: DatasetMissing) -> dict[str, Path | None]:
        """What `open_project` takes as ``moved_to``. It is empty if the user gives up."""
        question = f"The project's data is no longer at {error.place}."
        more = "Say where it is now. Images are matched by their content, so your edits stay."
        choice = ask(self._window, question, more, ["Find it…", *[_WITHOUT] * error.dispensable])
        if choice != "Find it…":
            return {error.place: None} if choice == _WITHOUT else {}
        if error.is_table:
            place = ask_open_path(self._window, "Where is the table now?", *TABLES)
        else:
            place = ask_folder(self._window, "Where is the folder now?")
        return {error.place: place} if place else {}

    def _model_opened(self, path: Path, model: Model) -> None:
        remember(path)
        self._session.use_model(model)
        self._session.page_requested.emit("Classify")

    def _close_dataset(self) -> None:
        self._session.close_dataset()
        self._mark_saved(None, None)

    def _mark_saved(self, project: Path | None, study: Study | None) -> None:
        self.project = project
        self._saved = (
            (Edits(), Settings(), None)
            if study is None
            else (study.edits, study.settings, study.source)
        )
        self._keep_unsaved(again=True)

    def _keep_unsaved(self, again: bool = False) -> None:
        study, edits, settings = self._session.study, self._session.edits, self._session.settings
        unsaved = (edits, settings, study.source) if study and self.modified else None
        if again or unsaved != self._kept:
            self._kept = unsaved
            if unsaved is None or study is None:
                self._recovery.clear()
            else:
                self._recovery.keep(study, edits, settings, self.title, self.project)
        self.changed.emit()


def _demo_study(settings: Mapping[str, object], progress: Progress) -> Study:
    from milviewer.workflow.demo.writing import DEMO_SETTINGS, write_demo

    demo = write_demo(cache_folder() / "demo", progress=progress)
    chosen = Settings().changed({**DEMO_SETTINGS, **settings})
    return Study.open(Source(demo.images), chosen, progress)
