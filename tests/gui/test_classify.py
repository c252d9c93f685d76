import csv
import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QSettings, Qt
from PySide6.QtGui import QGuiApplication, QImage

from milviewer.core.progress import Progress
from milviewer.gui.state import corrections
from milviewer.workflow.inference import watching
from milviewer.workflow.inference.examples import with_example_crops
from milviewer.workflow.inputs.edits import Edits
from milviewer.workflow.storage.projects import open_project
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
    MARKUP,
    inspected,
    overlay_in_sight,
)


@pytest.fixture
def new_pictures(demo):
    return sorted((demo / "unlabelled").iterdir())[4:]


def answers_of(window):
    return [answer.classification for answer in window.classify.queue.answers]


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
    (tmp_path / f"{MARKUP}.jpg").write_bytes(b"")
    (tmp_path / "nothing").mkdir()
    drop(window, tmp_path / f"{MARKUP}.jpg", tmp_path / "nothing", new_pictures[0])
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


def test_a_pasted_picture_gets_the_answer_of_its_file(image_window, new_pictures, tmp_path):
    window, clipboard = image_window, QGuiApplication.clipboard()
    clipboard.setImage(QImage(str(new_pictures[0])))
    window.paste()
    clipboard.clear()
    settle(window)
    # A file of the same pixels: a JPEG is decoded at a reduced size, which moves classic regions.
    QImage(str(new_pictures[0])).save(str(same := tmp_path / "same.png"))
    expected = window.session.model.explain(same).probabilities
    assert window.session.selection.current.classification.probabilities == pytest.approx(
        expected, abs=1e-4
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
    assert all(one.bag is None and one.regions is None for one in answers_of(window))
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
    saved = window.inspector.story.cards.shown[0].examples[0].crop.picture
    assert (saved.draw() == window.session.model.crops).all(axis=(1, 2, 3)).any()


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


def chips(page):
    counts = control(page, "Counts")
    said = (counts.item(row).text().rpartition("  ") for row in range(counts.count()))
    return {name: int(count) for name, _, count in said}


def test_answers_are_sifted_corrected_and_learned_from(image_window, new_pictures, tmp_path):
    window, page = image_window, go_to(image_window, "Classify")
    for n, picture in enumerate(new_pictures[:4]):
        (folder := tmp_path / ("monday", "friday")[n % 2]).mkdir(exist_ok=True)
        shutil.copy(picture, folder / f"{n // 2}{picture.suffix}")
    (tmp_path / "friday" / "broken.png").touch()
    drop(window, tmp_path / "monday", tmp_path / "friday")
    settle(window)
    assert [tile.footnote.split("/")[0] for tile in tiles(window)] == 2 * ["monday"] + 3 * [
        "friday"
    ]
    first, classes = tiles(window)[0].title, window.session.model.classes
    assert (chips(page)["All"], chips(page)["Unreadable"]) == (5, 1)
    click_row(control(page, "Counts"), 1 + classes.index(first))
    settle(window)
    assert [tile.title for tile in tiles(window)] == [first] * chips(page)[first]
    click_row(control(page, "Counts"), 0)
    pick(window, "Sort", "Least sure")
    sure = [int(tile.figure.split()[0]) for tile in tiles(window)[:4]]
    assert sure == sorted(sure)
    pick(window, "Sort", "By name")
    pick(window, "Folder", "monday")
    assert control(page, "Export").text() == "Export 2 shown"

    other = next(name for name in classes if name != first)
    click_row(page.gallery, 0)
    take(control(page, "Set class").menu(), other)
    settle(window)
    assert (tiles(window)[0].title, chips(page)["In training"]) == (other, 1)
    assert tiles(window)[0].detail.startswith("in training")
    assert "which learned from this image" in texts(window.inspector)
    assert {one.model.learner for one in page.queue.answers if one.classification.label} == {
        window.session.model.learner
    }
    with answering(tmp_path / "shown.csv"):
        take(control(page, "Export").menu(), "Answers as CSV…")
    settle(window)
    rows = csv.DictReader((tmp_path / "shown.csv").read_text("utf-8-sig").splitlines())
    assert [row["in_training_as"] for row in rows] == [other, ""]
    (unsaved,) = Path(QSettings().fileName()).parent.glob("unsaved/*.milproject")
    assert open_project(unsaved, Progress()).study.labelling.counts[other] == 13

    grid = go_to(window, "Images").grid
    click_row(grid, 52)
    assert (len(grid), grid.tile(52).title) == (53, other)
    with_it = window.session.document.edits
    choose(window, "remove_added")
    settle(window)
    assert (len(grid), window.session.document.edits) == (52, Edits())
    assert not window.commands["remove_added"].isEnabled()
    Path(with_it.added[0].name).rename(tmp_path / "away")
    choose(window, "undo")
    settle(window)
    assert "1 file skipped" in window.sidebar.account.text()
    choose(window, "remove_lost")
    assert window.session.document.edits == Edits()
    (tmp_path / "away").rename(with_it.added[0].name)
    choose(window, "undo")
    choose(window, "undo")
    settle(window)
    assert len(grid) == 52
    assert "In training" not in chips(go_to(window, "Classify"))


def test_one_answer_is_confirmed_but_many_are_only_accepted(image_window, new_pictures):
    window, page = image_window, go_to(image_window, "Classify")
    QGuiApplication.clipboard().setImage(QImage(str(new_pictures[2])))
    window.paste()
    QGuiApplication.clipboard().clear()
    settle(window)
    drop(window, *new_pictures[:2])
    settle(window)
    document, said = window.session.document, [tile.title for tile in tiles(window)]
    document.edited.connect(window.session.jobs.cancel_shown)
    click_row(page.gallery, 0)
    click(control(page, "Confirm"))
    settle(window)
    click_row(page.gallery, 0)
    click_row(page.gallery, 2, modifier=Qt.ShiftModifier)
    click(control(page, "Accept predictions"))
    settle(window)
    edits = document.edits
    assert ([*edits.labels.values()], [*edits.accepted.values()]) == (said[:1], said[1:])
    assert [one.content is not None for one in edits.added] == [True, False, False]
    document.use_model(window.session.model)
    settle(window)
    assert "A model file cannot learn" in texts(page)
    assert not control(page, "Set class").isEnabled()


def test_a_watched_folder_is_classified_as_it_fills(
    image_window, new_pictures, tmp_path, monkeypatch
):
    monkeypatch.setattr(watching, "QUIET_SECONDS", 0)
    window, page = image_window, go_to(image_window, "Classify")
    shutil.copy(new_pictures[0], tmp_path)
    with answering(tmp_path):
        click(control(page, "Watch a folder…"))
    wait_until(lambda: len(page.gallery) == 1, 20)
    shutil.copy(new_pictures[1], tmp_path)
    wait_until(lambda: len(page.gallery) == 2, 20)
    assert [Path(tile.hint.split("\n")[0]).name for tile in tiles(window)] == [
        picture.name for picture in new_pictures[1::-1]
    ]
    assert inspected(window) == new_pictures[0].name
    click(control(page, "Stop watching"))
    settle(window)
    assert "Watching" not in texts(page)
    assert "2 pictures classified" in texts(page)
