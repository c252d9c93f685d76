import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from milviewer.core.progress import Progress
from milviewer.gui.background.renderers import match_colour
from milviewer.learning.inspection.ranking import distinct_patterns
from milviewer.workflow.inference.examples import with_example_crops
from tests.gui.person import answering, choose, click, click_row, control, go_to, settle, texts
from tests.gui.seeing import (
    inspected,
    names_in,
)


@pytest.fixture
def page(table_window):
    return go_to(table_window, "Patterns")


def choose_pair(page):
    """Click the first pattern of two prototypes."""
    patterns = page.session.training.study.model.learner.patterns
    row = next(n for n, m in enumerate(page.table.items) if len(patterns.prototypes_of(m)) == 2)
    click_row(page.table, row)
    settle(page.window())
    return row, patterns.prototypes_of(page.table.items[row])


def click_header(table, column):
    header = table.horizontalHeader()
    click(header.viewport(), QPoint(header.sectionViewportPosition(column) + 20, 8))


def test_a_class_shows_its_patterns_and_the_images_nearest_to_the_first(page):
    study = page.session.training.study
    click(page.classes.tabs, page.classes.tabs.tabRect(1).center())
    settle(page.window())
    order = distinct_patterns(study.model.learner, 1)
    assert page.table.items.tolist() == order.tolist()
    distances = study.model.learner.pattern_distances(study.extraction.bags, order[:1])[:, 0]
    nearest = distances.argsort()
    own = study.labelling.labels[nearest] == 1
    assert names_in(page.matches.best) == [study.dataset.names[n] for n in nearest[own]]
    assert names_in(page.matches.others) == [study.dataset.names[n] for n in nearest[~own]]
    assert (page.table.current, inspected(page.window())) == (order[0], f"Bag b{nearest[own][0]}")


def test_headers_sort_the_rows_and_the_chosen_pattern_stays(page):
    given = page.table.items.tolist()
    weights = page.session.training.study.model.learner.pattern_weights
    click_row(page.table, 2)
    click_header(page.table, 3)
    assert weights[page.table.items].tolist() == sorted(weights[given], reverse=True)
    assert page.table.current == given[2]
    click_header(page.table, 0)
    assert page.table.items.tolist() == given


def test_matches_are_outlined_in_the_colours_of_the_frames(image_window):
    page = go_to(image_window, "Patterns")
    row, _ = choose_pair(page)
    frames = [strip.frame for strip in page.table.cell(row, 0).strips]
    assert frames == [QColor(*colour) for colour in map(match_colour, range(2))]
    pixels = page.matches.best.tile(0).picture.draw().astype(int)
    for colour in map(match_colour, range(2)):
        assert np.abs(pixels - colour).max(axis=2).min() < 25


def test_the_matches_of_one_prototype_are_crops_of_their_regions(image_window):
    page, study = go_to(image_window, "Patterns"), image_window.session.training.study
    row, pair = choose_pair(page)
    assert f"Pattern {row + 1} of cat and coffee" in texts(page)
    QTest.keyClick(page.matches.part, Qt.Key_Down)
    settle(image_window)
    best = page.matches.best
    expected = study.extraction.crop(int(study.examples[pair[0], 0]), best.picture_side)
    assert np.array_equal(best.tile(0).picture.draw(), expected)


def test_one_prototype_can_be_matched_alone_and_replayed(page):
    study, window = page.session.training.study, page.window()
    _, pair = choose_pair(page)
    for _ in pair:
        QTest.keyClick(page.matches.part, Qt.Key_Down)
    settle(window)
    distances = study.model.learner.match(study.extraction.bags, pair[1:]).distances[:, 0]
    assert inspected(window) == f"Bag b{3 * distances[::3].argmin()}"
    click(control(page, "How it was found"))
    assert window.tabs.currentWidget() is window.pages["Prototypes"]
    settle(window)
    assert window.prototypes.player.title.text() == f"ash: {study.model.prototype_name(pair[1])}"


def test_a_part_of_a_pattern_can_be_named(page):
    row, _ = choose_pair(page)
    click(control(page, "Name…"))
    menu = QApplication.activePopupWidget()
    with answering("knot"):
        click(menu, menu.actionGeometry(menu.actions()[1]).center())
    settle(page.window())
    assert page.table.cell(row, 0).strips[1].caption == "knot"
    assert page.matches.part.currentText().endswith("+ knot")


def test_a_pattern_that_is_switched_off_leaves_the_table(page):
    def names():
        return [
            [one.caption for one in page.table.cell(n, 0).strips]
            for n in range(len(page.table.items))
        ]

    first = names()[0]
    click(control(page, "Switch off"))
    settle(page.window())
    assert first not in names()
    choose(page.window(), "undo")
    settle(page.window())
    assert names()[0] == first


def test_a_bar_of_the_histogram_lists_its_images(page):
    study, histogram = page.session.training.study, page.matches.histogram
    distances = study.model.learner.pattern_distances(study.extraction.bags, page.table.items[:1])
    counts, edges = np.histogram(distances, 24)
    at = histogram.getPlotItem().getViewBox().mapViewToScene(QPointF(edges[:2].mean(), 0.05))
    click(histogram.viewport(), at.toPoint())
    settle(page.window())
    nearest = distances[:, 0].argsort()[: counts[0]]
    assert names_in(page.window().images.grid) == [f"b{bag}" for bag in nearest]


def test_a_cell_of_the_matrix_selects_its_image_and_pattern(page):
    study, heat_map = page.session.training.study, page.overview.heat_map
    click(control(page, "Distance matrix"))
    settle(page.window())
    assert heat_map.values.shape == (60, len(study.model.learner.patterns))
    assert heat_map.rows.bands == [("ash", 0, 20), ("birch", 20, 40), ("cedar", 40, 60)]
    click(heat_map, heat_map.cell_box(45, 30).center().toPoint())
    selection = page.session.selection.current
    distance = study.model.learner.pattern_distances(study.extraction.bags)[
        selection.image, selection.pattern
    ]
    assert inspected(page.window()) == f"Bag b{3 * 5 + 2}"
    assert heat_map.hint_at(*heat_map.current).endswith(f"distance {distance:.3g}")


def test_a_model_file_alone_shows_its_patterns_with_the_crops_it_has(image_window):
    session = image_window.session
    plain, with_crops = (
        session.training.study.model,
        with_example_crops(session.training.study, Progress()),
    )
    session.document.open(None)
    session.document.use_model(with_crops)
    page = go_to(image_window, "Patterns")
    pattern = page.table.items[0]
    first = plain.learner.patterns.prototypes_of(pattern)[0]
    assert (page.table.cell(0, 0).strips[0].pictures[0].draw() == with_crops.crops[first]).all()
    assert not page.matches.isVisible()
    session.document.use_model(plain)
    settle(image_window)
    assert page.table.cell(0, 0).text == plain.pattern_name(pattern)
    assert "saved without crops" in texts(page)


def test_the_keyboard_opens_a_bar_of_the_histogram(table_window):
    histogram, opened = go_to(table_window, "Patterns").matches.histogram, []
    histogram.span_chosen.connect(lambda *span: opened.append(span))
    for key in (*[Qt.Key_Left] * 99, Qt.Key_Return, Qt.Key_Right, Qt.Key_Return):
        QTest.keyClick(histogram, key)
    assert opened[0][0] < opened[0][1] == opened[1][0] < opened[1][1]
    assert table_window.images.isVisible()
