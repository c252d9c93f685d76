"""Why the inspected picture got its class: the answer, a card for each place, and a sentence."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QWidget

from milviewer.core.phrases import percent
from milviewer.gui.inspector.cards import PlaceCards
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.inspector.layers import Question
from milviewer.gui.inspector.probabilities import Probabilities
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import chooser, column, panel, row
from milviewer.gui.widgets.text import label, set_role
from milviewer.workflow.inference.explanation import Explanation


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
        self.sentence = label(wrap=True)
        self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.cards = PlaceCards(session)
        self.source = label(role="muted", wrap=True)
        self.waiting = label(role="muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._parts = column(
            column(self.answer, self.judgement, spacing=1),
            self.unfamiliar,
            row(label("Why"), (self.why, 1), label("not"), (self.why_not, 1), spacing=5),
            self.cards,
            self.sentence,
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
        story = why.story(question.label, question.against)
        self.sentence.setText(story.sentence)
        self.cards.show_places(found, why, story.shown)
        # With no place to show, the sentence is the explanation, and a doubt comes second.
        self._parts.removeWidget(self.sentence)
        self._parts.insertWidget(
            self._parts.indexOf(self.cards) + bool(story.places), self.sentence
        )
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
