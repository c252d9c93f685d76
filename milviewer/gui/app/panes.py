"""The sidebar, the pages and the inspector side by side, and the large viewer over two of them."""

from PySide6.QtCore import QByteArray, QSettings, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTabWidget, QWidget
from shiboken6 import isValid

from milviewer.gui.inspector.inspector import Inspector
from milviewer.gui.inspector.picture.large_viewer import LargeViewer
from milviewer.gui.sidebar.sidebar import Sidebar
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, row, splitter
from milviewer.gui.widgets.gallery import Gallery

_LEAST_PAGE, _LEAST_INSPECTOR = 590, 300
_LEAST_HEIGHT = 340
_FIRST_SIDEBAR, _FIRST_INSPECTOR = 220, 330


class _Stage(QWidget):
    """The large viewer lies over the pages, which keep their size, their place and their lists."""

    def __init__(self, below: QWidget, cover: QWidget) -> None:
        super().__init__()
        self._below, self._cover = below, cover
        below.setParent(self)
        cover.setParent(self)

    def fit(self) -> None:
        self._cover.setGeometry(self.rect())
        if self._cover.isHidden():
            self._below.setGeometry(self.rect())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.fit()


class Panes(QWidget):
    """A window too narrow for all three has the sidebar or the inspector beside the pages."""

    changed = Signal()

    def __init__(self, session: Session, sidebar: Sidebar, tabs: QTabWidget) -> None:
        super().__init__()
        self._session, self._sidebar, self._tabs = session, sidebar, tabs
        self._folded = False
        """The user put the inspector away, in a window that has room for it."""
        self._swapped = False
        """The user asked for the inspector, in a window where it displaces the sidebar."""
        self._focused: QWidget | None = None
        self.inspector = Inspector(session)
        self.inspector.setMinimumWidth(_LEAST_INSPECTOR)
        self.large = LargeViewer(session, self.inspector.picture, self.go_back)
        self._pages = splitter(Qt.Orientation.Horizontal, (sidebar, 0), (tabs, 1))
        self._stage = _Stage(self._pages, self.large)
        self.large.hide()
        self._halves = splitter(Qt.Orientation.Horizontal, (self._stage, 1), (self.inspector, 0))
        self._halves.setCollapsible(1, True)
        self._halves.splitterMoved.connect(self._follow_splitter)
        self._pages.setStretchFactor(1, 1)
        self._inspector_share = float(str(QSettings().value("inspector", 0)))
        """Of the width, once the user has dragged its edge."""
        sizes = QSettings().value("sidebar")
        if not (isinstance(sizes, QByteArray) and self._pages.restoreState(sizes)):
            self._pages.setSizes([_FIRST_SIDEBAR, _LEAST_PAGE])
        self._toggle = IconButton("dock-right", "Inspector", self.toggle_inspector)
        self._toggle.setText("Inspector")
        tabs.setCornerWidget(self._toggle)
        self.setLayout(row(self._halves))
        self.setMinimumSize(_LEAST_PAGE + _LEAST_INSPECTOR + 1, _LEAST_HEIGHT)
        session.enlarge_requested.connect(self.enlarge)
        session.training.reset.connect(self.go_back)
        session.document.opened.connect(self.go_back)

    @property
    def is_large(self) -> bool:
        return not self.large.isHidden()

    @property
    def has_inspector(self) -> bool:
        return self.is_large or (not self._folded if self._has_room else self._swapped)

    def remember(self) -> None:
        QSettings().setValue("sidebar", self._pages.saveState())
        QSettings().setValue("inspector", self._inspector_share)

    def toggle_inspector(self) -> None:
        shown = not self.has_inspector
        if self._has_room:
            self._folded = not shown
        else:
            self._folded, self._swapped = False, shown
        self._arrange()

    def toggle_settings(self) -> None:
        """A sidebar that was out of sight comes back with its settings open."""
        if self._sidebar.form.isHidden() or not (self.is_large or self._sidebar.isHidden()):
            self._sidebar.toggle_settings()
        self._swapped = False
        self.go_back()
        self._arrange()

    def enlarge(self, gallery: Gallery | None = None) -> None:
        """Without a ``gallery``, the list is the page's one that has a tile marked."""
        if not self._session.selection.current.has_picture:
            return
        if not self.is_large:
            self._focused = self.window().focusWidget()
            galleries = self._tabs.currentWidget().findChildren(Gallery)
            marked = [one for one in galleries if one.isVisible() and one.position is not None]
            gallery = gallery or (marked[-1] if marked else None)
            self.large.show()
            self._arrange()  # First, so that a folded inspector catches up with the selection.
            self.large.open()
            self._pages.setEnabled(False)  # The Tab key must not reach what is covered.
        if gallery is not None:
            self.large.browse(gallery)

    def go_back(self) -> None:
        if self.is_large:
            self._pages.setEnabled(True)
            (self._focused if self._focused and isValid(self._focused) else self._tabs).setFocus()
            self.large.hide()
            self.large.leave()
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    @property
    def _has_room(self) -> bool:
        return self.width() > self._sidebar.minimumWidth() + _LEAST_PAGE + _LEAST_INSPECTOR + 1

    def _follow_splitter(self) -> None:
        if width := self._halves.sizes()[1]:
            self._inspector_share = width / self.width()
        else:
            self.toggle_inspector()

    def _arrange(self) -> None:
        shown, has_sidebar = self.has_inspector, self._has_room or not self._swapped
        beside = has_sidebar and not (self.is_large and not self._has_room)
        self._stage.setMinimumWidth(_LEAST_PAGE + beside * (self._sidebar.minimumWidth() + 1))
        self._sidebar.setVisible(has_sidebar)
        self.inspector.setVisible(shown)
        self._halves.setCollapsible(1, not self.is_large)
        usual = max(_FIRST_INSPECTOR, self.width() // 4)
        width = round(self._inspector_share * self.width()) or usual
        self._halves.setSizes([self.width() - width - 1, width])
        self._stage.fit()
        styles = Qt.ToolButtonStyle
        self._toggle.setToolButtonStyle(
            styles.ToolButtonIconOnly if shown else styles.ToolButtonTextBesideIcon
        )
        action = "Hide the inspector" if has_sidebar else "Show the sidebar again"
        self._toggle.show_icon("dock-right", action if shown else "Show the inspector")
        self.changed.emit()
