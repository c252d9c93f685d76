"""The dialog in which the parts of a figure are chosen, beside its preview."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QCheckBox, QDialog, QScrollArea, QSpinBox

from milviewer.core.phrases import count_of
from milviewer.core.progress import Progress
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.background.jobs import Latest
from milviewer.gui.background.saving import start_saving
from milviewer.gui.pages.classify.batches import bag_and_regions, case_of
from milviewer.gui.widgets.controls import button, chooser, column, described, panel, row
from milviewer.gui.widgets.dialogs import ask_save_path
from milviewer.gui.widgets.text import label
from milviewer.workflow.evaluation.predictions import answered_classes
from milviewer.workflow.export.figure import panels
from milviewer.workflow.export.figure.panels import MOST_PICTURES, PatternPanel, PicturePanel
from milviewer.workflow.export.figure.writing import FIGURE_KINDS, PRINT_DPI, Figure
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.model import Model
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.workers import Workers

_PREVIEW_DPI = 96
_PREVIEW_WIDTH = 704
_SELECTED, _NONE = -1, 0
"""In place of a number of examples."""


@dataclass(frozen=True, eq=False)
class _Parts:
    """What the window held when the dialog opened, and the panels made of it so far."""

    pipeline: Pipeline | None
    loaded: Model | None
    images: Sequence[str]
    classified: Sequence[Classification]
    workers: Workers
    patterns: dict[int, PatternPanel] = field(default_factory=dict)
    pictures: dict[int, PicturePanel] = field(default_factory=dict)

    def figure(self, count: int, each: int, progress: Progress) -> Figure:
        """With ``count`` patterns and ``each`` examples of every class."""
        workers, loaded = self.workers, self.loaded
        classes = loaded.classes if loaded else ()
        models = [loaded] * len(self.classified) if loaded else []
        if self.pipeline is not None:
            study = self.pipeline.completed(progress, workers)
            classes = (*answered_classes(study), *classes)
            models = models or [study.model_for(one.digest) for one in self.classified]
            if count and count not in self.patterns:
                self.patterns[count] = panels.top_patterns(study, count, workers, progress)
            if each > 0 and each not in self.pictures:
                self.pictures[each] = panels.good_examples(study, each, workers, progress)
            if each == _SELECTED and each not in self.pictures and self.images:
                known = study.dataset.positions
                if images := [known[name] for name in self.images if name in known]:
                    self.pictures[each] = panels.chosen_images(study, images, workers, progress)
        if each == _SELECTED and each not in self.pictures and models:
            pairs = zip(models, self.classified, strict=True)
            new = [(o.name, o.files, partial(_why, model, o)) for model, o in pairs if o.files]
            self.pictures[each] = panels.new_pictures(new, models[0].reading, workers, progress)
        return Figure(classes, self.patterns.get(count), self.pictures.get(each))


def export_figure(window: Workspace) -> None:
    dialog = _FigureDialog(window)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


class _FigureDialog(QDialog):
    def __init__(self, window: Workspace) -> None:
        super().__init__(window)
        self.setWindowTitle("Export a figure")
        session = self._session = window.session
        self._stem = f"{Path(window.files.title).stem}-figure"
        parts, selected, is_meant = _parts_of(window)
        self._parts, self._drawing = parts, Latest(session.jobs, self._show, self._show_error)
        count, each = panels.usual_counts(len(session.look.classes))

        self._with_patterns = described(QCheckBox("Top patterns"), "Top patterns")
        self._with_patterns.setChecked(parts.pipeline is not None)
        self._with_patterns.setEnabled(parts.pipeline is not None)
        self._count = _number("Patterns of each class", count, 3)
        self._pictures = chooser("Pictures", "Which pictures are shown with their evidence", 20)
        if parts.pipeline is not None:
            self._pictures.addItem("Good examples", 1)
        if selected:
            first = f"First {MOST_PICTURES} of " * (selected > MOST_PICTURES)
            self._pictures.addItem(first + count_of(selected, "selected picture"), _SELECTED)
            self._pictures.setCurrentIndex(self._pictures.count() - 1 if is_meant else 0)
        self._pictures.addItem("None", _NONE)
        self._each = _number("Examples of each class", each, 4)
        hint = "To show other pictures, select them on Images or Classify first."
        self._status = label(wrap=True)
        self._save = button("Save…", self._ask_and_save, "As PNG or SVG", "primary")
        self._save.setDefault(True)
        self._preview = described(label(), "Preview of the figure")
        self._preview.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setWidget(self._preview)
        scroll.setMinimumWidth(_PREVIEW_WIDTH)
        choices = panel(
            column(
                self._with_patterns,
                self._count,
                label("Pictures with their evidence"),
                self._pictures,
                self._each,
                label(hint, "muted", wrap=True),
                None,
                self._status,
                row(button("Cancel", self.reject), self._save),
            )
        )
        choices.setFixedWidth(230)
        self.setLayout(row((scroll, 1), choices, margin=12, spacing=12))
        self.resize(self.minimumSizeHint().width(), window.height() - 60)
        for changed in (self._count.valueChanged, self._each.valueChanged):
            changed.connect(self._draw)
        self._with_patterns.toggled.connect(self._draw)
        self._pictures.currentIndexChanged.connect(self._draw)
        self.finished.connect(self._stop)
        self._draw()

    def _figure(self) -> Callable[[Progress], Figure] | None:
        """What makes the figure as it is chosen now, if any part is."""
        kind = self._pictures.currentData()
        count = self._count.value() * self._with_patterns.isChecked()
        each = self._each.value() if kind > 0 else kind
        return partial(self._parts.figure, count, each) if count or each else None

    def _draw(self) -> None:
        self._count.setEnabled(self._with_patterns.isChecked())
        self._each.setEnabled(self._pictures.currentData() > 0)
        figure = self._figure()
        self._save.setEnabled(figure is not None)
        self._status.setText("Drawing…" if figure else "Choose patterns, pictures or both.")
        if figure is None:
            self._stop()
            self._preview.clear()
        else:
            self._drawing.request(partial(_preview, figure, self.devicePixelRatioF()))

    def _stop(self) -> None:
        self._drawing.cancel()

    def _show(self, preview: tuple[QImage, str]) -> None:
        image, warning = preview
        self._preview.setPixmap(QPixmap.fromImage(image))
        height = round(180 * image.height() / image.width())
        self._status.setText(f"180 × {height} mm, at {PRINT_DPI} dots an inch. {warning}".strip())

    def _show_error(self, error: Exception) -> None:
        self._preview.clear()
        self._status.setText("It could not be drawn.")
        self._session.jobs.failed.emit(error)

    def _ask_and_save(self) -> None:
        path = ask_save_path(self, "Save the figure", self._stem, FIGURE_KINDS)
        if path is not None and (figure := self._figure()) is not None:
            start_saving(self._session, "Saving the figure", path, partial(_write, figure))
            self.accept()


def _parts_of(window: Workspace) -> tuple[_Parts, int, bool]:
    """Also how many pictures are selected, and whether the user seems to mean those."""
    session, selection = window.session, window.session.selection.current
    study, document = session.training.study, session.document
    has_results = session.training.completed is not None and session.kind.has_pictures
    answers = window.classify.board.chosen if selection.classification else ()
    classified = [one for one in answers if one.files]
    images = selection.marked if has_results else ()
    parts = _Parts(
        document.pipeline if has_results else None,
        document.loaded_model,
        [study.dataset.names[image] for image in images[:MOST_PICTURES]] if study else [],
        classified[:MOST_PICTURES],
        session.workers,
    )
    # One image is always selected, and alone would leave most of its panel empty.
    is_meant = window.classify.isVisible() if classified else window.images.isVisible()
    return parts, len(classified or images), is_meant and len(images) != 1


def _number(name: str, value: int, most: int) -> QSpinBox:
    return described(QSpinBox(suffix=" of each class", minimum=1, maximum=most, value=value), name)


def _why(model: Model, one: Classification) -> Explanation:
    return model.explain_bag(*bag_and_regions(model, one), one.files, case_of(model, one))


def _preview(
    figure: Callable[[Progress], Figure], density: float, progress: Progress
) -> tuple[QImage, str]:
    content, warning = figure(progress).drawn("png", _PREVIEW_DPI * density)
    image = QImage.fromData(content)
    image.setDevicePixelRatio(density)
    return image, warning


def _write(figure: Callable[[Progress], Figure], path: Path, progress: Progress) -> None:
    figure(progress).save(path, progress)
