"""The bar, and the context menu, that correct the selected images."""

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QMenu, QWidget

from milviewer.core.arrays import Ints
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.class_choosers import ClassMenu, class_button
from milviewer.gui.widgets.controls import button, row
from milviewer.gui.widgets.text import CONTROL_KEY
from milviewer.workflow.evaluation.predictions import UNANSWERED
from milviewer.workflow.inputs.labelling import UNLABELLED


class MarkedBar(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        hint = f"Give the selected ones a class. {CONTROL_KEY} or Shift selects several."
        self.relabel = class_button(session, "Set class", hint)
        self.accept = button("Accept prediction", self._accept, "Label each as it was predicted")
        hint = "Leave them out of learning and testing, or take them back. No file is touched."
        self.exclude = button("Exclude", self._toggle_excluded, hint)
        self.setLayout(row(self.relabel, self.accept, self.exclude))
        self.menu = QMenu(self)
        self.menu.setAccessibleName("Corrections")
        self.menu.addMenu(ClassMenu(session, self.menu))
        self._actions = {one: self.menu.addAction("") for one in (self.accept, self.exclude)}
        for one, action in self._actions.items():
            action.triggered.connect(one.click)

    def follow(self, marked: Ints) -> None:
        """``marked`` are the selected images."""
        labelling = self._session.training.labelling
        self.relabel.setEnabled(len(marked) > 0)
        self.exclude.setEnabled(len(marked) > 0)
        all_out = labelling is not None and len(marked) > 0 and labelling.excluded[marked].all()
        self.exclude.setText("Include" if all_out else "Exclude")
        self.accept.setText("Accept predictions" if len(marked) > 1 else "Accept prediction")
        self.accept.setEnabled(self._has_news(marked))
        for one, action in self._actions.items():
            one.setAccessibleName(one.text())
            action.setText(one.text())
            action.setEnabled(one.isEnabledTo(self))

    def show_menu(self, at: QPoint) -> None:
        if self.relabel.isEnabled():
            self.menu.popup(at)

    def _has_news(self, marked: Ints) -> bool:
        """Whether accepting would change any label."""
        answers, labelling = self._session.training.predictions, self._session.training.labelling
        if answers is None or labelling is None:
            return False
        fresh = (labelling.labels == UNLABELLED) & (answers.predicted != UNANSWERED)
        return bool(np.any((fresh | answers.misjudged(labelling))[marked]))

    def _accept(self) -> None:
        corrections.accept_predictions(self._session, self._session.selection.current.marked)

    def _toggle_excluded(self) -> None:
        corrections.toggle_excluded(self._session, self._session.selection.current.marked)
