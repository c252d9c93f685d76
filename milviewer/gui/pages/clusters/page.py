"""The Clusters page."""

from milviewer.gui.pages.base import Page
from milviewer.workflow.study import Study


class ClustersPage(Page):
    title = "Clusters"
    sentence = ""
    awaited = "The clusters"

    def shown_study(self) -> Study | None:
        return None
