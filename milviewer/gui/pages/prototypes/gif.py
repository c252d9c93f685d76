"""A replay as an animated GIF. The window's thread draws the plots, and a job does the rest."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from time import sleep

import numpy as np
from PIL import Image
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Pixels
from milviewer.core.files import replacing
from milviewer.core.progress import Progress
from milviewer.gui.pages.prototypes.matches import MatchRows
from milviewer.gui.pages.prototypes.narration import caption, headline
from milviewer.gui.pages.prototypes.objective import ObjectivePlot
from milviewer.gui.pages.prototypes.playback import Playback
from milviewer.gui.pages.prototypes.replay_plot import ReplayPlot
from milviewer.gui.pages.prototypes.transport import REST_SECONDS, STEP_SECONDS
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column, panel, row
from milviewer.gui.widgets.text import ElidedLabel, label

_FONT_PIXELS = 14
_WIDTH, _HEIGHT = 840, 660
_CROP, _COLUMNS = 106, 7
_FRAMES_OF_A_STEP = 18
_MOST_FRAMES = 360
_LAST_REST_SECONDS = 3.0
_PALETTE_FRAMES = 6
_POLL_SECONDS = 0.05


class Recorder(QWidget):
    """A hidden copy of the player, which paints the frames that a job asks for."""

    requested = Signal(object, float, object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._session = session
        self._plane, self._objective = ReplayPlot(session), ObjectivePlot(session)
        self._plane.font_pixels = _FONT_PIXELS
        self._title, self._headline = ElidedLabel(role="heading"), ElidedLabel(role="heading")
        self._caption, self._matches = label(wrap=True), MatchRows(session)
        self._caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._caption.setFixedHeight(3 * _FONT_PIXELS)
        self._matches.now.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._matches.set_side(_CROP)
        plots = row((self._plane, 3), (self._objective, 2), spacing=16)
        parts = column(
            self._title, self._matches, self._headline, self._caption, (plots, 1), margin=14
        )
        self._frame = panel(parts, "page")
        self._frame.setStyleSheet(f"QLabel {{ font-size: {_FONT_PIXELS}px }}")
        self._frame.setParent(self)
        self._frame.setFixedSize(_WIDTH, _HEIGHT)
        self.hide()
        self._frame.grab()  # A hidden widget is laid out only when it is first painted.
        self.requested.connect(self._draw)

    def write_gif(self, playback: Playback, path: Path, progress: Progress) -> None:
        """For a job to call."""
        try:
            _write(partial(self._fetch, playback, progress), playback.replay.steps, path, progress)
        finally:
            self.requested.emit(None, 0, Future())  # The plots would hold on to the dataset.

    def _fetch(self, playback: Playback, progress: Progress, time: float) -> Pixels:
        while True:
            self.requested.emit(playback, time, answer := Future[Pixels | None]())
            while not wait([answer], timeout=_POLL_SECONDS).done:
                progress.check()
            progress.check()
            if (frame := answer.result()) is not None:
                return frame
            sleep(_POLL_SECONDS)

    def _draw(self, playback: Playback | None, time: float, answer: Future[Pixels | None]) -> None:
        """The answer is None while a crop is still on its way."""
        self._plane.show_moment(playback, time)
        self._objective.show_moment(playback.replay if playback else None, time)
        self._matches.show_step(playback, step := math.ceil(time))
        crops = list(map(self._session.pixmaps.get, self._matches.leading_crops(_COLUMNS)))
        if playback is None or any(crop is None for crop in crops):
            answer.set_result(None)
            return
        self._title.setText(f"{playback.title}  ·  {playback.extent}")
        self._headline.setText(headline(playback.replay, step))
        self._caption.setText(caption(playback.replay, step, playback.study.bag_kind))
        self._frame.render(image := QImage(_WIDTH, _HEIGHT, QImage.Format.Format_RGB32))
        image.convertTo(QImage.Format.Format_RGB888)
        answer.set_result(
            np.frombuffer(image.constBits(), np.uint8).reshape(_HEIGHT, _WIDTH, 3).copy()
        )


def _write(frame: Callable[[float], Pixels], steps: int, path: Path, progress: Progress) -> None:
    times, durations = zip(*_timetable(steps), strict=True)
    progress.start("Drawing the animation", len(times))
    # One palette for all frames, so that nothing flickers and only what moves is stored.
    samples = np.linspace(1, steps, _PALETTE_FRAMES).astype(int) | 1
    strip = np.concatenate([frame(time)[::2, ::2] for time in samples.tolist()])
    palette = Image.fromarray(strip).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)

    def frames() -> Iterator[Image.Image]:
        for time in times:
            picture = Image.fromarray(frame(time))
            yield picture.quantize(palette=palette, dither=Image.Dither.NONE)
            progress.advance()

    rest = frames()
    with replacing(path) as file:
        next(rest).save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=durations,
            loop=0,
            optimize=False,
        )
        progress.check()


def _timetable(steps: int) -> Iterator[tuple[float, int]]:
    """Each frame's time in the replay, and for how many milliseconds it stays."""
    count = max(1, min(_FRAMES_OF_A_STEP, _MOST_FRAMES // steps))
    for frame in range(steps * count + 1):
        rest = _LAST_REST_SECONDS if frame == steps * count else 1.5 * REST_SECONDS
        yield frame / count, round(1000 * (STEP_SECONDS / count if frame % count else rest))
