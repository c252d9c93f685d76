"""A dialog that is only for reading."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QTextBrowser, QWidget

from milviewer.gui.widgets.controls import column


def show_reading(parent: QWidget, title: str, html: str) -> None:
    """Users' text in ``html`` must be escaped."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    text = QTextBrowser(openLinks=False)
    text.setAccessibleName(title)
    text.document().setDocumentMargin(14)
    text.setHtml(html)
    buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
    buttons.rejected.connect(dialog.reject)
    dialog.setLayout(column((text, 1), buttons, margin=10))
    dialog.resize(660, 480)
    dialog.open()
