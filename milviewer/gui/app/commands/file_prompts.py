"""Commands that ask for data to open, or for a place to save the model."""

from functools import partial
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.progress import Progress
from milviewer.data.tables.bags.reading import BAG_TABLE_SUFFIXES
from milviewer.data.tables.rows import LABEL_TABLE_SUFFIXES
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.background.saving import start_saving
from milviewer.gui.state.recent import remember
from milviewer.gui.widgets.dialogs import TABLES, ask, ask_folder, ask_open_path, ask_save_path
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

_WITH_CROPS = "With example crops"


def choose_folder(window: Workspace) -> None:
    if path := ask_folder(window, "Open a folder with a folder for each class"):
        window.files.open_path(path)


def choose_file(window: Workspace) -> None:
    kind = ("Projects, models and tables", (PROJECT_SUFFIX, MODEL_SUFFIX, *BAG_TABLE_SUFFIXES))
    if path := ask_open_path(window, "Open a project, a model or a bag table", *kind):
        window.files.open_path(path)


def choose_labels(window: Workspace) -> None:
    title = "Choose a table of file name, label and optional group"
    if path := ask_open_path(window, title, "Tables", LABEL_TABLE_SUFFIXES):
        window.files.reload(labels=path)


def choose_test(window: Workspace) -> None:
    if window.session.kind.has_pictures:
        path = ask_folder(window, "Choose the folder of test images")
    else:
        path = ask_open_path(window, "Choose the test table", *TABLES)
    if path is None or (study := window.session.training.study) is None:
        return
    if path.resolve() == study.source.path.resolve():
        said = f"The model learns from {path.name}: choose other data to test it on."
        window.session.jobs.failed.emit(MilviewerError(said))
    else:
        window.files.reload(test=path)


def save_model(window: Workspace) -> None:
    choice, workers = None, window.session.workers
    if window.session.kind.has_pictures:
        more = "Crops let others see its patterns, but they are parts of your training pictures."
        choices = ["Without any picture", _WITH_CROPS]
        if (choice := ask(window, "What should the model hold?", more, choices)) is None:
            return
    kinds = {"milviewer model": MODEL_SUFFIX}
    path = ask_save_path(window, "Save the model", window.files.title, kinds)
    if path is None or (pipeline := window.session.document.pipeline) is None:
        return

    def write(path: Path, progress: Progress) -> None:
        study = pipeline.trained(progress, workers)
        crops = choice == _WITH_CROPS
        (with_example_crops(study, progress, workers) if crops else study.model).save(path)

    start_saving(window.session, "Saving the model", path, write, partial(remember, path))
