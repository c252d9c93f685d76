import shutil

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from milviewer.core.phrases import percent
from milviewer.gui.state import corrections
from tests.gui.person import click, click_row, control, go_to, settle, texts
from tests.gui.seeing import (
    names_in,
    overlay_in_sight,
)


def view(window, name):
    page = go_to(window, "Results")
    bar = page.views.tabBar()
    click(bar, bar.tabRect([bar.tabText(n) for n in range(bar.count())].index(name)).center())
    settle(window)
    return page


def click_cell(window, matrix, row, column):
    click(matrix, matrix.cell_box(row, column).center().toPoint())
    settle(window)


def sent_to_images(window, widget):
    click(widget)
    settle(window)
    assert window.images.isVisible()
    return names_in(window.images.grid)


@pytest.fixture
def flipped(table_window):
    """Bags 0 and 3 are ash, but labelled birch."""
    corrections.relabel(table_window.session, [0, 3], "birch")
    settle(table_window)
    return table_window


def test_two_runs_are_compared_and_only_more_than_chance_has_a_colour(table_window):
    window, session = table_window, table_window.session
    page, change = view(window, "Compare"), table_window.sidebar.change
    first = percent(session.training.completed.evaluation.accuracy, 1)
    assert f"Right on {first} of bags" in texts(page)
    assert "Change a setting" in texts(page)
    assert "was " not in texts(page.headline)

    corrections.relabel(session, [0], "birch")
    settle(window)
    assert (change.text(), change.property("role")) == (f"was {first}, with other labels", "muted")
    assert f"\nwas {first}" in texts(control(page, "Accuracy"))
    assert "Relabelled 1 bag" in control(page, "Run to judge").currentText()
    assert "Left out: 1 with another label" in texts(page)

    session.document.apply_draft(clusters=2, pattern_length=1, context=False, attention=False)
    settle(window)
    assert "Run 3 is worse than run 2, by more than chance." in texts(page)
    assert "From run 2 to run 3: clusters auto → 2; pattern_length 3 → 1;" in texts(page)
    assert change.property("role") == page.runs.verdict.property("role") == "bad"
    assert "▼ was" in texts(control(page, "Accuracy"))
    broken = control(page, "Broken")
    click_row(broken, 1)
    study, chosen = session.training.completed, session.selection.current
    assert names_in(broken)[1] == study.dataset.names[chosen.image]
    assert broken.tile(1).detail == f"now {study.explain(chosen.image, chosen.fold).label}"

    QTest.keyClick(control(page, "Run to compare with"), Qt.Key_Down)
    settle(window)
    assert "From run 1 to run 3: clusters auto → 2;" in texts(page)
    assert "attention true → false; Relabelled 1 bag." in texts(page)
    click(page.runs.backs[1])
    settle(window)
    assert session.training.completed.settings == session.training.history.runs[0].settings
    assert session.training.completed.edits.labels == {"b0": "birch"}
    assert "Run 4 is better than run 3" in texts(page)
    assert change.property("role") == "good"


def test_the_worst_mistakes_show_before_any_click(flipped):
    page = go_to(flipped, "Results")
    gallery = page.confusion.trials.gallery
    assert "Worst mistakes" in texts(page)
    assert {gallery.tile(n).hint.split()[0] for n in range(2)} == {"b0", "b3"}
    assert gallery.tile(0).title == "birch"
    assert "ash" in gallery.tile(0).detail


def test_a_cell_opens_its_images_with_their_own_folds_evidence(image_window):
    page, session = go_to(image_window, "Results"), image_window.session
    evaluation, gallery = session.training.completed.evaluation, page.confusion.trials.gallery
    click_cell(image_window, page.confusion.matrix, 1, 1)
    assert len(gallery) == evaluation.confusion[1, 1] > 0
    assert not session.pixmaps.peek(gallery.tile(0).picture).isNull()
    click_row(gallery, 0)
    chosen = session.selection.current
    assert overlay_in_sight(image_window) == "Evidence"
    assert chosen.image in evaluation.plan.splits[chosen.fold][1]
    assert (
        session.training.completed.explain(chosen.image, chosen.fold).label == evaluation.classes[1]
    )
    click(control(page, "Back to the worst mistakes"))
    settle(image_window)
    assert len(gallery) == evaluation.confusion.sum() - evaluation.confusion.trace()


def test_the_chosen_cell_follows_a_correction(flipped):
    page = go_to(flipped, "Results")
    click_cell(flipped, page.confusion.matrix, 1, 0)
    assert "birch taken for ash · 2 bags" in texts(page)
    corrections.relabel(flipped.session, [0], "ash")
    settle(flipped)
    assert "birch taken for ash · 1 bag" in texts(page)
    assert sent_to_images(flipped, control(page, "Open these in Images")) == ["b3"]


