"""The open document: the data, the settings, and the edits with their history."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from PySide6.QtCore import QObject, Signal

from milviewer.workflow.inference.model import Model
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.pipeline.cache import Results
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.settings import Settings


@dataclass(frozen=True)
class Step:
    """An entry of the history: its name in the Edit menu, and the edits that it leads to."""

    text: str
    edits: Edits


class Document(QObject):
    """All that is saved or exported comes from ``pipeline``, which has the latest changes."""

    opened = Signal()
    """Another dataset, or none, has taken the place of the last."""
    reread = Signal()
    """The same dataset was read again, and its images may be numbered anew."""
    edited = Signal()
    """The edits, or the applied settings."""
    draft_changed = Signal()
    model_loaded = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pipeline: Pipeline | None = None
        self.draft = Settings()
        """The settings in the panel. `apply_draft` makes them count."""
        self.loaded_model: Model | None = None
        """A model from a file, which classifies in place of the trained one."""
        self.undo_steps: list[Step] = []
        self.redo_steps: list[Step] = []

    @property
    def edits(self) -> Edits:
        return self.pipeline.study.edits if self.pipeline else Edits()

    @property
    def settings(self) -> Settings:
        return self.pipeline.study.settings if self.pipeline else Settings()

    def open(self, pipeline: Pipeline | None) -> None:
        self.pipeline, self.loaded_model = pipeline, None
        self.draft, self.undo_steps, self.redo_steps = self.settings, [], []
        self.opened.emit()

    def adopt_rereading(self, pipeline: Pipeline, moved: Mapping[str, str]) -> None:
        """The edits, with those made meanwhile and those of the history, follow their images."""
        for steps in (self.undo_steps, self.redo_steps):
            steps[:] = [Step(step.text, step.edits.moved(moved)) for step in steps]
        self.pipeline = pipeline.changed(edits=self.edits.moved(moved))
        self.draft = self.settings
        self.reread.emit()

    def use_model(self, model: Model | None) -> None:
        self.loaded_model = model
        self.model_loaded.emit()

    def set_draft(self, settings: Settings) -> None:
        self.draft = settings
        self.draft_changed.emit()

    def apply_draft(self, **changes: object) -> None:
        """Train with the panel's settings, so changed. A project's saved results give way."""
        if changes:
            self.set_draft(self.draft.changed(changes))
        if self.pipeline is not None:
            self.pipeline.restore(Results())
            # The layout changes only together with the data that was read by it.
            self._change(settings=replace(self.draft, layout=self.settings.layout))

    def edit(self, text: str, edits: Edits) -> None:
        """Make an undoable correction. ``text`` names it in the Edit menu."""
        if edits != self.edits:
            self.redo_steps.clear()
            self._take(Step(text.replace("\n", " "), edits), self.undo_steps)

    def undo(self) -> None:
        self._take(self.undo_steps.pop(), self.redo_steps)

    def redo(self) -> None:
        self._take(self.redo_steps.pop(), self.undo_steps)

    def _take(self, step: Step, way_back: list[Step]) -> None:
        way_back.append(Step(step.text, self.edits))
        self._change(edits=step.edits)

    def _change(self, **changes: Settings | Edits) -> None:
        if self.pipeline is not None:
            self.pipeline = self.pipeline.changed(**changes)
            self.edited.emit()
