import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from milviewer import load_model, train
from milviewer.gui.sidebar.left_out import LeftOutList
from milviewer.gui.state import corrections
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
    classes_in_sight,
)


@pytest.fixture
def edited(window, own_demo):
    """A window in which the first image was excluded."""
    window.files.open_path(own_demo, settings={"features": "classic"})
    settle(window)
    QTest.keyClick(window, Qt.Key_Delete)
    settle(window)
    return window


def saved_as(window, path):
    with answering(path):
        choose(window, "save")
    settle(window)
    return path


def test_a_correction_is_learned_from_and_can_be_undone_and_redone(edited):
    session = edited.session
    assert len(session.training.study.training) == 47
    before = session.training.history.runs[0].scores["accuracy"]
    assert f"\nwas {100 * before:.1f} %, on other images" in texts(edited.sidebar)
    assert edited.commands["undo"].text() == "Undo exclude 1 image"
    for keys, training in ((Qt.ControlModifier, 48), (Qt.ControlModifier | Qt.ShiftModifier, 47)):
        QTest.keyClick(edited, Qt.Key_Z, keys)
        settle(edited)
        assert len(session.training.completed.training) == training
        assert edited.isWindowModified() == (training == 47)


def test_what_is_left_out_is_listed_with_a_way_back(image_window):
    window, session = image_window, image_window.session
    session.selection.select(cluster=0)
    with answering("soil & <dust>"):
        choose(window, "name_cluster")
    settle(window)
    choose(window, "ignore")
    settle(window)
    session.selection.select(pattern=0)
    choose(window, "switch_off")
    settle(window)
    instances = session.training.study.extraction.bags.instances
    assert session.training.study.model.learner.ignored(instances).any()
    click(control(window.sidebar, "2 things left out…"))
    settle(window)
    dialog = window.findChild(LeftOutList)
    ignored, off = (dialog.table.cell(row, 0).strips[0] for row in (0, 1))
    assert (ignored.caption, len(ignored.pictures) > 1) == ("Ignored: soil & <dust>", True)
    assert off.caption.startswith("Switched off: ")
    click_row(dialog.table, 0)
    click(control(dialog, "Bring back"))
    settle(window)
    assert not session.training.study.model.learner.ignored(instances).any()
    assert control(window.sidebar, "1 thing left out…")
    click(control(dialog, "Bring back all"))
    assert session.document.edits.switched_off == ()
    assert not dialog.isVisible()


def test_a_project_reopens_as_it_was_without_training(edited, new_window, tmp_path, monkeypatch):
    path = saved_as(edited, tmp_path / "work.milproject")
    assert not edited.isWindowModified()
    before = texts(edited.sidebar).split("\n")[:3]
    assert edited.close()
    monkeypatch.setattr("milviewer.workflow.pipeline.training_data.fit_model", None)
    monkeypatch.setattr("milviewer.workflow.evaluation.cross_validation.fit_and_test", None)
    again = new_window()
    drop(again, path)
    settle(again)
    assert texts(again.sidebar).split("\n")[:3] == before
    assert again.sidebar.score.text() == edited.sidebar.score.text() != ""
    assert not again.isWindowModified()


def test_closing_asks_about_unsaved_edits(edited, tmp_path):
    with answering("Cancel"):
        edited.close()
    assert edited.isVisible()
    with answering("Save", tmp_path / "work"):
        edited.close()
    wait_until(lambda: not edited.isVisible())
    assert (tmp_path / "work.milproject").exists()


def test_a_save_that_fails_does_not_close_the_window(edited, tmp_path):
    (folder := tmp_path / "gone").mkdir()
    saved_as(edited, folder / "work.milproject").unlink()
    folder.rmdir()
    choose(edited, "undo")
    with answering("Save", "Close") as said:
        edited.close()
    settle(edited)
    assert "Cannot write" in said[1]
    assert edited.isVisible()
    assert edited.isWindowModified()


