"""The shared plot, and the heat map that is built on it."""

from xml.etree import ElementTree

import numpy as np
import pyqtgraph as pg
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QHelpEvent, QImage, QMouseEvent, QPainter, QWheelEvent
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from milviewer.gui.widgets.plots.matrix import HeatMap
from milviewer.gui.widgets.plots.plot import Plot
from milviewer.gui.widgets.plots.plot_files import SavePlot
from tests.gui.person import click, control, go_to, save_plot, settle, wait_until

RED = (255, 0, 0)
ITEMS = {
    "curve": lambda: pg.PlotDataItem([0, 1], [0, 1], pen=pg.mkPen(RED, width=6)),
    "points": lambda: pg.ScatterPlotItem([0.3, 0.6], [0.5, 0.5], size=20, symbol="t", brush=RED),
    "bars": lambda: pg.BarGraphItem(x=[0.5], height=[0.6], width=0.2, brush=RED),
    "histogram": lambda: pg.PlotDataItem([0, 1], [1], stepMode="center", fillLevel=0, brush=RED),
    "image": lambda: pg.ImageItem(np.full((1, 1, 3), RED, np.uint8), levels=(0, 255)),
    "line": lambda: pg.InfiniteLine(0.5, pen=pg.mkPen(RED, width=6)),
    "arrow": lambda: pg.ArrowItem(pos=(0.5, 0.5), headLen=40, brush=RED),
}


@pytest.fixture
def shown(window):
    def show(kind):
        plot = kind(window.session, "A <plot> & more")
        plot.setParent(window)
        plot.resize(500, 400)
        plot.show()
        return plot

    return show


def saved_pixels(plot, path):
    save_plot(plot, path)
    if path.suffix == ".svg":
        assert ElementTree.parse(path).getroot()[0].text == plot.accessibleName()
        picture = QImage(QSvgRenderer(str(path)).defaultSize(), QImage.Format_RGB32)
        with QPainter(picture) as painter:
            QSvgRenderer(str(path)).render(painter)
        picture.save(str(path := path.with_suffix(".png")))
    return np.asarray(Image.open(path).convert("RGB"))


@pytest.mark.parametrize("suffix", [".png", ".svg"])
def test_every_kind_of_item_is_in_the_saved_plot(shown, tmp_path, suffix):
    for name, make in ITEMS.items():
        plot = shown(Plot)
        plot.addItem(make())
        plot.setRange(xRange=(0, 1), yRange=(0, 1))
        QApplication.processEvents()
        pixels = saved_pixels(plot, tmp_path / f"{name}{suffix}")
        assert (pixels == RED).all(axis=2).mean() > 0.0005, name


def test_every_plot_of_every_page_can_be_saved(table_window, tmp_path):
    saved = 0
    for title in table_window.pages:
        for plot in [one.plot for one in go_to(table_window, title).findChildren(SavePlot)]:
            for suffix in (".png", ".svg") if plot.isVisible() else ():
                assert saved_pixels(plot, tmp_path / f"plot{suffix}").std() > 3, (
                    plot.accessibleName()
                )
                saved += 1
    assert saved >= 8


def test_a_saved_heat_map_holds_every_label_however_it_is_zoomed(shown, tmp_path):
    heat, names = shown(HeatMap), [f"<class> {number}" for number in range(60)]
    heat.show_matrix(np.eye(60), names, names)
    heat.show_readable()
    save_plot(heat, tmp_path / "matrix.svg")
    drawing = ElementTree.parse(tmp_path / "matrix.svg")
    assert [text.text for text in drawing.iterfind(".//{*}text") if text.text] == [
        *names * 2,
        heat.accessibleName(),
    ]


def test_cells_are_chosen_by_pointer_and_keyboard(shown):
    heat, chosen = shown(HeatMap), []
    heat.cell_chosen.connect(lambda *cell: chosen.append(cell))
    heat.show_matrix(np.arange(6.0).reshape(2, 3), ["a", "b"], ["x", "y", "z"])
    click(heat, heat.cell_box(0, 1).center().toPoint())
    click(heat, QPoint(2, 2))
    for key in (Qt.Key_Down, Qt.Key_Down, Qt.Key_End):
        QTest.keyClick(heat, key)
    assert chosen == [(0, 1), (1, 1), (1, 1), (1, 2)]
    assert heat.accessibleDescription() == "b\nz\n5"


def test_a_tooltip_tells_the_cell_under_the_pointer_as_text(shown):
    heat = shown(HeatMap)
    heat.show_matrix(np.eye(2), ["a", "<b>"], ["x", "y"])
    at = heat.cell_box(1, 0).center()
    move = QMouseEvent(QEvent.MouseMove, at, at, Qt.NoButton, Qt.NoButton, Qt.NoModifier)
    for event in (move, QHelpEvent(QEvent.ToolTip, at.toPoint(), heat.mapToGlobal(at.toPoint()))):
        QApplication.sendEvent(heat.viewport(), event)
    assert QToolTip.text() == "<span>&lt;b&gt;<br>x<br>0</span>"
    QToolTip.hideText()
    wait_until(lambda: not QToolTip.isVisible(), 5)


