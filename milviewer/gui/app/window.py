"""The main window: it lays out the parts, and routes drops to them."""

from PySide6.QtCore import QByteArray, QSettings, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon
from PySide6.QtWidgets import QAbstractScrollArea, QStackedWidget

from milviewer.data.tables.bags.reading import is_bag_table
from milviewer.gui.app.failures import Failures
from milviewer.gui.app.menus import Menus
from milviewer.gui.app.status import StatusBar
from milviewer.gui.app.theme import ART
from milviewer.gui.app.welcome import Welcome
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.inspector.inspector import Inspector
from milviewer.gui.inspector.picture.viewer import Viewer
from milviewer.gui.pages.classify.pasting import files_in
from milviewer.gui.sidebar.sidebar import Sidebar
from milviewer.gui.widgets.controls import splitter
from milviewer.gui.widgets.dialogs import ask
from milviewer.gui.widgets.focus_ring import FocusRing
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

_FIRST_SIZE = (1440, 860)


class Window(Workspace):
    def __init__(self, workers: Workers = ALL_CORES) -> None:
        super().__init__(workers)
        session = self.session
        self._may_close = False
        self.setWindowIcon(QIcon(str(ART / "icon.svg")))
        self.setAcceptDrops(True)
        self.failures = Failures(session, self)
        self.menus = Menus(self)
        self.setStatusBar(StatusBar(session, self.menus.button("cancel", "Cancel")))

        self.sidebar, self.inspector = Sidebar(session, self.menus.button), Inspector(session)
        self.welcome = Welcome(self.files, self.menus, self.windowIcon())
        parts = ((self.sidebar, 1), (self.tabs, 1), (self.inspector, 1))
        self._views, self._panes = QStackedWidget(), splitter(Qt.Orientation.Horizontal, *parts)
        self._views.addWidget(self.welcome)
        self._views.addWidget(self._panes)
        self.setCentralWidget(self._views)
        for pane, stretch in enumerate((0, 5, 2)):
            self._panes.setStretchFactor(pane, stretch)
        FocusRing(self, (QAbstractScrollArea, Viewer))
        # Last, since under a style sheet Qt restyles a widget whenever an ancestor gets a parent.
        session.theme.choose(str(QSettings().value("theme", "system")))
        self._restore_geometry()

        session.document.opened.connect(lambda: self.show_page("Images"))
        self.files.changed.connect(self._follow)
        for signal in (
            session.selection.changed,
            session.jobs.status_changed,
            session.training.study_changed,
            session.training.results_changed,
            session.theme.changed,
            self.tabs.currentChanged,
        ):
            signal.connect(self.menus.update)
        self._follow()
        QTimer.singleShot(0, self, self._offer_unsaved)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if files_in(event.mimeData()) or event.mimeData().hasImage():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Data is opened, unless it falls on the Classify page; pictures are classified."""
        event.setDropAction(Qt.DropAction.CopyAction)  # A move would have the source delete them.
        event.accept()
        paths = files_in(event.mimeData())
        own = [path for path in paths if path.suffix.lower() in (MODEL_SUFFIX, PROJECT_SUFFIX)]
        data = [path for path in paths if path.is_dir() or is_bag_table(path)]
        if own:
            self.files.open_path(own[0])
        elif data and not self.classify.isVisible():
            # Several folders side by side are the classes of the folder that holds them.
            siblings = len(data) > 1 and all(
                p.is_dir() and p.parent == data[0].parent for p in data
            )
            self.files.open_path(data[0].parent if siblings else data[0])
        elif self.welcome.isVisible():
            self.session.announced.emit("To classify pictures, first open a folder or a model.")
        elif self.classify.add_mime(event.mimeData()):
            self.show_page("Classify")

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.files.modified and not self._may_close:
            event.ignore()
            self.files.when_saved(self._close_anyway)
            return
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        if self._panes.isVisible():
            settings.setValue("panes", self._panes.saveState())
        self.hide()
        self.session.jobs.close()
        self.files.close()
        event.accept()

    def _close_anyway(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _restore_geometry(self) -> None:
        geometry, panes = QSettings().value("geometry"), QSettings().value("panes")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            room = self.screen().availableSize()
            self.resize(min(_FIRST_SIZE[0], room.width()), min(_FIRST_SIZE[1], room.height()))
        if not (isinstance(panes, QByteArray) and self._panes.restoreState(panes)):
            self._panes.setSizes([220, 730, 330])

    def _follow(self) -> None:
        title = self.files.title
        if title and self._views.currentWidget() is self.welcome:
            self._views.setCurrentWidget(self._panes)
            self.tabs.setFocus()
        elif not title:
            self._views.setCurrentWidget(self.welcome)
        self.setWindowTitle(
            f"{title.replace('[*]', '[*][*]')}[*] – milviewer" if title else "milviewer[*]"
        )
        self.setWindowModified(self.files.modified)
        self.menus.update()

    def _offer_unsaved(self) -> None:
        for unsaved in self.files.abandoned():
            question = f"Restore your unsaved changes to {unsaved.title}?"
            more = "milviewer stopped before they were saved. Cancel keeps them for next time."
            choice = ask(self, question, more, ["Restore", "Discard"])
            if choice == "Restore":
                self.files.restore(unsaved)
            if choice != "Discard":
                return
            unsaved.discard()
