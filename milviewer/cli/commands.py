"""What each command does."""

import argparse
import io
import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import asdict, replace
from pathlib import Path

from milviewer.cli.arguments import settings_of
from milviewer.cli.bar import progress_bar
from milviewer.cli.outputs import refuse_bad_output
from milviewer.cli.results import account_text, evaluation_text, skipped_text
from milviewer.cli.text import printable, say, tell
from milviewer.cli.watching import Log, json_lines, keep_watching, refuse_unwatchable
from milviewer.core.errors import MilviewerError
from milviewer.core.files import deferring_files_in_use
from milviewer.core.phrases import command_line, count_of, listed
from milviewer.core.progress import Progress
from milviewer.data.cache import Cache
from milviewer.data.tables.csv_output import write_csv
from milviewer.vision.backbones.weights import backbone_on_machine, install_backbone
from milviewer.vision.regions.settings import RegionSettings
from milviewer.workflow.evaluation.trade_off import catch_warning
from milviewer.workflow.export.figure.writing import FIGURE_KINDS
from milviewer.workflow.export.masks import MaskFolder, write_spots
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.export.summaries import results_as_data
from milviewer.workflow.inference.classifying import (
    Classification,
    classification_header,
    classification_rows,
    classify,
)
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.inference.model import load_model
from milviewer.workflow.inference.watching import FolderWatch
from milviewer.workflow.inputs.checking import account_of, check, normal_notes
from milviewer.workflow.inputs.study import Study
from milviewer.workflow.pipeline.pipeline import Pipeline
from milviewer.workflow.pipeline.workers import Workers, awaited
from milviewer.workflow.runs import (
    open_pipeline,
    publish,
    refuse_publishing,
    refuse_two_ways,
    with_marks,
)
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX


def run(line: argparse.Namespace) -> None:
    commands = {
        "demo": _demo,
        "check": _check,
        "train": _train,
        "evaluate": _evaluate,
        "classify": _classify,
        "cache": _cache,
    }
    with deferring_files_in_use() as held:
        with progress_bar() as progress:
            result = commands[line.command](line, progress)
        # The result of train says where the model was saved.
        if result and not (held and line.command == "train"):
            say(result, sys.stdout)


def _demo(line: argparse.Namespace, progress: Progress) -> str:
    from milviewer.workflow.demo.writing import write_demo

    demo = write_demo(line.folder, abs(line.seed), progress)
    return f"Wrote the demo to {demo.images}. Try: {command_line(['milviewer', str(demo.images)])}"


def _check(line: argparse.Namespace, progress: Progress) -> str:
    study = open_pipeline(line.data, line.labels, None, settings_of(line), progress).study
    account = check(study, Workers(line.jobs), progress)
    return json.dumps(asdict(account), indent=2) if line.json else account_text(account, study.noun)


def _train(line: argparse.Namespace, progress: Progress) -> str:
    refuse_bad_output(line.output, [MODEL_SUFFIX], line.data, *line.labels, line.marks)
    workers = Workers(line.jobs)
    study = _opened(line, progress).trained(progress, workers)
    warning = catch_warning(study, study.settings.normal.catch)
    _tell_of_data(study, (*account_of(study).notes, *filter(None, [warning])))
    model = with_example_crops(study, progress, workers) if line.crops else study.model
    model.save(line.output)
    return (
        f"Learned {count_of(len(model.learner.patterns), 'pattern')} for "
        f"{count_of(len(model.classes), 'class')} from "
        f"{count_of(len(study.cases.firsts(study.training)), study.unit)}, and saved {line.output}."
    )


def _evaluate(line: argparse.Namespace, progress: Progress) -> str:
    refuse_two_ways(settings_of(line), line.test, line.splits)
    inputs = (line.data, *line.labels, line.test, line.splits, line.marks)
    refuse_bad_output(line.report, [], *inputs)
    refuse_bad_output(line.figure, FIGURE_KINDS.values(), *inputs)
    workers = Workers(line.jobs)
    pipeline = _opened(line, progress, line.test, line.splits)
    refuse_publishing(pipeline.study, line.report, line.figure)
    study = pipeline.evaluated(progress, workers)
    _tell_of_data(study, (*study.news, *study.dataset.notes, *normal_notes(study)))
    if warning := publish(pipeline, line.report, line.figure, progress, workers):
        tell(warning)
    return json.dumps(results_as_data(study), indent=2) if line.json else evaluation_text(study)


