"""The large viewer: the inspector's picture over the whole page, with its tools."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QCheckBox, QSlider, QToolButton, QWidget

from milviewer.gui.inspector.picture_panel import OVERLAY_HINTS, PicturePanel
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, column, described, panel, row
from milviewer.gui.widgets.gallery import Gallery
from milviewer.gui.widgets.navigation import ARROW_KEYS, ZOOM_STEP
from milviewer.gui.widgets.text import ElidedLabel, label

_KEYS = "← → previous, next   ·   O overlay off, on   ·   + − zoom   ·   Esc back"
_MORE_KEYS = (
    "Click a region to select it and its cluster; Page Up and Page Down go through them. Scroll to "
    "zoom; drag, or press Shift and an arrow, to pan. 0 fits the picture, and 1 shows its actual "
    "pixels. With a kind of mark chosen, Enter makes one in the middle of the view."
)


class LargeViewer(QWidget):
    """It borrows the panel's picture while it is open, so that there is only ever one."""

    def __init__(
        self, session: Session, picture: PicturePanel, go_back: Callable[[], object]
    ) -> None:
        super().__init__()
        self._session, self._picture, self.viewer = session, picture, picture.viewer
        self._gallery: Gallery | None = None
        self._position = 0
        """The last one that the gallery had marked: the arrows go on from there."""
        self._marked: tuple[int | None, tuple[int, ...]] = (None, ())
        self.setAccessibleName("Large viewer")
        self.setProperty("role", "page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        back = IconButton("arrow-left", "Back", go_back)
        back.setText("Back")
        back.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._previous = IconButton("chevron-left", "Previous picture", partial(self.step, -1))
        self._next = IconButton("chevron-right", "Next picture", partial(self.step, 1))
        self.counter = label()
        self._stepper = panel(row(self._previous, self.counter, self._next, spacing=2))
        self.switch = self._overlay_buttons()
        self.overlaid = described(QCheckBox("Overlay"), "Overlay", "Show or hide the overlay (O)")
        self.opacity = described(QSlider(Qt.Orientation.Horizontal), "Overlay opacity")
        self.opacity.setRange(0, 100)
        self.opacity.setValue(100)
        self.opacity.setFixedWidth(80)
        self.overlaid.toggled.connect(self._fade)
        self.opacity.valueChanged.connect(self._fade)
        zooms = (
            IconButton(icon, name, partial(self.viewer.zoom, times))
            for icon, name, times in (
                ("magnify-minus-outline", "Zoom out", 1 / ZOOM_STEP),
                ("magnify-plus-outline", "Zoom in", ZOOM_STEP),
                ("fit-to-screen-outline", "Fit the picture", 0),
            )
        )
        self._tools = panel(
            column(
                row(row(*self.switch.values(), spacing=0), None, self.overlaid, self.opacity),
                row(
                    (described(ElidedLabel(_KEYS, "muted"), _KEYS, _MORE_KEYS), 1),
                    row(*zooms, spacing=0),
                ),
                spacing=0,
            )
        )
        self._place = column()
        self._provisional = panel(row(label("Provisional"), margin=4), "notice")
        self._provisional.hide()
        top = row(back, self._stepper, self._provisional, None, self.viewer.marking)
        self.setLayout(column(top, (self._place, 1), self._tools, margin=8, spacing=4))
        session.selection.changed.connect(self._follow)
        session.training.study_changed.connect(self._follow)
        picture.stack.currentChanged.connect(self._follow)
        session.training.renumbered.connect(self._forget_marked)

    def open(self) -> None:
        selection = self._session.selection
        now = selection.current
        self._marked = now.image, now.marked
        # A correction must never reach images that the user cannot see to be selected.
        selection.select(marked=() if now.image is None else (now.image,))
        self._place.addWidget(self._picture.lend())
        self.overlaid.setChecked(True)
        self._picture.view.setFocus()
        self._follow()
        self._fade()

    def leave(self) -> None:
        self.browse(None)
        self._picture.take_back()
        image, marked = self._marked
        if len(marked) > 1 and image == self._session.selection.current.image:
            self._session.selection.select(marked=marked)

    def browse(self, gallery: Gallery | None) -> None:
        """The arrows go through this list, by choosing its tiles as a click would."""
        if self._gallery is not None:
            self._gallery.moved.disconnect(self._count)
        self._gallery, self._position = gallery, 0
        if gallery is not None:
            gallery.moved.connect(self._count)
        self._count()

    def step(self, by: int) -> None:
        if (gallery := self._gallery) is not None and len(gallery):
            position = min(max(self._position + by, 0), len(gallery) - 1)
            if position != gallery.position:
                overlay = self._session.selection.current.overlay
                gallery.choose(position)
                # Some lists turn to an overlay of their own; here the user's stays.
                if self._session.selection.current.overlay is not overlay:
                    self._session.selection.select(overlay=overlay)

    def flick(self) -> None:
        """From the bare photo, it turns to the evidence."""
        if self._session.selection.current.overlay is Overlay.NONE:
            self._choose_overlay(Overlay.EVIDENCE)
        else:
            self.overlaid.toggle()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ARROW_KEYS:
            self.step(sum(ARROW_KEYS[event.key()]))
        else:
            super().keyPressEvent(event)

    def _forget_marked(self) -> None:
        self._marked = (None, ())

    def _count(self) -> None:
        gallery = self._gallery
        self._stepper.setVisible(bool(gallery and len(gallery)))
        if gallery is not None:
            position, count = gallery.position, len(gallery)
            self._position = self._position if position is None else position
            self.counter.setText(f"{'–' if position is None else f'{position + 1:,}'} of {count:,}")
            self._previous.setEnabled(position != 0)
            self._next.setEnabled(position != count - 1)

    def _follow(self) -> None:
        if self.isHidden():
            return
        overlay = self._session.selection.current.overlay
        self._provisional.setVisible(self._session.training.provisional is not None)
        self.switch[overlay].setChecked(True)
        self._tools.setVisible(not self.viewer.isHidden())
        for control in (self.overlaid, self.opacity):
            control.setEnabled(overlay is not Overlay.NONE)

    def _fade(self) -> None:
        self.viewer.set_opacity(self.overlaid.isChecked() * self.opacity.value() / 100)

    def _choose_overlay(self, overlay: Overlay) -> None:
        self.overlaid.setChecked(True)
        self._session.selection.select(overlay=overlay)

    def _overlay_buttons(self) -> dict[Overlay, QToolButton]:
        group, buttons = QButtonGroup(self), {}
        for number, overlay in enumerate(Overlay):
            made = described(QToolButton(), f"{overlay.value} overlay", OVERLAY_HINTS[overlay])
            made.setText(overlay.value)
            made.setCheckable(True)
            made.setProperty("role", "segment")
            group.addButton(made, number)
            buttons[overlay] = made
        group.idClicked.connect(lambda number: self._choose_overlay(list(Overlay)[number]))
        return buttons
