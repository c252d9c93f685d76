"""The marks that every part of the window draws alike: pictures, and each class's symbol."""

from collections.abc import Sequence

from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QBrush,
    QColor,
    QFontMetricsF,
    QIcon,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPixmapCache,
    QTransform,
)
from PySide6.QtWidgets import QWidget

from milviewer.gui.app.theme import Look
from milviewer.gui.background.renderers import Picture
from milviewer.gui.state.session import Session

_CORNER = 5
_BADGE = QColor(0, 0, 0, 180)

SYMBOL_SIDE = 9
SYMBOL_INDENT = SYMBOL_SIDE + 4


def paint_class(painter: QPainter, look: Look, name: str | None, box: QRectF) -> None:
    """A class's symbol in its colour, or a ring for no class."""
    shape = Symbols[look.symbol(name)]
    bounds = shape.boundingRect()
    scale = min(box.width(), box.height()) / max(bounds.width(), bounds.height())
    placed = QTransform().translate(box.center().x(), box.center().y()).scale(scale, scale)
    path = placed.translate(-bounds.center().x(), -bounds.center().y()).map(shape)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    if name is None:
        painter.strokePath(path, QPen(look.colour(None), 1.2))
    else:
        painter.fillPath(path, look.colour(name))


def paint_bullet(painter: QPainter, look: Look, name: str | None, line: QRectF) -> QRectF:
    """A class's symbol at the start of a line of text. Gives the rest of the line."""
    top = line.center().y() - SYMBOL_SIDE / 2
    paint_class(painter, look, name, QRectF(line.left(), top, SYMBOL_SIDE, SYMBOL_SIDE))
    return line.adjusted(SYMBOL_INDENT, 0, 0, 0)


def class_icon(session: Session, name: str | None) -> QIcon:
    look, pixmap = session.look, QPixmap()
    key = f"class {look.colour(name).name()} {name and look.symbol(name)}"
    if not QPixmapCache.find(key, pixmap):
        pixmap = QPixmap(48, 48)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            paint_class(painter, look, name, QRectF(8, 8, 32, 32))
        QPixmapCache.insert(key, pixmap)
    made = QIcon(pixmap)
    made.addPixmap(pixmap, QIcon.Mode.Selected)
    return made


def paint_badge(painter: QPainter, text: str, box: QRectF, corner: Qt.AlignmentFlag) -> None:
    """White words on black, which can be read on any picture, in a corner of ``box``."""
    if not text:
        return
    metrics, room = QFontMetricsF(painter.font()), box.adjusted(7, 4, -7, -4)
    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, room.width())
    flags = corner | Qt.TextFlag.TextSingleLine
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(_BADGE)
    painter.drawRoundedRect(metrics.boundingRect(room, flags, text).adjusted(-4, -1, 4, 1), 4, 4)
    painter.setPen(Qt.GlobalColor.white)
    painter.drawText(room, flags, text)


def paint_bar(
    painter: QPainter, track: QRectF, parts: Sequence[tuple[float, QColor]], rest: QColor
) -> None:
    """Shares of a rounded track, end to end."""
    shape, left = QPainterPath(), track.left()
    shape.addRoundedRect(track, track.height() / 2, track.height() / 2)
    painter.fillPath(shape, rest)
    for share, colour in parts:
        part = QPainterPath()
        part.addRect(left, track.top() - 1, share * track.width(), track.height() + 2)
        painter.fillPath(shape.intersected(part), colour)
        left += share * track.width()


def paint_note(view: QWidget, session: Session, text: str) -> None:
    """What an empty view says instead."""
    with QPainter(view) as painter:
        painter.setPen(QColor(session.theme.colours.muted))
        painter.drawText(view.rect(), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap, text)


def paint_picture(
    painter: QPainter,
    session: Session,
    picture: Picture | None,
    box: QRectF,
    frame: QColor | None = None,
    stand_in: Picture | None = None,
) -> QRectF:
    """The picture fitted into ``box``. Paint again on ``session.pixmaps.arrived``.

    Until it has come, ``stand_in`` is shown if that is at hand, and otherwise a blank.
    Gives the part of ``box`` that it fills.
    """
    pixmap = None if picture is None else session.pixmaps.get(picture)
    if pixmap is None and stand_in is not None:
        pixmap = session.pixmaps.peek(stand_in)
    brush = QBrush(QColor(session.theme.colours.raised))
    if pixmap is not None and not pixmap.isNull():
        size = QSizeF(pixmap.size()).scaled(box.size(), Qt.AspectRatioMode.KeepAspectRatio)
        box = QRectF(box.center() - QPointF(size.width(), size.height()) / 2, size)
        brush, scale = QBrush(pixmap), size.width() / pixmap.width()
        brush.setTransform(QTransform(scale, 0, 0, scale, box.x(), box.y()))
    painter.save()
    painter.setRenderHints(
        QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
    )
    painter.setPen(Qt.PenStyle.NoPen if frame is None else QPen(frame, 2))
    painter.setBrush(brush)
    painter.drawRoundedRect(box, _CORNER, _CORNER)
    painter.restore()
    return box