def _classify(line: argparse.Namespace, progress: Progress) -> str:
    output = None if line.output == Path("-") else line.output
    for table in (output, line.spots):
        refuse_bad_output(table, [".csv", ".tsv", ".txt"], line.model, *line.paths)
    if output and line.spots and output.resolve() == line.spots.resolve():
        raise MilviewerError(
            f"{output} cannot hold both the answers and the spots: name two files."
        )
    model, workers = load_model(line.model), Workers(line.jobs)
    if not any(map(os.path.lexists, line.paths)):
        raise MilviewerError(f"There is nothing at {line.paths[0]}: check the path.")
    if model.kind.has_pictures:
        _ready_backbone(model.settings.regions, line.weights, progress)
    elif drawn := [name for name in ("overlays", "masks", "spots") if getattr(line, name)]:
        raise MilviewerError(f"A bag table has no pictures to draw on: leave out --{drawn[0]}.")
    if line.watch:
        refuse_unwatchable(model, line.paths)
    asked = ((OverlayFolder, line.overlays), (MaskFolder, line.masks))
    drawings = [kind(place, model, line.paths) for kind, place in asked if place is not None]
    if line.watch:
        watch = FolderWatch(line.paths)
        for place in filter(None, (line.overlays, line.masks)):
            watch.pass_over(place)
        with Log(model, output, line.spots, line.json) as log:
            keep_watching(watch, model, drawings, log, workers, progress)
        return ""
    classifications = classify(model, line.paths, progress, workers)
    for pictures in drawings:
        classifications = _drawing(classifications, pictures, workers, progress)
    answers = [replace(one, bag=None, regions=None) for one in classifications]
    if partial := [one.name for one in answers if one.is_partial]:
        tell(f"Only the first frame or page was read of {listed(partial, at_most=3)}.")
    if line.spots is not None:
        write_spots(line.spots, answers)
    # Standard output waits until the progress bar, which may share its terminal, has gone.
    text = io.StringIO()
    write_csv(output or text, classification_header(model), classification_rows(model, answers))
    if failed := sum(one.problem is not None for one in answers):
        tell(f"{count_of(failed, 'file')} could not be read: see the column named error.")
    printed = "".join(json_lines(model, answers)) if line.json else text.getvalue()
    return printed.removesuffix("\n")


def _drawing(
    classifications: Iterator[Classification],
    overlays: OverlayFolder,
    workers: Workers,
    progress: Progress,
) -> Iterator[Classification]:
    with workers.threads() as pool:
        saving: list[Future[None]] = []
        for classification in classifications:
            if classification.problem is None:
                saving.append(
                    pool.submit(overlays.save, classification, overlays.reserve(classification))
                )
            if len(saving) > 2 * workers.cores:
                awaited(saving.pop(0), progress)
            yield classification
        for future in saving:
            awaited(future, progress)


def _cache(line: argparse.Namespace, progress: Progress) -> str:
    cache = Cache()
    if line.clear:
        cache.clear()
    return f"{cache.folder}: {cache.size() / 1e6:,.1f} MB of at most {cache.limit / 1e6:,.0f} MB"


def _opened(
    line: argparse.Namespace,
    progress: Progress,
    test: Path | None = None,
    splits: Path | None = None,
) -> Pipeline:
    settings = settings_of(line)
    pipeline = open_pipeline(line.data, line.labels, None, settings, progress, test, splits)
    pipeline = with_marks(pipeline, line.marks, progress)
    pipeline.study.refuse_obstacle()
    if pipeline.study.kind.has_pictures:
        _ready_backbone(pipeline.study.settings.regions, line.weights, progress)
    return pipeline


def _ready_backbone(settings: RegionSettings, weights: Path | None, progress: Progress) -> None:
    if not settings.uses_backbone:
        return
    network = settings.network
    if weights is not None:
        install_backbone(progress, weights, network)
    elif not backbone_on_machine(network):
        tell(f"Downloading {network.title} ({network.megabytes} MB) from huggingface.co, once.")


def _tell_of_data(study: Study, notes: tuple[str, ...]) -> None:
    for note in notes:
        tell(printable(note))
    if study.dataset.skipped:
        tell(skipped_text(study.dataset.skipped))
