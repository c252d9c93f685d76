"""What the map of regions shows: dots, crops, the families' names, and highlights."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QColor, QShowEvent
from PySide6.QtWidgets import QGraphicsPathItem

from milviewer.core.arrays import Floats, Ints
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.pages.clusters.layers import Layer, Style, draw_layer, family_colours
from milviewer.gui.pages.clusters.map_crops import MapCrops
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plane import PlanePlot, bounds_of

_REDRAW_AFTER_MS = 80
_MOST_RINGS = 500
_LONGEST_NAME = 30
_BEHIND_CROPS = 0.3


class MapPlot(PlanePlot):
    def __init__(self, session: Session) -> None:
        self.data: ClusterData | None = None
        super().__init__(session, "Map of regions")
        self.by_class, self._style = False, Style(False, np.empty((0, 3), np.uint8), ())
        self.bins, self.dots, self.crops = pg.ImageItem(), pg.ScatterPlotItem(), MapCrops(session)
        self._discs, self._rings = (pg.ScatterPlotItem(pxMode=False) for _ in range(2))
        self.loop = QGraphicsPathItem()
        self._found, self._picked = pg.ScatterPlotItem(), pg.ScatterPlotItem()
        self._names: dict[int, pg.TextItem] = {}
        below = (self._discs, self.bins, self.dots, self._found, self._rings)
        for item in (*below, self.crops, self._picked, self.loop):
            self.view.addItem(item, ignoreBounds=True)
        self._layers = Latest(session.jobs, self._show_layer)
        self._delay = QTimer(self, singleShot=True, interval=_REDRAW_AFTER_MS)
        self._delay.timeout.connect(self._request_layer)
        self.view.sigTransformChanged.connect(lambda: self._delay.start())
        session.pixmaps.arrived.connect(self.viewport().update)

    def show_data(self, data: ClusterData | None) -> None:
        moved = data is not None and (self.data is None or self.data.map is not data.map)
        self.data = data
        if data is None or moved:
            self._layers.cancel()
            self.crops.show_layer(None)
            for item in (self.bins, self.dots, self._found, self._picked, self._rings):
                item.clear()
        if data is not None and moved:
            centres, radii = data.map.centres, data.map.radii[:, None]
            self.extent = bounds_of(np.vstack([centres - radii, centres + radii]), 0.02)
            self.show_whole()
        self.recolour()

    def recolour(self) -> None:
        """Follow the data, the theme and ``by_class``."""
        if (data := self.data) is None:
            return
        colours, clusters = self.look.colours, data.study.clusters
        style = self._style = self._styled(data)
        used = np.flatnonzero(clusters.sizes)
        brushes = pg.mkBrush(colours.raised)
        if not style.by_class:
            tints = np.array([pg.mkBrush(*colour, 55) for colour in style.colours.tolist()])
            brushes = tints[np.where(data.clusters.ignored > 0.5, -1, clusters.families)[used]]
        sizes = 2.5 * data.map.radii[used]
        self._discs.setData(pos=data.map.centres[used], size=sizes, pen=None, brush=brushes)
        self.loop.setPen(self.pen(colours.accent, 2))
        self.loop.setBrush(pg.mkBrush(f"{colours.accent}20"))
        by = "class" if style.by_class else "family"
        said = f"A disc for each cluster, and a dot for each {data.part}, coloured by its {by}."
        self.save_action.explain(said, data.profiles.classes if style.by_class else ())
        self._write_names(data)
        self._request_layer()

    def highlight(
        self, data: ClusterData, clusters: list[int], rows: Ints, picked: int | None
    ) -> None:
        """Ring some clusters, some regions, and the one that is selected."""
        points, colours = data.map.points, self.look.colours
        sizes, pen = 2.5 * data.map.radii[clusters], self.pen(colours.accent, 1.5)
        self._rings.setData(pos=data.map.centres[clusters], size=sizes, pen=pen, brush=None)
        ring = {"brush": None, "pen": pg.mkPen(colours.accent), "size": 6}
        self._found.setData(pos=points[rows[:_MOST_RINGS]], **ring)
        ring |= {"pen": pg.mkPen(colours.text, width=2), "size": 12}
        self._picked.setData(pos=points[[] if picked is None else [picked]], **ring)

    def family_at(self, pixel: QPointF) -> int | None:
        """The one whose name lies there."""
        shown = ((family, text) for family, text in self._names.items() if text.isVisible())
        return next((n for n, text in shown if text.sceneBoundingRect().contains(pixel)), None)

    def _styled(self, data: ClusterData) -> Style:
        session, classes = self.session, data.profiles.classes
        if by_class := self.by_class and bool(classes):
            colours = [session.colour(name) for name in classes]
            symbols = [session.look.symbol(name) for name in classes]
        else:
            colours = [QColor(*colour) for colour in family_colours(data)]
            symbols = ["o"] * len(colours)
        colours += [session.colour(None), QColor(session.theme.colours.border)]
        rgb = np.array([(one.red(), one.green(), one.blue()) for one in colours], np.uint8)
        return Style(by_class, rgb, (*symbols, "o", "x"))

    def _write_names(self, data: ClusterData) -> None:
        while self._names:
            self.view.removeItem(old := self._names.popitem()[1])
            old.deleteLater()
        colours = self.look.colours
        for family in np.sort(data.families.order).tolist():
            ink = colours.muted if data.families.is_ignored(family) else colours.text
            title = data.families.title(family)[:_LONGEST_NAME]
            edge = colours.border if self._style.by_class else self._style.colours[family].tolist()
            text = pg.TextItem(
                title, ink, anchor=(0.5, 0.5), border=pg.mkPen(edge), fill=colours.surface
            )
            text.textItem.document().setDocumentMargin(1)
            text.hide()
            self._names[family] = text
            self.view.addItem(text, ignoreBounds=True)

    def _place_names(self, layer: Layer) -> None:
        """A name that a larger family's would cover waits until the map is zoomed."""
        taken: list[QRectF] = []
        for family, text in self._names.items():
            x, y = layer.data.map.middle_of(layer.data.study.clusters.of_families(family)).tolist()
            text.setPos(x, layer.crops.between_rows(y))
            box = text.textItem.boundingRect()
            box.moveCenter(self.view.mapViewToScene(text.pos()))
            text.setVisible(free := not any(map(box.intersects, taken)))
            taken += [box] if free else []

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._request_layer()

    def _request_layer(self) -> None:
        self._delay.stop()
        if self.data is not None and self.isVisible():
            box: Floats = np.array(self.view.viewRange()).T
            size = self.view.size().toTuple()
            self._layers.request(partial(draw_layer, self.data, self._style, box, size))

    def _show_layer(self, layer: Layer) -> None:
        if layer.image is None:
            self.bins.clear()
        else:
            box = QRectF(QPointF(*layer.box[0]), QPointF(*layer.box[1]))
            self.bins.setImage(layer.image, levels=(0, 255), rect=box)
        laid_out = layer.data.map
        pixels = self.view.width() / (layer.box[1, 0] - layer.box[0, 0])
        spacing = pixels * np.sqrt(np.pi * (laid_out.radii**2).sum() / len(laid_out.points))
        size = round(float(np.clip(spacing, 3, 9)))
        brushes = np.array([pg.mkBrush(*colour) for colour in layer.style.colours.tolist()])
        symbols = np.array(layer.style.symbols, object)[layer.styles]
        self.dots.setData(
            pos=layer.points, brush=brushes[layer.styles], symbol=symbols, pen=None, size=size
        )
        for item in (self.bins, self.dots):
            item.setOpacity(_BEHIND_CROPS if len(layer.crops.rows) and not self.by_class else 1)
        self.crops.density = self.devicePixelRatioF()
        self.crops.show_layer(layer)
        self._place_names(layer)
