import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from milviewer.gui.inspector.picture.viewer import Viewer
from tests.gui.choosing import pick
from tests.gui.person import (
    click,
    click_row,
    control,
    drop,
    go_to,
    press,
    settle,
    texts,
    wait_until,
)
from tests.gui.seeing import inspected, last_edit, names_in


def double_click(widget, at):
    QTest.mouseClick(widget, Qt.LeftButton, pos=at)
    QTest.mouseDClick(widget, Qt.LeftButton, pos=at)
    settle(widget.window())


def enlarge_row(gallery, row):
    double_click(gallery.viewport(), gallery.visualRect(gallery.model().index(row, 0)).center())


def counter(window):
    return window.panes.large.counter.text() if window.panes.large.isVisible() else None


def test_the_arrows_go_through_the_list_and_each_way_back_keeps_the_place(image_window):
    window, grid = image_window, image_window.images.grid
    viewer = window.inspector.picture.viewer
    pick(window, "Class", "horse and cat")
    pick(window, "Sort", "Least sure")
    names = [name.split("/")[1] for name in names_in(grid)]
    enlarge_row(grid, 1)
    assert (counter(window), inspected(window)) == ("2 of 12", names[1])
    assert [one for one in window.findChildren(Viewer) if one.isVisible()] == [viewer]
    assert viewer.width() > 900
    assert window.inspector.story.isVisible()
    press(window, Qt.Key_Right, Qt.Key_Down)
    assert (counter(window), inspected(window)) == ("4 of 12", names[3])
    press(window, *[Qt.Key_Left] * 4)
    assert (counter(window), inspected(window)) == ("1 of 12", names[0])

    drawn = viewer.grab().toImage()
    press(window, Qt.Key_O)
    flicked = viewer.grab().toImage()
    press(window, Qt.Key_O)
    assert viewer.grab().toImage() == drawn != flicked
    QTest.keyClick(control(window, "Overlay opacity"), Qt.Key_Home)
    assert viewer.grab().toImage() == flicked
    press(window, Qt.Key_Escape)
    assert (counter(window), window.focusWidget(), grid.position) == (None, grid, 0)
    assert window.inspector.isAncestorOf(viewer)

    pick(window, "Class", "All")
    click_row(grid, 40)
    click_row(grid, 42, modifier=Qt.ControlModifier)
    place = grid.verticalScrollBar().value(), window.session.selection.current
    press(window, Qt.Key_Space)
    assert counter(window) == "43 of 52"
    press(window, Qt.Key_Space)
    assert (grid.verticalScrollBar().value(), window.session.selection.current) == place
    double_click(viewer, viewer.rect().center())
    assert counter(window) == "43 of 52"
    click(control(window, "Back"))
    assert (grid.verticalScrollBar().value(), window.session.selection.current) == place
    press(window, Qt.Key_Space, Qt.Key_Delete)
    assert last_edit(window) == "exclude 1 image"


def test_crops_and_answers_open_large_and_space_keeps_its_other_uses(image_window, small_demo):
    window, selection = image_window, image_window.session.selection
    control(window, "Find by name").setFocus()
    press(window, Qt.Key_Space)
    assert (control(window, "Find by name").text(), counter(window)) == (" ", None)

    place = control(window.inspector, "The place, close up")
    place.setFocus()
    double_click(place, place.rect().center())
    assert (counter(window), selection.current.region is None) == ("1 of 52", False)
    place.setFocus()
    press(window, Qt.Key_Space)
    assert counter(window) is None

    crops = go_to(window, "Clusters").crops.gallery
    click_row(crops, 1)
    second = selection.current
    enlarge_row(crops, 0)
    press(window, Qt.Key_Right)
    assert (counter(window), selection.current) == (f"2 of {len(crops)}", second)
    QTest.keyClick(window, Qt.Key_4, Qt.ControlModifier)
    settle(window)
    transport = window.prototypes.player.transport
    transport.seek(0)
    window.tabs.setFocus()
    QTest.keyClick(window.focusWidget(), Qt.Key_Space)
    assert (transport.playing, counter(window)) == (True, None)

    page, new = go_to(window, "Classify"), sorted((small_demo / "unlabelled").iterdir())[:2]
    drop(window, *new)
    settle(window)
    enlarge_row(page.gallery, 0)
    press(window, Qt.Key_Right)
    assert (counter(window), inspected(window)) == ("2 of 2", new[1].name)


def test_zooming_in_shows_detail_that_the_whole_view_lacks(window, tmp_path):
    fine = np.zeros((2000, 3000, 3), np.uint8)
    fine[:, ::2] = 255
    (tmp_path / "one").mkdir()
    Image.fromarray(fine).save(tmp_path / "one/stripes.png")
    window.files.open_path(tmp_path / "one", settings={"features": "classic"})
    settle(window)
    viewer = window.inspector.picture.viewer
    assert viewer.whole.photo.std() < 40
    press(window, Qt.Key_Space, Qt.Key_1)
    assert viewer.viewport.scale == pytest.approx(1)
    wait_until(lambda: viewer.close_up is not None and viewer.close_up.photo.std() > 100, 20)
    left = viewer.viewport.in_sight[0]
    QTest.mousePress(viewer, Qt.LeftButton, pos=QPoint(150, 80))
    QTest.mouseMove(viewer, QPoint(50, 80))
    QTest.mouseRelease(viewer, Qt.LeftButton, pos=QPoint(50, 80))
    assert viewer.viewport.in_sight[0] > left
    assert window.session.selection.current.region is None
    click(control(window, "Fit the picture"))
    assert viewer.viewport.in_sight == pytest.approx((0, 0, 1, 1))


def test_an_inspector_without_room_folds_away_and_comes_back(table_window):
    window, inspector, sidebar = table_window, table_window.inspector, table_window.sidebar
    edge = inspector.parent().handle(1)
    QTest.mousePress(edge, Qt.LeftButton, pos=QPoint(0, 200))
    QTest.mouseMove(edge, QPoint(300, 200))
    QTest.mouseRelease(edge, Qt.LeftButton)
    assert not inspector.isVisible()
    click(control(window, "Show the inspector"))
    assert inspector.width() >= 300

    window.resize(910, 480)
    settle(window)
    assert (sidebar.isVisible(), inspector.isVisible()) == (True, False)
    click_row(window.images.grid, 2)
    press(window, Qt.Key_Space)
    assert "Bag b2" in texts(inspector)
    press(window, Qt.Key_Space)
    assert not inspector.isVisible()
    click(control(window, "Show the inspector"))
    settle(window)
    assert (sidebar.isVisible(), inspector.isVisible()) == (False, True)
    assert (window.width(), window.height()) == (910, 480)
    assert inspector.mapTo(window, inspector.rect().topRight()).x() == 909
    window.resize(1280, 720)
    settle(window)
    assert (sidebar.isVisible(), inspector.isVisible()) == (True, True)