def test_dragging_pans_a_heat_map_and_saving_leaves_it_there(shown, tmp_path):
    heat = shown(HeatMap)
    heat.show_matrix(np.eye(100))
    heat.show_readable()
    before = heat.cell_box(0, 0)
    QTest.mousePress(heat.viewport(), Qt.LeftButton, pos=QPoint(300, 300))
    for step in (280, 240, 200):
        QTest.qWait(20)  # pyqtgraph drops moves that follow each other sooner.
        QTest.mouseMove(heat.viewport(), QPoint(step, step))
    QTest.mouseRelease(heat.viewport(), Qt.LeftButton, pos=QPoint(200, 200))
    save_plot(heat, tmp_path / "plot.svg")
    assert heat.current is None
    assert heat.cell_box(0, 0).getRect() == pytest.approx(before.translated(-100, -100).getRect())


def test_saved_lines_are_as_thick_as_they_are_seen(shown, tmp_path):
    plot = shown(Plot)
    plot.add_curve(np.arange(2.0), np.ones(2), plot.pen("#ff0000", 3))
    plot.getAxis("bottom").setPen("#0000ff")
    save_plot(plot, tmp_path / "plot.png")
    pixels = np.asarray(Image.open(tmp_path / "plot.png").convert("RGB")).astype(int)
    red, _, blue = pixels[:, pixels.shape[1] // 2 + 7].T
    # The file has two pixels for each of the screen's.
    assert (red - blue).clip(0).sum() / 255 == pytest.approx(6, abs=0.3)
    assert (blue - red).clip(0).sum() / 255 == pytest.approx(2, abs=0.3)
    assert plot.getAxis("bottom").pen().widthF() == 1


def test_a_named_curve_is_in_the_saved_legend_as_text(shown, tmp_path):
    plot = shown(Plot)
    plot.add_curve(np.arange(2.0), np.arange(2.0), plot.pen("red"), "<b>&")
    save_plot(plot, tmp_path / "plot.svg")
    assert "<b>&" in ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()


def test_the_objective_is_plotted_from_zero(window, bag_table):
    window.files.open_path(bag_table, settings={"clusters": 5})
    settle(window)
    player = go_to(window, "Prototypes").player
    low, high = control(player, "Objective").view.viewRange()[1]
    assert low == 0 < player.playback.replay.trace.objective.max() < high


def test_zooming_to_read_leaves_room_for_large_counts(shown):
    heat = shown(HeatMap)
    heat.show_matrix(np.eye(40), cell_text=lambda row, column: "12,345")
    heat.show_readable()
    assert heat.cell_box(0, 0).width() > 30


def test_a_huge_matrix_zooms_about_the_pointer_and_follows_the_current_cell(shown):
    heat = shown(HeatMap)
    heat.show_matrix(np.broadcast_to(np.arange(300.0), (100_000, 300)))
    heat.show_readable()
    heat.set_current(70_000, 200)
    middle, side = heat.cell_box(70_000, 200).center(), heat.cell_box(0, 0).width()
    assert heat.rect().contains(middle.toPoint())
    turn = (QPoint(), QPoint(0, 240), Qt.NoButton, Qt.ControlModifier, Qt.NoScrollPhase, False)
    QApplication.sendEvent(heat.viewport(), QWheelEvent(middle, QPointF(), *turn))
    heat.grab()
    assert heat.cell_box(70_000, 200).width() > 1.5 * side
    assert (heat.cell_box(70_000, 200).center() - middle).manhattanLength() < 1


@pytest.mark.parametrize("values", [np.empty((0, 3)), np.ones((1, 1)), np.full((2, 2), np.nan)])
def test_a_degenerate_matrix_paints_and_saves(shown, tmp_path, values):
    heat = shown(HeatMap)
    heat.show_matrix(values)
    QTest.keyClick(heat, Qt.Key_Down)
    heat.grab()
    assert heat.current == ((0, 0) if values.size else None)
    assert saved_pixels(heat, tmp_path / "plot.png").size


@pytest.mark.parametrize(
    ("title", "name", "size"),
    [
        ("Images", "Picture", lambda view: view.viewport.zoom),
        ("Clusters", "Map of regions", lambda view: 1 / view.view.viewRect().width()),
        ("Prototypes", "Replay", lambda view: view.magnification),
        ("Patterns", "Distances to patterns", lambda view: view.cell_box(0, 0).width()),
    ],
)
def test_the_same_keys_zoom_every_view(image_window, title, name, size):
    page = go_to(image_window, title)
    if title == "Patterns":
        click(control(page, "Distance matrix"))
        settle(image_window)
    if title == "Clusters":
        page.views.setCurrentIndex(2)
        settle(image_window)
    view, sizes = control(image_window, name), []
    for key in (Qt.Key_0, Qt.Key_Plus, Qt.Key_Plus, Qt.Key_Minus, Qt.Key_0):
        QTest.keyClick(view, key)
        sizes.append(size(view))
    assert np.divide(sizes, sizes[0]) == pytest.approx([1, 1.5, 2.25, 1.5, 1], rel=0.02)


def test_a_saved_histogram_names_its_pattern_and_its_classes(table_window, tmp_path):
    matches = go_to(table_window, "Patterns").matches
    save_plot(matches.histogram, tmp_path / "plot.svg")
    said = " ".join(" ".join(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext()).split())
    for words in (matches.part.currentText(), "ash", "birch", "cedar"):
        assert words in said
