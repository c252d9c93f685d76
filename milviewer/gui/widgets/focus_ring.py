"""A ring round the picture, plot or list that has the keyboard's focus. Qt shows none on them."""

from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QRegion
from PySide6.QtWidgets import QApplication, QWidget

_WIDTH = 2


class FocusRing(QWidget):
    """It shows once the user has moved the focus with the keyboard."""

    def __init__(self, window: QWidget, kinds: tuple[type[QWidget], ...]) -> None:
        super().__init__(window)
        self._kinds = kinds
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hide()
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and isinstance(watched, QWidget):
            self._fit(watched)
        return False

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(QPen(self.palette().highlight(), 2 * _WIDTH))
            painter.drawRect(QRectF(self.rect()))

    def _follow(self, _old: QWidget | None, new: QWidget | None) -> None:
        self.hide()
        if not isinstance(new, self._kinds) or new.window() is not self.window():
            return
        if self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange):
            if (last := self.parent()) is not None:
                last.removeEventFilter(self)
            self.setParent(new)
            new.installEventFilter(self)
            self._fit(new)
            self.show()

    def _fit(self, widget: QWidget) -> None:
        """Only the edge, so that what scrolls inside need not be painted anew."""
        whole = widget.rect()
        self.setGeometry(whole)
        self.setMask(QRegion(whole) - QRegion(whole.adjusted(_WIDTH, _WIDTH, -_WIDTH, -_WIDTH)))
