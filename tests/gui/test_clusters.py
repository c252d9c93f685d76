import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from milviewer.gui.pages.clusters import layers
from tests.gui.person import answering, choose, click, click_row, control, go_to, settle, texts
from tests.gui.seeing import (
    tiles,
)


@pytest.fixture
def page(table_window):
    return go_to(table_window, "Clusters")


def pixel_of(page, place):
    return page.map.view.mapViewToScene(QPointF(*place))


def press(page, name):
    click(control(page, name))
    settle(page.window())


def pixel_of_row(page, row):
    return pixel_of(page, page.map.data.map.points[row]).toPoint()


def ignored(page):
    return texts(page.window().sidebar).count("Ignored: ")


def selected_row(session):
    return (
        session.training.study.extraction.bags.starts[session.selection.current.image]
        + session.selection.current.region
    )


def test_it_opens_on_a_cluster_with_every_region_and_prototype_on_the_map(page):
    study = page.session.training.study
    first = page.listing.table.items[0]
    assert f" {len(page.map.dots.data)} instances" in texts(page.window().statusBar())
    assert f" {len(page.map.marks.data)} prototypes" in texts(page.window().statusBar())
    assert len(page.crops.gallery) == (study.clusters.labels == first).sum()
    assert study.clusters.name(first) in texts(page)


def test_hovering_shows_a_region_and_a_click_selects_it(image_window):
    page, session = go_to(image_window, "Clusters"), image_window.session
    control(page, "Mark prototypes").click()
    at = pixel_of_row(page, 100)
    cluster = session.training.study.clusters.labels[100]
    QTest.mouseMove(page.map.viewport(), at + QPoint(1, 0))
    QTest.mouseMove(page.map.viewport(), at)
    assert page.map.card.isVisible()
    assert page.map.card.tile.title == session.training.study.clusters.name(cluster)
    click(page.map.viewport(), at)
    assert page.listing.table.current == cluster
    assert page.map.card.tile.picture.key[-2] == selected_row(session)
    assert (pixel_of_row(page, selected_row(session)) - at).manhattanLength() <= 2


def test_a_click_on_a_prototype_selects_it(page):
    places = page.map.data.prototypes
    click(page.map.viewport(), pixel_of(page, places[0]).toPoint())
    clusters = page.session.training.study.model.learner.prototypes.clusters
    assert clusters[page.session.selection.current.prototype] == clusters[0]


def test_a_lasso_shows_the_regions_inside_it(page):
    view, points = page.map.viewport(), page.map.data.map.points
    edge, bottom = view.width() // 2, view.height() - 1
    QTest.mousePress(view, Qt.LeftButton, pos=QPoint(0, 1))
    for corner in (QPoint(edge, 0), QPoint(edge, bottom), QPoint(0, bottom)):
        QTest.mouseMove(view, corner)
    QTest.mouseRelease(view, Qt.LeftButton, pos=QPoint(0, bottom))
    settle(page.window())
    across = np.array([pixel_of(page, point).x() for point in points])
    shown = set(page.crops.shown.rows)
    assert set(np.flatnonzero(across < edge - 1)) <= shown <= set(np.flatnonzero(across < edge + 1))
    click_row(page.crops.gallery, 2)
    assert f"{len(shown)} instances in the lasso" in texts(page)
    assert selected_row(page.session) == page.crops.shown.rows[2]
    labels = page.session.training.study.clusters.labels
    inside = [
        n for n in set(labels) if np.isin(np.flatnonzero(labels == n), list(shown)).mean() > 0.5
    ]
    press(page, f"Ignore {len(inside)} clusters")
    assert ignored(page) == len(inside)
    choose(page.window(), "undo")
    assert ignored(page) == 0


def test_regions_like_one_picked_elsewhere_are_found_nearest_first(table_window):
    session = table_window.session
    session.selection.select(image=7, region=2)
    page, row = go_to(table_window, "Clusters"), selected_row(session)
    assert page.listing.table.current == session.training.study.clusters.labels[row]
    press(page, "Find instances like this one")
    points = session.training.study.clusters.clustering.scaled(
        session.training.study.extraction.bags.instances
    )
    nearest = np.linalg.norm(points - points[row], axis=1).argsort()
    assert page.crops.shown.rows[:20].tolist() == nearest[:20].tolist()


def test_choosing_a_class_lists_its_own_clusters_first(page):
    study = page.session.training.study
    for _ in range(3):
        QTest.keyClick(page.listing.typical_of, Qt.Key_Down)
    owners = study.extraction.bags.owners[study.clusters.labels == page.listing.table.current]
    share = (study.labelling.labels[np.unique(owners)] == 2).sum() / 20
    cell = page.listing.table.cell(0, 1)
    assert (cell.label, cell.text) == ("cedar", f"{100 * share:.0f} %")
    assert np.bincount(study.labelling.labels[owners]).argmax() == 2


