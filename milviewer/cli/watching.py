"""``classify --watch``: each row is written as soon as its picture has an answer."""

import codecs
import json
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from milviewer.cli.text import printable, say, tell
from milviewer.core.errors import Cancelled, MilviewerError, UnreadableImage
from milviewer.core.phrases import count_of, listed
from milviewer.core.progress import Progress
from milviewer.data.tables.csv_output import csv_lines
from milviewer.vision.regions.extractor import make_extractor
from milviewer.workflow.export.masks import SPOT_HEADER, spot_rows
from milviewer.workflow.export.overlays import OverlayFolder
from milviewer.workflow.inference.classifying import (
    Classification,
    classification_header,
    classification_rows,
    judge_images,
)
from milviewer.workflow.inference.model import Model
from milviewer.workflow.inference.watching import FolderWatch
from milviewer.workflow.pipeline.workers import Workers

_NAP_SECONDS = 0.1


def refuse_unwatchable(model: Model, paths: Sequence[Path]) -> None:
    if not model.kind.has_pictures:
        raise MilviewerError("A model of bags takes whole tables: leave out --watch.")
    for path in paths:
        if not path.exists():
            raise MilviewerError(f"There is nothing at {path} to watch: check the path.")


def json_lines(model: Model, answers: Iterable[Classification]) -> Iterator[str]:
    """An object for each row of the table, with null for its empty cells."""
    header = classification_header(model)
    for row in classification_rows(model, answers):
        cells = {key: None if cell == "" else cell for key, cell in zip(header, row, strict=True)}
        cells["unfamiliar"] = cells["unfamiliar"] and cells["unfamiliar"] == "true"
        yield json.dumps(cells) + "\n"


class Log(ExitStack):
    """Standard output, and the tables that grow beside it. An earlier watch's are continued."""

    def __init__(self, model: Model, table: Path | None, spots: Path | None, as_json: bool) -> None:
        super().__init__()
        self._model, self._as_json = model, as_json
        self.count = 0
        header = next(csv_lines([classification_header(model)]))
        with ExitStack() as opening:
            self._table = opening.enter_context(_continued(table, header)) if table else None
            spot_header = next(csv_lines([SPOT_HEADER]))
            self._spots = opening.enter_context(_continued(spots, spot_header)) if spots else None
            self.push(opening.pop_all())
        say("" if as_json else header, sys.stdout, end="")

    def write(self, answer: Classification) -> None:
        """Standard output comes last, so that its reader finds all the rest in place."""
        (row,) = csv_lines(classification_rows(self._model, [answer]))
        for file, text in (
            (self._spots, "".join(csv_lines(spot_rows([answer])))),
            (self._table, row),
        ):
            if file is not None:
                file.write(text.encode())
                file.flush()
        say(next(json_lines(self._model, [answer])) if self._as_json else row, sys.stdout, end="")
        self.count += 1


def keep_watching(
    watch: FolderWatch,
    model: Model,
    drawings: Sequence[OverlayFolder],
    log: Log,
    workers: Workers,
    progress: Progress,
) -> None:
    """Until Ctrl+C, which never falls between a picture's outputs."""
    make_extractor(model.describer().settings).prepare(progress)
    quiet, missing = progress.quiet(), list[str]()
    judge = partial(judge_images, model, progress=quiet, workers=workers)
    with _cancelled_by_signals(progress), suppress(Cancelled):
        tell(f"Watching {listed([*map(str, watch.roots)])}. Ctrl+C stops.")
        while True:
            for answer in watch.step(model, judge, quiet):
                _draw(answer, drawings)
                log.write(answer)
                progress.check()
            if watch.missing != missing:
                missing = watch.missing
                tell(f"Cannot reach {listed(missing)}: waiting." if missing else "Watching again.")
            for _ in range(round(watch.rest / _NAP_SECONDS)):
                progress.check()
                time.sleep(_NAP_SECONDS)
    left = f" {count_of(watch.waiting, 'file')} had no answer yet." * bool(watch.waiting)
    tell(f"Stopped after {count_of(log.count, 'row')}.{left}")


def _draw(answer: Classification, drawings: Sequence[OverlayFolder]) -> None:
    if answer.is_partial:
        tell(f"Only the first frame or page was read of {listed([answer.name])}.")
    try:
        for pictures in drawings if answer.problem is None else ():
            pictures.save(answer, pictures.reserve(answer))
    except UnreadableImage as error:  # It was moved away since it was judged.
        tell(printable(f"Nothing was drawn. {error}"))


@contextmanager
def _continued(path: Path, header: str) -> Iterator[BinaryIO]:
    start = codecs.BOM_UTF8 + header.encode()
    is_begun = path.is_file() and path.stat().st_size > 0
    if is_begun:
        with path.open("rb") as old:
            if old.read(len(start)) != start:
                raise MilviewerError(
                    f"{path} has other columns, so rows cannot be added to it: choose another name."
                )
    with path.open("ab") as file:
        if not is_begun:
            file.write(start if file.seekable() else header.encode())
            file.flush()
        yield file


@contextmanager
def _cancelled_by_signals(progress: Progress) -> Iterator[None]:
    numbers = (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, lambda *_: progress.cancel()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
