"""Draws a moment of a replay in its plane: the instances, the matches and the prototype."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.core.arrays import Floats
from milviewer.gui.pages.prototypes.marks import (
    CROWD,
    draw_diamond,
    draw_dots,
    draw_line,
    draw_ring,
    draw_segments,
    pen,
)
from milviewer.gui.pages.prototypes.reel import CHANGED, Reel, faded
from milviewer.learning.inspection.replay import Moment

START_RADIUS = 12

_MARGIN = 22
_MOST_RINGS = 60
_CENTRED = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, eq=False)
class View:
    """Between the plane and pixels. Both axes share one scale, so that nothing is distorted."""

    box: QRectF
    centre: Floats
    scale: float

    @classmethod
    def around(cls, places: Floats, box: QRectF, text_height: float) -> "View":
        """The view that holds these places, clear of a line of text above and below."""
        low, high = places.min(axis=0), places.max(axis=0)
        room = np.array([box.width(), box.height() - 2 * text_height]) - 2 * _MARGIN
        crowding = float(((high - low) / np.maximum(room, 1)).max())
        return cls(box, (low + high) / 2, 1 / crowding if crowding > 1e-8 else 100.0)

    def pixels(self, places: Floats) -> Floats:
        return self._middle + (places - self.centre) * self._scales

    def place(self, pixel: Floats) -> Floats:
        return self.centre + (pixel - self._middle) / self._scales

    @property
    def _scales(self) -> Floats:
        return np.array([self.scale, -self.scale])

    @property
    def _middle(self) -> Floats:
        return np.array([self.box.center().x(), self.box.center().y()])


def whole_view(reel: Reel, box: QRectF, *more: Floats) -> View:
    places = np.concatenate([reel.replay.points, reel.replay.own.path, *more])
    return View.around(places, box, reel.font.pixelSize())


def dot_size(reel: Reel, view: View) -> float:
    room = min(view.box.width(), view.box.height())
    if reel.numbered:
        return float(np.clip(room / 22, 15, 28))
    return float(np.clip(room / 4 / np.sqrt(len(reel.replay.points)), 3, 11))


def paint_backdrop(painter: QPainter, reel: Reel, view: View) -> None:
    """What stays the same throughout a replay."""
    colours, replay = reel.colours, reel.replay
    painter.setPen(QColor(colours.border))
    painter.setBrush(QColor(colours.window))
    painter.drawRoundedRect(view.box.adjusted(0.5, 0.5, -0.5, -0.5), 8, 8)
    if not reel.numbered:
        size = 0.8 * dot_size(reel, view)
        draw_dots(painter, view.pixels(replay.points), faded(colours.muted, 0.45), size)
    note = "True distances: what looks nearest is nearest"
    if not replay.plane.exact:
        note = f"{len(replay.plane.origin)} dimensions, flattened: the nearest may not look it"
    painter.setFont(reel.sized_font(0.85))
    painter.setPen(QColor(colours.muted))
    painter.drawText(view.box.adjusted(10, 0, 0, -6), Qt.AlignmentFlag.AlignBottom, note)
    _paint_legend(painter, reel, view.box)


def paint_moment(painter: QPainter, reel: Reel, view: View, time: float) -> None:
    moment = reel.replay.moment(time)
    if moment.step:
        _paint_matches(painter, reel, view, moment)
    if reel.numbered:
        _paint_numbers(painter, reel, view, moment)
    if reel.replay.original is not None:
        _paint_models_run(painter, reel, view)
    colours = reel.colours
    trail = view.pixels(np.vstack([reel.replay.path[: moment.step : 2], moment.place]))
    draw_line(painter, trail, pen(colours.window, 5))
    draw_line(painter, trail, pen(colours.text, 2))
    draw_dots(painter, trail[:-1], QColor(colours.text), 6)
    paint_start(painter, reel, view.pixels(reel.replay.path))
    draw_diamond(painter, trail[-1], 9, colours.text, colours.window)


def paint_start(painter: QPainter, reel: Reel, path: Floats) -> None:
    """The handle at the beginning of a path in pixels."""
    draw_ring(painter, path[0], START_RADIUS, pen(reel.colours.text, 1.5))
    _paint_tag(painter, reel, path[0], path[-1], "start", reel.colours.text)


def _paint_matches(painter: QPainter, reel: Reel, view: View, moment: Moment) -> None:
    replay, accent, size = reel.replay, reel.colours.accent, dot_size(reel, view)
    changed = replay.changed(moment.step)
    hub, tips = view.pixels(moment.place), view.pixels(moment.tips)
    opacity = float(np.clip(3.5 / np.sqrt(len(tips)), 0.06, 0.6))
    draw_segments(painter, hub, tips[~changed], faded(accent, opacity), 1.3)
    left = view.pixels(replay.points[replay.matches(moment.step - 1)[changed]])
    if len(left) <= _MOST_RINGS:
        for old, tip in zip(left, tips[changed], strict=True):
            draw_line(painter, np.array([old, tip]), pen(faded(CHANGED, 0.55), 1, dashed=True))
            draw_ring(painter, tip, size / 2 + 3, pen(CHANGED, 1.5))
    draw_segments(painter, hub, tips[changed], faded(CHANGED, min(1, 4 * opacity)), 2)
    if not reel.numbered and len(tips) <= 2 * CROWD:
        draw_dots(painter, tips[~changed], QColor(accent), size)
    if not reel.numbered and len(left) <= 2 * CROWD:
        draw_dots(painter, tips[changed], QColor(CHANGED), size)


def _paint_numbers(painter: QPainter, reel: Reel, view: View, moment: Moment) -> None:
    replay, colours, size = reel.replay, reel.colours, dot_size(reel, view)
    reached = moment.step if moment.share > 0.85 else moment.step - 1
    matched = set(replay.matches(reached).tolist()) if reached > 0 else set()
    new = set(replay.matches(moment.step)[replay.changed(moment.step)].tolist())
    painter.setFont(reel.sized_font(0.58 * size / reel.font.pixelSize(), bold=True))
    for point, (x, y) in enumerate(view.pixels(replay.points).tolist()):
        fill, edge, ink = colours.surface, colours.muted, colours.muted
        if point in matched:
            fill = edge = CHANGED if point in new else colours.accent
            ink = colours.on_accent
        box = QRectF(x - size / 2, y - size / 2, size, size)
        painter.setPen(QColor(edge))
        painter.setBrush(QColor(fill))
        painter.drawEllipse(box)
        painter.setPen(QColor(ink))
        painter.drawText(box, _CENTRED, str(replay.owners[point] + 1))


def _paint_models_run(painter: QPainter, reel: Reel, view: View) -> None:
    path, colours = view.pixels(reel.replay.own.path[::2]), reel.colours
    draw_line(painter, path, pen(colours.muted, 1.5, dashed=True))
    draw_diamond(painter, path[-1], 8, colours.window, colours.muted)
    if not reel.replay.ends_as_model:
        rival = view.pixels(reel.replay.path[-1])
        _paint_tag(painter, reel, path[-1], rival, "model's", colours.muted)


def _paint_tag(
    painter: QPainter, reel: Reel, pixel: Floats, shunned: Floats, text: str, ink: str
) -> None:
    """A word above or below ``pixel``, on the side away from ``shunned``."""
    painter.setFont(reel.sized_font(0.85))
    metrics = painter.fontMetrics()
    box = QRectF(0, 0, metrics.horizontalAdvance(text) + 8, metrics.height())
    gap = START_RADIUS + 2 + metrics.height() / 2
    box.moveCenter(QPointF(pixel[0], pixel[1] + (gap if shunned[1] < pixel[1] else -gap)))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(faded(reel.colours.window, 0.8))
    painter.drawRoundedRect(box, 4, 4)
    painter.setPen(QColor(ink))
    painter.drawText(box, _CENTRED, text)


def _paint_legend(painter: QPainter, reel: Reel, box: QRectF) -> None:
    colours = reel.colours
    place = np.array([box.left() + 16, box.top() + 15])
    for text, colour in (
        ("prototype", None),
        (reel.nouns.instance, faded(colours.muted, 0.45)),
        ("match", QColor(colours.accent)),
        ("new match", QColor(CHANGED)),
    ):
        if colour is None:
            draw_diamond(painter, place, 6, colours.text, colours.window)
        else:
            draw_dots(painter, place[None], colour, 7)
        if text == "new match":
            draw_ring(painter, place, 5.5, pen(CHANGED, 1))
        painter.setPen(QColor(colours.muted))
        line = QRectF(place[0] + 9, place[1] - 10, box.width(), 20)
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, text)
        place[0] += painter.fontMetrics().horizontalAdvance(text) + 25
