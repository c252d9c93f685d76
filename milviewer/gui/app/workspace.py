"""The parts of the main window that commands act on."""

from typing import Any

from PySide6.QtCore import QMimeData, QSettings
from PySide6.QtGui import QAction, QGuiApplication
from PySide6.QtWidgets import QMainWindow, QTabWidget

from milviewer.gui.app.files import Files
from milviewer.gui.app.panes import Panes
from milviewer.gui.pages.base import Page
from milviewer.gui.pages.classify.page import ClassifyPage
from milviewer.gui.pages.clusters.page import ClustersPage
from milviewer.gui.pages.images.page import ImagesPage
from milviewer.gui.pages.patterns.page import PatternsPage
from milviewer.gui.pages.prototypes.page import PrototypesPage
from milviewer.gui.pages.results.page import ResultsPage
from milviewer.gui.sidebar.sidebar import Sidebar
from milviewer.gui.state.session import Session
from milviewer.workflow.pipeline.workers import Workers


class Workspace(QMainWindow):
    sidebar: Sidebar
    """It has buttons for commands, and so is made after them."""
    panes: Panes

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        session = self.session = Session(self, workers)
        self.files = Files(session, self)
        self.commands: dict[str, QAction] = {}
        self.prototypes, self.classify = PrototypesPage(session), ClassifyPage(session)
        self.images, self.clusters = ImagesPage(session), ClustersPage(session)
        first = (self.images, self.clusters, PatternsPage(session))
        pages = (*first, self.prototypes, ResultsPage(session), self.classify)
        self.pages: dict[str, Page[Any]] = {page.title: page for page in pages}
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        for page in pages:
            self.tabs.addTab(page, page.title)
        session.page_requested.connect(self.show_page)

    def show_page(self, title: str) -> None:
        self.panes.go_back()
        self.tabs.setCurrentWidget(self.pages[title])

    def choose_theme(self, mode: str) -> None:
        QSettings().setValue("theme", mode)
        self.session.theme.choose(mode)

    def choose_images(self) -> None:
        self.show_page("Classify")
        self.classify.choose_files()

    def paste(self) -> None:
        # An empty clipboard may have no data object at all.
        if self.classify.add_mime(QGuiApplication.clipboard().mimeData() or QMimeData()):
            self.show_page("Classify")
        else:
            self.session.announced.emit("The clipboard holds no image and no file.")
