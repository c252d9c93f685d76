"""A replay as an animated GIF. The window's thread draws the plots, and a job does the rest."""

import math
from collections.abc import Iterator
from concurrent.futures import Future, wait
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage
from milviewer.core.files import replacing
from milviewer.core.progress import Progress
from milviewer.gui.app.theme import Colours
from milviewer.gui.background.pixmaps import as_image
from milviewer.gui.pages.prototypes.narration import caption, headline
from milviewer.gui.pages.prototypes.objective import ObjectivePlot
from milviewer.gui.pages.prototypes.playback import CHANGED, Playback
from milviewer.gui.pages.prototypes.replay_plot import ReplayPlot
from milviewer.gui.pages.prototypes.transport import REST_SECONDS, STEP_SECONDS
from milviewer.gui.state.session import Session

_FONT_PIXELS = 14
_WIDTH, _HEIGHT = 840, 540
_TITLE = QRectF(16, 12, 808, 24)
_PLANE = QRectF(16, 42, 528, 420)
_OBJECTIVE = QRectF(560, 42, 264, 216)
_MATCHES = QRectF(560, 268, 264, 194)
_CAPTION = QRectF(16, 472, 808, 64)
_CROP, _CROP_STEP, _COLUMNS, _ROWS = 60, 68, 4, 2
_FRAMES_OF_A_STEP = 18
_MOST_FRAMES = 360
_LAST_REST_SECONDS = 3.0
_PALETTE_FRAMES = 6


class Recorder(QWidget):
    """Hidden copies of the replay's plots, from which a job can ask for pictures."""

    requested = Signal(object, float, object)

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self._plane, self._objective = ReplayPlot(session), ObjectivePlot(session)
        for plot, box in ((self._plane, _PLANE), (self._objective, _OBJECTIVE)):
            plot.setParent(self)
            plot.setGeometry(box.toRect())
        self.hide()
        self.grab()  # A hidden widget is laid out only when it is first painted.
        self.requested.connect(self._draw)

    def write_gif(
        self, playback: Playback, colours: Colours, path: Path, progress: Progress
    ) -> None:
        """For a job to call."""
        try:
            _write(
                _Frames(self, playback, colours, progress), playback.replay.steps, path, progress
            )
        finally:
            self.requested.emit(None, 0, Future())  # The plots would hold on to the dataset.

    def _draw(self, playback: Playback | None, time: float, answer: Future[list[QImage]]) -> None:
        self._plane.show_moment(playback, time)
        self._objective.show_moment(playback.replay if playback else None, time)
        answer.set_result([plot.grab().toImage() for plot in (self._plane, self._objective)])


def _write(drawn: "_Frames", steps: int, path: Path, progress: Progress) -> None:
    times, durations = zip(*_timetable(steps), strict=True)
    progress.start("Drawing the animation", len(times))
    # One palette for all frames, so that nothing flickers and only what moves is stored.
    samples = np.linspace(1, steps, _PALETTE_FRAMES).astype(int) | 1
    strip = np.concatenate([drawn.at(time)[::2, ::2] for time in samples.tolist()])
    palette = Image.fromarray(strip).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)

    def frames() -> Iterator[Image.Image]:
        for time in times:
            picture = Image.fromarray(drawn.at(time))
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


class _Frames:
    def __init__(
        self, recorder: Recorder, playback: Playback, colours: Colours, progress: Progress
    ) -> None:
        font = QFont(playback.font.family())
        font.setPixelSize(_FONT_PIXELS)
        font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
        self._recorder, self._playback = recorder, replace(playback, font=font)
        self._colours, self._progress = colours, progress
        self._crops: dict[int, QImage] = {}

    def at(self, time: float) -> Pixels:
        playback, step, plots = self._playback, math.ceil(time), Future[list[QImage]]()
        self._progress.check()
        self._recorder.requested.emit(playback, time, plots)
        while not wait([plots], timeout=0.05).done:
            self._progress.check()
        image = QImage(_WIDTH, _HEIGHT, QImage.Format.Format_RGB32)
        image.fill(QColor(self._colours.surface))
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            for box, plot in zip((_PLANE, _OBJECTIVE), plots.result(), strict=True):
                painter.drawImage(box, plot)
            self._write(painter, _TITLE, f"{playback.title}  ·  {playback.extent}", bold=True)
            self._write(painter, _MATCHES, "Matches", bold=True)
            self._paint_matches(painter, step)
            self._write(painter, _CAPTION, headline(playback.replay, step), bold=True)
            painter.setFont(playback.font)
            text = caption(playback.replay, step, playback.nouns)
            painter.drawText(_CAPTION.adjusted(0, 22, 0, 0), Qt.TextFlag.TextWordWrap, text)
        image.convertTo(QImage.Format.Format_RGB888)
        return np.frombuffer(image.constBits(), np.uint8).reshape(_HEIGHT, _WIDTH, 3).copy()

    def _paint_matches(self, painter: QPainter, step: int) -> None:
        playback, replay = self._playback, self._playback.replay
        matches, changed = replay.matches(step), replay.changed(step)
        for position, bag in enumerate(replay.liveliest_bags[: _COLUMNS * _ROWS].tolist()):
            down, across = divmod(position, _COLUMNS)
            box = QRectF(across * _CROP_STEP, 26 + down * (_CROP_STEP + 18), _CROP, _CROP)
            box.translate(_MATCHES.topLeft())
            painter.fillRect(box, QColor(self._colours.raised))
            if step:
                painter.drawImage(box, self._crop(int(matches[bag])))
            if changed[bag]:
                painter.setPen(QPen(QColor(CHANGED), 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(box)
            title = playback.match_title(bag, bool(changed[bag]))
            self._write(painter, box.translated(0, _CROP + 3), title, size=0.85)

    def _write(
        self, painter: QPainter, box: QRectF, text: str, size: float = 1, bold: bool = False
    ) -> None:
        painter.setFont(self._playback.sized_font(size, bold))
        painter.setPen(QColor(self._colours.text))
        fitted = painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideMiddle, int(box.width())
        )
        painter.drawText(box, Qt.TextFlag.TextSingleLine, fitted)

    def _crop(self, point: int) -> QImage:
        if point not in self._crops:
            try:
                image = as_image(self._playback.crop(point, _CROP).draw())
            except UnreadableImage:
                image = QImage()
            self._crops[point] = image
        return self._crops[point]
