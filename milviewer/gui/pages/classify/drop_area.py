"""The drop area that the Classify page opens with."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QWidget

from milviewer.gui.state.session import Session
from milviewer.gui.widgets.controls import button, column, icon, row
from milviewer.gui.widgets.text import label

_ICON_SIDE = 64


class DropArea(QWidget):
    def __init__(
        self,
        session: Session,
        choose_files: Callable[[], object],
        choose_folder: Callable[[], object],
        watch_folder: Callable[[], object],
        take_unlabelled: Callable[[], object],
    ) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "drop")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setAccessibleName("Drop area")
        self._icon, self._title = QLabel(), label(role="figure", wrap=True)
        self._more = label(role="muted", wrap=True)
        for part in (self._icon, self._title, self._more):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._files = button("Choose files…", choose_files, "Choose what to classify", "primary")
        self._folder = button("Choose a folder…", choose_folder, "Classify all its pictures")
        hint = "Classify its pictures, and then each new one as it arrives"
        self._watch = button("Watch a folder…", watch_folder, hint)
        hint = "Classify the pictures of the open folder that have no class"
        self.unlabelled = button("Try the unlabelled pictures", take_unlabelled, hint, "link")
        choices = row(None, self._files, self._folder, self._watch, None)
        parts = (self._icon, self._title, self._more, choices, row(None, self.unlabelled, None))
        self.setLayout(column(None, *parts, None, margin=24, spacing=12))

    def show_prompt(self, tables: bool, waiting: int, unlabelled: int) -> None:
        """``waiting`` inputs have come, and there is no model for them yet."""
        drawn = icon("image-search-outline", self._session.theme.colours.accent)
        self._icon.setPixmap(drawn.pixmap(_ICON_SIDE, _ICON_SIDE))
        self._title.setText(f"Drop {'bag tables' if tables else 'pictures or folders'} here")
        more = "Or paste them. Each gets its class, with the evidence for it."
        if (model := self._session.model) is not None and model.by_case:
            self._title.setText("Drop a folder for each case here")
            more = "Or the folder that holds them. Each gets one answer."
        if waiting:
            more = f"{waiting:,} dropped so far, to be classified as soon as there is a model."
        self._more.setText(more)
        self._folder.setVisible(not tables)
        self._watch.setVisible(not tables)
        self.unlabelled.setVisible(unlabelled > 0)
        noun = "picture" if unlabelled == 1 else f"{unlabelled:,} pictures"
        self.unlabelled.setText(f"Try the {noun} in your data with no class")
