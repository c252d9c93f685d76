"""Turning a figure's panels into a PNG or an SVG file."""

from dataclasses import dataclass
from pathlib import Path

from milviewer.core.errors import MilviewerError
from milviewer.core.files import replacing
from milviewer.core.phrases import quoted
from milviewer.core.progress import Progress
from milviewer.workflow.evaluation.predictions import answered_classes
from milviewer.workflow.export.figure.panels import (
    PatternPanel,
    PicturePanel,
    good_examples,
    refuse_table,
    top_patterns,
    usual_counts,
)
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers

FIGURE_KINDS = {"PNG picture": ".png", "SVG drawing": ".svg"}
PRINT_DPI = 300


@dataclass(frozen=True, eq=False)
class Figure:
    classes: tuple[str, ...]
    """In the order of their colours."""
    patterns: PatternPanel | None
    pictures: PicturePanel | None

    def drawn(self, kind: str = "png", dpi: float = PRINT_DPI) -> tuple[bytes, str]:
        """The file's content, and a warning if it is a PNG that lacks some letters."""
        from milviewer.workflow.export.figure.layout import lay_out
        from milviewer.workflow.export.figure.sheet import new_sheet

        with new_sheet() as sheet:
            height = lay_out(sheet, self.classes, self.patterns, self.pictures)
            content = sheet.saved(height, kind, dpi)
        if kind == "svg" or not sheet.lacking:
            return content, ""
        return content, (
            f"No font here has {quoted(''.join(sorted(sheet.lacking)))}, so a PNG shows boxes: "
            "save the figure as SVG, which keeps the text."
        )

    def save(self, path: Path, progress: Progress) -> str:
        """Whole or not at all. Gives the warning of `drawn`."""
        progress.start("Drawing the figure")
        content, warning = self.drawn(_kind_of(path))
        progress.check()
        with replacing(path) as file:
            file.write(content)
        return warning


def write_figure(
    study: Completed, path: Path, progress: Progress, workers: Workers = ALL_CORES
) -> str:
    """The usual figure: top patterns, and good examples. Gives the warning of `Figure.drawn`."""
    refuse_figure(study, path)
    count, each = usual_counts(len(study.model.classes))
    patterns = top_patterns(study, count, workers, progress)
    pictures = good_examples(study, each, workers, progress)
    return Figure(answered_classes(study), patterns, pictures).save(path, progress)


def refuse_figure(study: Study, path: Path) -> None:
    """What `write_figure` would refuse only after the long work."""
    refuse_table(study)
    _kind_of(path)
    folders = {place.resolve() for place in study.source.places.values()}
    if path.exists() and folders.intersection(path.resolve().parents):
        raise MilviewerError(
            f"{path} lies among the pictures, and would be lost: choose another name."
        )


def _kind_of(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in FIGURE_KINDS.values():
        raise MilviewerError(f"A figure is PNG or SVG: end {path.name} with .png or .svg.")
    return suffix[1:]
