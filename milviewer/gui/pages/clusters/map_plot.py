"""What the map of regions shows: discs, dots, prototypes, names and highlights."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsPathItem

from milviewer.core.arrays import Floats, Ints
from milviewer.gui.background.jobs import Latest
from milviewer.gui.pages.clusters.cluster_data import ClusterData
from milviewer.gui.pages.clusters.layers import DotLayer, Style, draw_layer
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.plots.plane import PlanePlot, bounds_of
from milviewer.vision.drawing.palette import cluster_colour

_REDRAW_AFTER_MS = 80
_BIN_PIXELS = 1.5
_MOST_RINGS = 500
_PIXELS_FOR_ALL_MARKS = 20


class MapPlot(PlanePlot):
    def __init__(self, session: Session) -> None:
        self.data: ClusterData | None = None
        super().__init__(session, "Map of regions")
        self.by_class, self._style = False, Style(False, np.empty((0, 3), np.uint8), ())
        self.bins = pg.ImageItem()
        self.dots, self.marks = pg.ScatterPlotItem(), pg.ScatterPlotItem()
        self._discs, self._ring = (pg.ScatterPlotItem(pxMode=False) for _ in range(2))
        self.loop = QGraphicsPathItem()
        self._found, self._picked = pg.ScatterPlotItem(), pg.ScatterPlotItem()
        self._names: list[pg.TextItem] = []
        below = (self._discs, self.bins, self.dots, self._found, self.marks)
        for item in (*below, self._ring, self._picked, self.loop):
            self.view.addItem(item, ignoreBounds=True)
        self._layers = Latest(session.jobs, self._show_layer)
        self._delay = QTimer(self, singleShot=True, interval=_REDRAW_AFTER_MS)
        self._delay.timeout.connect(self._request_layer)
        self.view.sigTransformChanged.connect(lambda: self._delay.start())

    def show_data(self, data: ClusterData | None) -> None:
        moved = data is not None and (self.data is None or self.data.map is not data.map)
        self.data = data
        if data is None or moved:
            self._layers.cancel()
            for item in (self.bins, self.dots, self._found, self._picked):
                item.clear()
        if data is not None and moved:
            centres, radii = data.map.discs.centres, data.map.discs.radii[:, None]
            self.extent = bounds_of(np.vstack([centres - radii, centres + radii]), 0.02)
            self.show_whole()
        self.recolour()

    def recolour(self) -> None:
        """Follow the data, the theme and ``by_class``."""
        if (data := self.data) is None:
            return
        colours = self.look.colours
        discs, used = data.map.discs, np.flatnonzero(data.profiles.sizes)
        sizes = 2.16 * discs.radii[used]
        self._discs.setData(pos=discs.centres[used], size=sizes, pen=None, brush=colours.raised)
        self.loop.setPen(self.pen(colours.accent, 2))
        self.loop.setBrush(pg.mkBrush(f"{colours.accent}20"))
        self._style = self._styled(data)
        by = "class" if self._style.by_class else "cluster"
        said = f"A disc for each cluster, and a dot for each {data.part}, coloured by its {by}."
        self.save_action.explain(f"{said} Outlined marks are prototypes.", data.profiles.classes)
        self._mark_prototypes(data)
        self._write_names(data)
        self._request_layer()

    def highlight(
        self, data: ClusterData, cluster: int | None, rows: Ints, picked: int | None
    ) -> None:
        """Ring a cluster, some regions, and the one that is selected."""
        points, colours = data.map.points, self.look.colours
        ringed = np.array([] if cluster is None else [cluster], int)
        discs, pen = data.map.discs, self.pen(colours.accent, 2)
        sizes = 2.4 * discs.radii[ringed]
        self._ring.setData(pos=discs.centres[ringed], size=sizes, pen=pen, brush=None)
        ring = {"brush": None, "pen": pg.mkPen(colours.accent), "size": 6}
        self._found.setData(pos=points[rows[:_MOST_RINGS]], **ring)
        ring |= {"pen": pg.mkPen(colours.text, width=2), "size": 12}
        self._picked.setData(pos=points[[] if picked is None else [picked]], **ring)

    def _styled(self, data: ClusterData) -> Style:
        session, classes = self.session, data.profiles.classes
        if by_class := self.by_class and bool(classes):
            colours = [session.colour(name) for name in classes]
            symbols = [session.look.symbol(name) for name in classes]
        else:
            colours = [QColor(*cluster_colour(n)) for n in range(len(data.profiles.sizes))]
            symbols = ["o"] * len(colours)
        colours += [session.colour(None), QColor(session.theme.colours.border).darker(115)]
        rgb = np.array([(one.red(), one.green(), one.blue()) for one in colours], np.uint8)
        return Style(by_class, rgb, (*symbols, "o", "x"))

    def _mark_prototypes(self, data: ClusterData) -> None:
        if (model := data.model) is None:
            self.marks.clear()
            return
        classes = model.learner.prototypes.classes
        brushes = np.array([pg.mkBrush(self.look.colour(name)) for name in model.classes])
        symbols = np.array([self.look.symbol(name) for name in model.classes], object)
        pen = pg.mkPen(self.look.colours.text, width=0.8)
        self.marks.setData(
            pos=data.prototypes, brush=brushes[classes], symbol=symbols[classes], pen=pen, size=5
        )

    def _write_names(self, data: ClusterData) -> None:
        while self._names:
            self.view.removeItem(old := self._names.pop())
            old.deleteLater()
        colours, discs = self.look.colours, data.map.discs
        behind = f"{colours.surface}d0"
        for cluster in (number for number, name in enumerate(data.study.clusters.names) if name):
            text = pg.TextItem(data.title(cluster)[:30], colours.text, anchor=(0.5, 0), fill=behind)
            text.textItem.document().setDocumentMargin(1)
            text.setPos(*(discs.centres[cluster] - (0, 1.2 * discs.radii[cluster])))
            self._names.append(text)
            self.view.addItem(text, ignoreBounds=True)

    def _request_layer(self) -> None:
        self._delay.stop()
        if self.data is not None:
            box: Floats = np.array(self.view.viewRange()).T
            width, height = (max(1, int(n / _BIN_PIXELS)) for n in self.view.size().toTuple())
            self._layers.request(partial(draw_layer, self.data, self._style, box, (width, height)))

    def _show_layer(self, layer: DotLayer) -> None:
        if layer.image is None:
            self.bins.clear()
        else:
            box = QRectF(QPointF(*layer.box[0]), QPointF(*layer.box[1]))
            self.bins.setImage(layer.image, levels=(0, 255), rect=box)
        discs = layer.data.map.discs
        pixels = self.view.width() / (layer.box[1, 0] - layer.box[0, 0])
        spacing = pixels * np.sqrt(np.pi * (discs.radii**2).sum() / len(layer.data.map.points))
        size = round(float(np.clip(spacing, 3, 9)))
        brushes = np.array([pg.mkBrush(*colour) for colour in layer.style.colours.tolist()])
        symbols = np.array(layer.style.symbols, object)[layer.styles]
        self.dots.setData(
            pos=layer.points, brush=brushes[layer.styles], symbol=symbols, pen=None, size=size
        )
        self.marks.setSize(1.5 * size + 1)
        if (model := layer.data.model) is not None:
            # In a small disc, several marks would only hide its regions: one stands for them all.
            clusters = model.learner.prototypes.clusters
            shown = 2 * pixels * discs.radii[clusters] >= _PIXELS_FOR_ALL_MARKS
            shown[np.unique(clusters, return_index=True)[1]] = True
            self.marks.setPointsVisible(shown)