def test_the_matrix_shows_counts_or_row_shares(flipped):
    page = go_to(flipped, "Results")
    matrix = page.confusion.matrix
    assert matrix.cells.text(1, 0) == "2"
    QTest.keyClick(control(page, "Numbers in the matrix"), Qt.Key_Down)
    assert matrix.cells.text(1, 0) == "9 %"
    assert matrix.hint_at(1, 0) == "birch: 2 of 22 bags taken for ash (9.1 %)"


def test_a_class_shows_its_scores_and_its_mistakes(flipped):
    page = view(flipped, "Each class")
    table, ash = page.classes.table, flipped.session.training.completed.evaluation.class_scores[0]
    cells = [table.cell(0, column).text for column in range(6)]
    assert cells[:2] == ["ash", "found 18 of 18, with 2 false alarms"]
    assert cells[2:] == ["100.0 % (82 to 100 %)", "0.900", "0.947", f"{ash.auc:.3f}"]
    click_row(table, 0)
    settle(flipped)
    assert "ash: misses and false alarms · 2 bags" in texts(page)


def test_the_baselines_and_folds_are_listed(table_window):
    page = view(table_window, "Baselines")
    assert page.baselines.table.cell(1, 0).text == "Always the commonest class"
    assert page.baselines.table.cell(1, 2).text.startswith("33.3 % (")
    assert len(page.baselines.table.items) == 4
    assert [page.baselines.folds.cell(row, 2).text for row in range(5)] == ["12"] * 5


def test_probably_mislabelled_leads_to_the_flipped_labels(flipped):
    page = go_to(flipped, "Results")
    assert set(sent_to_images(flipped, control(page, "Probably mislabelled"))[:2]) == {"b0", "b3"}


def test_copies_click_through_to_their_images(window, tmp_path, own_demo):
    root, first, second = tmp_path / "split", "cat and coffee", "horse and cat"
    for name in (first, second):
        shutil.copytree(own_demo / name, root / "train" / name)
        (root / "test" / name).mkdir(parents=True)
        shutil.move(max((root / "train" / name).iterdir()), root / "test" / name)
    one, two = sorted((root / "train" / first).iterdir())[:2]
    shutil.copy(one, root / "test" / first / "shared.jpg")
    shutil.copy(two, root / "train" / second / "conflict.jpg")
    window.files.open_path(root, settings={"features": "classic"})
    settle(window)

    def names(link):
        images = sent_to_images(window, control(view(window, "The test"), link))
        return {name.rpartition("/")[2] for name in images}

    assert names("Conflicting copies") == {two.name, "conflict.jpg"}
    assert names("Shared with the test set") == {one.name}
    assert names("Copies") == {one.name, two.name, "conflict.jpg", "shared.jpg"}
    page = view(window, "The test")
    assert "the separate test set" in texts(page.splitting)
    assert page.splitting.table.cell(0, 1).text == f"Conflict: {first} and {second}"


def test_large_photos_that_score_poorly_get_a_button_for_more_detail(window, tmp_path):
    random = np.random.default_rng(0)
    for number in range(12):
        (folder := tmp_path / "photos" / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 255, (6, 8, 3), np.uint8)
        Image.fromarray(pixels).resize((720, 540)).save(folder / f"{number}.jpg")
    window.files.open_path(tmp_path / "photos", settings={"features": "classic", "folds": 2})
    settle(window)
    page = go_to(window, "Results")
    assert "no better than guessing" in texts(page)
    click(control(page, "Try more detail"))
    settle(window)
    assert window.session.training.completed.settings.regions.detail == 2
    assert "set detail" not in texts(page)


def test_fifty_long_names_can_be_read_and_a_smaller_dataset_can_follow(window, tmp_path, bag_table):
    random = np.random.default_rng(0)
    rows = [
        f"b{bag},<b>a class with a rather long name {bag % 50:02},{bag % 50},{random.normal():.3f}"
        for bag in range(200)
    ]
    (tmp_path / "many.csv").write_text("\n".join(["bag,label,f1,f2", *rows]))
    window.files.open_path(tmp_path / "many.csv", settings={"folds": 2})
    settle(window)
    page = go_to(window, "Results")
    matrix = page.confusion.matrix
    assert matrix.cell_box(0, 0).height() >= matrix.fontMetrics().height()
    assert window.size().toTuple() == (1280, 720)
    click(control(page, "Show the whole matrix"))
    click_cell(window, matrix, 49, 49)
    assert "<b>a class with a rather long name 49, rightly" in texts(page)
    window.files.open_path(bag_table)
    settle(window)
    assert "Worst mistakes" in texts(go_to(window, "Results"))
    assert matrix.values.shape == (3, 3)
