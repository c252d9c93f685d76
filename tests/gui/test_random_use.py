"""A seeded user who does anything at any time, during jobs too."""

import random
import time

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QAbstractSlider,
    QApplication,
    QComboBox,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QWidget,
)

from tests.gui.person import drop, go_to, settle

ACTIONS = 300
QUICK = {"features": "classic", "regions": 6, "clusters": 12, "folds": 2}
# These would end the test, or need the network or a slow new dataset.
LEFT_ALONE = {"quit", "close", "demo", "teaching"}
KEYS = (
    Qt.Key_Space,
    Qt.Key_Left,
    Qt.Key_Right,
    Qt.Key_Up,
    Qt.Key_Down,
    Qt.Key_Tab,
    Qt.Key_End,
    Qt.Key_Plus,
)


class Monkey:
    def __init__(self, window, seed, data, droppable):
        self.window, self.random = window, random.Random(seed)
        self.data, self.droppable = data, droppable
        self.answerer = QTimer(interval=5)
        self.answerer.timeout.connect(self.answer)

    def act(self):
        deeds = {
            self.switch_page: 4,
            self.click_button: 5,
            self.use_view: 12,
            self.pick: 3,
            self.slide: 1,
            self.type: 1,
            self.command: 5,
            self.change_setting: 1,
            self.drop: 1,
            self.pause: 6,
        }
        self.random.choices(list(deeds), list(deeds.values()))[0]()
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.DeferredDelete)

    def some(self, kind):
        form = self.window.sidebar.form
        found = self.window.centralWidget().findChildren(kind)
        found = [w for w in found if w.isVisible() and w.isEnabled() and not form.isAncestorOf(w)]
        return self.random.choice(found) if found else None

    def point_in(self, widget):
        return QPoint(
            *(self.random.randrange(max(1, n)) for n in (widget.width(), widget.height()))
        )

    def switch_page(self):
        self.window.tabs.setCurrentIndex(self.random.randrange(self.window.tabs.count()))

    def click_button(self):
        if button := self.some(QAbstractButton):
            QTest.mouseClick(button, Qt.LeftButton)

    def use_view(self):
        if (view := self.some(QAbstractScrollArea)) is None:
            return
        area = view.viewport()
        QTest.mouseMove(area, start := self.point_in(area))
        QTest.mousePress(area, Qt.LeftButton, pos=start)
        for _ in range(self.random.choice([0, 0, 4])):
            QTest.mouseMove(area, start := self.point_in(area))
        QTest.mouseRelease(area, Qt.LeftButton, pos=start)
        QTest.keyClick(view, self.random.choice(KEYS))

    def pick(self):
        if (box := self.some(QComboBox)) is not None:
            QTest.keyClick(
                box, self.random.choice([Qt.Key_Down, Qt.Key_Down, Qt.Key_End, Qt.Key_Home])
            )

    def slide(self):
        if slider := self.some(QAbstractSlider):
            slider.setValue(self.random.randint(slider.minimum(), slider.maximum()))

    def type(self):
        if line := self.some(QLineEdit):
            line.clear()
            QTest.keyClicks(line, self.random.choice(["", "0", "<b>", "(["]))
            QTest.keyClick(line, Qt.Key_Return)

    def command(self):
        actions = self.window.commands
        keys = [key for key in actions if key not in LEFT_ALONE and actions[key].isEnabled()]
        actions[self.random.choice(keys)].trigger()

    def change_setting(self):
        choices = {
            "clusters": [2, 12, None],
            "context": [True, False],
            "regions": [6, None],
            "folds": [2, None],
        }
        key, session = self.random.choice(list(choices)), self.window.session
        session.document.set_draft(
            session.document.draft.changed({key: self.random.choice(choices[key])})
        )
        if self.random.random() < 0.7:
            session.document.apply_draft()

    def drop(self):
        if self.random.random() < 0.3:
            self.window.files.open_path(self.random.choice(self.data), settings=QUICK)
        else:
            drop(self.window, self.random.choice(self.droppable))

    def pause(self):
        for _ in range(self.random.randrange(40)):
            QApplication.processEvents()
            time.sleep(0.003)

    def answer(self):
        popup, dialog = QApplication.activePopupWidget(), QApplication.activeModalWidget()
        if popup is not None:
            entries = (
                [a for a in popup.actions() if a.isEnabled()] if isinstance(popup, QMenu) else []
            )
            popup.close()
            if entries:
                QTimer.singleShot(0, entry := self.random.choice(entries), entry.trigger)
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self.random.choice(["", "<i>a</i> & b", "ash", "horse and cat"]))
            dialog.accept()
        elif isinstance(dialog, QFileDialog):
            dialog.reject()
        elif dialog is not None:
            # A button may open another dialog, which this timer cannot answer until it returns.
            button = self.random.choice(dialog.findChildren(QAbstractButton))
            QTimer.singleShot(0, button, button.click)


def widgets_at_rest(window, data):
    window.session.document.open(None)
    window.files.open_path(data, settings=QUICK)
    settle(window)
    for title in window.pages:
        go_to(window, title)
    QApplication.sendPostedEvents(None, QEvent.DeferredDelete)
    return len(window.findChildren(QWidget))


@pytest.mark.parametrize("seed", [0, 1])
def test_random_use_raises_nothing_and_leaks_no_widget(window, small_demo, bag_table, seed):
    data = [small_demo, bag_table]
    monkey = Monkey(window, seed, data, sorted((small_demo / "unlabelled").iterdir()))
    before = widgets_at_rest(window, data[seed % 2])
    monkey.answerer.start()
    try:
        for _ in range(ACTIONS):
            monkey.act()
        settle(window)
        after = widgets_at_rest(window, data[seed % 2])
    finally:
        monkey.answerer.stop()
    # Qt makes a few on first use, such as a combo box's list. A leak would grow with the actions.
    assert after - before < ACTIONS / 10
