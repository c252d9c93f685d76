"""No edit is lost, and nothing that is saved or shown is stale."""

import shutil
import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from milviewer import load_model
from milviewer.gui.state import corrections
from milviewer.workflow.inference.model import Model
from tests.gui.choosing import pick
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
)
from tests.gui.seeing import (
    classes_in_sight,
    names_in,
    tiles,
)

QUICK = {"features": "classic", "regions": 6, "clusters": 12, "folds": 2}


@pytest.fixture
def opened(window, own_demo):
    window.files.open_path(own_demo, settings=QUICK)
    settle(window)
    return window


def excluded_in_sight(window):
    pick(window, "Show", "Excluded")
    return names_in(window.images.grid)


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_model_saved_before_learning_has_ended_holds_the_last_edit(
    table_window, tmp_path, cancelled
):
    window, path = table_window, tmp_path / "m.milmodel"
    corrections.rename_class(window.session, "ash", "birch")
    if cancelled:
        choose(window, "cancel")
    with answering(path):
        choose(window, "save_model")
    settle(window)
    assert load_model(path).classes == ("birch", "cedar")


def test_edits_and_their_history_follow_files_that_swap_names(opened, own_demo):
    first, second = sorted((own_demo / "cat and coffee").iterdir())[:2]
    QTest.keyClick(opened, Qt.Key_Delete)
    corrections.exclude(opened.session, [20], True)
    settle(opened)
    spare = first.rename(own_demo / "spare")
    second.rename(first)
    spare.rename(second)
    choose(opened, "reload")
    settle(opened)
    assert excluded_in_sight(opened)[0] == f"cat and coffee/{second.name}"
    choose(opened, "undo")
    assert excluded_in_sight(opened) == [f"cat and coffee/{second.name}"]


def test_a_new_folder_with_a_name_that_a_class_once_had_is_a_class_of_its_own(opened, own_demo):
    for old, new in (("cat and coffee", "X"), ("X", "Y")):
        corrections.rename_class(opened.session, old, new)
    (own_demo / "unlabelled").rename(own_demo / "X")
    choose(opened, "reload")
    settle(opened)
    assert (classes_in_sight(opened)["X"], classes_in_sight(opened)["Y"]) == ("4", "12")


def test_a_window_asks_before_it_saves_over_another_windows_work(
    table_window, new_window, tmp_path
):
    path, other = tmp_path / "shared.milproject", new_window()
    with answering(path):
        table_window.files.save()
    settle(table_window)
    drop(other, path)
    settle(other)
    for window, bag in ((other, 1), (table_window, 2)):
        corrections.exclude(window.session, [bag], True)
    other.files.save()
    settle(other)
    theirs = path.read_bytes()
    with answering("Save as…", tmp_path / "mine.milproject") as said:
        table_window.files.save()
    settle(table_window)
    assert "saved by another window" in said[0]
    assert path.read_bytes() == theirs
    assert table_window.windowTitle().startswith("mine")


def test_an_edit_made_while_other_data_opens_is_asked_about(table_window, bag_table, tmp_path):
    drop(table_window, shutil.copy(bag_table, tmp_path / "other.csv"))
    corrections.rename_class(table_window.session, "ash", "rowan")
    with answering("Cancel") as said:
        pass
    settle(table_window)
    assert "Save your changes to bags.csv?" in said[0]
    assert "rowan" in classes_in_sight(table_window)


def test_a_model_trained_with_other_settings_is_asked_about(table_window):
    document = table_window.session.document
    document.set_draft(document.draft.changed({"clusters": 5}))
    choose(table_window, "train")
    with answering("Cancel") as said:
        choose(table_window, "demo")
    settle(table_window)
    assert "Save your changes" in said[0]
    assert "5 clusters" in texts(table_window.statusBar())


def test_classify_starts_empty_for_other_data_but_not_after_a_reload(opened, own_demo, tmp_path):
    drop(opened, min((own_demo / "unlabelled").iterdir()))
    settle(opened)
    choose(opened, "reload")
    assert "1 picture classified" in texts(go_to(opened, "Classify"))
    opened.files.open_path(shutil.copytree(own_demo, tmp_path / "next"), settings=QUICK)
    settle(opened)
    assert "classified" not in texts(go_to(opened, "Classify"))


def test_the_search_for_alike_regions_starts_from_a_new_pictures_own_region(opened, tmp_path):
    study = opened.session.training.study
    drop(opened, shutil.copy(study.dataset.path(30), tmp_path / "new.jpg"))
    settle(opened)
    page = go_to(opened, "Clusters")
    opened.inspector.picture.viewer.region_chosen.emit(2)
    click(control(page, "Find regions like this one"))
    settle(opened)
    assert page.crops.shown.rows[0] == study.extraction.bags.starts[30] + 2


def test_accepting_predictions_leaves_the_score_alone_also_once_saved(
    table_window, new_window, tmp_path
):
    window = table_window
    corrections.relabel(window.session, [1, 4, 7], "cedar")
    settle(window)
    score, change = window.sidebar.score.text(), window.sidebar.change.text()
    pick(window, "Show", "Probably mislabelled")
    click_row(window.images.grid, 0)
    window.images.grid.selectAll()
    click(window.images.bar.accept)
    settle(window)
    assert classes_in_sight(window) == {"ash": "20", "birch": "20", "cedar": "20"}
    assert window.sidebar.score.text() == score != "100.0 %"
    assert window.sidebar.change.text() == change == "was 100.0 %, with other labels"
    assert len(window.session.training.history.runs) == 2, "accepting makes no new run"
    with answering(tmp_path / "p.milproject"):
        choose(window, "save")
    settle(window)
    drop(again := new_window(), tmp_path / "p.milproject")
    settle(again)
    choose(again, "train")
    settle(again)
    assert again.sidebar.score.text() == score
    assert [tile.title for tile in tiles(again.images.grid)] == ["ash", "birch", "cedar"] * 20


def test_quitting_asks_before_it_drops_a_file_that_is_being_written(
    table_window, tmp_path, monkeypatch
):
    window, may_write, save = table_window, threading.Event(), Model.save
    monkeypatch.setattr(Model, "save", lambda *given: (may_write.wait(5), save(*given)))
    with answering(path := tmp_path / "m.milmodel"):
        choose(window, "save_model")
    with answering("Keep saving") as said:
        assert not window.close()
    assert "m.milmodel is still being saved" in said[0]
    may_write.set()
    settle(window)
    assert load_model(path).classes == window.session.model.classes
    assert window.close()
