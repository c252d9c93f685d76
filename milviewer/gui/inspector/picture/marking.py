"""The viewer's tool for marks: three buttons, and the marks on the picture."""

from functools import partial

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen
from PySide6.QtWidgets import QWidget

from milviewer.data.tables.marks import Mark, MarkKind
from milviewer.gui.inspector.picture.viewport import Viewport
from milviewer.gui.state.selection import Overlay
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, described, row
from milviewer.gui.widgets.text import label

_TOOLS: dict[MarkKind, tuple[str, str]] = {
    "here": ("map-marker-plus-outline", "where the picture's class shows"),
    "not here": ("map-marker-minus-outline", "where the picture's class does not show"),
    "ignore": ("eye-off-outline", "what should never count, such as the background"),
}
_COLOURS: dict[MarkKind, str] = {"here": "#12813a", "not here": "#c62828", "ignore": "#404650"}
_STROKES: dict[MarkKind, tuple[tuple[int, int], ...]] = {
    "here": ((4, 0), (0, 4)),
    "not here": ((4, 0),),
    "ignore": ((3, 3), (3, -3)),
}
_RADIUS = 7


class MarkingTool(QWidget):
    """It marks the selected picture of the study, and hides where there is none."""

    def __init__(self, session: Session, viewer: QWidget) -> None:
        super().__init__(viewer)
        self._session, self._viewer = session, viewer
        self._shown: str | None = None
        self.kind: MarkKind | None = None
        """What a click means; None while clicks select regions."""
        self.buttons: dict[MarkKind, IconButton] = {}
        for kind, (icon, target) in _TOOLS.items():
            name = kind.capitalize()
            made = self.buttons[kind] = IconButton(icon, name, partial(self._choose, kind))
            made.setCheckable(True)
            made.setText(name)
            made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            described(made, name, f"Teach the model: choose this, then click {target}.")
        self.setLayout(row(label("Mark", "muted"), row(*self.buttons.values(), spacing=0)))
        self.hide()
        session.training.labels_changed.connect(self._follow)
        session.training.reset.connect(self.let_go)

    @property
    def marks(self) -> list[Mark]:
        return [mark for mark in self._session.document.edits.marks if mark.image == self._shown]

    @property
    def prompt(self) -> str:
        if self.kind is None:
            return ""
        return f"Click {_TOOLS[self.kind][1]}. A click on a mark removes it."

    def take_up(self) -> None:
        """The viewer now shows the selected picture."""
        self._shown = self._selected()
        self._follow()

    def let_go(self) -> None:
        self._shown = None
        self.hide()

    def put_away(self) -> None:
        if self.kind is not None:
            self._choose(self.kind)

    def click(self, point: QPointF, viewport: Viewport) -> None:
        """Make a mark of the chosen kind, or remove the one that is there."""
        document, (across, down) = self._session.document, viewport.share_at(point)
        # For a moment, the last picture stays in sight after another is selected.
        if self.kind is None or self._shown is None or self._shown != self._selected():
            return
        if hit := [m for m in self.marks if QLineF(_place(m, viewport), point).length() <= _RADIUS]:
            document.edit("remove a mark", document.edits.unmark(hit[-1:]))
        elif 0 <= across < 1 and 0 <= down < 1:
            x, y = int(across * viewport.picture.width()), int(down * viewport.picture.height())
            mark = Mark(self._shown, x, y, self.kind)
            document.edit(f"mark “{self.kind}”", document.edits.mark([mark]))

    def paint_marks(self, painter: QPainter, viewport: Viewport) -> None:
        painter.setPen(QPen(Qt.GlobalColor.white, 1.6, c=Qt.PenCapStyle.RoundCap))
        for mark in self.marks:
            centre = _place(mark, viewport)
            painter.setBrush(QColor(_COLOURS[mark.kind]))
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
            for arm in _STROKES[mark.kind]:
                painter.drawLine(centre - QPointF(*arm), centre + QPointF(*arm))

    def _selected(self) -> str | None:
        study, selection = self._session.training.study, self._session.selection.current
        if study is None or selection.image is None or selection.classification is not None:
            return None
        return study.dataset.names[selection.image]

    def _follow(self) -> None:
        training, image = self._session.training, self._session.selection.current.image
        self.setVisible(self._shown is not None)
        has_class = image is not None and training.labelling and training.labelling.class_of(image)
        for kind, button in self.buttons.items():
            button.setEnabled(kind == "ignore" or bool(has_class))
        if self.kind and (self._shown is None or not self.buttons[self.kind].isEnabled()):
            self.put_away()
        self._viewer.update()

    def _choose(self, kind: MarkKind) -> None:
        """Choosing the same kind again puts the tool away."""
        self.kind = None if kind == self.kind else kind
        for own, button in self.buttons.items():
            button.setChecked(own == self.kind)
        self.restore_cursor()
        self._viewer.update()
        if self.kind is not None:
            self._session.selection.select(overlay=Overlay.MAP, region=None)

    def restore_cursor(self) -> None:
        shapes = Qt.CursorShape
        self._viewer.setCursor(shapes.ArrowCursor if self.kind is None else shapes.CrossCursor)


def _place(mark: Mark, viewport: Viewport) -> QPointF:
    return viewport.rect.topLeft() + QPointF(mark.x + 0.5, mark.y + 0.5) * viewport.scale
