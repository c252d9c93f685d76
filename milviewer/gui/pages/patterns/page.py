"""The Patterns page."""

from milviewer.gui.pages.base import Page
from milviewer.workflow.study import Study


class PatternsPage(Page):
    title = "Patterns"
    sentence = ""
    awaited = "The patterns"

    def shown_study(self) -> Study | None:
        return None
