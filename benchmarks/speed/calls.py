"""Every feature called from Python, one after another, as a script would."""

import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from benchmarks.speed.inputs import Pictures
from benchmarks.speed.isolation import peak_memory, timed
from benchmarks.tables import duration, gigabytes
from milviewer import Progress, load_model
from milviewer.data.images.image_files import ImageFiles
from milviewer.gui.pages.images.browsing import ImageData, Query, Subset, arrange
from milviewer.learning.inspection.projection import map_regions
from milviewer.workflow.evaluation.predictions import ImagePredictions
from milviewer.workflow.export.figure.writing import write_figure
from milviewer.workflow.export.report.page import write_report
from milviewer.workflow.inference.classifying import classify
from milviewer.workflow.inference.previews import shown_pixels
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.stages import Completed
from milviewer.workflow.runs import open_pipeline, with_marks
from milviewer.workflow.storage.projects import save_project
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

T = TypeVar("T")

_THUMBNAILS, _THUMBNAIL_SIDE = 20, 128


class _Sheet(dict[str, str]):
    """Each call's time, by its name."""

    def time(self, name: str, call: Callable[[], T]) -> T:
        seconds, result = timed(call)
        self[name] = duration(seconds)
        return result


def time_calls(pictures: Pictures, scratch: Path) -> dict[str, str]:
    sheet, progress = _Sheet(), Progress()
    found = sheet.time("scan", lambda: open_pipeline(pictures.folder, settings=pictures.settings))
    _prepare(sheet, found)
    sheet.time("model", lambda: found.trained(progress))
    study = sheet.time("evaluation", lambda: found.completed(progress))
    _look(sheet, pictures, study)
    _keep(sheet, found, study, scratch)
    _classify(sheet, pictures, study, scratch)
    marked = with_marks(found, pictures.marks(scratch / "marks.csv"), progress)
    sheet.time("new fit after marks", lambda: marked.trained(progress))
    return sheet | {"peak memory": gigabytes(peak_memory())}


def _prepare(sheet: _Sheet, pipeline: Pipeline) -> None:
    """Regions and near-copies, timed by the stages that they announce."""
    begun: dict[str, float] = {}
    progress = Progress(lambda status: _note(begun, status.stage))
    sheet.time("regions and near-copies", lambda: pipeline.prepared(progress))
    for stage, (start, end) in zip(
        begun, pairwise([*begun.values(), time.perf_counter()]), strict=True
    ):
        sheet[f"of which: {stage.lower()}"] = duration(end - start)


def _note(begun: dict[str, float], stage: str) -> None:
    begun.setdefault(stage, time.perf_counter())


def _look(sheet: _Sheet, pictures: Pictures, study: Completed) -> None:
    extraction, clusters, progress = study.extraction, study.clusters, Progress()
    paths = pictures.examples(_THUMBNAILS)
    sheet.time(
        f"{_THUMBNAILS} thumbnails, on one core",
        lambda: [
            shown_pixels(ImageFiles.of(path), _THUMBNAIL_SIDE, extraction.reading) for path in paths
        ],
    )
    regions = (clusters.clustering, extraction.bags.instances, clusters.labels, clusters.families)
    sheet.time("cluster map", lambda: map_regions(*regions, progress))
    data = ImageData(study, study.labelling, ImagePredictions.of(study), study.evaluation)
    sheet.time("filtering by name", lambda: arrange(data, Query(words="12"), None, progress))
    by_pattern = Query(Subset.PATTERN, prototypes=(0,))
    sheet.time("filtering by pattern", lambda: arrange(data, by_pattern, None, progress))


def _keep(sheet: _Sheet, pipeline: Pipeline, study: Completed, scratch: Path) -> None:
    project, progress = scratch / f"saved{PROJECT_SUFFIX}", Progress()

    def reopen() -> Completed:
        return open_pipeline(project).completed(progress)

    sheet.time("report", lambda: write_report(study, scratch / "report.html", progress))
    sheet.time("figure", lambda: write_figure(study, scratch / "figure.png", progress))
    sheet.time("saving the project", lambda: save_project(pipeline, project, progress))
    sheet.time("opening the project", reopen)


def _classify(sheet: _Sheet, pictures: Pictures, study: Completed, scratch: Path) -> None:
    learned, path = study.model, scratch / f"saved{MODEL_SUFFIX}"
    (photo,), folder = pictures.examples(1), pictures.one_class
    sheet.time("saving the model", lambda: learned.save(path))
    model = sheet.time("opening the model", lambda: load_model(path))
    why = sheet.time("explaining one picture", lambda: model.explain(photo))
    sheet.time("its mask", why.mask)
    sheet.time(
        "classifying one class's folder", lambda: list(classify(model, [folder], Progress()))
    )
