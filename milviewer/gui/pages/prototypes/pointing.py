"""What the stage shows of the point under the pointer: its crop, and the others of its bag."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from milviewer.gui.pages.prototypes.marks import draw_line, draw_ring, pen
from milviewer.gui.pages.prototypes.reel import Reel
from milviewer.gui.pages.prototypes.scene import View, dot_size
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.painting import paint_picture

_SIDE = 84
_MOST_SIBLINGS = 30


def paint_pointed(painter: QPainter, session: Session, reel: Reel, view: View, point: int) -> None:
    replay, colours, radius = reel.replay, reel.colours, dot_size(reel, view) / 2 + 3
    bag, here = int(replay.owners[point]), view.pixels(replay.points[point])
    first, last = replay.problem.offsets[bag : bag + 2]
    for other in view.pixels(replay.points[first:last][:_MOST_SIBLINGS]):
        draw_line(painter, np.array([here, other]), pen(colours.muted, 1, dashed=True))
        draw_ring(painter, other, radius, pen(colours.text, 1))
    draw_ring(painter, here, radius, pen(colours.text, 2.5))
    # A table's instance has no picture that would be worth hiding its neighbours for.
    pictured = reel.study.dataset.table is None
    painter.setFont(reel.sized_font(0.85))
    metrics = painter.fontMetrics()
    card = QRectF(0, 0, _SIDE + 8, (_SIDE + 4) * pictured + metrics.height() + 6)
    left = here[0] + 16 if here[0] < view.box.center().x() else here[0] - 16 - card.width()
    top = here[1] + 12 if here[1] < view.box.center().y() else here[1] - 12 - card.height()
    card.moveTo(left, top)
    painter.setPen(QColor(colours.border))
    painter.setBrush(QColor(colours.surface))
    painter.drawRoundedRect(card, 7, 7)
    if pictured:
        picture = reel.crop(point, round(_SIDE * painter.device().devicePixelRatioF()))
        paint_picture(painter, session, picture, QRectF(left + 4, top + 4, _SIDE, _SIDE))
    name = reel.bag_name(bag) if pictured else f"bag {reel.bag_name(bag)}"
    painter.setPen(QColor(colours.text))
    painter.drawText(
        card.adjusted(0, (_SIDE + 4) * pictured, 0, 0),
        Qt.AlignmentFlag.AlignCenter,
        metrics.elidedText(name, Qt.TextElideMode.ElideLeft, _SIDE),
    )
