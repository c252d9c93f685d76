"""What the user has told the model to leave alone, each with a way back."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from milviewer.core.phrases import count_of
from milviewer.gui.state import corrections
from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import IconButton, column, panel, row
from milviewer.gui.widgets.text import ElidedLabel, label


class LeftOut(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown: object = None
        self._rows: list[QWidget] = []
        self._layout = column(label("Left out", "heading"), spacing=0)
        self.setLayout(self._layout)
        self.hide()
        session.training.labels_changed.connect(self._refresh)

    def _refresh(self) -> None:
        session, edits = self._session, self._session.document.edits
        marks = [mark for mark in edits.marks if mark.kind == "ignore"]
        self.setVisible(bool(edits.ignored or edits.switched_off or marks))
        if (shown := (edits.ignored, edits.switched_off, marks)) == self._shown:
            return
        self._shown = shown
        while self._rows:
            self._rows[-1].hide()
            self._rows.pop().deleteLater()
        for kind in edits.ignored:
            self._add(f"Ignored: {kind.name}", partial(corrections.stop_ignoring, session, kind))
        if marks:
            text = f"Ignored: {count_of(len(marks), 'marked thing')}"
            self._add(text, partial(corrections.unmark, session, marks))
        for pattern in edits.switched_off:
            name = " + ".join(kind.name for kind in pattern)
            self._add(f"Off: {name}", partial(corrections.switch_on_pattern, session, pattern))

    def _add(self, text: str, take_back: Callable[[], None]) -> None:
        back = IconButton("close", f"Use it again ({text})", take_back)
        self._rows.append(panel(row((ElidedLabel(text, "muted"), 1), back, spacing=2)))
        self._layout.addWidget(self._rows[-1])
