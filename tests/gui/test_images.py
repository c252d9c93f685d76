import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from milviewer.gui.state import corrections
from milviewer.gui.state.selection import Overlay
from tests.gui.choosing import pick, take
from tests.gui.person import answering, choose, click, click_row, control, go_to, settle, texts
from tests.gui.seeing import (
    classes_in_sight,
    inspected,
    last_edit,
    names_in,
    overlay_in_sight,
)


def names(window):
    return names_in(window.images.grid)


def shown(window):
    """The places in the dataset of the images in the grid."""
    return [window.session.training.study.dataset.positions[name] for name in names(window)]


@pytest.fixture
def muddled_window(window, own_demo):
    """One picture lies in a wrong class, and another has a copy in a second class."""
    shutil.move(
        min((own_demo / "cat and coffee").iterdir()), own_demo / "coins and horse/wrong.jpg"
    )
    shutil.copy(min((own_demo / "horse and cat").iterdir()), own_demo / "coffee and coins/copy.jpg")
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    return window


def test_class_and_name_filters_work_together(image_window):
    window = image_window
    assert len(control(window, "Images", type(window.pages["Images"].grid))) == 52
    pick(window, "Class", "horse and cat")
    assert {name.split("/")[0] for name in names(window)} == {"horse and cat"}
    assert names(window)[0] == f"horse and cat/{inspected(window)}"
    wanted = names(window)[3]
    QTest.keyClicks(control(window, "Find by name"), wanted[-7:].upper())
    settle(window)
    assert names(window) == [wanted]
    assert "1 of 52 images" in texts(window)


def test_thumbnails_change_size_and_take_an_overlay(image_window):
    window, grid = image_window, image_window.pages["Images"].grid
    before = grid.gridSize().height()
    QTest.keyClick(control(window, "Thumbnail size"), Qt.Key_PageUp)
    assert grid.gridSize().height() == before + 32
    drawn = set()
    for overlay in Overlay:
        pick(window, "Thumbnail overlay", overlay.value)
        drawn.add(grid.tile(0).picture.draw().tobytes())
    assert len(drawn) == len(Overlay)


def test_a_wrong_label_is_found_and_put_right(muddled_window):
    window, page = muddled_window, muddled_window.pages["Images"]
    pick(window, "Show", "Misjudged")
    position = names(window).index("coins and horse/wrong.jpg")
    assert page.grid.tile(position).warning
    assert overlay_in_sight(window) == "Evidence"
    pick(window, "Show", "Probably mislabelled")
    ranked = window.session.training.completed.evaluation.suspects.tolist()
    assert shown(window) == ranked[: len(shown(window))]
    click_row(page.grid, names(window).index("coins and horse/wrong.jpg"))
    take(page.bar.relabel.menu(), "cat and coffee")
    assert (inspected(window), last_edit(window)) == (
        "wrong.jpg",
        "label 1 image as cat and coffee",
    )
    assert [classes_in_sight(window)[name] for name in ("cat and coffee", "coins and horse")] == [
        "12"
    ] * 2


def test_conflicting_copies_stand_together_until_one_is_excluded(muddled_window):
    window, grid = muddled_window, muddled_window.pages["Images"].grid
    pick(window, "Show", "Copies with conflicting")
    assert [grid.tile(n).title for n in range(len(grid))] == ["coffee and coins", "horse and cat"]
    assert {grid.tile(n).detail for n in range(2)} == {"group 1"}
    click(control(window.pages["Images"], "Exclude"))
    settle(window)
    assert shown(window) == []
    pick(window, "Show", "Excluded")
    assert names(window) == ["coffee and coins/copy.jpg"]
    click(control(window.pages["Images"], "Include"))
    assert "excluded" not in texts(window.sidebar)


def test_unlabelled_pictures_come_least_sure_first_and_can_be_accepted(image_window):
    window, answers = image_window, image_window.session.training.predictions
    pick(window, "Show", "Unlabelled (4)")
    images = shown(window)
    assert answers.confidence[images].tolist() == sorted(answers.confidence[images])
    familiar = [image for image in images if not answers.unfamiliar[image]]
    click(window.pages["Images"].accept_all)
    settle(window)
    assert len(shown(window)) == 4 - len(familiar) < 4
    pick(window, "Show", "Everything")
    assert [window.images.grid.tile(i).title for i in familiar] == [
        *map(answers.class_of, familiar)
    ]


def test_a_pattern_shows_the_images_that_hold_it_best_first(image_window):
    window, study = image_window, image_window.session.training.study
    pick(window, "Show", "With a pattern")
    pick(window, "Cluster or pattern", "horse and cat")
    pattern, learner = window.session.selection.current.pattern, study.model.learner
    assert study.model.classes[learner.patterns.classes[pattern]] == "horse and cat"
    distances = learner.pattern_distances(study.extraction.bags, np.array([pattern]))[:, 0]
    assert 0 < len(shown(window)) < 52
    assert (np.diff(distances[shown(window)]) > -1e-4).all()


def test_a_cluster_shows_exactly_the_images_that_hold_it(image_window):
    window, study = image_window, image_window.session.training.study
    pick(window, "Show", "With a cluster")
    pick(window, "Cluster or pattern", "cluster 3")
    assert set(shown(window)) == set(study.extraction.bags.owners[study.clusters.labels == 2])


