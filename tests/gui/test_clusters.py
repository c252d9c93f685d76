import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest

from milviewer.gui.pages.clusters import layers
from tests.gui.person import answering, choose, click, click_row, control, go_to, settle, texts


@pytest.fixture
def page(table_window):
    return go_to(table_window, "Clusters")


def view(page, title):
    bar = page.views.tabBar()
    click(bar, bar.tabRect([bar.tabText(n) for n in range(bar.count())].index(title)).center())
    come_to_rest(page)
    return page


def come_to_rest(page):
    """The map is drawn again a moment after it has moved."""
    settle(page.window())
    QTest.qWait(120)
    settle(page.window())


def column(table, number):
    return [table.cell(row, number).text for row in range(len(table.items))]


def pixel_of(page, place):
    return page.map.view.mapViewToScene(QPointF(*place))


def press(page, name):
    click(control(page, name))
    settle(page.window())


def ignored(page):
    """The clusters that the model ignores."""
    study = page.session.training.study
    return set(study.clusters.labels[study.model.learner.ignored(study.extraction.bags.instances)])


def selected_row(session):
    return (
        session.training.study.extraction.bags.starts[session.selection.current.image]
        + session.selection.current.region
    )


def test_families_are_kept_alone_opened_and_brought_back(page):
    table, clusters = page.families.table, page.session.training.study.clusters
    assert table.isVisible()
    assert len(page.crops.gallery) == (clusters.families[clusters.labels] == table.items[0]).sum()
    order, before = table.items.tolist(), column(table, 2)
    click_row(table, 1)
    click_row(table, 2, modifier=Qt.ControlModifier)
    settle(page.window())
    press(page, "Look only at this")
    assert ignored(page) == set(clusters.labels) - set(clusters.of_families(order[1:3]))
    assert table.items.tolist() == order
    assert [index.row() for index in table.selectionModel().selectedRows()] == [1, 2]
    assert [n for n in range(len(order)) if table.cell(n, 0).detail != "ignored"] == [1, 2]
    assert {table.cell(0, n).bar[0][0] for n in (2, 3, 4)} == {0}
    assert any(table.cell(0, n).text.startswith("was ") for n in (2, 3, 4))
    assert control(page.window().sidebar, f"{len(order) - 2} things left out…")

    click(control(page, "Wholly ignored"))
    settle(page.window())
    assert 0 < len(page.window().images.grid) < 60
    go_to(page.window(), "Clusters")
    choose(page.window(), "undo")
    settle(page.window())
    assert (ignored(page), column(table, 2)) == (set(), before)

    click_row(table, 0)
    press(page, "Open")
    assert page.listing.table.isVisible()
    assert sorted(page.listing.table.items) == clusters.of_families(order[0]).tolist()


def test_ignoring_everything_is_refused(page):
    page.families.table.selectAll()
    settle(page.window())
    with answering("Close") as said:
        press(page, "Ignore")
    assert "leave nothing to learn from" in said[0]
    assert not page.session.document.undo_steps


def test_crops_on_the_map_never_overlap_and_can_be_clicked(image_window):
    page, session = view(go_to(image_window, "Clusters"), "Cluster map"), image_window.session
    whole = page.map.crops.layer.crops
    QTest.keyClick(page.map, Qt.Key_Plus)
    QTest.keyClick(page.map, Qt.Key_Plus)
    come_to_rest(page)
    closer = page.map.crops.layer.crops
    assert closer.side < whole.side / 1.9
    for crops in (whole, closer):
        gaps = np.abs(crops.places[:, None] - crops.places).max(axis=2)
        assert len(gaps) > 10
        assert gaps[~np.eye(len(gaps), dtype=bool)].min() > crops.side

    row, at = closer.rows[5], pixel_of(page, closer.places[5]).toPoint()
    QTest.mouseMove(page.map.viewport(), at + QPoint(1, 0))
    QTest.mouseMove(page.map.viewport(), at)
    assert page.map.card.isVisible()
    assert row in page.map.card.tile.picture.key
    click(page.map.viewport(), at)
    assert selected_row(session) == row
    assert page.listing.table.current == session.training.study.clusters.labels[row]


def test_a_lasso_shows_the_regions_inside_it(page):
    area, points = view(page, "Cluster map").map.viewport(), page.map.data.map.points
    assert (len(page.map.dots.data), len(page.map.crops.layer.crops.rows)) == (len(points), 0)
    edge, bottom = area.width() // 2, area.height() - 1
    across = np.array([pixel_of(page, point).x() for point in points])
    QTest.mousePress(area, Qt.LeftButton, pos=QPoint(0, 1))
    for corner in (QPoint(edge, 0), QPoint(edge, bottom), QPoint(0, bottom)):
        QTest.mouseMove(area, corner)
    QTest.mouseRelease(area, Qt.LeftButton, pos=QPoint(0, bottom))
    settle(page.window())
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
    assert ignored(page) == set(inside)


