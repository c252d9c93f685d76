"""Why the inspected picture got its class: probabilities, a sentence, and crops."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QComboBox, QWidget

from milviewer.core.phrases import percent
from milviewer.gui.background.jobs import Latest
from milviewer.gui.inspector.crops import example_row, prototype_picture, region_picture
from milviewer.gui.inspector.inspection import Inspection
from milviewer.gui.inspector.layers import OF_FOLD, Question
from milviewer.gui.inspector.picture.source_image import SourceImage
from milviewer.gui.inspector.probabilities import Probabilities
from milviewer.gui.inspector.reasons import CROP_SIDE, ReasonButton
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import chooser, column, panel, row
from milviewer.gui.widgets.text import label, set_role
from milviewer.workflow.inference.explanation import Explanation, Reason
from milviewer.workflow.pipeline.stages import Trained

_MOST_REASONS = 4


class StoryView(QWidget):
    asked = Signal(object)
    """The user put another `Question`."""
    reason_chosen = Signal(object)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._found: Inspection | None = None
        self._reasons: list[Reason] = []
        self._example = Latest(session.jobs, self._show_example)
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
        self.reasons = [ReasonButton(session) for _ in range(_MOST_REASONS)]
        group = QButtonGroup(self)
        for number, reason in enumerate(self.reasons):
            group.addButton(reason, number)
        group.idClicked.connect(self._choose_reason)
        self._cards = row(*self.reasons, spacing=4)
        self._cards.addStretch(0)
        self.source = label(role="muted", wrap=True)
        self.waiting = label(role="muted", wrap=True)
        self.waiting.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._told = panel(
            column(
                column(self.answer, self.judgement, spacing=1),
                self.unfamiliar,
                row(label("Why"), (self.why, 1), label("not"), (self.why_not, 1), spacing=5),
                self._cards,
                self.sentence,
                self.source,
                self.probabilities,
                None,
                spacing=6,
            )
        )
        self.setLayout(column(self.waiting, self._told))

    def show_waiting(self, text: str) -> None:
        self._found = None
        self._told.hide()
        for button in self.reasons:
            button.put_away()
        self.waiting.setText(text)
        self.waiting.show()

    def tell(
        self, found: Inspection, why: Explanation, question: Question, original: SourceImage | None
    ) -> None:
        self._found, own = found, self._own_class(found)
        whole = " for its case" if why.case and len(why.case.names) > 1 else ""
        self.answer.setText(f"{why.label} {percent(why.confidence)}{whole}")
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
        self._reasons = [*story.found, *filter(None, [story.missing])][:_MOST_REASONS]
        for number, button in enumerate(self.reasons):
            if number < len(self._reasons):
                self._show_reason(button, self._reasons[number], found, why, original)
                self._cards.setStretch(number, button.sizeHint().width())
            else:
                button.put_away()
        self.source.setText(_source(found, why))
        self.waiting.hide()
        self._told.show()

    def _own_class(self, found: Inspection) -> str | None:
        labelling, image = self._session.training.labelling, found.target.image
        return None if labelling is None or image is None else labelling.class_of(image)

    def _show_reason(
        self,
        button: ReasonButton,
        reason: Reason,
        found: Inspection,
        why: Explanation,
        original: SourceImage | None,
    ) -> None:
        side = round(CROP_SIDE * self.devicePixelRatioF())
        if reason.regions:
            crops = [region_picture(found, original, r, side) for r in reason.regions]
            heading = _place(why, reason.regions)
        else:
            crops = [prototype_picture(found, why.model, p, side) for p in reason.prototypes]
            heading = "missing"
        lines = (heading, why.model.pattern_name(reason.pattern) + OF_FOLD * found.by_fold)
        button.show_reason(list(filter(None, crops)), lines, bool(reason.regions))

    def _ask(self) -> None:
        explained, against = self.why.currentData(), self.why_not.currentData()
        self.asked.emit(Question(explained, None if against == explained else against))

    def _ask_about(self, name: str) -> None:
        self.why.setCurrentIndex(self.why.findData(name))
        self._ask()

    def _choose_reason(self, number: int) -> None:
        found = self._found
        if found is None or found.explanation is None:
            return
        reason, study, why = self._reasons[number], found.target.explainer, found.explanation
        if reason.regions:
            self.reason_chosen.emit(reason)
        elif study is not None:
            absent = next(p for p in reason.prototypes if not why.detail.found[p])
            self._example.request(lambda p: (study, example_row(study, why.model, absent, p)))

    def _show_example(self, example: tuple[Trained, int]) -> None:
        (asked, row), study = example, self._session.training.reached(Trained)
        if study is not None and study.extraction is asked.extraction:
            self._session.selection.select_row(row)


def _offer(box: QComboBox, names: list[str | None], current: str | None) -> None:
    if names != [box.itemData(index) for index in range(box.count())]:
        box.clear()
        for name in names:
            box.addItem("any other" if name is None else name, name)
    box.setCurrentIndex(names.index(current))


def _place(why: Explanation, regions: tuple[int, ...]) -> str:
    """Short enough for a card: the sentence has each region's place."""
    if why.regions is None:
        return f"no. {', '.join(str(region + 1) for region in dict.fromkeys(regions))}"
    places = dict.fromkeys(map(why.place_of, regions))
    return next(iter(places)) if len(places) == 1 else f"in {len(places)} places"


def _source(found: Inspection, why: Explanation) -> str:
    said = f"Explained by {why.model.title}."
    if found.by_fold:
        said += " It has its own cluster numbers."
    return said
