"""One moment of a replay, plotted in its plane: the instances, the matches and the prototype."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QFont

from milviewer.core.arrays import Floats
from milviewer.gui.pages.prototypes.playback import CHANGED, Playback, faded
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plane import PlanePlot, bounds_of
from milviewer.learning.inspection.replay import Moment

START_RADIUS = 12

_CROWD = 400
"""More lines than this are not antialiased, which would cost the frame rate."""
_MOST_RINGS = 60


class ReplayPlot(PlanePlot):
    """Its items are named layers, which are made on first use and updated in each frame."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, "Replay")
        self.playback: Playback | None = None
        self.time, self.font_pixels = 0.0, self.fontInfo().pixelSize()
        self._layers: dict[str, pg.GraphicsObject] = {}
        self._drawn: list[pg.GraphicsObject] = []
        self._instances = pg.ScatterPlotItem(pen=None)
        self._instances.setCacheMode(self._instances.CacheMode.DeviceCoordinateCache)
        self.view.addItem(self._instances)
        self._key, self._note = (pg.LabelItem(parent=self.view, justify="left") for _ in range(2))
        self._key.setPos(6, 2)
        self._note.anchor((0, 1), (0, 1), (6, 0))
        self.view.sigRangeChanged.connect(self.redraw)

    def show_moment(self, playback: Playback | None, time: float) -> None:
        old, self.playback, self.time = self.playback, playback, time
        if playback and (old is None or playback.replay.problem is not old.replay.problem):
            replay = playback.replay
            # A flattened start often lies far out, where it would run into the key or the note.
            margin = 0.12 if replay.plane.exact else 0.25
            self.extent = bounds_of(
                np.vstack([replay.points, replay.own.path, replay.path]), margin
            )
            self.show_whole()
        if playback is not old:
            self.redraw()
        else:
            self.draw_frame()

    def redraw(self) -> None:
        self.plotItem.setVisible(self.playback is not None)
        if (playback := self.playback) is None:
            return
        self.view.setBackgroundColor(self.look.colours.window)
        self._write_key(playback)
        points = playback.replay.points[: 0 if playback.numbered else None]
        # One dot for each three pixels in sight looks the same as all, and bounds the work.
        low, high = np.transpose(self.view.viewRange())
        points = points[((low <= points) & (points <= high)).all(axis=1)]
        cells = np.round((points - low) / (high - low) * self.size().toTuple() / 3) @ (1, 2**16)
        points = points[np.unique(cells, return_index=True)[1]]
        size, grey = 0.8 * self.dot_size(playback), faded(self.look.colours.muted, 0.45)
        self._instances.setData(pos=points, size=size, brush=grey)
        self.draw_frame()

    def draw_frame(self) -> None:
        before, self._drawn = self._drawn, []
        if self.playback is not None:
            self.draw_layers(self.playback)
        for item in set(before) - set(self._drawn):
            item.hide()

    def draw_layers(self, playback: Playback) -> None:
        replay, colours = playback.replay, self.look.colours
        moment = replay.moment(self.time)
        if moment.step:
            self._draw_matches(playback, moment)
        if playback.numbered:
            self._draw_numbers(playback, moment)
        if replay.original is not None:
            own = replay.own.path[::2]
            self.line("model's path", own, colours.muted, 1.5, dashed=True)
            self.dots("model's end", own[-1:], 18, colours.window, colours.muted, "d")
            if not replay.ends_as_model:
                self.tag("model's", own[-1], replay.path[-1], colours.muted)
        trail = np.vstack([replay.path[: moment.step : 2], moment.place])
        self.line("halo", trail, colours.window, 5)
        self.line("trail", trail, colours.text, 2)
        self.dots("stops", trail[:-1], 6, colours.text)
        self.dots("handle", self.start(playback)[None], 2 * START_RADIUS, None, colours.text)
        self.tag("start", self.start(playback), replay.path[-1], colours.text)
        self.dots("prototype", trail[-1:], 22, colours.text, colours.window, "d")

    def start(self, playback: Playback) -> Floats:
        return np.asarray(playback.replay.path[0])

    def dot_size(self, playback: Playback) -> float:
        room = min(self.width(), self.height())
        if playback.numbered:
            return float(np.clip(room / 22, 15, 28))
        return float(np.clip(room / 4 / np.sqrt(len(playback.replay.points)), 3, 11))

    def line(
        self, name: str, places: Floats, colour: QColor | str, width: float, *, dashed: bool = False
    ) -> None:
        pen = self.pen(colour, width, dashed=dashed)
        self._layer(name, pg.PlotCurveItem).setData(*places.T, pen=pen)

    def segments(
        self,
        name: str,
        starts: Floats,
        ends: Floats,
        colour: QColor | str,
        width: float,
        *,
        dashed: bool = False,
    ) -> None:
        places = np.stack(np.broadcast_arrays(starts, ends), axis=1).reshape(-1, 2)
        # Qt strokes separate lines of one device pixel many times faster than any others.
        pen = self.pen(colour, width if len(ends) <= _CROWD / 8 else 0, dashed=dashed)
        item = self._layer(name, pg.PlotCurveItem)
        item.setSegmentedLineMode("on")
        item.setData(*places.T, pen=pen, connect="pairs", antialias=len(ends) <= _CROWD)

    def dots(
        self,
        name: str,
        places: Floats,
        size: float,
        fill: str | None,
        edge: str | None = None,
        symbol: str = "o",
    ) -> None:
        item, pen = self._layer(name, pg.ScatterPlotItem), edge and self.pen(edge, 1.5)
        # New pens and brushes in each frame would fill pyqtgraph's cache of symbols.
        if item.property("style") != (style := f"{size} {fill} {edge}"):
            item.setProperty("style", style)
            item.setData(size=size, brush=fill, pen=pen, symbol=symbol)
        item.setData(pos=places)

    def tag(self, text: str, place: Floats, shunned: Floats, ink: str) -> None:
        """A word beside ``place``, away from ``shunned``. Above or below, it would hit the key."""
        item = self._text(f"tag {len(self._drawn)}", text, place, ink)
        item.setFont(self._font(0.85 * self.font_pixels))
        item.fill = pg.mkBrush(faded(self.look.colours.window, 0.8))
        item.setAnchor((1.4 if shunned[0] > place[0] else -0.4, 0.5))

    @contextmanager
    def laid_out_for_saving(self) -> Iterator[QSize]:
        """Without the cache, which would put pixels in an SVG file."""
        self._instances.setCacheMode(self._instances.CacheMode.NoCache)
        yield self.size()
        self._instances.setCacheMode(self._instances.CacheMode.DeviceCoordinateCache)

    def _layer(self, name: str, kind: type[pg.GraphicsObject]) -> pg.GraphicsObject:
        """The item of this name, shown above those that this frame has drawn so far."""
        if name not in self._layers:
            self._layers[name] = kind()
            self.view.addItem(self._layers[name], ignoreBounds=True)
        self._drawn.append(item := self._layers[name])
        item.setZValue(len(self._drawn))
        item.show()
        return item

    def _font(self, pixels: float, bold: bool = False) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(round(pixels))
        font.setBold(bold)
        return font

    def _text(self, name: str, text: str, place: Floats, ink: str) -> pg.TextItem:
        item = self._layer(name, pg.TextItem)
        item.textItem.document().setDocumentMargin(1)
        item.setText(text, ink)
        item.setPos(*place.tolist())
        return item

    def _draw_matches(self, playback: Playback, moment: Moment) -> None:
        replay, accent, size = playback.replay, self.look.colours.accent, self.dot_size(playback)
        changed = replay.changed(moment.step)
        kept, new = moment.tips[~changed], moment.tips[changed]
        opacity = float(np.clip(3.5 / np.sqrt(len(changed)), 0.06, 0.6))
        self.segments("spokes", moment.place, kept, faded(accent, opacity), 1.3)
        if len(new) <= _MOST_RINGS:
            old = replay.points[replay.matches(moment.step - 1)[changed]]
            self.segments("changes", old, new, faded(CHANGED, 0.55), 1, dashed=True)
            self.dots("rings", new, size + 6, None, CHANGED)
        self.segments("new spokes", moment.place, new, faded(CHANGED, min(1, 4 * opacity)), 2)
        if not playback.numbered and len(changed) <= 2 * _CROWD:
            self.dots("matches", kept, size, accent)
        if not playback.numbered and len(new) <= 2 * _CROWD:
            self.dots("new matches", new, size, CHANGED)

    def _draw_numbers(self, playback: Playback, moment: Moment) -> None:
        replay, colours, size = playback.replay, self.look.colours, self.dot_size(playback)
        reached = moment.step if moment.share > 0.85 else moment.step - 1
        matched = replay.matches(reached) if reached > 0 else np.empty(0, int)
        new = np.intersect1d(matched, replay.matches(moment.step)[replay.changed(moment.step)])
        self.dots("discs", replay.points, size, colours.surface, colours.muted)
        self.dots("matches", replay.points[matched], size, colours.accent, colours.accent)
        self.dots("new matches", replay.points[new], size, CHANGED, CHANGED)
        font = self._font(0.58 * size, bold=True)
        for point, place in enumerate(replay.points):
            ink = colours.on_accent if point in matched else colours.muted
            item = self._text(f"number {point}", str(replay.owners[point] + 1), place, ink)
            if item.textItem.font() != font:
                item.setFont(font)
                item.setAnchor((0.5, 0.5))

    def _write_key(self, playback: Playback) -> None:
        colours, plane = self.look.colours, playback.replay.plane
        style = {"color": colours.muted, "size": f"{round(0.85 * self.font_pixels)}px"}
        marks = (
            (colours.text, "◆", "prototype"),
            (colours.muted, "●", playback.study.kind.instance),
            (colours.accent, "●", "match"),
            (CHANGED, "●", "new match"),
        )
        entries = (
            f"<nobr><font color='{ink}'>{sign}</font> {of}</nobr>" for ink, sign, of in marks
        )
        note = "True distances: what looks nearest is nearest"
        if not plane.exact:
            note = f"{len(plane.origin)} dimensions, flattened: the nearest may not look it"
        for label, text in ((self._key, " &nbsp; ".join(entries)), (self._note, note)):
            label.item.setTextWidth(self.view.width() - 12)
            label.setText(text, **style)
            label.adjustSize()