def test_regions_like_one_picked_elsewhere_are_found_nearest_first(table_window):
    session = table_window.session
    session.selection.select(image=7, region=2)
    page, row = go_to(table_window, "Clusters"), selected_row(session)
    clusters = session.training.study.clusters
    assert page.families.table.current == clusters.families[clusters.labels[row]]
    press(page, "Find instances like this one")
    points = session.training.study.clusters.clustering.scaled(
        session.training.study.extraction.bags.instances
    )
    nearest = np.linalg.norm(points - points[row], axis=1).argsort()
    assert page.crops.shown.rows[:20].tolist() == nearest[:20].tolist()


def test_a_familys_name_shows_as_typed_and_goes_to_its_clusters(page):
    click_row(page.families.table, 1)
    with answering("<b>spot</b>"):
        click(control(page, "Name…"))
    settle(page.window())
    assert column(page.families.table, 0)[1] == "<b>spot</b>"
    assert "<b>spot</b>" in texts(page)
    study = page.session.training.study
    named = np.flatnonzero(np.array(study.model.cluster_names) == "<b>spot</b>")
    assert named.tolist() == study.clusters.of_families(page.families.table.items[1]).tolist()
    view(page, "Cluster map")
    (name,) = (
        i for i in page.map.items() if getattr(i, "textItem", None) and "spot" in i.toPlainText()
    )
    assert name.toPlainText() == "<b>spot</b>"


def test_the_sidebar_tells_of_a_name_that_has_no_cluster_now(page):
    window, document = page.window(), page.session.document
    click_row(view(page, "Clusters").listing.table, 0)
    with answering("<b>spot</b>"):
        click(control(page, "Name…"))
    settle(window)
    for clusters, told in ((2, True), (None, False)):
        document.set_draft(document.draft.changed({"clusters": clusters}))
        choose(window, "train")
        settle(window)
        assert ("“<b>spot</b>”: no cluster now" in texts(window.sidebar)) == told


def test_an_ignored_cluster_looks_ignored_until_it_is_taken_back(page):
    click_row(view(page, "Clusters").listing.table, 0)
    press(page, "Ignore")
    assert "(ignored)" in texts(page)
    assert page.crops.gallery.tile(0).faded
    assert "x" in view(page, "Cluster map").map.dots.data["symbol"]
    press(page, "Stop ignoring")
    assert ignored(page) == set()
    assert not page.crops.gallery.tile(0).faded


def test_a_watermark_leads_the_clusters(window, own_demo):
    for path in (own_demo / "horse and cat").iterdir():
        picture = Image.open(path).convert("RGB")
        picture.paste((255, 0, 255), (0, 0, 110, 110))
        picture.save(path)
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    page = view(go_to(window, "Clusters"), "Clusters")
    header = page.listing.table.horizontalHeader()
    marked = 2 + window.session.model.classes.index("horse and cat")
    click(header.viewport(), QPoint(header.sectionViewportPosition(marked) + 20, 8))
    click_row(page.listing.table, 0)
    # The cluster may be the mark or its rim. Beside a rim, the crop shows the mark dimmed.
    red, green, blue = page.crops.gallery.tile(0).picture.draw().astype(int).T
    assert (np.minimum(red, blue) - green > 100).mean() > 0.2


def test_pictures_with_no_classes_get_a_map(window, small_demo, tmp_path):
    folder = shutil.copytree(small_demo / "horse and cat", tmp_path / "loose")
    window.files.open_path(folder, settings={"features": "classic"})
    settle(window)
    page = view(go_to(window, "Clusters"), "Cluster map")
    assert "pattern" not in texts(window.statusBar())
    assert f"{len(page.map.dots.data):,} regions" in texts(window.statusBar())
    press(page, "Ignore")
    assert page.crops.gallery.tile(0).faded


def test_very_many_regions_become_an_image_until_zoomed_in_on(table_window, monkeypatch):
    monkeypatch.setattr(layers, "MOST_DOTS", 100)
    page = view(go_to(table_window, "Clusters"), "Cluster map")
    assert len(page.map.dots.data) == 0
    assert page.map.bins.image[..., 3].any()
    for _ in range(4):
        QTest.keyClick(page.map, Qt.Key_Plus)
    come_to_rest(page)
    assert 0 < len(page.map.dots.data) <= 100
    assert page.map.bins.image is None


def test_arrow_keys_walk_the_map(page):
    centres = page.map.data.map.centres
    click_row(view(page, "Clusters").listing.table, 0)
    start = view(page, "Cluster map").listing.table.current
    key, sign = (Qt.Key_Left, -1) if centres[start, 0] > 0 else (Qt.Key_Right, 1)
    QTest.keyClick(page.map, key)
    assert sign * (centres[page.listing.table.current, 0] - centres[start, 0]) > 0


def test_the_menu_ignores_all_the_clusters_that_are_selected(page):
    click_row(view(page, "Clusters").listing.table, 0)
    click_row(page.listing.table, 1, modifier=Qt.ControlModifier)
    settle(page.window())
    choose(page.window(), "ignore")
    settle(page.window())
    assert ignored(page) == set(page.listing.table.items[:2])