def test_unsaved_edits_are_offered_back_after_a_crash_only(edited, new_window):
    bystander = new_window()
    assert bystander.files.abandoned() == []
    edited.files._recovery._lock.unlock()  # All that a dead process lets go of.
    with answering("Restore") as said:
        again = new_window()
    settle(again)
    assert "Restore your unsaved changes to pictures?" in said[0]
    assert again.session.document.edits == edited.session.document.edits
    assert again.isWindowModified()
    with answering("Don't save"):
        again.close()
    wait_until(lambda: not again.isVisible())
    assert bystander.files.abandoned() == []


def test_a_moved_folder_is_asked_for_and_the_changes_are_told(edited, own_demo, tmp_path):
    path, edits = saved_as(edited, tmp_path / "work.milproject"), edited.session.document.edits
    choose(edited, "close")
    moved = own_demo.rename(tmp_path / "moved")
    max((moved / "unlabelled").iterdir()).unlink()
    with answering("Find it…", moved):
        drop(edited, path)
    settle(edited)
    assert edited.session.document.edits == edits
    assert "1 image missing" in texts(edited.sidebar)


@pytest.mark.parametrize("choice", ["Without any picture", "With example crops"])
def test_a_saved_model_is_pythons_model_and_works_alone(image_window, small_demo, tmp_path, choice):
    window, path = image_window, tmp_path / "m.milmodel"
    with answering(choice, path):
        choose(window, "save_model")
    settle(window)
    photo, model = min((small_demo / "unlabelled").iterdir()), load_model(path)
    expected = train(small_demo, features="classic").explain(photo)
    assert np.allclose(model.explain(photo).scores, expected.scores, atol=1e-4)
    assert (model.crops is not None) == (choice == "With example crops")
    choose(window, "close")
    drop(window, path)
    settle(window)
    drop(window, photo)
    settle(window)
    assert window.classify.gallery.tile(0).title == expected.label
    assert expected.label in texts(window.inspector)


def test_merging_classes_leaves_the_users_files_alone(edited, own_demo):
    files, classes = sorted(own_demo.rglob("*")), list(classes_in_sight(edited))[:4]
    corrections.rename_class(edited.session, classes[0], classes[1])
    settle(edited)
    assert list(go_to(edited, "Results").confusion.matrix.rows.names) == classes[1:]
    assert sorted(own_demo.rglob("*")) == files


def test_a_model_alone_offers_no_explanation_and_no_correction_yet(window, bag_table, tmp_path):
    train(bag_table).save(tmp_path / "m.milmodel")
    drop(window, tmp_path / "m.milmodel")
    settle(window)
    assert window.inspector.isVisible()
    assert "Unfamiliar" not in texts(window.inspector)
    assert not window.inspector.story.why.isVisible()
    edit = next(one for one in window.findChildren(QMenu) if one.title() == "&Edit")
    assert [one.text() for one in edit.actions() if one.isEnabled() and one.text()] == []


@pytest.mark.parametrize("key", ["open_file", "label_table"])
def test_the_open_dialogs_list_workbooks(image_window, key):
    seen = []

    def look():
        dialog = QApplication.activeModalWidget()
        seen.extend(dialog.nameFilters()[0].rstrip(")").partition("(")[2].split())
        dialog.reject()

    QTimer.singleShot(0, look)
    choose(image_window, key)
    assert {"*.csv", "*.CSV", "*.xlsx", "*.xls", "*.ods"} <= set(seen)


def test_a_correction_of_thousands_keeps_an_edit_that_is_made_meanwhile(window, tmp_path):
    rows = (f"b{number},{'ab'[number % 2]},{number % 2},{number % 7}" for number in range(6000))
    (tmp_path / "many.csv").write_text("\n".join(["bag,label,f1,f2", *rows]))
    session = window.session
    window.files.open_path(tmp_path / "many.csv")
    wait_until(lambda: session.training.study is not None)
    corrections.relabel(session, range(5500), "b")
    corrections.exclude(session, [5999], True)
    wait_until(lambda: len(session.document.undo_steps) == 2)
    assert classes_in_sight(window) == {"a": "250", "b": "5,749"}
    choose(window, "undo")
    assert classes_in_sight(window) == {"a": "3,000", "b": "2,999"}
