"""What a person does with boxes and pop-up menus."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QComboBox

from tests.gui.person import control, settle


def pick(window, name, text):
    """Open the box of this name, and take the entry that begins with this text."""
    box = control(window, name, QComboBox)
    row = next(row for row in range(box.count()) if box.itemText(row).startswith(text))
    box.showPopup()
    box.view().setCurrentIndex(box.model().index(row, 0))
    QTest.keyClick(box.view(), Qt.Key_Return)
    settle(window)


def take(menu, text):
    """Open a menu, and click one of its entries."""
    menu.popup(menu.pos())
    action = next(one for one in menu.actions() if one.text() == text and one.isVisible())
    QTest.mouseClick(menu, Qt.LeftButton, pos=menu.actionGeometry(action).center())
