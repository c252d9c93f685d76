"""This looks like that: a card for each place, beside the training crops that it resembles."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractButton, QLabel, QWidget

from milviewer.core.phrases import percent, signed
from milviewer.core.progress import Progress
from milviewer.gui.background.jobs import Latest
from milviewer.gui.inspector.crops import EXAMPLES, Crop, place_picture, training_crops
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.inspector.legend import tag_pixmap
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column, described, row
from milviewer.gui.widgets.painting import paint_picture
from milviewer.gui.widgets.text import ElidedLabel, label, tip
from milviewer.workflow.inference.explanation import Explanation
from milviewer.workflow.inference.places import MOST_PLACES, Place
from milviewer.workflow.pipeline.stages import Prepared

_LARGEST, _SMALLEST = 124, 48
_GAP, _APART = 2, 6
_TAG = 18


class CropButton(QAbstractButton):
    def __init__(self, session: Session, name: str) -> None:
        super().__init__()
        self._session = session
        self.crop: Crop | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        described(self, name)
        session.pixmaps.arrived.connect(self.update)

    def show_crop(self, crop: Crop | None, clickable: bool = False) -> None:
        self.crop = crop
        self.setToolTip(tip(crop.hint if crop else ""))
        self.setEnabled(clickable)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.update()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._session.enlarge_requested.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.click()
        elif event.key() == Qt.Key.Key_Space:
            event.ignore()  # It is for the window, which opens or leaves the large viewer.
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        lit = self.isEnabled() and (self.hasFocus() or self.underMouse())
        frame = QColor(self._session.theme.colours.accent) if lit else None
        picture = self.crop.picture if self.crop else None
        box = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        with QPainter(self) as painter:
            paint_picture(painter, self._session, picture, box, frame)


class PlaceCard(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.place: Place | None = None
        self._tag = QLabel()
        self.heading, self.share = ElidedLabel(role="heading"), label()
        self.own = CropButton(session, "The place, close up")
        self.own.clicked.connect(self._show_place)
        self.examples = [CropButton(session, "A training crop") for _ in range(EXAMPLES)]
        for button in self.examples:
            button.clicked.connect(partial(self._show_example, button))
        self._no_examples = label(role="muted", wrap=True)
        self._this, self.likeness = ElidedLabel(role="muted"), ElidedLabel(role="muted")
        examples = row(*self.examples, (self._no_examples, 100), None, spacing=_GAP)
        self.setLayout(
            column(
                row(self._tag, (self.heading, 1), self.share, spacing=5),
                row(self.own, (examples, 1), spacing=_APART),
                row(self._this, (self.likeness, 1), spacing=_APART),
                spacing=2,
            )
        )
        # The crops follow the card's width, and must not hold it open.
        self.setMinimumWidth((1 + EXAMPLES) * (_SMALLEST + _APART))

    def show_place(self, found: Inspection, why: Explanation, place: Place, side: int) -> None:
        """Its examples follow through `show_examples`."""
        self.place, is_bag = place, why.regions is None
        self._tag.setPixmap(tag_pixmap(place.tag, _TAG, self.devicePixelRatioF()))
        where = place.where.capitalize()
        self.heading.setText(place.name or where)
        speaks_for = place.evidence > 0
        self.share.setText(f"{percent(place.share)} of the decision" if speaks_for else "against")
        hint = "Its share of all that speaks for the class." if speaks_for else ""
        self.share.setToolTip(tip(f"It adds {signed(place.evidence)} to the score. {hint}"))
        self._this.setText(where if place.name else "This instance" if is_bag else "This place")
        like = why.looks(place)
        self.likeness.setText(like)
        self.likeness.setToolTip(tip(f"It {like}. Above are the nearest in the training data."))
        self.setAccessibleName(f"Place {place.tag}: {self.heading.text()}, {like}")
        picture = place_picture(found, why, place, side)
        self.own.show_crop(Crop(picture, "Click to see where it is.") if picture else None, True)
        in_file = "This model was saved without training crops."
        self._no_examples.setText(
            "The class has no other example." if found.target.explainer else in_file
        )
        self._no_examples.hide()
        for button in self.examples:
            button.show_crop(None)
            button.show()
        self.show()

    def show_examples(self, crops: list[Crop]) -> None:
        self._no_examples.setVisible(not crops)
        for number, button in enumerate(self.examples):
            button.setVisible(number < len(crops))
        for button, crop in zip(self.examples, crops, strict=False):
            button.show_crop(crop, crop.source is not None)

    def put_away(self) -> None:
        self.place = None
        for button in (self.own, *self.examples):
            button.show_crop(None)  # A crop holds on to its study.
        self.hide()

    def resizeEvent(self, event: QResizeEvent) -> None:
        room = self.width() - _APART - EXAMPLES * _GAP
        side = min(_LARGEST, room // (1 + EXAMPLES))
        self._this.setFixedWidth(side)
        for button in (self.own, *self.examples):
            button.setFixedSize(side, side)

    def _show_place(self) -> None:
        if self.place is not None:
            self._session.selection.select(region=self.place.regions[0], overlay=Overlay.EVIDENCE)

    def _show_example(self, button: CropButton) -> None:
        example, study = button.crop.source if button.crop else None, self._session.training.study
        if example is None or not isinstance(study, Prepared):
            return
        image = study.dataset.positions.get(example.extraction.dataset.names[example.image])
        # A fold with its own scale of brightness has cut the picture into other regions.
        region = example.region if example.extraction is study.extraction else None
        if image is not None:
            self._session.selection.select(image=image, region=region)


class PlaceCards(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._cards = [PlaceCard(session) for _ in range(MOST_PLACES + 1)]
        self._finding: Latest[list[list[Crop]]] = Latest(session.jobs, self._show_examples)
        self.setLayout(column(*self._cards, spacing=10))
        self.clear()

    @property
    def shown(self) -> list[PlaceCard]:
        return [card for card in self._cards if card.place is not None]

    def show_places(self, found: Inspection, why: Explanation, places: tuple[Place, ...]) -> None:
        side = round(_LARGEST * self.devicePixelRatioF())

        def find(progress: Progress) -> list[list[Crop]]:
            return [training_crops(found, why, place, side, progress) for place in places]

        if self._finding.request(find, (found, places, side)):
            for card, place in zip(self._cards, places, strict=False):
                card.show_place(found, why, place, side)
            for card in self._cards[len(places) :]:
                card.put_away()
            self.setVisible(bool(places))

    def clear(self) -> None:
        self._finding.cancel()
        for card in self._cards:
            card.put_away()

    def _show_examples(self, crops: list[list[Crop]]) -> None:
        for card, own in zip(self._cards, crops, strict=False):
            card.show_examples(own)