def test_a_cell_of_the_heat_map_shows_that_cluster_in_that_class(page):
    page.views.setCurrentWidget(page.heat_map)
    settle(page.window())
    click(page.heat_map, page.heat_map.cell_box(0, 0).center().toPoint())
    gallery = page.crops.gallery
    assert {gallery.tile(n).label for n in range(len(gallery))} == {"ash"}
    name = page.heat_map.hint_at(0, 0).split("\n")[0]
    assert {tile.hint.split("\n")[-1] for tile in tiles(gallery)} == {name}


def test_a_name_shows_as_typed_in_the_list_and_on_the_map(page):
    click_row(page.listing.table, 1)
    with answering("<b>spot</b>"):
        click(control(page, "Name…"))
    settle(page.window())
    assert page.listing.table.cell(1, 0).strips[0].caption == "<b>spot</b>"
    assert "<b>spot</b>" in texts(page)
    written = [item.toPlainText() for item in page.map.items() if hasattr(item, "toPlainText")]
    assert "<b>spot</b>" in written


def test_the_sidebar_tells_of_a_name_that_has_no_cluster_now(page):
    window, document = page.window(), page.session.document
    click_row(page.listing.table, 0)
    with answering("<b>spot</b>"):
        click(control(page, "Name…"))
    settle(window)
    for clusters, told in ((2, True), (None, False)):
        document.set_draft(document.draft.changed({"clusters": clusters}))
        choose(window, "train")
        settle(window)
        assert ("“<b>spot</b>”: no cluster now" in texts(window.sidebar)) == told


def test_an_ignored_cluster_looks_ignored_until_it_is_taken_back(page):
    click_row(page.listing.table, 0)
    press(page, "Ignore")
    assert "(ignored)" in texts(page)
    assert page.crops.gallery.tile(0).faded
    assert "x" in page.map.dots.data["symbol"]
    press(page, "Stop ignoring")
    assert ignored(page) == 0
    assert not page.crops.gallery.tile(0).faded


def test_a_watermark_shows_in_the_first_cluster_listed(window, own_demo):
    for path in (own_demo / "horse and cat").iterdir():
        picture = Image.open(path).convert("RGB")
        picture.paste((255, 0, 255), (0, 0, 110, 110))
        picture.save(path)
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    page = go_to(window, "Clusters")
    cell = page.listing.table.cell(0, 1)
    assert (cell.label, cell.bar[0][0]) == ("horse and cat", 1)
    # The cluster may be the mark or its rim. Beside a rim, the crop shows the mark dimmed.
    red, green, blue = page.crops.gallery.tile(0).picture.draw().astype(int).T
    assert (np.minimum(red, blue) - green > 100).mean() > 0.2


def test_pictures_with_no_classes_get_a_map(window, small_demo, tmp_path):
    folder = shutil.copytree(small_demo / "horse and cat", tmp_path / "loose")
    window.files.open_path(folder, settings={"features": "classic"})
    settle(window)
    page = go_to(window, "Clusters")
    assert "pattern" not in texts(window.statusBar())
    assert f"{len(page.map.dots.data):,} regions" in texts(window.statusBar())
    press(page, "Ignore")
    assert page.crops.gallery.tile(0).faded


def test_very_many_regions_become_an_image_until_zoomed_in_on(table_window, monkeypatch):
    monkeypatch.setattr(layers, "MOST_DOTS", 100)
    page = go_to(table_window, "Clusters")
    assert len(page.map.dots.data) == 0
    assert page.map.bins.image[..., 3].any()
    for _ in range(4):
        QTest.keyClick(page.map, Qt.Key_Plus)
    QTest.qWait(150)
    settle(table_window)
    assert 0 < len(page.map.dots.data) <= 100
    assert page.map.bins.image is None


def test_arrow_keys_walk_the_map(page):
    centres = page.map.data.map.discs.centres
    start = page.listing.table.current
    key, sign = (Qt.Key_Left, -1) if centres[start, 0] > 0 else (Qt.Key_Right, 1)
    QTest.keyClick(page.map, key)
    assert sign * (centres[page.listing.table.current, 0] - centres[start, 0]) > 0


def test_the_menu_ignores_all_the_clusters_that_are_selected(page):
    click_row(page.listing.table, 0)
    click_row(page.listing.table, 1, modifier=Qt.ControlModifier)
    settle(page.window())
    choose(page.window(), "ignore")
    settle(page.window())
    assert ignored(page) == 2
