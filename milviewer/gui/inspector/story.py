"""Why the inspected picture got its class: the answer, a card for each place, and remarks."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from milviewer.core.phrases import percent
from milviewer.gui.inspector.cards import PlaceCards
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.inspector.layers import Question
from milviewer.gui.inspector.probabilities import Probabilities
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import chooser, column, panel, row
from milviewer.gui.widgets.text import label, set_role, tip
from milviewer.workflow.inference.explanation import Explanation

_BOX_FRAME = 32


class StoryView(QWidget):
    asked = Signal(object)
    """The user put another `Question`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.answer = label(role="title", wrap=True)
        self.judgement = label(wrap=True)
        warning = "Unfamiliar: this is unlike anything in training, so its class means little."
        self.unfamiliar = panel(row(label(warning, wrap=True), margin=6), "notice")
        self.probabilities = Probabilities(session)
        self.probabilities.chosen.connect(self._ask_about)
        self.why = chooser("Class to explain", "The class whose evidence is shown", 4)
        self.why_not = chooser("Class to compare with", "Shows what tells the two apart", 4)
        self.why.activated.connect(self._ask)
        self.why_not.activated.connect(self._ask)
        self.remarks = label(wrap=True)
        self.remarks.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.cards = PlaceCards(session)
        self.source = label(role="muted", wrap=True)
        self.waiting = label(role="muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._question = row(label("Why"), self.why, label("not"), self.why_not, spacing=5)
        self._parts = column(
            column(self.answer, self.judgement, spacing=1),
            self.unfamiliar,
            self._question,
            self.cards,
            self.remarks,
            self.probabilities,
            self.source,
            None,
        )
        self._told = panel(self._parts)
        self.setLayout(column(self.waiting, self._told))

    def show_waiting(self, text: str) -> None:
        self._told.hide()
        self.cards.clear()
        self.waiting.setText(text)
        self.waiting.show()

    def tell(self, found: Inspection, why: Explanation, question: Question) -> None:
        own = self._own_class(found)
        whole = " for its case" if why.case and len(why.case.names) > 1 else ""
        early = " (provisional)" if (by := found.target.explainer) and by.is_provisional else ""
        self.answer.setText(f"{why.label} {percent(why.confidence)}{whole}{early}")
        self.judgement.setVisible(own is not None)
        agrees = why.model.answer_for(own) == why.label
        self.judgement.setText("Agrees with its label" if agrees else f"But it is labelled {own}")
        set_role(self.judgement, "good" if agrees else "bad")
        self.unfamiliar.setVisible(why.unfamiliar)
        self.probabilities.show_classes(why, (own, question.label, question.against))
        explained = question.label or why.label
        others = [name for name in why.classes if name != explained]
        _offer(self.why, list(why.classes), explained)
        _offer(self.why_not, [None, *others], question.against)
        for box in (self.why, self.why_not):
            needed = box.fontMetrics().horizontalAdvance(box.currentText()) + _BOX_FRAME
            self._question.setStretchFactor(box, needed)
        story = why.story(question.label, question.against)
        self.remarks.setText(story.remarks)
        self.remarks.setVisible(bool(story.remarks))
        self.answer.setToolTip(tip(story.sentence))
        self.answer.setAccessibleDescription(story.sentence)
        self.cards.show_places(found, why, story.shown)
        # With no place to show, the remarks are the explanation, and a doubt comes second.
        self._parts.removeWidget(self.remarks)
        self._parts.insertWidget(self._parts.indexOf(self.cards) + bool(story.places), self.remarks)
        self.source.setText(f"Explained by {why.model.title}.")
        self.waiting.hide()
        self._told.show()

    def _own_class(self, found: Inspection) -> str | None:
        labelling, image = self._session.training.labelling, found.target.image
        return None if labelling is None or image is None else labelling.class_of(image)

    def _ask(self) -> None:
        explained, against = self.why.currentData(), self.why_not.currentData()
        self.asked.emit(Question(explained, None if against == explained else against))

    def _ask_about(self, name: str) -> None:
        self.why.setCurrentIndex(self.why.findData(name))
        self._ask()


def _offer(box: QComboBox, names: list[str | None], current: str | None) -> None:
    if names != [box.itemData(index) for index in range(box.count())]:
        box.clear()
        for name in names:
            box.addItem("any other" if name is None else name, name)
    box.setCurrentIndex(names.index(current))
