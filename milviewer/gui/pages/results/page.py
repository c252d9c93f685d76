"""The Results page."""

from PySide6.QtWidgets import QTabWidget

from milviewer.gui.pages.base import Page
from milviewer.gui.pages.results.areas import Areas
from milviewer.gui.pages.results.baselines import Baselines
from milviewer.gui.pages.results.classes import Classes
from milviewer.gui.pages.results.confusion import Confusion
from milviewer.gui.pages.results.headline import Headline
from milviewer.gui.pages.results.runs import Runs
from milviewer.gui.pages.results.splitting import Splitting
from milviewer.gui.pages.results.trade_off import TradeOffView
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import column
from milviewer.gui.widgets.text import tip
from milviewer.workflow.pipeline.stages import Completed


class ResultsPage(Page[Completed]):
    title = "Results"
    sentence = "How good the model is on what it has not seen, and where it goes wrong."
    awaited = "The results"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.headline = Headline(session)
        self.confusion, self.classes = Confusion(session), Classes(session)
        self.baselines, self.splitting = Baselines(session), Splitting(session)
        self.areas, self.runs = Areas(session), Runs(session)
        self.trade_off = TradeOffView(session)
        self.views = QTabWidget()
        self.views.setAccessibleName("Views of the results")
        for view, name, hint in (
            (self.confusion, "Confusion", "Which classes are taken for which"),
            (self.classes, "Each class", "How well each class is found"),
            (self.trade_off, "Trade-off", "What is caught, against false alarms"),
            (self.areas, "Areas", "How much of each picture its class covers"),
            (self.runs, "Compare", "What changed between two runs, and whether by chance"),
            (self.baselines, "Baselines", "What simpler methods score on the same test"),
            (self.splitting, "The test", "The split, and the copies that were found"),
        ):
            self.views.setTabToolTip(self.views.addTab(view, name), tip(hint))
        self.body.setLayout(column(self.headline, (self.views, 1), spacing=4))
        session.training.results_changed.connect(self.refresh)
        session.document.edited.connect(self.headline.show_advice)

    def key(self) -> Completed | None:
        return self.session.training.completed

    def shown_study(self) -> Completed | None:
        return self.key()

    def draw(self, key: Completed) -> None:
        for part in (self.headline, self.confusion, self.classes, self.baselines, self.splitting):
            part.show_study(key)
        self.trade_off.show_study(key)
        self.runs.show_study(key)
        self.views.setTabVisible(self.views.indexOf(self.areas), key.kind.has_pictures)
        if key.kind.has_pictures:
            self.areas.show_study(key)
        self.headline.show_advice()

    def show_selection(self, key: Completed) -> None:
        self.confusion.trials.show_selection()
        self.classes.trials.show_selection()
        self.trade_off.trials.show_selection()
        self.runs.show_selection()

    def forget(self) -> None:
        for part in (self.confusion, self.classes, self.trade_off, self.areas, self.runs):
            part.clear()