def test_a_set_from_another_page_keeps_its_order_until_it_is_left(table_window):
    window = table_window
    pick(window, "Class", "ash")
    go_to(window, "Results")
    window.session.show_images("<b>Three</b> bags", np.array([7, 2, 5]))
    settle(window)
    assert shown(window) == [7, 2, 5]
    assert "<b>Three</b> bags" in texts(window)
    click(control(window, "Show all"))
    settle(window)
    assert shown(window) == list(range(60))


def test_many_are_given_a_new_class_in_one_step(table_window):
    window, page = table_window, table_window.pages["Images"]
    click_row(page.grid, 1)
    click_row(page.grid, 3, modifier=Qt.ShiftModifier)
    click_row(page.grid, 6, modifier=Qt.ControlModifier)
    assert (inspected(window), page.grid.positions().tolist()) == ("Bag b6", [1, 2, 3, 6])
    assert "4 bags selected" in texts(page)
    with answering("oak & elm"):
        take(page.bar.relabel.menu(), "New class…")
    settle(window)
    assert classes_in_sight(window)["oak & elm"] == "4"
    assert page.grid.positions().tolist() == [1, 2, 3, 6]
    choose(window, "undo")
    assert "oak & elm" not in classes_in_sight(window)


def test_a_correction_never_reaches_what_a_filter_hides(table_window):
    window, page = table_window, table_window.pages["Images"]
    QTest.keyClick(page.grid, Qt.Key_A, Qt.ControlModifier)
    assert "60 bags selected" in texts(page)
    pick(window, "Class", "ash")
    click(control(page, "Exclude"))
    assert [classes_in_sight(window)[name] for name in ("birch", "cedar")] == ["20", "20"]


def test_the_context_menu_corrects_and_the_next_one_is_selected(table_window):
    window, page = table_window, table_window.pages["Images"]
    pick(window, "Class", "ash")
    click_row(page.grid, 1)
    at = page.grid.visualRect(page.grid.currentIndex()).center()
    QApplication.sendEvent(page.grid.viewport(), QContextMenuEvent(QContextMenuEvent.Mouse, at, at))
    assert page.bar.menu.isVisible()
    take(page.bar.menu.actions()[0].menu(), "birch")
    page.bar.menu.hide()
    settle(window)
    assert last_edit(window) == "label 1 bag as birch"
    assert names(window)[:2] == ["b0", "b6"]
    assert inspected(window) == "Bag b6"


def test_another_dataset_starts_unfiltered(table_window, small_demo):
    window = table_window
    window.session.show_images("The last", np.array([59]))
    window.files.open_path(small_demo, settings={"features": "classic"})
    settle(window)
    assert shown(window) == list(range(52))


def test_delete_on_another_page_excludes_only_the_inspected_image(image_window):
    QTest.keyClick(go_to(image_window, "Images").grid, Qt.Key_A, Qt.ControlModifier)
    go_to(image_window, "Patterns")
    QTest.keyClick(image_window, Qt.Key_Delete)
    assert last_edit(image_window) == "exclude 1 image"
    assert inspected(image_window).endswith("(excluded)")


def test_with_everything_excluded_the_remedy_is_to_include(image_window):
    page = go_to(image_window, "Images")
    QTest.keyClick(page.grid, Qt.Key_A, Qt.ControlModifier)
    QTest.keyClick(page.grid, Qt.Key_Delete)
    settle(image_window)
    assert "excluded that no two classes are left" in texts(go_to(image_window, "Results"))
    assert set(classes_in_sight(image_window).values()) == {"0"}


def test_the_filter_follows_a_renamed_class(image_window):
    page, session = go_to(image_window, "Images"), image_window.session
    for _ in range(2):
        QTest.keyClick(page.filters.classes, Qt.Key_Down)
    corrections.rename_class(session, page.filters.classes.currentText(), "zebra")
    settle(image_window)
    assert (page.filters.classes.currentText(), len(page.grid)) == ("zebra", 12)


def test_a_filter_leaves_the_users_selection_alone(table_window):
    window, grid = table_window, table_window.images.grid
    click_row(grid, 57)
    for box, entry in (("Sort", "Surest"), ("Sort", "By name"), ("Class", "ash")):
        pick(window, box, entry)
        assert (inspected(window), grid.verticalScrollBar().value()) == ("Bag b57", 0)
    QTest.keyClicks(control(window, "Find by name"), "b1")
    click_row(grid, 2)  # Before the result has come.
    settle(window)
    assert (inspected(window), names(window)[0]) == ("Bag b6", "b12")


def test_wide_pictures_get_wide_cells(window, small_demo, tmp_path):
    for path in sorted((small_demo / "horse and cat").iterdir())[:3]:
        Image.open(path).resize((128, 64)).save(tmp_path / path.name)
    window.files.open_path(tmp_path, settings={"features": "classic"})
    settle(window)
    grid = window.images.grid
    assert grid.tile(0).picture.draw().shape == (90, 181, 3)
    assert grid.gridSize().height() - 2 * grid.fontMetrics().height() < 110
