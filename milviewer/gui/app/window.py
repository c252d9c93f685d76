"""The main window: it lays out the parts, and routes drops to them."""

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeyEvent
from PySide6.QtWidgets import QAbstractScrollArea, QStackedWidget

from milviewer.data.tables.bags.reading import is_bag_table
from milviewer.gui.app.commands.menus import Menus
from milviewer.gui.app.failures import Failures
from milviewer.gui.app.panes import Panes
from milviewer.gui.app.status import StatusBar
from milviewer.gui.app.theme import ART
from milviewer.gui.app.welcome import Welcome
from milviewer.gui.app.workspace import Workspace
from milviewer.gui.inspector.picture.viewer import Viewer
from milviewer.gui.pages.classify.pasting import files_in
from milviewer.gui.sidebar.sidebar import Sidebar
from milviewer.gui.widgets.dialogs import ask
from milviewer.gui.widgets.focus_ring import FocusRing
from milviewer.workflow.pipeline.workers import ALL_CORES, Workers
from milviewer.workflow.storage.suffixes import MODEL_SUFFIX, PROJECT_SUFFIX

_FIRST_SIZE = QSize(1440, 860)
_FRAME = QSize(16, 48)
"""Room for the title bar and the borders, whose size is unknown until the window shows."""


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

        self.sidebar = Sidebar(session, self.menus.button)
        self.panes = Panes(session, self.sidebar, self.tabs)
        self.inspector = self.panes.inspector
        self.welcome = Welcome(self.files, self.menus, self.windowIcon())
        self._views = QStackedWidget()
        self._views.addWidget(self.welcome)
        self._views.addWidget(self.panes)
        self.setCentralWidget(self._views)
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
            self.panes.changed,
        ):
            signal.connect(self.menus.update)
        self._follow()
        QTimer.singleShot(0, self, self._offer_unsaved)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """A Space that no control took plays the replay if that is in sight, or else enlarges."""
        if event.key() == Qt.Key.Key_Space and not (event.modifiers() or event.isAutoRepeat()):
            self.commands["play" if self.commands["play"].isEnabled() else "large"].trigger()
        else:
            super().keyPressEvent(event)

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
        if not self._may_close and not self._may_drop_saves():
            event.ignore()
            return
        if self.files.modified and not self._may_close:
            event.ignore()
            self.files.when_saved(self._close_anyway)
            return
        settings = QSettings()
        settings.setValue("geometry", self.saveGeometry())
        if self.panes.isVisible():
            self.panes.remember()
        self.hide()
        self.session.jobs.close()
        self.files.close()
        event.accept()

    def _may_drop_saves(self) -> bool:
        names = [path.name for job, path in self.session.saves.items() if not job.cancelled]
        if not names:
            return True
        question, choices = f"{names[0]} is still being saved.", ["Keep saving", "Quit anyway"]
        return ask(self, question, "Quitting now loses it.", choices) == "Quit anyway"

    def _close_anyway(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _restore_geometry(self) -> None:
        geometry = QSettings().value("geometry")
        if not (isinstance(geometry, QByteArray) and self.restoreGeometry(geometry)):
            self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize() - _FRAME))

    def _follow(self) -> None:
        title = self.files.title
        if title and self._views.currentWidget() is self.welcome:
            self._views.setCurrentWidget(self.panes)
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
