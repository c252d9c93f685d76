"""The Results page."""

from PySide6.QtWidgets import QTabWidget

from milviewer.gui.pages.base import Page
from milviewer.gui.pages.results.baselines import Baselines
from milviewer.gui.pages.results.classes import Classes
from milviewer.gui.pages.results.confusion import Confusion
from milviewer.gui.pages.results.headline import Headline
from milviewer.gui.pages.results.splitting import Splitting
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.text import tip
from milviewer.workflow.pipeline.study import Study


class ResultsPage(Page):
    title = "Results"
    sentence = "How good the model is on what it has not seen, and where it goes wrong."
    awaited = "The results"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.headline = Headline(session)
        self.confusion, self.classes = Confusion(session), Classes(session)
        self.baselines, self.splitting = Baselines(session), Splitting(session)
        self.views = QTabWidget()
        self.views.setAccessibleName("Views of the results")
        for view, name, hint in (
            (self.confusion, "Confusion matrix", "Which classes are taken for which"),
            (self.classes, "Each class", "How well each class is found"),
            (self.baselines, "Baselines", "What simpler methods score on the same test"),
            (self.splitting, "How it was tested", "The split, and the copies that were found"),
        ):
            self.views.setTabToolTip(self.views.addTab(view, name), tip(hint))
        self.body.setLayout(column(self.headline, (self.views, 1), spacing=4))
        self._drawn: Study | None = None
        session.opened.connect(self._forget)

    def shown_study(self) -> Study | None:
        return self.session.tested

    def refresh(self) -> None:
        study = self.session.tested
        assert study is not None
        if study is not self._drawn:
            self._drawn = study
            for part in (
                self.headline,
                self.confusion,
                self.classes,
                self.baselines,
                self.splitting,
            ):
                part.show_study(study)
        self.headline.show_advice()

    def show_selection(self) -> None:
        self.confusion.trials.show_selection()
        self.classes.trials.show_selection()

    def _forget(self) -> None:
        """What was chosen in one dataset means nothing in the next, nor should it be kept alive."""
        self._drawn = None
        for part in (self.confusion, self.classes, self.splitting):
            part.clear()
