"""The upper part of the inspector: the picture or the bag, its legend and its overlay."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QStackedWidget, QWidget

from milviewer.gui.background.jobs import Latest
from milviewer.gui.inspector.inspection import Inspection, InspectionTarget
from milviewer.gui.inspector.instances import show_instances
from milviewer.gui.inspector.layers import (
    OverlayLayer,
    Question,
    evidence_of,
    layer_of,
    map_layer,
    matches_layer,
    region_caption,
)
from milviewer.gui.inspector.legend import Legend
from milviewer.gui.inspector.picture.channel_switches import ChannelSwitches
from milviewer.gui.inspector.picture.loader import ImageLoader
from milviewer.gui.inspector.picture.viewer import Viewer
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import chooser, column, panel, row
from milviewer.gui.widgets.table import TableView
from milviewer.gui.widgets.text import label, tip

OVERLAY_HINTS = {
    Overlay.NONE: "The picture alone",
    Overlay.REGIONS: "The regions that the picture was cut into",
    Overlay.CLUSTERS: "Each region in the colour of its cluster, or only the selected cluster",
    Overlay.MATCHES: "Where the selected pattern was found, or else the strongest one",
    Overlay.EVIDENCE: "Why: the places that speak most for a class, and any against it",
    Overlay.MAP: "Where: an estimate of where the class shows, along the picture's edges",
}
_SIDE_FOR_A_TILE = 128


class PicturePanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._found: Inspection | None = None
        self._target: InspectionTarget | None = None
        self._drawn: tuple[Inspection, Question, object] | None = None
        self.viewer = Viewer(session)
        self.loader = ImageLoader(session.jobs, self.viewer)
        self._mapping: Latest[OverlayLayer] = Latest(session.jobs, self._show_layer)
        self.viewer.region_chosen.connect(self._choose_region)
        self.instances = TableView(session, "Instances", side=24)
        self.instances.chosen.connect(self._choose_region)
        self.stack = QStackedWidget()
        self.stack.addWidget(self.viewer)
        self.stack.addWidget(self.instances)
        self.preview_text = label(wrap=True)
        self.preview = panel(row(self.preview_text, margin=6), "notice")
        self.preview.hide()
        self.legend = Legend(session)
        self.channels = ChannelSwitches()
        self.channels.switched.connect(self._reload)
        self.overlays = chooser("Overlay", "What is drawn on the picture", 7)
        for number, overlay in enumerate(Overlay):
            self.overlays.addItem(overlay.value)
            hint = tip(OVERLAY_HINTS[overlay])
            self.overlays.setItemData(number, hint, Qt.ItemDataRole.ToolTipRole)
        self.overlays.activated.connect(
            lambda number: session.selection.select(overlay=list(Overlay)[number])
        )
        below = row((self.legend, 1), self.overlays)
        self.view = panel(column((self.stack, 1), below, self.channels, self.preview, spacing=4))
        """All that the panel shows. The large viewer borrows it."""
        self._place = column(self.view)
        self.setLayout(self._place)

    def lend(self) -> QWidget:
        self.hide()
        self.overlays.hide()
        self.viewer.set_large(True)
        self._reload()
        return self.view

    def take_back(self) -> None:
        self.viewer.set_large(False)
        self._place.addWidget(self.view)
        self.overlays.setHidden(self.viewer.isHidden())
        self.show()

    def set_target(self, target: InspectionTarget | None) -> None:
        """Its inspection follows through `draw`."""
        self._target, self._found, self._drawn = target, None, None
        self._mapping.cancel()
        if target is not None:
            self.channels.offer(target.reading)
        else:
            self.channels.hide()
        is_bag = target is not None and target.files is None
        self.stack.setCurrentWidget(self.instances if is_bag else self.viewer)
        self.view.setFocusProxy(self.instances if is_bag else self.viewer)
        self.overlays.setHidden(is_bag or self.viewer.is_large)
        self.overlays.setEnabled(target is not None)
        if target is None or target.files is None:
            self.loader.close("Select a picture to see it here.")
            self.legend.show_keys(())
            if target is None:
                self.instances.clear()
            self.preview.hide()
        else:
            side = (
                _SIDE_FOR_A_TILE * (target.model or self._session.document).settings.regions.detail
            )
            digest = None if target.classification is None else target.classification.digest
            self.loader.open(target.files, self.channels.applied(target.reading), digest, side)

    def draw(self, found: Inspection, question: Question) -> None:
        selection = self._session.selection.current
        chosen = (
            selection.overlay,
            selection.cluster,
            selection.whole_family,
            selection.pattern,
            selection.prototype,
            self._session.theme.colours,
        )
        if (found, question, chosen) != self._drawn:
            self._found, self._drawn = found, (found, question, chosen)
            (self._draw_bag if found.target.files is None else self._draw_picture)(found, question)
        self.viewer.mark(selection.region)
        if self.instances.current != selection.region:
            self.instances.set_current(selection.region)

    def _reload(self) -> None:
        drawn = self._drawn
        self.set_target(self._target)
        if drawn is not None:
            self.draw(*drawn[:2])

    def _draw_bag(self, found: Inspection, question: Question) -> None:
        selection, ink = self._session.selection.current, QColor(self._session.theme.colours.text)
        is_asked = selection.pattern is not None or selection.prototype is not None
        layer = matches_layer(found, selection) if is_asked else OverlayLayer(None)
        show_instances(self.instances, found, evidence_of(found, question), layer.matched, ink)
        self.legend.show_keys(layer.keys)

    def _draw_picture(self, found: Inspection, question: Question) -> None:
        selection = self._session.selection.current
        self.overlays.setCurrentText(selection.overlay.value)
        if selection.overlay is Overlay.MAP:
            self._mapping.request(partial(map_layer, found, question))
        else:
            self._mapping.cancel()
            self._show_layer(layer_of(found, selection, question))

    def _show_layer(self, layer: OverlayLayer) -> None:
        if self._drawn is None:
            return
        (found, question, *_), overlay = self._drawn, self._session.selection.current.overlay
        namer = None if layer.is_preview else partial(region_caption, found, question)
        self.loader.draw(layer.regions, layer.paint, namer)
        self.legend.show_keys(layer.keys)
        self.preview.setVisible(found.target.preview is not None and overlay is Overlay.REGIONS)
        self.preview_text.setText(
            "Preview of the new settings. Train applies them to all pictures."
            if layer.is_preview
            else "No preview: DINOv2 is not on this computer yet. Train downloads it."
        )

    def _choose_region(self, region: int | None) -> None:
        found = self._found
        if found is None or found.bag is None or (region or 0) >= len(found.bag[0]):
            return
        if found.clusters is None or found.target.study is None:
            self._session.selection.select(region=region)
        else:
            cluster = None if region is None else int(found.clusters[region])
            self._session.selection.select(region=region, cluster=cluster)
