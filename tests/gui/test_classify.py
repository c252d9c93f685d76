import csv

import pytest
from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication, QImage

from milviewer.core.progress import Progress
from milviewer.gui.state import corrections
from milviewer.workflow.inference.examples import with_example_crops
from tests.gui.choosing import pick, take
from tests.gui.person import (
    answering,
    choose,
    click,
    click_row,
    control,
    drop,
    go_to,
    settle,
    texts,
    wait_until,
)
from tests.gui.seeing import (
    inspected,
    overlay_in_sight,
)


@pytest.fixture
def new_pictures(demo):
    return sorted((demo / "unlabelled").iterdir())[4:]


def tiles(window):
    return [window.classify.gallery.tile(n) for n in range(len(window.classify.gallery))]


def test_a_dropped_photo_is_classified_and_explained(image_window, new_pictures):
    window, why = image_window, image_window.session.model.explain(new_pictures[0])
    drop(window, new_pictures[0])
    settle(window)
    assert [tile.title for tile in tiles(window)] == [why.label]
    assert window.session.selection.current.classification.probabilities == pytest.approx(
        why.probabilities, abs=1e-6
    )
    assert overlay_in_sight(window) == "Evidence"
    assert window.inspector.found.explanation.evidence == pytest.approx(why.evidence)
    assert "Using the model learned from demo" in texts(window.classify)
    drop(window, new_pictures[1], new_pictures[0])
    settle(window)
    assert len(tiles(window)) == 2
    assert inspected(window) == new_pictures[1].name


def test_what_cannot_be_read_keeps_a_tile_and_a_row(image_window, new_pictures, tmp_path):
    window, page = image_window, go_to(image_window, "Classify")
    (tmp_path / "<b>.jpg").write_bytes(b"")
    (tmp_path / "nothing").mkdir()
    drop(window, tmp_path / "<b>.jpg", tmp_path / "nothing", new_pictures[0])
    settle(window)
    reasons = ["the file is empty", "there is no picture in this folder", ""]
    assert [tile.message for tile in tiles(window)] == reasons
    assert inspected(window) == new_pictures[0].name
    click_row(page.gallery, 0)
    settle(window)
    assert "the file is empty" in texts(window.inspector)
    with answering(tmp_path / "answers.csv"):
        take(control(page, "Export").menu(), "Answers as CSV…")
    with answering(tmp_path / "nothing"):
        take(control(page, "Export").menu(), "Evidence as pictures…")
    settle(window)
    rows = list(csv.DictReader((tmp_path / "answers.csv").read_text("utf-8-sig").splitlines()))
    assert [row["error"] for row in rows] == reasons
    assert rows[2]["label"] == tiles(window)[2].title
    saved = [path.name for path in (tmp_path / "nothing").iterdir()]
    assert saved == [f"{new_pictures[0].stem}-evidence.png"]


def test_a_pasted_picture_gets_the_answer_of_its_file(image_window, new_pictures):
    window, clipboard = image_window, QGuiApplication.clipboard()
    clipboard.setImage(QImage(str(new_pictures[0])))
    window.paste()
    clipboard.clear()
    settle(window)
    expected = window.session.model.explain(new_pictures[0]).probabilities
    assert window.session.selection.current.classification.probabilities == pytest.approx(
        expected, abs=0.05
    )
    typed = QMimeData()
    for text, taken in (
        (f'"{new_pictures[1]}"', True),
        ("some words", False),
        ("/" + "x" * 999, False),
    ):
        typed.setText(text)
        assert window.classify.add_mime(typed) is taken


def test_the_unlabelled_pictures_take_one_click_and_clear_takes_them_away(image_window):
    window, page = image_window, go_to(image_window, "Classify")
    click(page.drop_area.unlabelled)
    settle(window)
    answers = window.session.training.predictions
    assert [tile.title for tile in tiles(window)] == [answers.class_of(i) for i in range(48, 52)]
    assert all(one.bag is None and one.regions is None for one in page.queue.classifications)
    click(control(page, "Clear"))
    assert page.drop_area.isVisible()
    assert inspected(window) == ""


def test_an_early_drop_waits_for_the_model_and_follows_its_changes(
    window, small_demo, new_pictures
):
    window.files.open_path(small_demo, settings={"features": "classic"})
    wait_until(lambda: window.session.training.study is not None)
    window.session.jobs.cancel_shown()
    drop(window, new_pictures[0])
    settle(window)
    assert "as soon as there is a model" in texts(window.classify)
    window.session.document.apply_draft()
    settle(window)
    corrections.rename_class(window.session, tiles(window)[0].title, "=new")
    settle(window)
    assert tiles(window)[0].title == "=new"
    assert window.inspector.story.answer.text().startswith("=new ")


def test_stopping_leaves_a_way_to_go_on(image_window, demo):
    window, page = image_window, go_to(image_window, "Classify")
    drop(window, demo / "unlabelled")
    window.session.jobs.cancel_shown()
    settle(window)
    click(control(page, "Continue"))
    settle(window)
    assert "12 pictures classified" in texts(page)
    assert not page.resume.isVisible()


def test_a_model_file_alone_explains_with_its_own_crops(image_window, new_pictures, tmp_path):
    window, path = image_window, tmp_path / "shared.milmodel"
    with_example_crops(window.session.training.study, Progress()).save(path)
    window.session.document.open(None)
    drop(window, path)
    settle(window)
    drop(window, *new_pictures[:2])
    settle(window)
    assert "Using the model file shared.milmodel" in texts(window.classify)
    pick(window, "Class to explain", window.inspector.story.probabilities.rows[-1][0])
    assert "Explained by shared.milmodel" in texts(window.inspector)
    missing = [one for one in window.inspector.story.reasons if one.isVisible()][-1]
    assert (missing.pictures[0].draw() == window.session.model.crops).all(axis=(1, 2, 3)).any()


def test_a_table_is_classified_bag_by_bag(table_window, bag_table, new_pictures):
    window = table_window
    assert "Drop bag tables here" in texts(go_to(window, "Classify"))
    drop(window, bag_table, new_pictures[0])
    settle(window)
    assert [tile.title for tile in tiles(window)[:60]] == ["ash", "birch", "cedar"] * 20
    assert "give a table" in tiles(window)[60].message
    assert len(window.inspector.picture.instances.items) == 5


def test_the_newest_drop_is_shown_even_if_it_fails_or_the_model_has_changed(
    table_window, bag_table, tmp_path
):
    window = table_window
    go_to(window, "Classify")
    drop(window, bag_table)
    go_to(window, "Images")
    corrections.relabel(window.session, [0], "birch")
    settle(window)
    (tmp_path / "empty.png").touch()
    drop(window, tmp_path / "empty.png")
    settle(window)
    assert len(tiles(window)) == 61
    assert inspected(window) == "empty.png"


def test_pasting_an_empty_clipboard_says_so(table_window):
    QGuiApplication.clipboard().clear()
    choose(table_window, "paste")
    assert table_window.statusBar().currentMessage() == "The clipboard holds no image and no file."
