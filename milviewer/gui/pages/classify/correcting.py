"""The bar, and the context menu, that correct answers and add their pictures to the training."""

from collections.abc import Collection, Sequence
from pathlib import Path

from PySide6.QtCore import QPoint, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from milviewer.core.phrases import count_of
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, described, row
from milviewer.gui.widgets.dialogs import ask_text
from milviewer.gui.widgets.painting import class_icon
from milviewer.gui.widgets.text import ElidedLabel, tip, unmnemonic
from milviewer.workflow.inference.classifying import Classification
from milviewer.workflow.inference.teaching import Taught, TrainingPictures
from milviewer.workflow.pipeline.stages import Prepared, Trained

_CONFIRM = "The answer is right: learn from this picture too"
_ACCEPT = "Learn from these as they were answered. No test takes such answers for the truth."


class CorrectionBar(QWidget):
    taught = Signal()

    def __init__(self, session: Session, pasted: Collection[Path]) -> None:
        super().__init__()
        self._session, self._pasted = session, pasted
        self._training: TrainingPictures | None = None
        self._chosen: Sequence[Classification] = ()
        self._new: Sequence[Classification] = ()
        self.summary = ElidedLabel(role="muted")
        hint = "Give the selected ones a class, and learn from them. No file is touched or copied."
        self.relabel = described(QPushButton("Set class"), "Set class", hint)
        self.classes = QMenu("Set class", self)
        self.classes.setAccessibleName("Classes")
        self.classes.aboutToShow.connect(self._fill)
        self.classes.triggered.connect(self._set_class)
        self.relabel.setMenu(self.classes)
        self.confirm = button("Confirm", self._confirm)
        self.setLayout(row((self.summary, 1), self.relabel, self.confirm))
        self.menu = QMenu(self)
        self.menu.setAccessibleName("Corrections")
        self.menu.addMenu(self.classes)
        self._confirming = self.menu.addAction("", self._confirm)

    @property
    def obstacle(self) -> str | None:
        """Why nothing can be learned from an answer."""
        session = self._session
        if session.document.loaded_model is not None:
            return "A model file cannot learn, as it holds no pictures: open its project or folder."
        if not session.kind.has_pictures:
            return "To learn from a bag, add its rows to the training table."
        if session.training.provisional:
            return "Answers can be corrected once all the training pictures are read."
        return None

    @property
    def training(self) -> TrainingPictures | None:
        study, edits = self._session.training.reached(Prepared), self._session.document.edits
        if study is None or self.obstacle is not None:
            self._training = None
        elif (
            not (known := self._training) or known.prepared is not study or known.edits is not edits
        ):
            self._training = TrainingPictures(study, edits)
        return self._training

    def follow(self, chosen: Sequence[Classification], new: Sequence[Classification]) -> None:
        """``chosen`` are the selected answers, and ``new`` those that are not in training yet."""
        offered, able = self._offered(), self.training is not None
        self._chosen, self._new = chosen, [one for one in new if one.label in offered]
        said = "Set class or Confirm adds it to the training data"
        if len(chosen) != 1:
            said = f"{len(chosen):,} selected" if chosen else "Select answers to correct them"
        self.summary.setText(self.obstacle or said)
        self.relabel.setEnabled(able and bool(chosen))
        self.confirm.setEnabled(able and bool(self._new))
        text = "Accept predictions" if len(chosen) > 1 else "Confirm"
        self.confirm.setText(text)
        self.confirm.setAccessibleName(text)
        self.confirm.setToolTip(tip(_ACCEPT if len(chosen) > 1 else _CONFIRM))
        self._confirming.setText(text)
        self._confirming.setEnabled(self.confirm.isEnabled())

    def show_menu(self, at: QPoint) -> None:
        if self.relabel.isEnabled():
            self.menu.popup(at)

    def _offered(self) -> tuple[str, ...]:
        """The study's classes, and the "unusual" of a model that knows the normal class alone."""
        training = self._session.training
        classes = training.labelling.classes if training.labelling else ()
        if (study := training.reached(Trained)) is None:
            return classes
        unusual = [name for name in study.model.classes if name not in study.labelling.classes]
        return tuple(dict.fromkeys((*classes, *unusual)))

    def _fill(self) -> None:
        self.classes.clear()
        for name in self._offered():
            self.classes.addAction(class_icon(self._session, name), unmnemonic(name)).setData(name)
        self.classes.addSeparator()
        self.classes.addAction("New class…")

    def _set_class(self, action: QAction) -> None:
        chosen = self._chosen
        name = action.data() or ask_text(self, "New class", "Name of the new class:") or ""
        if name.strip():
            self._teach([(one, action.data() or name.strip()) for one in chosen], False)

    def _confirm(self) -> None:
        """One answer was looked at, and is the truth. Many at once are only accepted."""
        self._teach([(one, one.label) for one in self._new if one.label], len(self._chosen) > 1)

    def _teach(self, answers: list[tuple[Classification, str]], accepted: bool) -> None:
        if (training := self.training) is None:
            return
        session, pasted = self._session, frozenset(self._pasted)
        noun = "case" if training.prepared.dataset.cases else "picture"

        def apply(taught: Taught) -> None:
            if (now := self.training) is None or now.prepared.source != training.prepared.source:
                return
            if now.edits is not training.edits:  # Another edit came first, and must not be lost.
                self._teach(answers, accepted)
                return
            if taught.edits != now.edits:
                self.taught.emit()
            count = count_of(taught.added + taught.relabelled, noun)
            session.document.edit(f"learn from {count}", taught.edits)
            session.announced.emit(_in_words(taught, noun))

        session.jobs.start(lambda _: training.teach(answers, pasted, accepted), apply)


def _in_words(taught: Taught, noun: str) -> str:
    said = (
        (taught.added, "Added {} to the training data."),
        (taught.relabelled, "Labelled {} that the data held already."),
        (taught.tested, "Left out {} of the test data, which no model may learn from."),
    )
    return " ".join(text.format(count_of(count, noun)) for count, text in said if count)
