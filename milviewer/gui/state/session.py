"""What every part of the window shares: its state, its background work and its look."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor

from milviewer.core.arrays import Ints
from milviewer.core.input_kinds import IMAGES, InputKind
from milviewer.gui.app.theme import Look, Theme
from milviewer.gui.background.jobs import Job, Jobs
from milviewer.gui.background.pixmaps import Pixmaps
from milviewer.gui.state.document import Document
from milviewer.gui.state.selection import ImageSet
from milviewer.gui.state.selection_model import SelectionModel
from milviewer.gui.state.training import TrainingController
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.stages import Trained
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers


class Session(QObject):
    page_requested = Signal(str)
    images_requested = Signal(object)
    """An `ImageSet` for the Images page."""
    enlarge_requested = Signal(object)
    """The gallery whose list the large viewer goes through, or None for the page's own."""
    announced = Signal(str)
    """A passing message for the status bar."""

    def __init__(self, parent: QObject | None = None, workers: Workers = ALL_CORES) -> None:
        super().__init__(parent)
        self.workers = workers
        self.jobs = Jobs(self)
        self.saves: dict[Job, Path] = {}
        """What is being written, which quitting would lose."""
        self.pixmaps = Pixmaps(self.jobs, workers.cores, self)
        self.theme = Theme(self)
        self.document = Document(self)
        self.training = TrainingController(self.document, self.jobs, workers)
        self.selection = SelectionModel(self.training)
        self.training.reset.connect(self.pixmaps.clear)

    @property
    def model(self) -> Model | None:
        """What classifies new images: a model opened from a file, or else the final one."""
        trained = None if self.training.provisional else self.training.reached(Trained)
        return self.document.loaded_model or (trained.model if trained else None)

    @property
    def kind(self) -> InputKind:
        return self.training.study.kind if self.training.study else IMAGES

    @property
    def look(self) -> Look:
        known = self.training.labelling.classes if self.training.labelling else ()
        names = dict.fromkeys((*known, *(self.model.classes if self.model else ())))
        return Look(self.theme.colours, tuple(names))

    def colour(self, name: str | None) -> QColor:
        return self.look.colour(name)

    def show_images(self, title: str, images: Ints) -> None:
        self.images_requested.emit(ImageSet(title, images))
        self.page_requested.emit("Images")
