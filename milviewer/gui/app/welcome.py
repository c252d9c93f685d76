"""The first view: drop a folder, open a recent one, or try the demo."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QShowEvent
from PySide6.QtWidgets import QLabel, QWidget

from milviewer.gui.app.commands.menus import Menus
from milviewer.gui.app.files import Files
from milviewer.gui.state.recent import recent_paths
from milviewer.gui.widgets.controls import button, column, described, panel, row, scrolling
from milviewer.gui.widgets.text import ElidedLabel, label, unmnemonic

_RECENT_SHOWN = 5
_WIDTH = 600
_NAME_WIDTH = 260


class Welcome(QWidget):
    def __init__(self, documents: Files, menus: Menus, icon: QIcon) -> None:
        super().__init__()
        self._documents = documents
        self.setProperty("role", "page")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        logo = QLabel()
        logo.setPixmap(icon.pixmap(64, 64))
        motto = label(
            "Learns your classes, and shows which parts of a picture made it decide.", "muted"
        )
        heading = row(logo, column(label("milviewer", "hero"), motto, spacing=0), None, spacing=16)
        drop = column(
            _centred(label("Drop a folder here", "title")),
            _centred(label("Inside it, a folder of pictures for each class.", "muted")),
            _centred(label("No picture leaves this computer.", "muted")),
            margin=0,
            spacing=4,
        )
        buttons = row(
            None,
            menus.button("open_folder", "Open a folder…", "primary"),
            menus.button("demo", "Try the demo"),
            menus.button("open_file", "Open a file…"),
            None,
        )
        self._recent_heading = label("Recent", "heading")
        self._recent = [
            (button("", partial(self._open_recent, n), role="link"), ElidedLabel(role="muted"))
            for n in range(_RECENT_SHOWN)
        ]
        rows = [row(name, (place, 1)) for name, place in self._recent]
        content = panel(
            column(
                heading,
                panel(column(drop, buttons, margin=40, spacing=20), "drop"),
                column(self._recent_heading, *rows, spacing=2),
                spacing=24,
            )
        )
        content.setFixedWidth(_WIDTH)
        layout = column(margin=16)
        layout.addWidget(content, alignment=Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(scrolling(panel(layout))))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._paths = recent_paths()
        self._recent_heading.setVisible(bool(self._paths))
        for number, (name, place) in enumerate(self._recent):
            for widget in (name, place):
                widget.setVisible(number < len(self._paths))
            if number < len(self._paths):
                path = self._paths[number]
                text = name.fontMetrics().elidedText(
                    path.name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH
                )
                name.setText(unmnemonic(text))
                described(name, f"Open {path.name}")
                place.setText(str(path.parent))

    def _open_recent(self, number: int) -> None:
        self._documents.open_path(self._paths[number])


def _centred(text: QLabel) -> QLabel:
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return text
