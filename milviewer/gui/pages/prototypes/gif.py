"""A replay as an animated GIF. It draws on a QImage, so it runs in any thread."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QImage, QPainter

from milviewer.core.arrays import Pixels
from milviewer.core.errors import UnreadableImage
from milviewer.core.files import replacing
from milviewer.core.progress import Progress
from milviewer.gui.background.pixmaps import as_image
from milviewer.gui.pages.prototypes.marks import pen
from milviewer.gui.pages.prototypes.narration import caption, headline
from milviewer.gui.pages.prototypes.objective import paint_objective
from milviewer.gui.pages.prototypes.reel import CHANGED, Reel
from milviewer.gui.pages.prototypes.scene import paint_backdrop, paint_moment, whole_view
from milviewer.gui.pages.prototypes.transport import REST_SECONDS, STEP_SECONDS

_FONT_PIXELS = 14
_WIDTH, _HEIGHT = 840, 540
_TITLE = QRectF(16, 12, 808, 24)
_STAGE = QRectF(16, 42, 528, 420)
_OBJECTIVE = QRectF(560, 42, 264, 216)
_MATCHES = QRectF(560, 268, 264, 194)
_CAPTION = QRectF(16, 472, 808, 64)
_CROP, _CROP_STEP, _COLUMNS, _ROWS = 60, 68, 4, 2
_FRAMES_OF_A_STEP = 18
_MOST_FRAMES = 360
_LAST_REST_SECONDS = 3.0
_PALETTE_FRAMES = 6


def write_gif(reel: Reel, path: Path, progress: Progress) -> None:
    times, durations = zip(*_timetable(reel.replay.steps), strict=True)
    progress.start("Drawing the animation", len(times))
    font = QFont(reel.font.family())
    font.setPixelSize(_FONT_PIXELS)
    font.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    studio = _Studio(replace(reel, font=font), progress)
    # One palette for all frames, so that nothing flickers and only what moves is stored.
    samples = np.linspace(1, reel.replay.steps, _PALETTE_FRAMES).astype(int) | 1
    sheet = np.concatenate([studio.frame(time)[::2, ::2] for time in samples.tolist()])
    palette = Image.fromarray(sheet).quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)

    def frames() -> Iterator[Image.Image]:
        for time in times:
            picture = Image.fromarray(studio.frame(time))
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


class _Studio:
    def __init__(self, reel: Reel, progress: Progress) -> None:
        self._reel, self._progress = reel, progress
        self._view = whole_view(reel, _STAGE, reel.replay.path)
        self._crops: dict[int, QImage] = {}
        self._backdrop = QImage(_WIDTH, _HEIGHT, QImage.Format.Format_RGB32)
        self._backdrop.fill(QColor(reel.colours.surface))
        with QPainter(self._backdrop) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_backdrop(painter, reel, self._view)
            self._write(painter, _TITLE, f"{reel.title}  ·  {reel.extent}", bold=True)
            self._write(painter, _MATCHES, "Matches", bold=True)

    def frame(self, time: float) -> Pixels:
        self._progress.check()
        reel, image, step = self._reel, self._backdrop.copy(), math.ceil(time)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            paint_moment(painter, reel, self._view, time)
            paint_objective(painter, reel, _OBJECTIVE, time)
            self._paint_matches(painter, step)
            self._write(painter, _CAPTION, headline(reel.replay, step), bold=True)
            painter.setFont(reel.font)
            text = caption(reel.replay, step, reel.nouns)
            painter.drawText(_CAPTION.adjusted(0, 22, 0, 0), Qt.TextFlag.TextWordWrap, text)
        image.convertTo(QImage.Format.Format_RGB888)
        return np.frombuffer(image.constBits(), np.uint8).reshape(_HEIGHT, _WIDTH, 3).copy()

    def _paint_matches(self, painter: QPainter, step: int) -> None:
        reel, replay = self._reel, self._reel.replay
        matches, changed = replay.matches(step), replay.changed(step)
        for position, bag in enumerate(replay.liveliest_bags[: _COLUMNS * _ROWS].tolist()):
            down, across = divmod(position, _COLUMNS)
            box = QRectF(across * _CROP_STEP, 26 + down * (_CROP_STEP + 18), _CROP, _CROP)
            box.translate(_MATCHES.topLeft())
            painter.fillRect(box, QColor(reel.colours.raised))
            if step:
                painter.drawImage(box, self._crop(int(matches[bag])))
            if changed[bag]:
                painter.setPen(pen(CHANGED, 3))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRect(box)
            title = reel.match_title(bag, bool(changed[bag]))
            self._write(painter, box.translated(0, _CROP + 3), title, size=0.85)

    def _write(
        self, painter: QPainter, box: QRectF, text: str, size: float = 1, bold: bool = False
    ) -> None:
        painter.setFont(self._reel.sized_font(size, bold))
        painter.setPen(QColor(self._reel.colours.text))
        fitted = painter.fontMetrics().elidedText(
            text, Qt.TextElideMode.ElideMiddle, int(box.width())
        )
        painter.drawText(box, Qt.TextFlag.TextSingleLine, fitted)

    def _crop(self, point: int) -> QImage:
        if point not in self._crops:
            try:
                image = as_image(self._reel.crop(point, _CROP).draw())
            except UnreadableImage:
                image = QImage()
            self._crops[point] = image
        return self._crops[point]
